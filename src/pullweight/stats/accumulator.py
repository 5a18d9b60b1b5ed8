"""Gathering `Moments` from batches of rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pullweight.stats import moment_kernel as kernel
from pullweight.stats.arrays import Flags, Floats, Ints
from pullweight.stats.lanes import WIDTH
from pullweight.stats.moments import Moments

# Rows are sorted by group a block at a time. Small blocks stay in cache; large ones visit each group less often.
_FEWEST_BLOCK_ROWS = 1 << 13
_BLOCK_ROWS_A_GROUP = 48


def _aligned(*shape: int) -> Floats:
    """Zeros that start on a cache line."""
    spare = np.zeros(int(np.prod(shape)) + WIDTH)
    return spare[-spare.ctypes.data // 8 % WIDTH :][: len(spare) - WIDTH].reshape(shape)


def _read_only(column: Floats) -> Floats:
    # Numba would compile again for writable and for strided arrays.
    view = np.ascontiguousarray(column).view()
    view.flags.writeable = False
    return view


class Accumulator:
    """Use one for each thread, and `pool` their results. Its arrays are those of `moment_kernel.add_rows`."""

    def __init__(self, variables: int, degree: int) -> None:
        self.variables, self.degree, self.pairwise = variables, degree, False
        self._width = -(-variables // WIDTH) * WIDTH
        self._groups = 0
        self._sums = self._empty_sums(0)
        self._rows = np.empty(0)
        self._tile = _aligned(kernel.TILE_LINES * kernel.TILE_ROWS + 1, self._width)

    def _empty_sums(self, groups: int) -> tuple[Floats, ...]:
        partners = self.variables + kernel.SUMS_AT_ONCE - 1
        bounds = _aligned(groups, 3, self._width)
        bounds[:, kernel.LOW], bounds[:, kernel.HIGH] = np.inf, -np.inf
        powers = _aligned(groups, 2 * self.degree + 1, partners if self.pairwise else 1, self._width)
        return np.zeros(groups), bounds, powers, _aligned(groups, self.degree, partners, self._width)

    def _make_room(self, groups: int, pairwise: bool) -> None:
        room, self._groups = len(self._sums[0]), groups
        if groups > room or (pairwise and not self.pairwise):
            self.pairwise |= pairwise
            smaller, self._sums = self._sums, self._empty_sums(max(groups, room * 5 // 4) if groups > room else room)
            for old, new in zip(smaller, self._sums, strict=True):
                new[:room] = old

    def add(
        self,
        groups: Ints,
        group_count: int,
        games: Floats,
        totals: Sequence[NDArray[Any]],
        gaps: Flags,
        weighted: bool = True,
    ) -> None:
        """Add rows. Each variable is a column of 64-bit `totals` divided by `games`; `gaps` says which hold NaN."""
        self._make_room(group_count, bool(gaps.any()))
        block = max(_FEWEST_BLOCK_ROWS, _BLOCK_ROWS_A_GROUP * group_count)
        size = (min(block, len(groups)) + kernel.TURNED_ROWS) * self.variables + WIDTH
        if len(self._rows) < size:
            self._rows = np.zeros(size)

        games, each = _read_only(games), kernel.COLUMNS_AT_ONCE
        weights = games if weighted else _read_only(np.ones(len(games)))
        whole = np.array([column.dtype == np.int64 for column in totals])
        columns = [_read_only(column.view(np.float64)) for column in totals] + [games] * each
        chunks = [(tuple(columns[at : at + each]), whole[at : at + each], at) for at in range(0, len(totals), each)]
        for start in range(0, len(groups), block):
            part = slice(start, start + block)
            for chunk in reversed(chunks):
                kernel.lay_out_rows(*chunk, start, games[part], self._rows, self.variables)
            kernel.add_rows(self._rows, weights[part], groups[part], group_count, gaps, self._tile, *self._sums)

    def result(self) -> Moments:
        rows, bounds, powers, products = (array[: self._groups] for array in self._sums)
        centre, low, high = bounds[:, :, : self.variables].swapaxes(0, 1).copy()
        powers, products = (
            sums[:, :, : self.variables, : self.variables].transpose(0, 3, 2, 1).copy() for sums in (powers, products)
        )
        i, k = np.tril_indices(self.variables, -1)
        products[:, i, k, 0] = products[:, k, i, 0]
        return Moments(rows, centre, low, high, powers, products)
