"""A row for each player, game and stat, as a row for each player and game. The table is held in memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from pullweight.core.errors import InputError
from pullweight.core.names import find_column, fold, listed
from pullweight.files.inputs import FrameInput, Stacked, needed_columns
from pullweight.profile.layout import MAX_LONG_STATS, Long
from pullweight.table import ColumnRequest, ColumnRequests, Partition
from pullweight.table.copies import disagreement
from pullweight.table.game_ids import folded
from pullweight.table.partitions import load_all

_ROW, _STAT, _VALUE, _ORIGIN = "long:row", "long:stat", "long:value", "long:origin"


def is_long(columns: Sequence[str], long: Long) -> bool:
    return all(find_column(name, columns) for name in (long.name, long.value, *long.keys))


@dataclass(frozen=True)
class Pivoted(Stacked):
    """The input's other columns are still there, and have a value where the rows of one key agree on it."""

    long: Long
    refuses_conflicts: bool = True

    @cached_property
    def _own(self) -> list[str]:
        turned = (fold(self.long.name), fold(self.long.value))
        return [name for name in super().columns if fold(name) not in turned]

    @cached_property
    def stats(self) -> list[str]:
        """A column of the input's own wins over a stat of that name."""
        names = [*self._names_found(), *self.long.stats]
        own = set(map(fold, self._own))
        return [name for folded, name in {fold(name): name for name in names}.items() if folded not in own]

    @cached_property
    def columns(self) -> Sequence[str]:
        return [*self._own, *self.stats]

    def partitions(self, requests: ColumnRequests) -> list[Partition]:
        needed = needed_columns(self.columns, requests, at_least_one=False)
        own, stats = [each for each in needed if each in self._own], [each for each in needed if each in self.stats]
        keys = {f"long:key {name}": ColumnRequest(name, "id") for name in self.long.keys}
        reads = {**keys, **{name: ColumnRequest(name, "verbatim") for name in own}}
        reads |= {_STAT: ColumnRequest(self.long.name, "id"), _VALUE: ColumnRequest(self.long.value, "raw")}
        frame = self._load(reads)
        same = {name: stat for name in frame[_STAT].drop_nulls().unique() if (stat := find_column(name, stats))}
        frame = frame.with_row_index(_ROW).with_columns(
            pl.col(_ROW).min().over(map(folded, keys)),
            pl.col(_STAT).replace_strict(same, default=None, return_dtype=pl.String),
        )
        rows = frame.group_by(_ROW, maintain_order=True).agg(map(_agreed, own))
        cells = frame.drop_nulls([_STAT, _VALUE]).group_by(_ROW, _STAT).agg(_agreed(_VALUE))
        if self.refuses_conflicts and (clashes := cells.filter(pl.col(_VALUE).is_null())).height:
            row, stat, _ = clashes.sort(_ROW, _STAT).row(0)
            raise self._refusal(frame, row, stat, list(keys))
        if cells.height:
            rows = rows.join(cells.pivot(_STAT, index=_ROW, values=_VALUE), on=_ROW, how="left", maintain_order="left")
        return FrameInput(rows, f"{self.label} (pivoted)").partitions(requests)

    def _load(self, requests: ColumnRequests) -> pl.DataFrame:
        return load_all(super().partitions(requests)).frame

    def _names_found(self) -> list[str]:
        names = self._load({_STAT: ColumnRequest(self.long.name, "id")})[_STAT].drop_nulls().unique(maintain_order=True)
        if len(names) > MAX_LONG_STATS:
            raise InputError(f"{self.long.name!r} in {self.label} names more than {MAX_LONG_STATS:,} different stats.")
        return names.cast(pl.String).to_list()

    def _refusal(self, frame: pl.DataFrame, row: int, stat: str, keys: list[str]) -> InputError:
        frame = frame.with_columns(self._load({_ORIGIN: ColumnRequest("", "origin")}))
        copies = frame.filter(pl.col(_ROW) == row, pl.col(_STAT) == stat).unique(_VALUE, maintain_order=True)
        who = f"The key {listed(map(str, copies.select(keys).row(0)))}"
        return InputError(
            disagreement(who, [stat], copies[_ORIGIN].to_list()) + " If both are right, give [long] more keys."
        )


def _agreed(name: str) -> pl.Expr:
    known = pl.col(name).drop_nulls()
    same = known.cast(pl.String).str.strip_chars().str.to_lowercase().n_unique() == 1
    return pl.when(same).then(known.first()).alias(name)
