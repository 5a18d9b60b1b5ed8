"""Mid-ranks in samples that are kept as step functions. `stats.ranks.Steps` describes the arrays."""

from pullweight.core.arrays import Floats, Ints
from pullweight.kernels.compiled import kernel


@kernel
def mid_ranks(bounds: Ints, values: Floats, below: Ints, which: Ints, x: Floats, shares: Floats) -> None:
    for row in range(len(x)):
        step, last = bounds[which[row]], bounds[which[row] + 1] - 1
        # A search without branches, as the values come in no order.
        left = last - step + 1
        while left > 1:
            step += left // 2 * (values[step + left // 2 - 1] < x[row])
            left -= left // 2
        after = min(step + (values[step] == x[row]), last)
        shares[row] = (below[step] / 2 + below[after] / 2) / below[last]
