"""Columns as the arrays that the numerics take."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pullweight.core.arrays import Floats, Ints
from pullweight.kernels.grouping import scrambled


def key_hashes(keys: Sequence[pl.Series]) -> Ints:
    """A 64-bit integer for each row, the same where the keys are. One integer key stands for itself."""
    if len(keys) == 1 and keys[0].dtype.is_signed_integer() and not keys[0].has_nulls():
        return keys[0].cast(pl.Int64).to_numpy()
    hashes = keys[0].hash().to_numpy().view(np.int64)
    for key in keys[1:]:
        # One hash serves a column that is all empty, as the clan and the tank's class often are.
        hashes = scrambled(hashes) + (key if key.count() else key.head(1)).hash().to_numpy().view(np.int64)
    return hashes


def id_numbers(ids: pl.Series) -> pl.Series:
    """An integer for each id, the same whether the id was read as text or as a number."""
    integers = ids.cast(pl.Int64, strict=False)
    if not integers.has_nulls():
        return integers
    hashes = ids.cast(pl.String).hash().reinterpret(signed=True)
    return integers.fill_null(hashes) if integers.count() else hashes


def numbers(column: pl.Series) -> NDArray[Any]:
    """A column as 64-bit integers or floats, with NaN for missing values; without a copy where it is so already."""
    return (column if column.dtype == pl.Int64 and not column.has_nulls() else column.cast(pl.Float64)).to_numpy()


def taken(frame: pl.DataFrame, rows: Ints) -> pl.DataFrame:
    """Some rows, given in order. Plain numbers go through NumPy, as Polars' threads may have to wait for a core."""
    if len(rows) == frame.height:
        return frame
    if all(each.dtype in (pl.Int64, pl.Float64) and not each.has_nulls() and each.n_chunks() == 1 for each in frame):
        return pl.DataFrame([pl.Series(each.name, each.to_numpy().take(rows)) for each in frame])
    return frame[rows]


def per_game(frame: pl.DataFrame, columns: Sequence[str]) -> Floats:
    """[column, row]: stats or the outcome divided by the row's games, with NaN for missing values."""
    result, games = np.empty((len(columns), frame.height)), frame.get_column("games").to_numpy()
    for line, column in zip(result, columns, strict=True):
        np.divide(numbers(frame.get_column(column)), games, out=line)
    return result
