"""Correlation matrices from moments."""

from collections.abc import Iterable

import numpy as np

from pullweight.core.arrays import Floats, ratio
from pullweight.stats.moments import Moments

_SMALLEST_EIGENVALUE = 1e-6
# Exactly collinear stats give eigenvalues a little either side of 0, and need no repair.
_ROUNDING = 1e-10


def correlations(moments: Moments) -> Floats:
    """[group, i, k]: Pearson's r over the rows that have both; 0 where either is constant."""
    return _pearson(*_sums_of_squares(moments))


def pooled_correlations(slices: Iterable[Moments]) -> Floats:
    """One matrix for all the groups, of deviations from each row's own group means."""
    together = spread = np.zeros((1, 1, 1))
    for own_together, own_spread in map(_sums_of_squares, slices):
        together, spread = together + own_together.sum(axis=0), spread + own_spread.sum(axis=0)
    matrix: Floats = _pearson(together, spread)[0]
    return matrix


def _sums_of_squares(moments: Moments) -> tuple[Floats, Floats]:
    spread = moments.spread()
    return np.where(spread * spread.swapaxes(1, 2) > 0, moments.comoments(), 0.0), spread


def _pearson(together: Floats, spread: Floats) -> Floats:
    root = np.sqrt(spread)
    result = ratio(together, root * root.swapaxes(1, 2)).clip(-1, 1)
    each = np.arange(together.shape[1])
    result[:, each, each] = 1
    return result


def repaired(matrices: Floats) -> Floats:
    """Correlations from different rows can contradict each other. Raise negative eigenvalues, and rescale."""
    broken = np.linalg.eigvalsh(matrices)[:, 0] < -_ROUNDING
    values, vectors = np.linalg.eigh(matrices[broken])
    fixed = (vectors * np.maximum(values, _SMALLEST_EIGENVALUE)[:, None, :]) @ vectors.swapaxes(1, 2)
    scale = np.sqrt(np.diagonal(fixed, axis1=1, axis2=2))
    result = matrices.copy()
    result[broken] = fixed / scale[:, :, None] / scale[:, None, :]
    return result
