"""A sample of whole players, from which a fit learns how players differ."""

import numpy as np
import polars as pl

from pullweight.stats.arrays import Ints
from pullweight.stats.grouping import scrambled

# The sample is the players with the lowest hashes, so it does not depend on how the rows were ordered or divided.
MOST_PLAYERS = 10_000
MOST_ROWS = 400_000
FEWEST_PLAYERS = 200

HASH = "sample:hash"


def _hashes(players: pl.Series) -> Ints:
    """The same for an id whether it was read as text or as an integer."""
    numbers = players.cast(pl.Int64, strict=False)
    if numbers.has_nulls():
        numbers = numbers.fill_null(players.cast(pl.String).hash().reinterpret(signed=True))
    return scrambled(numbers.to_numpy())


class PlayerSample:
    def __init__(self) -> None:
        self._frames: list[pl.DataFrame] = []
        self._highest = np.iinfo(np.int64).max
        self._rows = self._rows_when_trimmed = 0

    def add(self, frame: pl.DataFrame) -> None:
        hashes = _hashes(frame.get_column("player"))
        if not self._frames:
            self._lower_threshold(hashes)
        wanted = np.flatnonzero(hashes <= self._highest)
        self._frames.append(frame[wanted].hstack([pl.Series(HASH, hashes[wanted])]))
        self._rows += len(wanted)
        if self._rows > MOST_ROWS // 4 + 1.5 * self._rows_when_trimmed:
            self.trim()

    def absorb(self, other: "PlayerSample") -> None:
        self._frames += other._frames
        self._highest = min(self._highest, other._highest)

    def rows(self) -> pl.DataFrame:
        """Every row of the sampled players, after `trim`."""
        return self._frames[0]

    def trim(self) -> None:
        if not self._frames:
            return
        frame = pl.concat(self._frames, how="vertical_relaxed")
        hashes = frame.get_column(HASH)
        self._lower_threshold(hashes.to_numpy())
        self._frames = [frame.filter(hashes <= self._highest)]
        self._rows = self._rows_when_trimmed = self._frames[0].height

    def _lower_threshold(self, hashes: Ints) -> None:
        ordered = np.sort(hashes)
        starts = np.flatnonzero(ordered[1:] != ordered[:-1]) + 1
        players = max(FEWEST_PLAYERS, int(np.searchsorted(starts, MOST_ROWS, "right")))
        if len(ordered) <= MOST_ROWS:
            players = MOST_PLAYERS
        players = min(players, MOST_PLAYERS)
        if players <= len(starts):
            self._highest = min(self._highest, int(ordered[starts[players - 1]]) - 1)
