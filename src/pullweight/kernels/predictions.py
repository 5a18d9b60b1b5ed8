"""Weighted means of what a polynomial in each stat predicts, row by row."""

import numpy as np
from numpy.typing import NDArray

from pullweight.core.arrays import Floats, Ints
from pullweight.kernels.compiled import kernel
from pullweight.kernels.row_blocks import ROWS_AT_ONCE, Block, fetch_cohort, lay_out
from pullweight.kernels.simd import WIDTH, Columns, greater, lesser, load, splat, store, total_of, where_known

# The lines of `stats`, which is [cohort, line, stat], padded with NaN.
# From POLYNOMIAL on are the coefficients of (x - CENTRE), lowest first.
CENTRE, MEAN, LOW, HIGH, WEIGHT, POLYNOMIAL = range(6)
_NO_WEIGHT = 1e-14


@kernel
def predict(
    columns: Columns,
    cohorts: Ints,
    reasons: NDArray[np.uint8],
    stats: Floats,
    limited: bool,
    block: Block,
    expected: Floats,
    predicted: Floats,
) -> None:
    """Each row's mean prediction, over the stats that it has. `predicted` gets each stat's own, unless it is empty.

    If `limited`, a value is held between LOW and HIGH, and a prediction between 0 and 1.
    """
    lines, width, zero, one = stats.shape[1], stats.shape[2], splat(0.0), splat(1.0)
    for row in range(len(cohorts)):
        if row % ROWS_AT_ONCE == 0:
            lay_out(columns, row, min(ROWS_AT_ONCE, len(cohorts) - row), block)
        fetch_cohort(stats, cohorts, row)
        total = weights = zero
        for first in range(0, 0 if reasons[row] else width, WIDTH):
            at = int(cohorts[row]) * lines * width + first
            value = load(block.values, row % ROWS_AT_ONCE * width + first)
            if limited:
                value = lesser(load(stats, at + HIGH * width), greater(load(stats, at + LOW * width), value))
            u = value - load(stats, at + CENTRE * width)
            prediction = zero
            for line in range(lines - 1, POLYNOMIAL - 1, -1):
                prediction = prediction * u + load(stats, at + line * width)
            if limited:
                prediction = lesser(one, greater(zero, prediction))
            weight = load(stats, at + WEIGHT * width)
            total, weights = total + where_known(u, weight * prediction), weights + where_known(u, weight)
            if len(predicted):
                store(predicted, row * width + first, prediction)
        weight_sum = total_of(weights)
        expected[row] = total_of(total) / weight_sum if weight_sum > _NO_WEIGHT else np.nan
