"""The rows that a fit holds: all of them, or a sample of whole games where they are very many."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from pullweight.kernels.hashing import scrambled
from pullweight.methods.base import KeptRows, stacked
from pullweight.table.keys import id_numbers

MOST_ROWS = 2_000_000


def sample_of(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """The games whose ids hash lowest, up to the first that brings the rows past the limit. Without games, players.

    So a sample of samples is the sample of all their rows, however those were divided.
    """
    rows = stacked(frames)
    if rows.height <= MOST_ROWS:
        return rows
    hashes = scrambled(id_numbers(rows.get_column("game" if "game" in rows else "player")).to_numpy())
    return rows.filter(hashes <= np.partition(hashes, MOST_ROWS)[MOST_ROWS])


def notes_on(sample: pl.DataFrame) -> list[str]:
    return [f"Impact was fitted on a sample of {sample.height:,} rows."] if sample.height > MOST_ROWS else []


class SampledRows(KeptRows):
    """The partial fit. Its summary is a frame of the `columns`."""

    def add(self, frame: pl.DataFrame, share: int = 0) -> None:
        super().add(frame, share)
        held = self._shares[share]
        if sum(map(len, held)) > 1.5 * MOST_ROWS:
            held[:] = [sample_of(held)]

    def result(self) -> pl.DataFrame:
        return sample_of([super().result()])
