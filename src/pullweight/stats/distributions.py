"""The five families that the Sheep score fits, and their distribution functions."""

import numpy as np

from pullweight.core.arrays import Floats, Ints
from pullweight.kernels.beta import beta_cdf
from pullweight.kernels.families import BETA, FAMILIES, GAMMA, LOGNORMAL, NORMAL


def cdf(families: Ints, parameters: Floats, which: Ints, x: Floats) -> Floats:
    """The probability of at most `x[i]` under distribution `which[i]`; NaN where that has no family.

    `families` index `FAMILIES`. A row of `parameters` holds two shapes (0 where unused), the location and
    the scale, as `scipy.stats` defines them.
    """
    result = np.full(len(x), np.nan)
    family_of = families[which]
    for family in range(len(FAMILIES)):
        rows = np.flatnonzero(family_of == family)
        if not len(rows):
            continue
        from scipy import special  # slow to import, and not needed for ranks

        a, b, location, scale = parameters.take(which[rows], axis=0).T
        with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
            y = (x[rows] - location) / scale
            positive = np.maximum(y, 0)
            if family == NORMAL:
                result[rows] = special.ndtr(y)
            elif family == GAMMA:
                result[rows] = special.gammainc(a, positive)
            elif family == LOGNORMAL:
                result[rows] = special.ndtr(np.log(positive) / a)
            elif family == BETA:
                result[rows] = _beta(parameters, which[rows], np.minimum(positive, 1))
            else:
                result[rows] = np.exp(-b * np.logaddexp(0, -a * np.log(positive)))
    return result


def _beta(parameters: Floats, which: Ints, x: Floats) -> Floats:
    """SciPy's `betainc` works out the beta function again for each value, and takes three times as long."""
    from scipy.special import betaln

    (a, b), used = parameters[:, :2].T.copy(), np.flatnonzero(np.bincount(which))
    log_beta, shares = np.empty(len(a)), np.empty(len(x))
    log_beta[used] = betaln(a[used], b[used])
    beta_cdf.over(10 * len(x))(a, b, log_beta, which.astype(np.int32), x, shares)
    return shares
