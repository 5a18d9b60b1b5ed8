"""Weighted moments of several variables, by group: gathered in one pass, mergeable, and right with missing values."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from math import prod

import numpy as np

from pullweight.core.arrays import Flags, Floats, Ints, ratio
from pullweight.kernels.shifting import add_moments

# A spread this small beside the sum of squares it came from is rounding error.
NEGLIGIBLE = 1e-11
# Work on many groups goes a slice of this size at a time, which bounds its temporary arrays.
_SLICE_BYTES = 4 << 20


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

    @classmethod
    def bytes_a_group(cls, variables: int, degree: int, pairwise: bool) -> int:
        return 8 * sum(map(prod, cls.shapes(1, variables, degree, pairwise).values()))

    @classmethod
    def slices(cls, groups: int, variables: int, degree: int, pairwise: bool) -> list[slice]:
        length = _SLICE_BYTES // cls.bytes_a_group(variables, degree, pairwise) + 1
        return [slice(start, min(start + length, groups)) for start in range(0, groups, length)]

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

    def own_powers(self) -> Floats:
        """[group, i, p]: the sums over all rows that have i."""
        each = np.arange(self.variables)
        return self.powers[:, each, each if self.pairwise else 0]

    def offset(self) -> Floats:
        """The mean less the centre. Kept apart, the two hold more digits than their sum could."""
        own = self.own_powers()
        return ratio(own[..., 1], own[..., 0])

    def mean(self) -> Floats:
        """The weighted mean; NaN where no row has the variable."""
        return np.where(self.own_powers()[..., 0] > 0, self.centre + self.offset(), np.nan)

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
        spread = second - first * ratio(first, weight)
        return np.where(self.varies()[:, :, None] & (spread > NEGLIGIBLE * second), spread, 0.0)

    def comoments(self) -> Floats:
        """[group, i, k]: the sum of products of i and k about their means."""
        weight, first = self.powers[..., 0], self.powers[..., 1]
        return self.products[..., 0] - ratio(first, weight) * first.swapaxes(1, 2)


def pool(moves: Iterable[tuple[Moments, Ints, Ints]], pooled: Moments) -> Moments:
    """Add moments to `pooled`. In each move `(moments, sources, targets)`, group `sources[j]` joins `targets[j]`."""
    for moments, sources, targets in moves:
        assert pooled.pairwise or not moments.pairwise
        arrays = tuple(map(np.ascontiguousarray, moments.arrays().values()))
        scratch = *np.empty((2, pooled.variables)), *(np.empty(each.shape[1:]) for each in arrays[-2:])
        sources, targets = sources.astype(np.int64), targets.astype(np.int64)
        add_moments(sources, targets, arrays, tuple(pooled.arrays().values()), scratch)
    return pooled
