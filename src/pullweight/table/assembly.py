"""An input into a table: held in memory if small, streamed if large."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from pullweight.core.errors import InputError
from pullweight.core.progress import log
from pullweight.profile import Profile
from pullweight.table import overlaps, slips
from pullweight.table.copies import disagreement
from pullweight.table.extremes import Limits
from pullweight.table.game_ids import folded
from pullweight.table.layout import ORIGIN, cohort_columns
from pullweight.table.loose_rows import LooseRows
from pullweight.table.partitions import Findings, Input, Partition, Rows, Slip, in_threads
from pullweight.table.plan import Plan, plan_for
from pullweight.table.survey import Conflict, Corrections, Survey, without_copies
from pullweight.table.table import Table

# Input up to this size is read once and held. More is streamed on each pass.
HELD_PARTITIONS = 4
HELD_ROWS = 2_000_000
_SLIPS_NAMED = 5


def assemble(source: Input, profile: Profile, carry: Sequence[str], limits: Limits | None = None) -> Table:
    """The table of an input that suits the profile, within a model's `limits` or else its own."""
    return Assembly(source, profile, carry, limits or {}).table()


@dataclass(frozen=True)
class Assembly:
    """How a table was made, so that it can be made again with other columns or limits."""

    source: Input
    profile: Profile
    carry: Sequence[str]
    given: Limits = field(default_factory=dict)
    """Limits from a model, which take the place of those that the input would give."""
    _located: dict[frozenset[Slip], pl.DataFrame] = field(default_factory=dict)

    @property
    def plan(self) -> Plan:
        return plan_for(self.profile, self.source.columns, self.carry)

    @property
    def _fixed(self) -> Limits:
        return {**self.given, **slips.stated_limits(self.plan)}

    @property
    def _has_several_files(self) -> bool:
        inputs: Sequence[Input] = [self.source]
        while len(inputs) == 1:
            inputs = getattr(inputs[0], "inputs", ())
        return len(inputs) > 1

    def table(self) -> Table:
        plan = self.plan
        partitions = self.source.partitions(plan.requests)
        try:
            loaded = _first_loads(partitions)
            if len(loaded) == len(partitions):
                table = self._held(plan, Rows.joined(loaded))
            else:
                table = self._streamed(plan, partitions, loaded[0])
        except Conflict as conflict:
            raise self._explained(conflict) from None
        table.input_columns, table.assembly = self.source.columns, self
        if table.tally:
            table.record(table.tally)
        return table

    def carrying(self, columns: Sequence[str]) -> Table:
        return replace(self, carry=[*self.carry, *columns]).table()

    def within(self, limits: Limits) -> Table:
        return replace(self, given=limits).table()

    def as_fractions(self) -> Table | None:
        source = getattr(self.source, "as_fractions", None)
        return replace(self, source=source, _located={}).table() if source else None

    def _held(self, plan: Plan, rows: Rows) -> Table:
        rows = without_copies(plan, plan.identified(rows))
        survey, frame = Survey.of(plan, rows.frame), rows.frame
        corrections = Corrections.of(plan, survey, lambda: [frame], self._fixed)
        if not self.profile.columns.game:
            rows = self._without_overlap(plan, rows)
        rows, limits, spans = corrections.applied(rows), dict(corrections.limits), dict(corrections.spans)

        stats = slips.checked_columns(plan) if self.profile.columns.games else []
        extremes = slips.extremes_of(rows.frame, stats)
        limits = slips.learned_limits(extremes, limits)
        spans |= {name: each.span for name, each in extremes.items()}
        frame, found = slips.without_slips(plan, rows.frame, set(stats) & set(slips.exceeds(spans, limits)), limits)

        findings = Findings(rows.findings.slips + found, limits)
        table = Table.of(self.profile, Rows(frame, rows.left_out + slips.left_out(rows.frame, frame), findings))
        table.spans, table.renamed = spans, corrections.renamings()
        return table

    def _without_overlap(self, plan: Plan, rows: Rows) -> Rows:
        line = overlaps.line_columns(plan)
        if not overlaps.may_overlap(rows.frame, line):
            return rows
        origins = pl.repeat("", rows.frame.height, eager=True)
        if self._has_several_files:
            origins = pl.concat(frame[ORIGIN] for frame in slips.with_origins(self.source, plan))
        prints = overlaps.fingerprints(rows.frame, line, cohort_columns(self.profile))
        copies = overlaps.copies_among(prints, origins, dated="date" in rows.frame and not self.profile.columns.games)
        return rows.without({"repeated": pl.lit(copies)})

    def _streamed(self, plan: Plan, partitions: Sequence[Partition], first: Rows) -> Table:
        if not self.profile.columns.game:
            loose = LooseRows.of(plan, first, self._fixed, may_overlap=self._has_several_files)
            return Table(self.profile, loose.partitions(partitions), known_limits=loose.limits)
        from pullweight.table.whole_games import game_partitions

        partitions, corrections = game_partitions(plan, partitions, self._fixed)
        renamed = corrections.renamings()
        return Table(
            self.profile, partitions, known_limits=corrections.limits, spans=corrections.spans, renamed=renamed
        )

    def _explained(self, conflict: Conflict) -> InputError:
        plan, game = self.plan, str(conflict.game)
        same = [pl.col("game").cast(pl.String) == game]
        same += [
            folded(alias).is_in(conflict.rows.select(folded(alias)).to_series().implode(), nulls_equal=True)
            for alias in plan.compared
        ]
        origins = [origin for frame in slips.with_origins(self.source, plan) for origin in frame.filter(same)[ORIGIN]]
        who = conflict.rows["name"].drop_nulls().first() if "name" in conflict.rows else None
        columns = [slips.column_name(self.source, plan, name) for name in conflict.columns]
        return InputError(
            disagreement(f"In game {game!r}, {str(who or conflict.player)!r}", list(dict.fromkeys(columns)), origins)
            + " If both are right, the profile's `game` or `player` must tell them apart. "
            'A profile can also name its `corrections`, or set conflicts = "leave out".'
        )

    def review(self, findings: Findings) -> pl.DataFrame:
        """After a pass over the table: refuse files that overlap, and name the cells that were set aside, once."""
        if findings.prints and (prints := pl.concat(findings.prints)).height:
            across, _ = overlaps.matches(prints)
            if across.are_copies or across.hide_copies:
                raise overlaps.overlap_error()
        key = frozenset(findings.slips)
        if key not in self._located:
            cells = slips.located(self.source, self.plan, findings.slips) if key else slips.SET_ASIDE.to_frame()
            said = {row for earlier in self._located.values() for row in earlier.rows()}
            new = [row for row in cells.rows() if row not in said]
            for where, column, value, why in new[:_SLIPS_NAMED]:
                log.info("%s, column %r: %s %s, so it counts as missing.", where, column, value, why)
            if new[_SLIPS_NAMED:]:
                log.info("So do %s more. `pullweight check` lists them.", f"{len(new) - _SLIPS_NAMED:,}")
            self._located[key] = cells
        return self._located[key]


def _first_loads(partitions: Sequence[Partition]) -> list[Rows]:
    """All the partitions, loaded, or only the first if it shows that they are too many rows to hold."""
    if len(partitions) <= HELD_PARTITIONS:
        return list(in_threads(operator.call, partitions))
    loaded = [partitions[0]()]
    count, rest = loaded[0].frame.height, in_threads(operator.call, partitions[1:])
    # Partitions are of about one size, so the first ones tell the total.
    while count / len(loaded) * len(partitions) <= HELD_ROWS:
        if (rows := next(rest, None)) is None:
            return loaded
        loaded.append(rows)
        count += rows.frame.height
    return loaded[:1]
