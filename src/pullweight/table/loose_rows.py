"""Streaming rows that belong to no game, such as totals. Each partition is built on its own, in one pass."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import polars as pl

from pullweight.table import overlaps, slips
from pullweight.table.extremes import Extremes, Limits
from pullweight.table.keys import id_numbers
from pullweight.table.layout import cohort_columns, stat_columns
from pullweight.table.partitions import Findings, Partition, Rows
from pullweight.table.plan import Plan

# Rows enough to show how large a real value can be.
_REFERENCE_ROWS = 1 << 15
# Files that overlap show it in one player of this many.
_ONE_PLAYER_IN = 1021
_SHORT_CHUNK = 60_000


def _in_one_piece(rows: Rows) -> Rows:
    """Rows from many small files are copied together once, and not by each step that reads them."""
    if rows.frame.n_chunks() * _SHORT_CHUNK > rows.frame.height:
        rows.frame = rows.frame.rechunk()
    return rows


@dataclass
class LooseRows:
    """Limits come from a reference sample. A partition that passes them is judged again, with its own rows added."""

    plan: Plan
    reference: dict[str, Extremes]
    given: Limits
    may_overlap: bool

    @classmethod
    def of(cls, plan: Plan, first: Rows, given: Limits, may_overlap: bool) -> "LooseRows":
        some = first.frame.gather_every(first.frame.height // _REFERENCE_ROWS + 1)
        frame = plan.identified(Rows(some)).frame
        frame = plan.finished(frame, {}) if plan.profile.columns.games else frame
        unsettled = [name for name in slips.checked_columns(plan) if slips.limit_name(name) not in given]
        return cls(plan, slips.extremes_of(frame, unsettled), given, may_overlap)

    @cached_property
    def limits(self) -> Limits:
        return slips.learned_limits(self.reference, self.given)

    def partitions(self, partitions: Sequence[Partition]) -> list[Partition]:
        return [partial(self._built, partition, number) for number, partition in enumerate(partitions)]

    def _built(self, partition: Partition, number: int) -> Rows:
        plan, limits = self.plan, self.limits
        rows, columns, totals = (
            plan.identified(_in_one_piece(partition())),
            slips.checked_columns(plan),
            plan.profile.columns.games,
        )
        prints = self._prints(rows.frame, number) if self.may_overlap else []
        frame = plan.finished(rows.frame, {}) if totals else rows.frame
        columns += [name for name in stat_columns(plan.profile) if totals and name in limits]
        beyond = slips.exceeds(slips.spans_of(frame, columns), limits)
        suspect = [name for name in columns if slips.limit_name(name) in beyond]
        if unsettled := [name for name in suspect if slips.limit_name(name) not in self.given]:
            extremes = slips.joined(slips.extremes_of(frame, unsettled), self.reference)
            limits = {**limits, **slips.learned_limits(extremes, self.given)}
        possible, found = slips.without_slips(plan, frame, suspect, limits)
        left_out = rows.left_out + slips.left_out(frame, possible)
        return Rows(possible if totals else plan.finished(possible, {}), left_out, Findings(found, limits, prints))

    def _prints(self, frame: pl.DataFrame, number: int) -> list[pl.DataFrame]:
        some = frame.filter(id_numbers(frame.get_column("player")) % _ONE_PLAYER_IN == 0)
        prints = overlaps.fingerprints(some, overlaps.line_columns(self.plan), cohort_columns(self.plan.profile))
        return [prints.with_columns(pl.lit(number).alias(overlaps.FILE))]
