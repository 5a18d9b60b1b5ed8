"""Weighted sums of z-scores, row by row."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pullweight.core.arrays import Floats, Ints
from pullweight.kernels.compiled import kernel
from pullweight.kernels.row_blocks import ROWS_AT_ONCE, Block, fetch_cohort, lay_out
from pullweight.kernels.simd import (
    WIDTH,
    Columns,
    load,
    load_first,
    load_one,
    padded,
    splat,
    store,
    total_of,
    where_known,
)

# The lines of `Tables.stats`. The mean is CENTRE + OFFSET, and SCALE is 1 / sigma, or 0 for a constant.
CENTRE, OFFSET, SCALE, R = range(4)
_NO_DIVISOR = 1e-9


class Tables(NamedTuple):
    """Tables by stat are padded with stats that weigh nothing."""

    stats: Floats
    """[cohort, line, stat]"""
    correlations: Floats
    """[cohort, pair]: those below the diagonal, row by row."""
    divisors: Floats
    """Of a row that lacks no stat. Its score is a straight line in each stat, which the next two hold."""
    lines: Floats
    """[cohort, 2, stat]: the centre and the slope."""
    intercepts: Floats

    @classmethod
    def of(cls, stats: Floats, correlations: Floats, divisors: Floats) -> "Tables":
        slopes = 100 * stats[:, R] * stats[:, SCALE] / np.where(divisors > _NO_DIVISOR, divisors, np.nan)[:, None]
        lines = padded(np.stack([stats[:, CENTRE], slopes], axis=1))
        return cls(padded(stats), correlations, divisors, lines, -(stats[:, OFFSET] * slopes).sum(axis=1))


class Results(NamedTuple):
    reasons: NDArray[np.uint8]
    """A row that has one already is skipped."""
    scores: Floats
    standings: Floats
    """[row, stat]. This and `weights` are empty unless they are wanted."""
    weights: Floats


@kernel
def standard_scores(
    columns: Columns, cohorts: Ints, tables: Tables, literal: bool, no_divisor: int, block: Block, results: Results
) -> None:
    """Each row's 100 sum(r z) / divisor, over the stats that it has, or else the reason `no_divisor`."""
    lines, width, sums = tables.lines, block.stride, block.spare
    for start in range(0, len(cohorts), ROWS_AT_ONCE):
        count = min(ROWS_AT_ONCE, len(cohorts) - start)
        lay_out(columns, start, count, block)
        for j in range(count):
            fetch_cohort(lines, cohorts, start + j)
        for first in range(0, width, WIDTH):
            for j in range(count):
                at = max(int(cohorts[np.uint64(start + j)]), 0) * 2 * width + first
                points = (load(block.values, j * width + first) - load(lines, at)) * load(lines, at + width)
                store(sums, j * WIDTH, points + load(sums, j * WIDTH) if first else points)
        for j in range(count):
            row, score = np.uint64(start + j), np.nan
            if not results.reasons[row]:
                score = total_of(load(sums, j * WIDTH)) + tables.intercepts[np.uint32(cohorts[row])]
            results.scores[row] = score
        for j in range(count):
            row = np.uint64(start + j)
            if (np.isnan(results.scores[row]) or len(results.standings)) and not results.reasons[row]:
                _score_by_stat(
                    block, j, start + j, int(cohorts[row]), len(columns) - 1, tables, literal, no_divisor, results
                )


def _score_by_stat(
    block: Block,
    j: int,
    row: int,
    cohort: int,
    count: int,
    tables: Tables,
    literal: bool,
    no_divisor: int,
    results: Results,
) -> None:
    stats, width, row_r, total, lost = tables.stats, block.stride, block.spare, splat(0.0), splat(0.0)
    for first in range(0, width, WIDTH):
        at = cohort * 4 * width + first
        u = load(block.values, j * width + first) - load(stats, at + CENTRE * width)
        z, r = (u - load(stats, at + OFFSET * width)) * load(stats, at + SCALE * width), load(stats, at + R * width)
        total, lost = total + where_known(z, r * z), lost + (r - where_known(z, r)) * r
        store(row_r, first, where_known(z, r))
        if len(results.standings):
            store(results.standings, row * width + first, z)
    divisor = (
        _divisor(row_r, tables.correlations, cohort, count, literal) if total_of(lost) > 0 else tables.divisors[cohort]
    )
    if not divisor > _NO_DIVISOR:
        results.reasons[row], divisor = no_divisor, np.nan
    results.scores[row] = 100 * total_of(total) / divisor
    for first in range(0, width if len(results.weights) else 0, WIDTH):
        store(results.weights, row * width + first, load(row_r, first) / divisor)


def _divisor(r: Floats, correlations: Floats, cohort: int, count: int, literal: bool) -> float:
    """sum(r) if literal, and otherwise sqrt(r' R r)."""
    total = splat(0.0)
    for first in range(0, count, WIDTH):
        own, before = load(r, first), splat(0.0)
        for k in range(count if literal else first + 1, count):
            at = cohort * correlations.shape[1] + k * (k - 1) // 2 + first
            before = before + load_one(r, k) * load_first(correlations, at, k - first)
        total = total + (own if literal else own * (own + 2.0 * before))
    return total_of(total) if literal else math.sqrt(max(total_of(total), 0.0))
