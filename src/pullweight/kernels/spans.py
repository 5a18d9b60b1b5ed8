"""The lowest and highest value of many columns, in one pass."""

import numpy as np

from pullweight.core.arrays import Floats
from pullweight.kernels.compiled import kernel
from pullweight.kernels.row_blocks import ROWS_AT_ONCE
from pullweight.kernels.simd import WIDTH, Columns, aligned, greater, lesser, load, load_column, splat, store


def spans(columns: Columns, games: Columns, luck: float = 0.0) -> Floats:
    """[column, low and high], with 0 between them. NaN is ignored.

    `games` is empty, or holds a column: each value is then divided by its games plus `luck` times their square root.
    """
    rows, bounds = len(columns[0]), aligned(len(columns), 2, WIDTH)
    _widen.over(rows * len(columns))(columns, games, rows, float(luck), aligned(ROWS_AT_ONCE), bounds)
    return np.column_stack([bounds[:, 0].min(axis=1), bounds[:, 1].max(axis=1)])


@kernel
def _widen(columns: Columns, games: Columns, rows: int, luck: float, shares: Floats, bounds: Floats) -> None:
    for first in range(0, rows, ROWS_AT_ONCE):
        count = min(ROWS_AT_ONCE, rows - first)
        for j in range(0, count, WIDTH):
            played = load_column(games, 0, first + j, count - j) if len(games) else splat(1.0)
            store(shares, j, 1.0 / (played + luck * np.sqrt(played)))
        for k in range(len(columns)):
            low, high = load(bounds, 2 * k * WIDTH), load(bounds, (2 * k + 1) * WIDTH)
            for j in range(0, count, WIDTH):
                values = load_column(columns, k, first + j, count - j) * load(shares, j)
                low, high = lesser(values, low), greater(values, high)
            store(bounds, 2 * k * WIDTH, low)
            store(bounds, (2 * k + 1) * WIDTH, high)
