"""Logarithms and exponentials as plain arithmetic, to within a few units in the last place.

A loop that calls the C library's cannot be vectorised. One that calls these can, and is several times as quick.
"""

import math

import numpy as np

_FRACTION_BITS, _BIAS = 52, 1023
_ROOT_OF_HALF = np.float64(math.sqrt(0.5)).view(np.int64)
_LOG_2 = math.log(2)
# The first part is short enough that its multiples are exact.
_LOG_2_HIGH, _LOG_2_LOW = 0.6931471803691238, 1.9082149292705877e-10
_MOST_EXPONENT = 700.0


def log(x: float) -> float:
    """Of a positive number. It is 2^k m with m near 1, and log(m) = 2 artanh((m - 1) / (m + 1))."""
    bits = np.float64(x).view(np.int64)
    k = (bits - _ROOT_OF_HALF) >> _FRACTION_BITS
    m = np.int64(bits - (k << _FRACTION_BITS)).view(np.float64)
    s, series = (m - 1) / (m + 1), 0.0
    for n in range(10):
        series = series * (s * s) + 2 / (19 - 2 * n)
    return float(np.int32(k) * _LOG_2 + s * series) if x > 0 else math.nan


def exp(x: float) -> float:
    """2^k exp(r) with r near 0. It levels off beyond +-700."""
    x = min(max(x, -_MOST_EXPONENT), _MOST_EXPONENT)
    k = np.floor(x * (1 / _LOG_2) + 0.5)
    r, series = x - k * _LOG_2_HIGH - k * _LOG_2_LOW, 1.0
    for n in range(13):
        series = 1 + series * (r * (1 / (13 - n)))
    return float(series * np.int64((np.int64(np.int32(k)) + _BIAS) << _FRACTION_BITS).view(np.float64))


def log1p(x: float) -> float:
    """log(1 + x), with what the sum rounds away put back."""
    rounded = 1 + x
    return log(rounded) + (x - (rounded - 1)) / rounded
