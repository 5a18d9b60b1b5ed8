"""Weighted moments of several variables, by group: gathered in one pass, mergeable, and right with missing values."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pullweight.stats.arrays import Flags, Floats, Ints, ratio

# A spread this small beside the sum of squares it came from is rounding error.
NEGLIGIBLE = 1e-11
_BLOCK_ROWS = 1 << 15
_BLOCK_ROWS_A_GROUP = 64


@dataclass
class Moments:
    """Sums of powers of u = value - centre, with row weights g. Centres stay near the means, so no digits are lost.

    The first axis is the group; i and k are variables. The sums for i and k cover the rows that have both.
    """

    rows: Floats
    centre: Floats
    low: Floats
    high: Floats
    powers: Floats
    """[group, i, k, p] = sum of g u_i^p for p up to twice the degree. Until a value is missing, k has one entry."""
    products: Floats
    """[group, i, k, p - 1] = sum of g u_i^p u_k for p from 1 to the degree."""

    @classmethod
    def empty(cls, groups: int, variables: int, degree: int, pairwise: bool = False) -> "Moments":
        shapes = cls.shapes(groups, variables, degree, pairwise)
        starts = {"low": np.inf, "high": -np.inf}
        return cls(**{k: np.full(v, starts[k]) if k in starts else np.zeros(v) for k, v in shapes.items()})

    @staticmethod
    def shapes(groups: int, variables: int, degree: int, pairwise: bool) -> dict[str, tuple[int, ...]]:
        return {
            "rows": (groups,),
            **dict.fromkeys(("centre", "low", "high"), (groups, variables)),
            "powers": (groups, variables, variables if pairwise else 1, 2 * degree + 1),
            "products": (groups, variables, variables, degree),
        }

    @property
    def variables(self) -> int:
        return int(self.centre.shape[1])

    @property
    def degree(self) -> int:
        return int(self.products.shape[3])

    @property
    def pairwise(self) -> bool:
        return bool(self.powers.shape[2] > 1)

    def arrays(self) -> dict[str, Floats]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __getitem__(self, groups: Any) -> "Moments":
        return Moments(**{name: array[groups] for name, array in self.arrays().items()})

    def resized(self, groups: int, pairwise: bool) -> "Moments":
        """A copy with room for more groups, or for missing values."""
        larger = Moments.empty(groups, self.variables, self.degree, pairwise or self.pairwise)
        for name, array in self.arrays().items():
            getattr(larger, name)[: len(array)] = array
        return larger

    def own_powers(self) -> Floats:
        """[group, i, p]: the sums over all rows that have i."""
        each = np.arange(self.variables)
        return self.powers[:, each, each if self.pairwise else 0]

    def offset(self) -> Floats:
        """The mean less the centre. Kept apart, the two hold more digits than their sum could."""
        own = self.own_powers()
        return ratio(own[..., 1], own[..., 0])

    def varies(self) -> Flags:
        return self.high > self.low

    def deviation(self) -> Floats:
        """The weighted standard deviation; exactly 0 for a constant."""
        own = self.own_powers()
        variance = ratio(own[..., 2], own[..., 0]) - self.offset() ** 2
        return np.where(self.varies(), np.sqrt(np.maximum(variance, 0)), 0.0)

    def spread(self) -> Floats:
        """[group, i, k]: the sum of squares of i about its mean, over the rows that have k. k may have one entry."""
        weight, first, second = (self.powers[..., p] for p in range(3))
        spread = second - ratio(first**2, weight)
        return np.where(self.varies()[:, :, None] & (spread > NEGLIGIBLE * second), spread, 0.0)

    def comoments(self) -> Floats:
        """[group, i, k]: the sum of products of i and k about their means."""
        weight, first = self.powers[..., 0], self.powers[..., 1]
        return self.products[..., 0] - ratio(first, weight) * first.swapaxes(1, 2)


class Accumulator:
    """Gathers moments from batches of rows. Use one for each thread, and `pool` their results."""

    def __init__(self, variables: int, degree: int) -> None:
        self.moments = Moments.empty(0, variables, degree)
        self._rows = np.empty(0)

    def add(
        self,
        groups: Ints,
        group_count: int,
        games: Floats,
        totals: Sequence[NDArray[Any]],
        *,
        missing: bool,
        weighted: bool = True,
    ) -> None:
        """Add rows. Each variable is a column of `totals` divided by `games`; `missing` says whether any is NaN."""
        from pullweight.stats import moment_kernel as kernel

        room = len(self.moments.rows)
        if group_count > room or (missing and not self.moments.pairwise):
            self.moments = self.moments.resized(
                max(group_count, room * 5 // 4) if group_count > room else room, missing
            )
        # With many groups, larger blocks spread the cost of visiting each group's sums.
        block = max(_BLOCK_ROWS, _BLOCK_ROWS_A_GROUP * group_count)
        size = min(block, len(groups)) * len(totals) + kernel.WIDTH
        if len(self._rows) < size:
            self._rows = np.zeros(size)

        whole = np.array([column.dtype == np.int64 for column in totals])
        columns = [_read_only(column.view(np.float64)) for column in totals]
        games = _read_only(games)
        weights = games if weighted else _read_only(np.ones(len(games)))
        for start in range(0, len(groups), block):
            part = slice(start, start + block)
            for first in range(0, len(columns), kernel.COLUMNS_AT_ONCE):
                chosen = slice(first, first + kernel.COLUMNS_AT_ONCE)
                padded = (*columns[chosen], *[games] * kernel.COLUMNS_AT_ONCE)[: kernel.COLUMNS_AT_ONCE]
                kernel.lay_out_rows(padded, whole[chosen], start, games[part], self._rows, first, len(columns))
            order, ends = np.empty(len(groups[part]), np.uint32), np.zeros(group_count, np.int64)
            kernel.sort_by_group(groups[part], order, ends)
            kernel.add_rows(self._rows, weights[part], order, ends, *self.moments.arrays().values())


def _read_only(column: Floats) -> Floats:
    # Numba would compile again for writable and for strided arrays.
    view = np.ascontiguousarray(column).view()
    view.flags.writeable = False
    return view


def pool(parts: Sequence[tuple[Moments, Ints, Ints]], groups: int) -> Moments:
    """Merge moments. In each part `(moments, sources, targets)`, group `sources[j]` goes into `targets[j]`."""
    from pullweight.stats import moment_kernel

    first = parts[0][0]
    pooled = Moments.empty(groups, first.variables, first.degree, any(part[0].pairwise for part in parts))
    for moments, sources, targets in parts:
        arrays = (np.require(array, requirements=["C", "W"]) for array in moments.arrays().values())
        moment_kernel.add_moments(
            sources.astype(np.int64), targets.astype(np.int64), *arrays, *pooled.arrays().values()
        )
    return pooled
