"""A sample of whole players, from which a fit learns how players differ."""

import numpy as np
import polars as pl

from pullweight.core.arrays import Ints
from pullweight.kernels.hashing import scrambled
from pullweight.table.keys import id_numbers, taken

# Up to this many rows, every player is in the sample. Past it, only those whose ids hash lowest, so that the sample
# does not depend on how the rows were ordered or divided.
WHOLE_ROWS = 500_000
FEWEST_PLAYERS = 200
_GLANCE_ROWS = 50_000

HASH = "sample:hash"


def lowest_hashes(keys: Ints, highest: int) -> tuple[Ints, Ints]:
    rows = np.flatnonzero(scrambled(keys) <= highest)
    return rows, scrambled(keys[rows])


class PlayerSample:
    def __init__(self, most_players: int, most_rows: int) -> None:
        self._most_players, self._most_rows = most_players, most_rows
        self._parts: list[tuple[pl.DataFrame, Ints]] = []
        self._highest = np.iinfo(np.int64).max
        self._rows_seen = self._rows_when_trimmed = 0

    def add(self, frame: pl.DataFrame) -> None:
        self._rows_seen += frame.height
        ids = id_numbers(frame.get_column("player")).to_numpy()
        if self._rows_seen > WHOLE_ROWS and not self._rows_when_trimmed:
            # Any rows give a safe threshold, and a first one spares copying most of the batch.
            for some in (ids[:_GLANCE_ROWS], ids):
                self._lower_threshold(lowest_hashes(some, self._highest)[1])
        rows, hashes = lowest_hashes(ids, self._highest)
        self._parts.append((taken(frame, rows), hashes))
        if sum(len(hashes) for _, hashes in self._parts) > 2 * self._rows_when_trimmed:
            self.trim()

    def absorb(self, other: "PlayerSample") -> None:
        self._parts += other._parts
        self._rows_seen += other._rows_seen
        self._highest = min(self._highest, other._highest)

    def rows(self) -> pl.DataFrame:
        """Every row of the sampled players, with its `HASH`."""
        self.trim()
        frames = (frame.hstack([pl.Series(HASH, hashes)]) for frame, hashes in self._parts)
        return pl.concat(frames, how="vertical_relaxed", rechunk=True)

    def trim(self) -> None:
        """Let go of the players who can no longer be in the sample."""
        if self._rows_seen <= WHOLE_ROWS:
            return
        self._lower_threshold(np.concatenate([hashes for _, hashes in self._parts]))
        kept = [np.flatnonzero(hashes <= self._highest) for _, hashes in self._parts]
        frames = [taken(frame, rows) for (frame, _), rows in zip(self._parts, kept, strict=True)]
        hashes = np.concatenate([hashes[rows] for (_, hashes), rows in zip(self._parts, kept, strict=True)])
        self._parts = [(pl.concat(frames, how="vertical_relaxed", rechunk=True), hashes)]
        self._rows_when_trimmed = len(hashes)

    def _lower_threshold(self, hashes: Ints) -> None:
        ordered = np.sort(hashes)
        starts = np.flatnonzero(ordered[1:] != ordered[:-1]) + 1
        players = max(FEWEST_PLAYERS, int(np.searchsorted(starts, self._most_rows, "right")))
        players = min(self._most_players, players if len(ordered) > self._most_rows else len(starts) + 1)
        if players <= len(starts):
            self._highest = min(self._highest, int(ordered[starts[players - 1]]) - 1)
