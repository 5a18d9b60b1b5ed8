"""The compiled loops that gather moments.

A block of rows is laid out row by row and sorted by group. Each group's rows then pass through a tile that stays in the
nearest cache, with a row's variables side by side in a few vectors.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pullweight.core.arrays import Flags, Floats, Ints
from pullweight.kernels.compiled import kernel
from pullweight.kernels.row_blocks import Block, empty_block, lay_out
from pullweight.kernels.shifting import shift
from pullweight.kernels.simd import (
    WIDTH,
    Columns,
    aligned,
    greater,
    lesser,
    load,
    load_one,
    prefetch,
    splat,
    store,
    where_known,
)

# Enough independent sums to keep the processor's multipliers busy.
SUMS_AT_ONCE = 5
_TILE_ROWS = 64
# A tile holds u = value - centre (0 if missing), 1 where the value is known, and the terms g u^p.
_TILE_LINES = 3
_U, _KNOWN, _TERM = range(_TILE_LINES)
CENTRE, LOW, HIGH = range(3)
# The square of how many standard deviations the mean may move from the centre before the centre follows.
_DRIFT = 1.0
# Rows are fetched this many before their turn.
_AHEAD = 32


class GroupSums(NamedTuple):
    """The arrays of `Moments`, with the axes of `powers` and `products` as [group, p, k, i], and k and i padded.

    Of the products for p = 1, which are symmetric, only those with k >= i are sure to be gathered.
    """

    rows: Floats
    bounds: Floats
    powers: Floats
    products: Floats


class Scratch(NamedTuple):
    block_rows: int
    block: Block
    order: NDArray[np.uint32]
    ends: Ints
    tile: Floats
    tile_sums: Floats
    by: Floats


def scratch_for(block_rows: int, groups: int, variables: int, degree: int) -> Scratch:
    width = variables + -variables % WIDTH
    return Scratch(
        block_rows,
        empty_block(block_rows, variables, variables),
        np.zeros(block_rows + _AHEAD, np.uint32),
        np.zeros(groups, np.int64),
        aligned(_TILE_LINES * _TILE_ROWS + 1, width),
        aligned(2 * degree + 3, width),
        np.zeros(variables),
    )


@kernel
def add_rows(columns: Columns, groups: Ints, weighted: bool, gaps: Flags, scratch: Scratch, sums: GroupSums) -> None:
    """Add rows to the sums of their groups. `columns` are as for `lay_out`, and `gaps` says which hold NaN."""
    for block in range(-(-len(groups) // scratch.block_rows)):
        start = block * scratch.block_rows
        count = min(scratch.block_rows, len(groups) - start)
        lay_out(columns, start, count, scratch.block)
        for row in range(0 if weighted else count):
            scratch.block.games[row] = 1
        _sort_by_group(groups[start : start + count], scratch.order, scratch.ends)
        _add_block(gaps, scratch, sums)


def _sort_by_group(groups: Ints, order: NDArray[np.uint32], ends: Ints) -> None:
    """A counting sort: the rows, group by group, and where each group ends."""
    for group in range(len(ends)):
        ends[group] = 0
    for row in range(len(groups)):
        ends[np.uint32(groups[row])] += 1
    start = 0
    for group in range(len(ends)):
        ends[group], start = start, start + ends[group]
    for row in range(len(groups)):
        code = np.uint32(groups[row])
        order[np.uint64(ends[code])] = row
        ends[code] += 1


def _follow_mean(bounds: Floats, powers: Floats, products: Floats, by: Floats) -> None:
    """Move one group's centres `by` some amount, and its sums with them."""
    variables = len(by)
    for i in range(variables):
        moved = bounds[CENTRE, i] + by[i]
        bounds[CENTRE, i], by[i] = moved, bounds[CENTRE, i] - moved
        for k in range(i):
            products[0, k, i] = products[0, i, k]
    shift(powers[:, :variables, :variables].T, products[:, :variables, :variables].T, by)


def _add_block(gaps: Flags, scratch: Scratch, totals: GroupSums) -> None:
    _, (rows, _, weights, _, _), order, ends, tile, sums, by = scratch
    row_counts, bounds, powers, products = totals
    variables, width, degree, pairwise = len(gaps), bounds.shape[2], products.shape[1], powers.shape[2] > 1

    def cross(left: int, k: int, block: int, count: int, target: Floats, at: int) -> None:
        """Add to five lines of `target` the sums of the terms times variables k to k + 4 of a line of the tile."""
        a, b, c = load(target, at), load(target, at + width), load(target, at + 2 * width)
        d, e = load(target, at + 3 * width), load(target, at + 4 * width)
        for j in range(count):
            term, other = load(tile, (_TERM * _TILE_ROWS + j) * width + block), (left * _TILE_ROWS + j) * width + k
            a = a + term * load_one(tile, other)
            b = b + term * load_one(tile, other + 1)
            c = c + term * load_one(tile, other + 2)
            d = d + term * load_one(tile, other + 3)
            e = e + term * load_one(tile, other + 4)
        store(target, at, a)
        store(target, at + width, b)
        store(target, at + 2 * width, c)
        store(target, at + 3 * width, d)
        store(target, at + 4 * width, e)

    def sum_three_powers(p: int, block: int, count: int) -> None:
        """Powers p to p + 2 at once, for those that no product needs."""
        a = b = c = splat(0.0)
        for j in range(count):
            at, u = (_TERM * _TILE_ROWS + j) * width + block, load(tile, (_U * _TILE_ROWS + j) * width + block)
            lowest = load(tile, at) * u
            second = lowest * u
            third = second * u
            a, b, c = a + lowest, b + second, c + third
            store(tile, at, third)
        store(sums, p * width + block, a)
        store(sums, (p + 1) * width + block, b)
        store(sums, (p + 2) * width + block, c)

    def exponent(value: float) -> int:
        return np.float64(value).view(np.int64) >> 52  # type: ignore[return-value]

    first = 0
    for group in range(len(ends)):
        row_counts[group] += ends[group] - first
        just_moved = False
        while first < ends[group]:
            count = min(_TILE_ROWS, ends[group] - first)
            for block in range(0, width, WIDTH):
                at = group * 3 * width + block
                centre, low, high = load(bounds, at), load(bounds, at + LOW * width), load(bounds, at + HIGH * width)
                weight = total = squares = splat(0.0)
                for j in range(count):
                    row = order[np.uint64(first + j)]
                    prefetch(rows, int(order[np.uint64(first + j + _AHEAD)]) * variables + block)
                    value = load(rows, int(row) * variables + block)
                    u, g = where_known(value, value - centre), splat(weights[row])
                    if pairwise:
                        g = where_known(value, g)
                        store(tile, (_KNOWN * _TILE_ROWS + j) * width + block, where_known(value, splat(1.0)))
                    term = g * u
                    low, high = lesser(value, low), greater(value, high)
                    weight, total, squares = weight + g, total + term, squares + term * u
                    store(tile, (_U * _TILE_ROWS + j) * width + block, u)
                    store(tile, (_TERM * _TILE_ROWS + j) * width + block, g if pairwise else term)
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
                            at = (_TERM * _TILE_ROWS + j) * width + block
                            term = load(tile, at) * load(tile, (_U * _TILE_ROWS + j) * width + block)
                            store(tile, at, term)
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
