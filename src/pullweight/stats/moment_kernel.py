"""The compiled loops behind `moments`, where the arrays are described."""

from typing import Any

import numpy as np

from pullweight.stats.arrays import Floats, Ints
from pullweight.stats.compiled import jit

# Lets sums be vectorised, and still honours NaN.
_REORDER = {"reassoc", "contract", "nsz"}
# Rows worked on at a time: few enough for all their columns to stay in the nearest cache.
_TILE = 256
# Tiles are padded to a multiple of this with weightless rows, so that no loop has a slow remainder.
_LANES = 32
# How many standard deviations the mean may move from the centre before the centre follows.
_DRIFT = 0.5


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
def gather(column: Floats, order: Any, target: Floats) -> None:
    for row in range(len(order)):
        target[row] = column[order[row]]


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


@jit(fastmath=_REORDER, inline="always")
def _dot(left: Floats, right: Floats, row: int, count: int) -> float:
    total = 0.0
    for j in range(count):
        total += left[j] * right[row, j]
    return total


@jit(fastmath=_REORDER)
def add_sorted(
    values: Floats,
    ends: Ints,
    rows: Floats,
    centre: Floats,
    low: Floats,
    high: Floats,
    powers: Floats,
    products: Floats,
) -> None:
    """Add rows that are sorted by group. `values` has a line for each variable, and last the weights."""
    variables, degree, wide = products.shape[1], products.shape[3], powers.shape[2] > 1
    centred, present = np.zeros((variables, _TILE)), np.zeros((variables, _TILE))
    term, scratch, by = np.zeros(_TILE), np.zeros(degree + 1), np.zeros(variables)
    gaps = np.zeros(variables, np.int64)
    start = 0
    for group in range(len(ends)):
        rows[group] += ends[group] - start
        while start < ends[group]:
            count = min(_TILE, ends[group] - start)
            padded = count if count < _LANES // 4 else -(-count // _LANES) * _LANES
            first = np.uint64(start)
            start += count

            drifted = False
            for k in range(variables):
                own, origin, lowest, highest = (
                    k if wide else 0,
                    centre[group, k],
                    low[group, k],
                    high[group, k],
                )
                weight, total, squares = (
                    powers[group, k, own, 0],
                    powers[group, k, own, 1],
                    powers[group, k, own, 2],
                )
                absent = outside = 0
                for j in range(count):
                    value, g = values[k, first + np.uint64(j)], values[variables, first + np.uint64(j)]
                    known = value == value
                    u = value - origin if known else 0.0
                    centred[k, j], present[k, j] = u, 1.0 if known else 0.0
                    weight += g if known else 0.0
                    total += g * u
                    squares += g * u * u
                    absent += not known
                    outside += (value < lowest) | (value > highest)
                if outside:
                    for j in range(count):
                        value = values[k, first + np.uint64(j)]
                        lowest = value if value < lowest else lowest
                        highest = value if value > highest else highest
                    low[group, k], high[group, k] = lowest, highest
                gaps[k] = absent
                by[k] = total / weight if weight > 0 else 0.0
                drifted |= (highest > lowest or abs(by[k]) > 1e-9 * abs(origin)) and (
                    (1 + _DRIFT**2) * total * total > _DRIFT**2 * squares * weight
                )
            if drifted:
                _recentre(values, first, count, centred, centre[group], powers[group], products[group], by, scratch)

            for i in range(variables):
                for j in range(count):
                    term[j] = values[variables, first + np.uint64(j)] * present[i, j]
                for j in range(count, padded):
                    term[j] = 0.0
                for p in range(2 * degree + 1):
                    if p == 1:
                        for k in range(i + 1):
                            product = _dot(term, centred, k, padded)
                            products[group, i, k, 0] += product
                            if k != i:
                                products[group, k, i, 0] += product
                    elif 1 < p <= degree:
                        for k in range(variables):
                            products[group, i, k, p - 1] += _dot(term, centred, k, padded)
                    if wide:
                        for k in range(variables):
                            if gaps[k] and k != i:
                                powers[group, i, k, p] += _dot(term, present, k, padded)
                    total = 0.0
                    for j in range(padded):
                        total += term[j]
                        term[j] *= centred[i, j]
                    for k in range(powers.shape[2]):
                        if not (wide and gaps[k] and k != i):
                            powers[group, i, k, p] += total


@jit
def _recentre(
    values: Floats,
    first: Any,
    count: int,
    centred: Floats,
    centre: Floats,
    powers: Floats,
    products: Floats,
    by: Floats,
    scratch: Floats,
) -> None:
    """Move a group's centres `by` some amount, and with them its sums and the tile about to be added."""
    for k in range(len(centre)):
        moved = centre[k] + by[k]
        centre[k], by[k] = moved, centre[k] - moved
        for j in range(count):
            value = values[k, first + np.uint64(j)]
            centred[k, j] = value - moved if value == value else 0.0
    _shift(powers, products, by, scratch)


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
