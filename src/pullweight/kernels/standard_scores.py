"""Weighted sums of z-scores, row by row."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pullweight.core.arrays import Floats, Ints
from pullweight.kernels.compiled import kernel
from pullweight.kernels.row_blocks import ROWS_AT_ONCE, Block, fetch_cohort, lay_out
from pullweight.kernels.simd import WIDTH, Columns, load, load_first, load_one, splat, store, total_of, where_known

# The lines of `Tables.stats`. The mean is CENTRE + OFFSET, and SCALE is 1 / sigma, or 0 for a constant.
CENTRE, OFFSET, SCALE, R = range(4)
_NO_DIVISOR = 1e-9


class Tables(NamedTuple):
    stats: Floats
    """[cohort, line, stat], padded with stats that weigh nothing."""
    correlations: Floats
    divisors: Floats
    """Of a row that lacks no stat."""


@kernel
def standard_scores(
    columns: Columns,
    cohorts: Ints,
    reasons: NDArray[np.uint8],
    tables: Tables,
    literal: bool,
    no_divisor: int,
    complete: bool,
    scratch: tuple[Block, Floats],
    scores: Floats,
    standings: Floats,
    weights: Floats,
) -> None:
    """Each row's 100 sum(r z) / divisor, over the stats that it has.

    A row with a reason gets NaN, and one whose divisor is not positive gets the reason `no_divisor`.
    `complete` promises that no row or cohort lacks a stat. `standings` and `weights` are filled unless they are empty.
    """
    stats, (block, row_r) = tables.stats, scratch
    width = stats.shape[2]
    for start in range(0, len(cohorts), ROWS_AT_ONCE):
        count = min(ROWS_AT_ONCE, len(cohorts) - start)
        lay_out(columns, start, count, block)
        for j in range(count):
            row = start + j
            fetch_cohort(stats, cohorts, row)
            if reasons[np.uint64(row)]:
                scores[np.uint64(row)] = np.nan
                continue
            cohort, total, lost = int(cohorts[np.uint64(row)]), splat(0.0), splat(0.0)
            for first in range(0, width, WIDTH):
                at = cohort * 4 * width + first
                u = load(block.values, j * width + first) - load(stats, at + CENTRE * width)
                z, r = (
                    (u - load(stats, at + OFFSET * width)) * load(stats, at + SCALE * width),
                    load(stats, at + R * width),
                )
                total = total + where_known(z, r * z)
                if not complete:
                    lost = lost + (r - where_known(z, r)) * r
                    store(row_r, first, where_known(z, r))
                    if len(standings):
                        store(standings, row * width + first, z)

            divisor = tables.divisors[np.uint64(cohort)]
            if not complete and total_of(lost) > 0:
                divisor = _divisor(row_r, tables.correlations, cohort, literal)
            if not divisor > _NO_DIVISOR:
                reasons[np.uint64(row)], divisor = no_divisor, np.nan
            scores[np.uint64(row)] = 100 * total_of(total) / divisor
            for first in range(0, width if len(weights) else 0, WIDTH):
                store(weights, row * width + first, load(row_r, first) / splat(divisor))


def _divisor(r: Floats, correlations: Floats, cohort: int, literal: bool) -> float:
    """sum(r) if literal, and otherwise sqrt(r' R r)."""
    count, total = correlations.shape[1], splat(0.0)
    for first in range(0, count, WIDTH):
        across = splat(1.0 if literal else 0.0)
        for k in range(0 if literal else count):
            across = across + load_one(r, k) * load_first(
                correlations, (cohort * count + k) * count + first, count - first
            )
        total = total + across * load(r, first)
    return total_of(total) if literal else math.sqrt(max(total_of(total), 0.0))
