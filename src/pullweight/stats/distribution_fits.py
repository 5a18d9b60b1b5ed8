"""Choose a distribution for each of many samples at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pullweight.core.arrays import Floats, Ints
from pullweight.kernels.distributions import fit_families
from pullweight.kernels.families import FAMILIES
from pullweight.stats.distributions import cdf

# Standardised values snap to this grid, so rounding error from units or row order cannot tip a choice.
GRID = 2.0**-26


class Fits(NamedTuple):
    """The kept fit of each sample, in the form that `cdf` takes, and its Kolmogorov-Smirnov distance."""

    families: Ints
    parameters: Floats
    distances: Floats


def fit_samples(samples: Sequence[Floats]) -> Fits:
    """Fit all five families to each sample, and keep the one nearest to its 100-bin density histogram.

    Each sample must be finite and hold at least two distinct values. Its fit depends on those values alone, not on
    their order or units or on the other samples, so batches can go to any thread or worker.
    """
    sizes = np.array([len(sample) for sample in samples])
    bounds = np.concatenate([[0], sizes.cumsum()])
    # The stable sort is the quickest on samples that are in order already.
    values = np.concatenate([np.sort(sample, kind="stable") for sample in samples], dtype=np.float64)
    # An exact change of units, so that no square below overflows or vanishes.
    units = np.ldexp(0.5, np.frexp(np.maximum(-values[bounds[:-1]], values[bounds[1:] - 1]))[1])
    values /= units.repeat(sizes)
    means = np.add.reduceat(values, bounds[:-1]) / sizes
    values -= means.repeat(sizes)
    spreads = np.sqrt(np.add.reduceat(values * values, bounds[:-1]) / sizes)
    values /= (spreads * GRID).repeat(sizes)
    np.rint(values, out=values)
    values *= GRID

    candidates, errors = np.empty((len(sizes), len(FAMILIES), 4)), np.empty((len(sizes), len(FAMILIES)))
    fit_families(values, bounds, candidates, errors)
    families = np.nanargmin(errors, axis=1)
    parameters = candidates[np.arange(len(sizes)), families]
    distances = _ks_distances(families, parameters, values, bounds)
    parameters[:, 2:] *= (spreads * units)[:, None]
    parameters[:, 2] += means * units
    return Fits(families, parameters, distances)


def _ks_distances(families: Ints, parameters: Floats, values: Floats, bounds: Ints) -> Floats:
    """Exact distances from few CDF values: bisect only the runs of values that could hold a wider gap."""
    starts, sizes = bounds[:-1], np.diff(bounds)
    distances = np.zeros(len(sizes))
    # A run is the values of one sample with ranks from `first` up to `end`; its CDF lies in floor..ceiling.
    sample, first, end = np.arange(len(sizes)), np.zeros_like(sizes), sizes
    floor, ceiling = np.zeros(len(sizes)), np.ones(len(sizes))
    while len(sample):
        middle, size = (first + end) // 2, sizes[sample]
        share = cdf(families, parameters, sample, values[starts[sample] + middle])
        np.maximum.at(distances, sample, np.maximum(share - middle / size, (middle + 1) / size - share))
        sample, size = np.tile(sample, 2), np.tile(size, 2)
        first, end = np.concatenate([first, middle + 1]), np.concatenate([middle, end])
        floor, ceiling = np.concatenate([floor, share]), np.concatenate([share, ceiling])
        keep = (first < end) & (np.maximum(ceiling - first / size, end / size - floor) > distances[sample])
        sample, first, end, floor, ceiling = sample[keep], first[keep], end[keep], floor[keep], ceiling[keep]
    return distances
