"""A stat's level in each period: a random walk that may jump, around a trend that related samples share."""

from collections.abc import Sequence

import numpy as np

from pullweight.core.arrays import Flags, Floats, Ints, ratio
from pullweight.kernels.smoothing import smooth_walks, sum_by_period
from pullweight.stats.groups import group_sums

# The walk's clock counts games, not periods. A rarely seen cohort then follows the trend, and one game
# hardly moves the level that it is graded against. Variances are shares of that within a period.
VARIANCE_PER_GAME = 0.0004
MAX_GAMES_PER_STEP = 50
NOISE_PRIOR_GAMES = 10
TREND_ROUNDS = 3


def estimate_drift(
    samples: Sequence[Floats],
    deciles: Floats,
    periods: Sequence[Ints],
    period_count: int,
    groups: Ints,
    sets_trend: Flags,
) -> tuple[Floats, Floats]:
    """How far each sample's level stands from its mean in each period.

    `periods[i]` numbers the period of each value of `samples[i]`, in order of time. Samples with the same
    number in `groups` share a trend, which is learned from those marked in `sets_trend`. `deciles[i]` are a
    sample's first and last, which must differ.

    Returns the levels in standard deviations, shaped (sample, period), and those standard deviations.
    """
    counts, sums = np.zeros((2, period_count, len(samples)))
    spreads = np.empty(len(samples))
    bounds, in_period = np.cumsum([0, *map(len, samples)]), np.concatenate(periods, dtype=np.int32)
    sum_by_period(np.concatenate(samples), in_period, bounds, deciles, counts, sums, spreads)
    noise = _noise(counts, sums)
    sums /= noise
    trends = _trends(counts * sets_trend, sums * sets_trend, groups)
    return ((trends + _smooth(counts, sums - counts * trends)) * noise).T, spreads


def _noise(counts: Floats, sums: Floats) -> Floats:
    """The deviation of z-scores within a period. It leans to 1 where few periods hold several values."""
    size = counts.sum(axis=0)
    squares = size - ratio(sums**2, counts).sum(axis=0)
    noise: Floats = np.sqrt((squares + NOISE_PRIOR_GAMES) / (size - (counts > 0).sum(axis=0) + NOISE_PRIOR_GAMES))
    return noise


def _trends(counts: Floats, sums: Floats, groups: Ints) -> Floats:
    """Each sample's group trend, from movement within samples, so a change in who plays is not a trend."""
    trends, group_counts = np.zeros_like(sums), group_sums(groups, counts)
    for _ in range(TREND_ROUNDS):
        offsets = (sums - counts * trends).sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
        trends = _smooth(group_counts, group_sums(groups, sums - counts * offsets))[:, groups]
    return trends


def _smooth(counts: Floats, sums: Floats) -> Floats:
    """Each column's level in each period."""
    counts, sums = np.ascontiguousarray(counts), np.ascontiguousarray(sums)
    usual, means = VARIANCE_PER_GAME * np.minimum(counts, MAX_GAMES_PER_STEP), np.empty_like(sums)
    smooth_walks(counts, sums, usual, usual.copy(), means, np.empty_like(sums))
    return means
