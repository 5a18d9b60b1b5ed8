"""Columns as the arrays that the numerics take."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from pullweight.stats.arrays import Floats, Ints
from pullweight.stats.grouping import scrambled


def key_hashes(keys: Sequence[pl.Series]) -> Ints:
    """A 64-bit hash of each row's keys."""
    if len(keys) == 1 and keys[0].dtype.is_signed_integer() and not keys[0].has_nulls():
        return scrambled(keys[0].cast(pl.Int64).to_numpy())
    hashes = keys[0].hash().to_numpy().view(np.int64)
    for key in keys[1:]:
        hashes = scrambled(hashes) + key.hash().to_numpy().view(np.int64)
    return scrambled(hashes)


def matrix(frame: pl.DataFrame, columns: Sequence[str]) -> Floats:
    """[column, row], with NaN for missing values."""
    result = np.empty((len(columns), frame.height))
    for line, column in zip(result, columns, strict=True):
        line[:] = frame.get_column(column).to_numpy()
    return result
