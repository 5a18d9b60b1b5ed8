"""Columns of totals into blocks of per-game rows, which is how the vector loops read them."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pullweight.core.arrays import Flags, Floats, read_only
from pullweight.kernels.compiled import Loop
from pullweight.kernels.simd import WIDTH, from_integers, load, prefetch, store, transpose

# A block of this many values stays in a core's own cache.
_BLOCK_VALUES = 100_000
# Columns are passed in tuples of this many, since each length of tuple would be compiled anew.
_COLUMNS_AT_ONCE = 16
# Reading a little of every column in turn keeps the most memory requests in flight.
_ROWS_AT_ONCE = 32
_AHEAD = 64


def row_blocks(totals: Sequence[NDArray[Any]], games: Floats, fewest_rows: int = 0) -> Iterator[tuple[slice, Floats]]:
    """Yield each block's rows, and a flat array with their 64-bit `totals` over `games`, row after row.

    The array is reused for the next block, and has spare values at its end, so that lanes may run past a row.
    """
    variables, games = len(totals), read_only(games)
    block = max(_BLOCK_VALUES // variables, fewest_rows)
    rows = np.empty((min(block, len(games)) + _ROWS_AT_ONCE) * variables + WIDTH)
    whole = np.array([column.dtype == np.int64 for column in totals])
    columns = [read_only(column.view(np.float64)) for column in totals] + [games] * _COLUMNS_AT_ONCE
    chunks = [slice(first, first + _COLUMNS_AT_ONCE) for first in range(0, variables, _COLUMNS_AT_ONCE)]
    lay_out = _lay_out.over(variables * len(games))
    for start in range(0, len(games), block):
        part = slice(start, start + block)
        for chunk in reversed(chunks):
            lay_out(tuple(columns[chunk]), whole[chunk], chunk.start, start, games[part], rows, variables)
        yield part, rows


@Loop
def _lay_out(
    columns: tuple[Floats, ...], whole: Flags, first: int, start: int, games: Floats, rows: Floats, variables: int
) -> None:
    """Write columns, from row `start` on, into `rows` as its variables from `first` on.

    Where `whole` is set, a column's bits are those of integers. A partial square spills into the next row's first
    variables, so later variables are written before earlier ones.
    """
    means = np.zeros(_COLUMNS_AT_ONCE * _ROWS_AT_ONCE)
    for row in range(0, len(games), _ROWS_AT_ONCE):
        count = min(_ROWS_AT_ONCE, len(games) - row)
        for k in range(len(whole)):
            column, line = columns[k], k * _ROWS_AT_ONCE
            if count < _ROWS_AT_ONCE:
                for j in range(count):
                    total = column.view(np.int64)[start + row + j] if whole[k] else column[start + row + j]
                    means[line + j] = total / games[row + j]
                continue
            for j in range(0, _ROWS_AT_ONCE, WIDTH):
                totals = load(column, start + row + j)
                prefetch(column, start + row + j + _AHEAD)
                store(means, line + j, (from_integers(totals) if whole[k] else totals) / load(games, row + j))
        for j in range(0, count, WIDTH):
            for k in range((len(whole) - 1) // WIDTH * WIDTH, -1, -WIDTH):
                at = (row + j) * variables + first + k
                transpose(means, k * _ROWS_AT_ONCE + j, _ROWS_AT_ONCE, rows, at, variables)
