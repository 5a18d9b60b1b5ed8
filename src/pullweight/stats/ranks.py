"""Mid-ranks within many samples at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pullweight.core.arrays import Floats, Ints
from pullweight.kernels.ranks import mid_ranks

# A sample with more distinct values keeps this many evenly ranked ones, which moves a mid-rank by at most 0.0005.
MOST_STEPS = 1000
_END, _NONE_BELOW = np.array([np.inf]), np.zeros(1, np.int32)


class Steps(NamedTuple):
    """Samples as step functions. Sample i has the entries from `bounds[i]` up to `bounds[i + 1]`."""

    bounds: Ints
    values: Floats
    """A sample's distinct values in order, and last infinity."""
    below: Ints
    """How much of the sample lies below each value."""

    @classmethod
    def of(cls, samples: Sequence[Floats]) -> "Steps":
        values, below = [np.empty(0)], [np.empty(0, np.int32)]
        for sample in samples:
            if not len(sample):
                values.append(_END)
                below.append(_NONE_BELOW)
                continue
            distinct, counts = np.unique(sample, return_counts=True)
            if len(distinct) > MOST_STEPS:
                middles = (2 * np.arange(MOST_STEPS) + 1) * len(sample) // (2 * MOST_STEPS)
                distinct, counts = np.unique(distinct.repeat(counts)[middles], return_counts=True)
            values.append(np.append(distinct, np.inf))
            below.append(np.append(0, counts).cumsum(dtype=np.int32))
        return cls(np.cumsum([len(each) for each in values]), np.concatenate(values), np.concatenate(below))

    def mid_ranks(self, which: Ints, x: Floats) -> Floats:
        """The share of sample `which[i]` below `x[i]`, with its equals counted as half."""
        shares, bounds, below = (
            np.empty(len(x)),
            self.bounds.astype(np.int64, copy=False),
            self.below.astype(np.int32, copy=False),
        )
        mid_ranks.over(len(x))(bounds, self.values, below, which.astype(np.int32), np.ascontiguousarray(x), shares)
        return shares
