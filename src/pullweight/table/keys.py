"""Columns as the arrays that the numerics take."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pullweight.core.arrays import Floats, Ints
from pullweight.kernels.hashing import scrambled
from pullweight.stats.groups import GroupCoder
from pullweight.stats.sampling import text_numbers

_FEWEST_TO_FILL, _FEWEST_TO_CODE = 20_000, 10_000
_READ_IN_PLACE = (pl.Float64, pl.Int64, pl.Int32, pl.UInt32)


def key_hashes(keys: Sequence[pl.Series]) -> Ints:
    """An integer for each row, the same where the keys are. One integer key stands for itself."""
    if len(keys) == 1 and keys[0].dtype.is_signed_integer() and not keys[0].has_nulls():
        return keys[0].to_numpy()
    hashes = keys[0].hash().to_numpy().view(np.int64)
    for key in keys[1:]:
        # One hash serves a column that is all empty, as the clan and the tank's class often are.
        hashes = scrambled(hashes) + (key if key.count() else key.head(1)).hash().to_numpy().view(np.int64)
    return hashes


def distinct(column: pl.Series) -> pl.Series:
    """A column's values in order of first appearance. A long one takes half the time of `unique`."""
    if len(column) < _FEWEST_TO_CODE:
        return column.unique(maintain_order=True)
    return column[GroupCoder().codes(key_hashes([column])).first_rows]


def id_numbers(ids: pl.Series) -> pl.Series:
    """An integer for each id: the same whether it was read as text or as a number, and in every release."""
    ids = ids.cast(pl.String) if ids.dtype in (pl.Enum, pl.Categorical) else ids
    numbered = ids.dtype != pl.String or ids.head(1).cast(pl.Int64, strict=False).count()
    if numbered and not (integers := ids.cast(pl.Int64, strict=False)).has_nulls():
        return integers
    texts = ids.cast(pl.String)
    texts = texts.fill_null("") if texts.has_nulls() else texts
    hashes, may_be_integers = text_numbers(texts.str.join().cast(pl.Binary).item(), texts.str.len_bytes().to_numpy())
    result = pl.Series(ids.name, hashes)
    return ids.cast(pl.Int64, strict=False).fill_null(result) if may_be_integers else result


def numbers(column: pl.Series) -> NDArray[Any]:
    """A column as one of the kernels' types, with NaN for missing values; without a copy where it is so already."""
    if column.has_nulls():
        # Filling takes longer to start than `to_numpy`, and is then several times quicker.
        floats = column.cast(pl.Float64)
        return (floats if len(floats) < _FEWEST_TO_FILL else floats.fill_null(np.nan)).to_numpy()
    return (column if isinstance(column.dtype, _READ_IN_PLACE) else column.cast(pl.Float64)).to_numpy()


def taken(frame: pl.DataFrame, rows: Ints) -> pl.DataFrame:
    """Some rows, given in order. Plain numbers go through NumPy, as Polars' threads may have to wait for a core."""
    if len(rows) == frame.height:
        return frame
    if all(each.dtype in _READ_IN_PLACE and not each.has_nulls() and each.n_chunks() == 1 for each in frame):
        rows = rows.astype(np.intp, copy=False)
        return pl.DataFrame([pl.Series(each.name, each.to_numpy().take(rows)) for each in frame])
    return frame[rows]


def per_game(frame: pl.DataFrame, columns: Sequence[str]) -> Floats:
    """[column, row]: stats or the outcome divided by the row's games, with NaN for missing values."""
    result, games = np.empty((len(columns), frame.height)), frame.get_column("games").to_numpy()
    for line, column in zip(result, columns, strict=True):
        np.divide(numbers(frame.get_column(column)), games, out=line)
    return result
