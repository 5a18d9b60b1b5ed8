"""Columns of totals into blocks of per-game rows, which is how the vector loops read them."""

from typing import NamedTuple

from pullweight.core.arrays import Floats, Ints
from pullweight.kernels.simd import WIDTH, Columns, aligned, load, load_column, prefetch, store, transpose

# Reading a little of every column in turn keeps the most memory requests in flight.
ROWS_AT_ONCE = 32
_CACHED_VALUES = 200_000
_ROWS_AHEAD = ROWS_AT_ONCE


class Block(NamedTuple):
    """Room for some rows. It has spare values at its end, so that a vector may run past a row."""

    values: Floats
    """Row after row, `stride` apart."""
    stride: int
    games: Floats
    by_column: Floats
    spare: Floats
    """For a kernel's own use: room for a row, or for a vector for each of `ROWS_AT_ONCE` rows."""


def empty_block(rows: int, variables: int, stride: int) -> Block:
    rows += ROWS_AT_ONCE
    by_column, spare = aligned(2, variables + WIDTH, ROWS_AT_ONCE)
    return Block(aligned(rows * stride + WIDTH), stride, aligned(rows), by_column, spare)


def lay_out(columns: Columns, start: int, count: int, block: Block) -> None:
    """Fill a block with `count` rows from `start` on: each column of totals over the last, which holds the games."""
    variables = len(columns) - 1
    for first in range(0, count, ROWS_AT_ONCE):
        rows = min(ROWS_AT_ONCE, count - first)
        for j in range(0, rows, WIDTH):
            store(block.games, first + j, load_column(columns, variables, start + first + j, rows - j))
        for k in range(variables):
            for j in range(0, rows, WIDTH):
                totals = load_column(columns, k, start + first + j, rows - j)
                store(block.by_column, k * ROWS_AT_ONCE + j, totals / load(block.games, first + j))
        for j in range(0, rows, WIDTH):
            # A partial square can spill into the next row's first variables, so those are written last.
            for k in range((variables - 1) // WIDTH * WIDTH, -1, -WIDTH):
                at = (first + j) * block.stride + k
                transpose(block.by_column, k * ROWS_AT_ONCE + j, ROWS_AT_ONCE, block.values, at, block.stride)


def fetch_cohort(table: Floats, cohorts: Ints, row: int) -> None:
    """Start to fetch a later row's part of a table [cohort, line, stat], if the table outgrows a core's cache."""
    size = table.shape[1] * table.shape[2]
    for at in range(0, size if table.size > _CACHED_VALUES else 0, WIDTH):
        prefetch(table, int(cohorts[min(row + _ROWS_AHEAD, len(cohorts) - 1)]) * size + at)
