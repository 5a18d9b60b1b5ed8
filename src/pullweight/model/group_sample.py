"""A bounded sample of whole players or games from a stream of rows."""

from copy import copy

import numpy as np
import polars as pl

from pullweight.core.arrays import Ints
from pullweight.stats.sampling import Sampler
from pullweight.table.keys import id_numbers, taken
from pullweight.table.partitions import in_threads

# Up to this many rows, every group is in the sample.
WHOLE_ROWS = 500_000
FEWEST_GROUPS = 200
# Rows that have dropped out of the sample are kept until there are this many times as many as are wanted.
_MOST_SURPLUS = 3


class GroupSample:
    """All the rows of some values of the column `by`, chosen by a `Sampler` once there are over `whole_rows` rows."""

    def __init__(self, by: str, most_groups: int, most_rows: int, whole_rows: int | None = None) -> None:
        self._whole_rows = WHOLE_ROWS if whole_rows is None else whole_rows
        self._by, self._sampler = by, Sampler(most_groups, most_rows, FEWEST_GROUPS)
        self._waiting: list[pl.DataFrame] = []
        self._candidates: list[tuple[pl.DataFrame, Ints]] = []
        self._rows_seen = 0

    def for_thread(self) -> "GroupSample":
        """An empty sample for this one to `absorb` later. Each skips the groups that any of them has ruled out."""
        other = copy(self)
        other._waiting, other._candidates, other._rows_seen = [], [], 0
        return other

    def add(self, frame: pl.DataFrame) -> None:
        self._rows_seen += frame.height
        self._waiting.append(frame)
        if self._rows_seen > self._whole_rows:
            self._sift()
            if sum(len(ids) for _, ids in self._candidates) > _MOST_SURPLUS * self._sampler.rows_wanted:
                self._drop_surplus()

    def absorb(self, other: "GroupSample") -> None:
        """Add the rows that another sample has seen."""
        self._waiting += other._waiting
        self._candidates += other._candidates
        self._rows_seen += other._rows_seen
        self._sampler.absorb(other._sampler)

    def rows(self) -> pl.DataFrame:
        self.trim()
        first, *others = self._waiting or [self._candidates[0][0]]
        return pl.concat([first, *others], how="vertical_relaxed", rechunk=True) if others else first

    def trim(self) -> None:
        """Let go of the groups that can no longer be in the sample."""
        if self._rows_seen <= self._whole_rows:
            return
        self._sift()
        self._sampler.settle()
        self._drop_surplus()

    def _drop_surplus(self) -> None:
        frames, ids = zip(*in_threads(self._chosen, self._candidates), strict=True)
        self._candidates = [(pl.concat(frames, how="vertical_relaxed", rechunk=True), np.concatenate(ids))]

    def _sift(self) -> None:
        for frame in self._waiting:
            column = frame.get_column(self._by)
            ids = (column if column.dtype == pl.Int32 else id_numbers(column)).to_numpy()
            rows = self._sampler.count(ids)
            self._candidates.append((taken(frame, rows), ids[rows]))
        self._waiting = []

    def _chosen(self, candidates: tuple[pl.DataFrame, Ints]) -> tuple[pl.DataFrame, Ints]:
        frame, ids = candidates
        rows = self._sampler.candidates(ids)
        return taken(frame, rows), ids[rows]
