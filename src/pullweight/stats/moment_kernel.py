"""The compiled loops behind `moments`, where the arrays are described."""

from typing import Any

import numpy as np

from pullweight.stats.arrays import Flags, Floats, Ints
from pullweight.stats.compiled import jit
from pullweight.stats.lanes import WIDTH, greater, lesser, load, splat, store, where_known

# Rows worked on at a time: few enough to stay in the nearest cache.
_TILE = 96
# How many standard deviations the mean may move from the centre before the centre follows.
_DRIFT = 0.5
# Columns come in tuples of this many, since each length of tuple would be compiled anew.
COLUMNS_AT_ONCE = 16
# The lines of a tile's running figures.
_CENTRE, _LOW, _HIGH, _WEIGHT, _SUM, _SQUARES = range(6)


@jit
def sort_by_group(groups: Ints, order: Any, ends: Ints) -> None:
    """A counting sort: `order` lists the rows group by group, and `ends` says where each group stops."""
    for row in range(len(groups)):
        ends[np.uint32(groups[row])] += 1
    start = 0
    for group in range(len(ends)):
        ends[group], start = start, start + ends[group]
    for row in range(len(groups)):
        code = np.uint32(groups[row])
        order[np.uint64(ends[code])] = row
        ends[code] += 1


@jit
def lay_out_rows(
    columns: tuple[Floats, ...], whole: Flags, start: int, games: Floats, rows: Floats, first: int, stride: int
) -> None:
    """Write columns, from row `start` on and divided by games, side by side into `rows` from its column `first`.

    Where `whole` is set, the column's bits are those of 64-bit integers.
    """
    means = np.empty(_TILE)
    for tile in range(0, len(games), _TILE):
        count = np.uint64(min(_TILE, len(games) - tile))
        source, own = np.uint64(start + tile), np.uint64(tile)
        for k in range(len(whole)):
            column = columns[k]
            if whole[k]:
                integers = column.view(np.int64)
                for j in range(count):
                    means[j] = integers[source + j] / games[own + j]
            else:
                for j in range(count):
                    means[j] = column[source + j] / games[own + j]
            target = np.uint64(tile * stride + first + k)
            for j in range(count):
                rows[target + j * np.uint64(stride)] = means[j]


@jit
def _shift(powers: Floats, products: Floats, by: Floats, scratch: Floats) -> None:
    """Rewrite one group's sums of u as sums of u + by."""
    variables, degree, wide = products.shape[0], products.shape[2], powers.shape[1] > 1
    for i in range(variables):
        for k in range(variables):
            scratch[0] = powers[k, i if wide else 0, 1] + by[k] * powers[i, k if wide else 0, 0]
            for p in range(degree):
                scratch[p + 1] = products[i, k, p] + by[k] * powers[i, k if wide else 0, p + 1]
            for lowest in range(degree):
                for p in range(degree, lowest, -1):
                    scratch[p] += by[i] * scratch[p - 1]
            for p in range(degree):
                products[i, k, p] = scratch[p + 1]
    for i in range(variables):
        for k in range(powers.shape[1]):
            for lowest in range(2 * degree):
                for p in range(2 * degree, lowest, -1):
                    powers[i, k, p] += by[i] * powers[i, k, p - 1]


@jit(inline="always")
def _centre_tile(
    rows: Floats, order: Any, weights: Floats, first: int, count: int, stride: int, tile: Floats, figures: Floats
) -> None:
    """Fill a tile's lines with u, with 1 where u is known, and with g; and note its range and first sums."""
    width, zero, one = figures.shape[1], splat(0.0), splat(1.0)
    line = _TILE * width
    for block in range(0, width, WIDTH):
        centre = load(figures, _CENTRE * width + block)
        low, high = load(figures, _LOW * width + block), load(figures, _HIGH * width + block)
        weight = total = squares = zero
        for j in range(count):
            row = order[np.uint64(first + j)]
            value, at = load(rows, row * stride + block), j * width + block
            u, g = where_known(value, value - centre), where_known(value, splat(weights[row]))
            low, high = lesser(value, low), greater(value, high)
            weight, total, squares = weight + g, total + g * u, squares + g * u * u
            store(tile, at, u)
            store(tile, line + at, where_known(value, one))
            store(tile, 2 * line + at, g)
        store(figures, _LOW * width + block, low)
        store(figures, _HIGH * width + block, high)
        store(figures, _WEIGHT * width + block, weight)
        store(figures, _SUM * width + block, total)
        store(figures, _SQUARES * width + block, squares)


@jit(inline="always")
def _cross(tile: Floats, right: int, count: int, variables: int, triangle: bool, result: Floats) -> None:
    """result[i, k] = the sum over a tile's rows of term i times variable k of the line `right`."""
    width = result.shape[1]
    for block in range(0, width, WIDTH):
        for i in range(block if triangle else 0, variables, 5):
            # Five sums at a time keep the processor's multipliers busy.
            a = b = c = d = e = splat(0.0)
            for j in range(count):
                other, at = load(tile, (right * _TILE + j) * width + block), np.uint64((2 * _TILE + j) * width + i)
                a = a + splat(tile[at]) * other
                b = b + splat(tile[at + np.uint64(1)]) * other
                c = c + splat(tile[at + np.uint64(2)]) * other
                d = d + splat(tile[at + np.uint64(3)]) * other
                e = e + splat(tile[at + np.uint64(4)]) * other
            store(result, i * width + block, a)
            store(result, (i + 1) * width + block, b)
            store(result, (i + 2) * width + block, c)
            store(result, (i + 3) * width + block, d)
            store(result, (i + 4) * width + block, e)


@jit(inline="always")
def _raise_terms(tile: Floats, count: int, sums: Floats) -> None:
    """Multiply a tile's terms by u, and sum the results."""
    width = len(sums)
    for block in range(0, width, WIDTH):
        total = splat(0.0)
        for j in range(count):
            term = load(tile, (2 * _TILE + j) * width + block) * load(tile, j * width + block)
            store(tile, (2 * _TILE + j) * width + block, term)
            total = total + term
        store(sums, block, total)


@jit
def add_rows(
    rows: Floats,
    weights: Floats,
    order: Any,
    ends: Ints,
    row_counts: Floats,
    centre: Floats,
    low: Floats,
    high: Floats,
    powers: Floats,
    products: Floats,
) -> None:
    """Add rows, which lie side by side with `WIDTH` spare values at the end, group by group in `order`."""
    variables, degree, wide = products.shape[1], products.shape[3], powers.shape[2] > 1
    width = -(-variables // WIDTH) * WIDTH
    tile = np.zeros(3 * _TILE * width + 2 * WIDTH)
    tile = tile[-tile.ctypes.data // 8 % WIDTH :]  # on a cache line
    figures, crossed, sums = np.zeros((6, width)), np.zeros((variables + 5, width)), np.zeros(width)
    scratch, by = np.zeros(degree + 1), np.zeros(variables)
    first = 0
    for group in range(len(ends)):
        row_counts[group] += ends[group] - first
        attempts = 0
        while first < ends[group]:
            count = min(_TILE, ends[group] - first)
            for k in range(variables):
                figures[_CENTRE, k], figures[_LOW, k], figures[_HIGH, k] = (
                    centre[group, k],
                    low[group, k],
                    high[group, k],
                )
            _centre_tile(rows, order, weights, first, count, variables, tile, figures)

            drifted = False
            for k in range(variables):
                low[group, k], high[group, k] = figures[_LOW, k], figures[_HIGH, k]
                own = k if wide else 0
                weight = powers[group, k, own, 0] + figures[_WEIGHT, k]
                total = powers[group, k, own, 1] + figures[_SUM, k]
                squares = powers[group, k, own, 2] + figures[_SQUARES, k]
                by[k] = total / weight if weight > 0 else 0.0
                drifted |= (1 + _DRIFT**2) * total * by[k] > _DRIFT**2 * squares and abs(by[k]) > 1e-15 * abs(
                    centre[group, k]
                )
            if drifted and not attempts:
                for k in range(variables):
                    moved = centre[group, k] + by[k]
                    centre[group, k], by[k] = moved, centre[group, k] - moved
                _shift(powers[group], products[group], by, scratch)
                attempts = 1
                continue
            first, attempts = first + count, 0

            for p in range(2 * degree + 1):
                if p > 0 and (wide or p <= degree or degree > 1):
                    _raise_terms(tile, count, sums)
                if wide:
                    _cross(tile, 1, count, variables, False, crossed)
                for i in range(variables):
                    for k in range(powers.shape[2]):
                        powers[group, i, k, p] += (
                            crossed[i, k] if wide else figures[_WEIGHT + p, i] if p < 3 else sums[i]
                        )
                if 0 < p <= degree:
                    _cross(tile, 0, count, variables, p == 1, crossed)
                    for i in range(variables):
                        for k in range(variables):
                            products[group, i, k, p - 1] += crossed[k, i] if p == 1 and k > i else crossed[i, k]


@jit
def add_moments(
    sources: Ints,
    targets: Ints,
    rows: Floats,
    centre: Floats,
    low: Floats,
    high: Floats,
    powers: Floats,
    products: Floats,
    all_rows: Floats,
    all_centre: Floats,
    all_low: Floats,
    all_high: Floats,
    all_powers: Floats,
    all_products: Floats,
) -> None:
    """Add each source group to its target, after shifting both to their joint mean."""
    variables, degree = products.shape[1], products.shape[3]
    wide, all_wide = powers.shape[2] > 1, all_powers.shape[2] > 1
    by, all_by, scratch = np.zeros(variables), np.zeros(variables), np.zeros(degree + 1)
    for pair in range(len(sources)):
        source, target = sources[pair], targets[pair]
        for k in range(variables):
            own, all_own = powers[source, k, k if wide else 0], all_powers[target, k, k if all_wide else 0]
            joint = all_centre[target, k]
            if all_own[0] == 0:
                joint = centre[source, k]
            elif own[0] > 0:
                joint += (all_own[1] + own[1] + own[0] * (centre[source, k] - joint)) / (all_own[0] + own[0])
            by[k], all_by[k] = centre[source, k] - joint, all_centre[target, k] - joint
            all_centre[target, k] = joint
            all_low[target, k] = min(all_low[target, k], low[source, k])
            all_high[target, k] = max(all_high[target, k], high[source, k])
        shifted_powers, shifted_products = powers[source].copy(), products[source].copy()
        if all_rows[target] > 0:
            _shift(shifted_powers, shifted_products, by, scratch)
            _shift(all_powers[target], all_products[target], all_by, scratch)
        all_rows[target] += rows[source]
        for i in range(variables):
            for k in range(all_powers.shape[2]):
                for p in range(2 * degree + 1):
                    all_powers[target, i, k, p] += shifted_powers[i, k if wide else 0, p]
            for k in range(variables):
                for p in range(degree):
                    all_products[target, i, k, p] += shifted_products[i, k, p]
