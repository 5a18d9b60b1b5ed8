"""Gathering `Moments` from batches of rows."""

from math import prod

import numpy as np

from pullweight.core.arrays import Flags, Ints
from pullweight.kernels import moments as kernel
from pullweight.kernels.simd import WIDTH, Columns, aligned
from pullweight.stats.moments import Moments

# Rows are sorted by group a block at a time. Small blocks stay in cache; large ones visit each group less often.
_BLOCK_VALUES = 100_000
_BLOCK_ROWS_A_GROUP = 52
_MOST_VALUES_KEPT = 1_000_000


class Accumulator:
    """Use one for each thread, and `pool` their results."""

    def __init__(self, variables: int, degree: int) -> None:
        self.variables, self.degree, self.pairwise = variables, degree, False
        self._width = -(-variables // WIDTH) * WIDTH
        self._groups = 0
        self._scratch: kernel.Scratch | None = None
        self._sums = self._empty_sums(0)

    def _shapes(self, pairwise: bool) -> tuple[tuple[int, ...], ...]:
        partners, width = self.variables + kernel.SUMS_AT_ONCE - 1, self._width
        return (), (3, width), (2 * self.degree + 1, partners if pairwise else 1, width), (self.degree, partners, width)

    def bytes_for(self, groups: int, pairwise: bool) -> int:
        return 8 * groups * sum(map(prod, self._shapes(pairwise)))

    def _empty_sums(self, groups: int) -> kernel.GroupSums:
        sums = kernel.GroupSums(*(aligned(groups, *shape) for shape in self._shapes(self.pairwise)))
        sums.bounds[:, kernel.LOW], sums.bounds[:, kernel.HIGH] = np.inf, -np.inf
        return sums

    def _make_room(self, groups: int, pairwise: bool) -> None:
        room, used, self._groups = len(self._sums[0]), self._groups, groups
        if groups > room or (pairwise and not self.pairwise):
            self.pairwise |= pairwise
            smaller, self._sums = self._sums, self._empty_sums(max(groups, room * 5 // 4) if groups > room else room)
            for old, new in zip(smaller, self._sums, strict=True):
                new[:used] = old[:used]

    def add(self, groups: Ints, group_count: int, columns: Columns, gaps: Flags, weighted: bool = True) -> None:
        """Add rows. Each variable is a column of totals over the last column, the games. `gaps` says which hold NaN."""
        self._make_room(group_count, bool(gaps.any()))
        block_rows = min(max(_BLOCK_VALUES // self.variables, _BLOCK_ROWS_A_GROUP * group_count), len(groups) + 1)
        if self._scratch is None or (self._scratch.block_rows, len(self._scratch.ends)) != (block_rows, group_count):
            self._scratch = kernel.scratch_for(block_rows, group_count, self.variables, self.degree)
        kernel.add_rows(columns, groups, weighted, gaps, self._scratch, self._sums)
        if block_rows * self.variables > _MOST_VALUES_KEPT:
            self._scratch = None

    def slices(self) -> list[slice]:
        return Moments.slices(self._groups, self.variables, self.degree, self.pairwise)

    def result(self, groups: slice = slice(None)) -> Moments:
        rows, bounds, powers, products = (array[: self._groups][groups] for array in self._sums)
        centre, low, high = bounds[:, :, : self.variables].swapaxes(0, 1).copy()
        powers, products = (
            sums[:, :, : self.variables, : self.variables].transpose(0, 3, 2, 1).copy() for sums in (powers, products)
        )
        i, k = np.tril_indices(self.variables, -1)
        products[:, i, k, 0] = products[:, k, i, 0]
        return Moments(rows, centre, low, high, powers, products)
