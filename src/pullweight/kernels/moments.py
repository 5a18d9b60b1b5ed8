"""The compiled loops that gather moments.

A block of rows is laid out row by row and sorted by group. Each group's rows then pass through a tile that stays in the
nearest cache, with a row's variables side by side in the lanes of a few vectors.
"""

from typing import Any

import numpy as np

from pullweight.core.arrays import Flags, Floats, Ints
from pullweight.kernels.compiled import jit
from pullweight.kernels.shifting import shift
from pullweight.kernels.simd import WIDTH, greater, lesser, load, prefetch, splat, store, where_known

# Enough independent sums to keep the processor's multipliers busy.
SUMS_AT_ONCE = 5
TILE_ROWS = 64
# A tile holds u = value - centre (0 if missing), 1 where the value is known, and the terms g u^p.
TILE_LINES = 3
_U, _KNOWN, _TERM = range(TILE_LINES)
CENTRE, LOW, HIGH = range(3)
# The square of how many standard deviations the mean may move from the centre before the centre follows.
_DRIFT = 1.0
# Rows are fetched this many before their turn.
_AHEAD = 32


@jit
def _sort_by_group(groups: Ints, group_count: int) -> tuple[Any, Ints]:
    """A counting sort: the rows, group by group, and where each group ends."""
    order, ends = np.zeros(len(groups) + _AHEAD, np.uint32), np.zeros(group_count, np.int64)
    for row in range(len(groups)):
        ends[np.uint32(groups[row])] += 1
    start = 0
    for group in range(group_count):
        ends[group], start = start, start + ends[group]
    for row in range(len(groups)):
        code = np.uint32(groups[row])
        order[np.uint64(ends[code])] = row
        ends[code] += 1
    return order, ends


@jit
def _follow_mean(bounds: Floats, powers: Floats, products: Floats, by: Floats) -> None:
    """Move one group's centres `by` some amount, and its sums with them."""
    variables = len(by)
    for i in range(variables):
        moved = bounds[CENTRE, i] + by[i]
        bounds[CENTRE, i], by[i] = moved, bounds[CENTRE, i] - moved
        for k in range(i):
            products[0, k, i] = products[0, i, k]
    shift(powers[:, :variables, :variables].T, products[:, :variables, :variables].T, by)


@jit
def add_rows(
    rows: Floats,
    weights: Floats,
    groups: Ints,
    group_count: int,
    gaps: Flags,
    tile: Floats,
    row_counts: Floats,
    bounds: Floats,
    powers: Floats,
    products: Floats,
) -> None:
    """Add a block of `row_blocks` to the sums of their groups.

    `powers` and `products` are those of `Moments` with their axes as [group, p, k, i], and k and i padded. Of the
    products for p = 1, which are symmetric, only those with k >= i are sure to be gathered.
    """
    variables, width, degree, pairwise = len(gaps), bounds.shape[2], products.shape[1], powers.shape[2] > 1
    sums, by = np.zeros((2 * degree + 3, width)), np.zeros(variables)
    flat = tile.ravel()

    def cross(left: int, k: int, block: int, count: int, target: Floats, at: int) -> None:
        """Add to five lines of `target` the sums of the terms times variables k to k + 4 of a line of the tile."""
        a, b, c = load(target, at), load(target, at + width), load(target, at + 2 * width)
        d, e = load(target, at + 3 * width), load(target, at + 4 * width)
        for j in range(count):
            term, other = load(flat, (_TERM * TILE_ROWS + j) * width + block), (left * TILE_ROWS + j) * width + k
            a = a + term * splat(flat[np.uint64(other)])
            b = b + term * splat(flat[np.uint64(other + 1)])
            c = c + term * splat(flat[np.uint64(other + 2)])
            d = d + term * splat(flat[np.uint64(other + 3)])
            e = e + term * splat(flat[np.uint64(other + 4)])
        store(target, at, a)
        store(target, at + width, b)
        store(target, at + 2 * width, c)
        store(target, at + 3 * width, d)
        store(target, at + 4 * width, e)

    def sum_three_powers(p: int, block: int, count: int) -> None:
        """Powers p to p + 2 at once, for those that no product needs."""
        a = b = c = splat(0.0)
        for j in range(count):
            at, u = (_TERM * TILE_ROWS + j) * width + block, load(flat, (_U * TILE_ROWS + j) * width + block)
            lowest = load(flat, at) * u
            second = lowest * u
            third = second * u
            a, b, c = a + lowest, b + second, c + third
            store(flat, at, third)
        store(sums, p * width + block, a)
        store(sums, (p + 1) * width + block, b)
        store(sums, (p + 2) * width + block, c)

    def exponent(value: float) -> int:
        return np.float64(value).view(np.int64) >> 52  # type: ignore[return-value]

    order, ends = _sort_by_group(groups, group_count)
    first = 0
    for group in range(group_count):
        row_counts[group] += ends[group] - first
        just_moved = False
        while first < ends[group]:
            count = min(TILE_ROWS, ends[group] - first)
            for block in range(0, width, WIDTH):
                at = group * 3 * width + block
                centre, low, high = load(bounds, at), load(bounds, at + LOW * width), load(bounds, at + HIGH * width)
                weight = total = squares = splat(0.0)
                for j in range(count):
                    row = order[np.uint64(first + j)]
                    prefetch(rows, order[np.uint64(first + j + _AHEAD)] * variables + block)
                    value = load(rows, row * variables + block)
                    u, g = where_known(value, value - centre), splat(weights[row])
                    if pairwise:
                        g = where_known(value, g)
                        store(flat, (_KNOWN * TILE_ROWS + j) * width + block, where_known(value, splat(1.0)))
                    term = g * u
                    low, high = lesser(value, low), greater(value, high)
                    weight, total, squares = weight + g, total + term, squares + term * u
                    store(flat, (_U * TILE_ROWS + j) * width + block, u)
                    store(flat, (_TERM * TILE_ROWS + j) * width + block, g if pairwise else term)
                store(bounds, at + LOW * width, low)
                store(bounds, at + HIGH * width, high)
                store(sums, block, weight)
                store(sums, width + block, total)
                store(sums, 2 * width + block, squares)

            # Until a group's weight has doubled, its mean cannot have run far in terms of its spread.
            before = powers[group, 0, 0, 0]
            doubled = exponent(before + sums[0, 0]) != exponent(before)
            drifted = False
            for i in range(variables if doubled or pairwise else 0):
                own = i if pairwise else 0
                weight_all, total_all = powers[group, 0, own, i] + sums[0, i], powers[group, 1, own, i] + sums[1, i]
                if (1 + _DRIFT) * total_all**2 > _DRIFT * (powers[group, 2, own, i] + sums[2, i]) * weight_all:
                    # The centre of a constant cannot come nearer than rounding allows.
                    drifted |= abs(total_all) > 1e-15 * abs(bounds[group, CENTRE, i]) * weight_all
            if drifted and not just_moved:
                for i in range(variables):
                    own = i if pairwise else 0
                    by[i] = (powers[group, 1, own, i] + sums[1, i]) / max(powers[group, 0, own, i] + sums[0, i], 1e-300)
                _follow_mean(bounds[group], powers[group], products[group], by)
                just_moved = True
                continue
            first, just_moved = first + count, False

            for block in range(0, width, WIDTH):
                for p in range(2 * degree + 1):
                    if not pairwise and p > max(degree, 2):
                        if (p - max(degree, 2)) % 3 == 1:
                            sum_three_powers(p, block, count)
                    elif p > 0 if pairwise else p > 1 and degree > 1:
                        total = splat(0.0)
                        for j in range(count):
                            at = (_TERM * TILE_ROWS + j) * width + block
                            term = load(flat, at) * load(flat, (_U * TILE_ROWS + j) * width + block)
                            store(flat, at, term)
                            total = total + term
                        store(sums, p * width + block, total)
                    at = (group * (2 * degree + 1) + p) * powers.shape[2] * width + block
                    for k in range(0, variables if pairwise else 1, SUMS_AT_ONCE):
                        last, any_gap = min(k + SUMS_AT_ONCE, variables if pairwise else 1), False
                        for each in range(k, last):
                            any_gap |= gaps[each]
                        if any_gap:
                            cross(_KNOWN, k, block, count, powers, at + k * width)
                            continue
                        for each in range(k, last):
                            line = at + each * width
                            store(powers, line, load(powers, line) + load(sums, p * width + block))
                    if 0 < p <= degree:
                        at = (group * degree + p - 1) * products.shape[2] * width + block
                        for k in range(block if p == 1 else 0, variables, SUMS_AT_ONCE):
                            cross(_U, k, block, count, products, at + k * width)
