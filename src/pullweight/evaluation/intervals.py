"""Jackknife intervals: a figure is worked out again without each team, so that shared games do not count twice."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from pullweight.core.arrays import Floats, Ints, ratio
from pullweight.stats.groups import group_codes, group_sums

FEWEST_TEAMS = 5
_MOST_GROUPS = 60
_FEWEST_COMPARISONS = 5
_NO_SPREAD = 1e-10
# So that a perfect correlation is 1, and not a rounding error short of it.
_DIGITS = 11


@dataclass(frozen=True)
class Estimate:
    """Some figures, and for each source of error, the same without each group (on a last axis)."""

    value: Floats
    replicates: list[Floats]
    overlap: Floats | None = None
    """Replicates for the error that the sources have in common, which must count only once."""

    @classmethod
    def of(cls, figures: Floats) -> "Estimate":
        """From figures laid out as `Jackknife.sums` are."""
        return cls(figures[..., 0], [figures[..., 1:]])

    def map(self, change: Callable[[Floats], Floats]) -> "Estimate":
        """A function of the figures, which must leave any last axis alone."""
        overlap = None if self.overlap is None else change(self.overlap)
        return Estimate(change(self.value), [change(each) for each in self.replicates], overlap)

    def differences(self) -> "Estimate":
        """[i, k]: figure i less figure k. What they err in together cancels."""
        return self.map(lambda figures: figures[:, None] - figures[None])

    def bounds(self, looks: int = 1) -> tuple[Floats, Floats]:
        """The 95% interval by Student's t, widened to hold for this many figures at once."""
        freedoms = [each.shape[-1] - 1 for each in self.replicates]
        parts = [_variance(each) for each in self.replicates]
        variance = np.sum(parts, axis=0)
        if self.overlap is None:
            # Satterthwaite's degrees of freedom for a sum of independent variances.
            unsteadiness = np.sum([part**2 / each for part, each in zip(parts, freedoms, strict=True)], axis=0)
            freedom = ratio(variance**2, unsteadiness, 1.0)
        else:
            variance, freedom = np.max([variance - _variance(self.overlap), *parts], axis=0), np.array(min(freedoms))
        margin = stdtrit(freedom, 1 - 0.025 / looks) * np.sqrt(variance)
        return self.value - margin, self.value + margin

    def correlation_bounds(self) -> tuple[Floats, Floats]:
        """The interval on Fisher's scale, where a correlation's error is nearly normal."""
        low, high = self.map(lambda r: np.arctanh(r.clip(-1 + 1e-12, 1 - 1e-12))).bounds()
        return np.tanh(low).round(_DIGITS), np.tanh(high).round(_DIGITS)


def _variance(replicates: Floats) -> Floats:
    variance: Floats = (replicates.shape[-1] - 1) * replicates.var(axis=-1)
    return variance


class Jackknife:
    """Observations in groups that are left out in turn. Many clusters are dealt into fewer groups."""

    def __init__(self, clusters: Ints) -> None:
        self.index = group_codes(clusters).codes % _MOST_GROUPS
        self.count = int(self.index.max(initial=-1)) + 1

    def sums(self, values: Floats, strata: Ints | None = None, among: Ints | slice = slice(None)) -> Floats:
        """[line, stratum, replicate]: the sum of each line of `values` in full, and then without each group.

        The values belong to the observations `among`.
        """
        size = 1 if strata is None else int(strata.max()) + 1
        cells = self.index[among] + (0 if strata is None else strata * self.count)
        each = group_sums(cells, values, size * self.count).reshape(-1, size, self.count)
        total = each.sum(axis=-1, keepdims=True)
        return np.concatenate([total, total - each], axis=-1)

    def means(self, values: Floats, weights: Floats, among: Ints | slice = slice(None)) -> Floats:
        """[line, replicate]"""
        return ratio(self.sums(values * weights, among=among), self.sums(weights, among=among), np.nan)[:, 0]


def distinct(codes: Ints) -> int:
    return len(group_codes(codes, in_key_order=False).first_rows)


def few_teams(teams: Ints) -> bool:
    """Whether there are too few teams to tell how teams vary. Then players are the unit, within their team."""
    return distinct(teams) < FEWEST_TEAMS


def correlation(x: Floats, y: Floats, weights: Floats, strata: Ints, clusters: Ints) -> Estimate | None:
    """The weighted correlation within strata of each line of `x` with that of `y`, or with its only one.

    NaN where either does not vary, and None with too few observations.
    """
    jackknife = Jackknife(clusters)
    if jackknife.count < FEWEST_TEAMS or len(strata) - distinct(strata) < _FEWEST_COMPARISONS:
        return None
    total, sum_x, sum_y = (jackknife.sums(weights * each, strata) for each in (np.ones(1), x, y))

    def centred(products: Floats, first: Floats, second: Floats) -> Floats:
        raw = jackknife.sums(weights * products)[:, 0]
        within = raw - ratio(first * second, np.where(total > _NO_SPREAD, total, 0)).sum(axis=1)
        return np.where(np.abs(within) > _NO_SPREAD * np.abs(raw[:, :1]), within, 0)

    spreads = np.sqrt(centred(x * x, sum_x, sum_x).clip(0) * centred(y * y, sum_y, sum_y).clip(0))
    return Estimate.of(ratio(centred(x * y, sum_x, sum_y), spreads, np.nan).clip(-1, 1).round(_DIGITS))


def crossed_correlation(x: Floats, y: Floats, weights: Floats, strata: Ints, clusters: Ints) -> Estimate | None:
    """`correlation` where observations go together in two ways, such as by old team and by new: [way, observation].

    The variance is that by each way, less that by both at once (Cameron, Gelbach and Miller).
    """
    first, second, both = (
        correlation(x, y, weights, strata, each) for each in (*clusters, group_codes(*clusters).codes)
    )
    if not (first and second and both):
        return first
    return Estimate(first.value, first.replicates + second.replicates, both.replicates[0])


def player_correlation(
    x: Floats, y: Floats, weights: Floats, strata: Ints, teams: Ints, players: Ints
) -> Estimate | None:
    """`correlation` among players, who share their results with two `teams`: [later and earlier, player]."""
    if few_teams(teams[0]):
        return correlation(x, y, weights, group_codes(strata, teams[0]).codes, players)
    return crossed_correlation(x, y, weights, strata, teams)


def mean_over_games(values: Floats, teams: Ints) -> Estimate:
    """The mean of each line of `values`, over games that each go with the other games of both `teams`: [side, game].

    The variance is that by team, less that by game, which the teams count twice.
    """
    games = values.shape[-1]
    by_team = Estimate.of(Jackknife(teams.ravel()).means(np.tile(values, 2), np.ones(2 * games)))
    by_game = Estimate.of(Jackknife(np.arange(games)).means(values, np.ones(games)))
    # Leaving a team out takes away only its half of each game. Two of these make up the variance by team.
    half = by_team.value[..., None] + np.sqrt(2) * (by_team.replicates[0] - by_team.value[..., None])
    return Estimate(by_game.value, [half, half], by_game.replicates[0])
