"""Polynomial least squares between every pair of variables, from moments."""

import numpy as np

from pullweight.core.arrays import Floats, ratio
from pullweight.stats.moments import NEGLIGIBLE, Moments


def fit_polynomials(moments: Moments) -> tuple[Floats, Floats]:
    """Fit each variable k by a polynomial in u_i = value - centre.

    Returns R^2 as [group, i, k], and as [group, i, power] the coefficients that predict the last variable.
    The degree drops where i has too few distinct values to carry it.
    """
    terms = moments.degree + 1
    sums = np.moveaxis(moments.powers, 3, 0).copy()
    targets = [moments.powers[..., 1].swapaxes(1, 2), *np.moveaxis(moments.products, 3, 0)]

    # The normal equations, factored as L D L' for all pairs at once. A pivot of 0 ends that pair's polynomial.
    lower: dict[tuple[int, int], Floats] = {}
    pivots: list[Floats] = []
    reduced: list[Floats] = []
    carries = moments.varies()[:, :, None]
    for p in range(terms):
        for q in range(p):
            known = sum(lower[p, j] * lower[q, j] * pivots[j] for j in range(q))
            lower[p, q] = ratio(sums[p + q] - known, pivots[q])
        pivot = sums[2 * p] - sum(lower[p, j] ** 2 * pivots[j] for j in range(p))
        if p:
            carries = carries & (pivot > NEGLIGIBLE * sums[2 * p])
            pivot = np.where(carries, pivot, 0.0)
        pivots.append(pivot)
        reduced.append(targets[p] - sum(lower[p, j] * reduced[j] for j in range(p)))
    orthogonal = [ratio(reduced[p], pivots[p]) for p in range(terms)]

    explained = sum((orthogonal[p] * reduced[p] for p in range(2, terms)), orthogonal[1] * reduced[1])
    r_squared = ratio(explained, moments.spread().swapaxes(1, 2)).clip(0, 1)

    coefficients = np.stack([each[:, :, -1] for each in orthogonal], axis=2)
    for p in reversed(range(terms)):
        for q in range(p + 1, terms):
            coefficients[..., p] -= lower[q, p][:, :, -1] * coefficients[..., q]
    coefficients[..., 0] += moments.centre[:, -1:]
    return r_squared, coefficients
