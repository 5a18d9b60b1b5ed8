"""The beta distribution function, for many values of few distributions."""

import math

from pullweight.core.arrays import Floats, Ints
from pullweight.kernels.compiled import kernel

_TOLERANCE = 1e-15
# It takes about the root of the larger shape, and a fit's shapes stay under 100,000.
_MOST_TERMS = 10_000


@kernel
def beta_cdf(a: Floats, b: Floats, log_beta: Floats, which: Ints, x: Floats, shares: Floats) -> None:
    """Of each `x` from 0 to 1, under the shapes `a[which]` and `b[which]`."""
    for row in range(len(x)):
        p, q, y = a[which[row]], b[which[row]], x[row]
        if not 0 < y < 1:
            shares[row] = y
            continue
        front = math.exp(p * math.log(y) + q * math.log1p(-y) - log_beta[which[row]])
        # The fraction converges quickly only below the mean, and the other tail is its mirror image.
        if y * (p + q + 2) < p + 1:
            shares[row] = front * _fraction(p, q, y) / p
        else:
            shares[row] = 1 - front * _fraction(q, p, 1 - y) / q


def _fraction(a: float, b: float, x: float) -> float:
    """The continued fraction 1 / (1 + d1 / (1 + d2 / ...)) of DLMF 8.17.22, two terms at a time."""
    top_before, top, bottom_before, bottom = 1.0, 1.0, 1.0, 1 - (a + b) * x / (a + 1)
    value = top / bottom
    for m in range(1, _MOST_TERMS):
        even = m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m))
        odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        top_before, bottom_before = top + even * top_before, bottom + even * bottom_before
        top, bottom = top_before + odd * top, bottom_before + odd * bottom
        if abs(bottom) < 1e-100:
            top_before, top = top_before * 1e100, top * 1e100
            bottom_before, bottom = bottom_before * 1e100, bottom * 1e100
        before, value = value, top / bottom
        if not abs(value - before) > _TOLERANCE * value:
            break
    return value
