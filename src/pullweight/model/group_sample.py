"""A bounded sample of whole players or games from a stream of rows."""

import numpy as np
import polars as pl

from pullweight.core.arrays import Ints
from pullweight.stats.sampling import Sampler
from pullweight.table.keys import id_numbers, taken

# Up to this many rows, every group is in the sample.
WHOLE_ROWS = 500_000
FEWEST_GROUPS = 200
_GLANCE_ROWS = 50_000


class GroupSample:
    """All the rows of some values of the column `by`, chosen by a `Sampler` once there are over `whole_rows` rows."""

    def __init__(self, by: str, most_groups: int, most_rows: int, whole_rows: int | None = None) -> None:
        self._whole_rows = WHOLE_ROWS if whole_rows is None else whole_rows
        self._by, self._sampler = by, Sampler(most_groups, most_rows, FEWEST_GROUPS)
        self._waiting: list[pl.DataFrame] = []
        self._candidates: list[tuple[pl.DataFrame, Ints]] = []
        self._rows_seen = self._rows_when_trimmed = 0

    def add(self, frame: pl.DataFrame) -> None:
        self._rows_seen += frame.height
        self._waiting.append(frame)
        if self._rows_seen > self._whole_rows:
            self._sift()
            if sum(len(ids) for _, ids in self._candidates) > 2 * self._rows_when_trimmed:
                self.trim()

    def absorb(self, other: "GroupSample") -> None:
        """Add the rows that another sample has seen."""
        self._waiting += other._waiting
        self._candidates += other._candidates
        self._rows_seen += other._rows_seen
        self._sampler.highest = min(self._sampler.highest, other._sampler.highest)

    def rows(self) -> pl.DataFrame:
        self.trim()
        return pl.concat(self._waiting or [self._candidates[0][0]], how="vertical_relaxed", rechunk=True)

    def trim(self) -> None:
        """Let go of the groups that can no longer be in the sample."""
        if self._rows_seen <= self._whole_rows:
            return
        self._sift()
        self._sampler.narrow(np.concatenate([ids for _, ids in self._candidates]))
        frames, ids = zip(*(self._chosen(*each) for each in self._candidates), strict=True)
        self._candidates = [(pl.concat(frames, how="vertical_relaxed", rechunk=True), np.concatenate(ids))]
        self._rows_when_trimmed = len(self._candidates[0][1])

    def _sift(self) -> None:
        for frame in self._waiting:
            ids = id_numbers(frame.get_column(self._by)).to_numpy()
            # Any rows give a safe threshold, and a first one spares copying most of the batch.
            for some in () if self._rows_when_trimmed else (ids[:_GLANCE_ROWS], ids):
                self._sampler.narrow(some[self._sampler.candidates(some)])
            self._candidates.append(self._chosen(frame, ids))
        self._waiting = []

    def _chosen(self, frame: pl.DataFrame, ids: Ints) -> tuple[pl.DataFrame, Ints]:
        rows = self._sampler.candidates(ids)
        return taken(frame, rows), ids[rows]
