"""Empirical Bayes for players' mean scores: a normal population of skills, seen through normal noise."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct, structs

from pullweight.core.arrays import Floats, Ints
from pullweight.stats.groups import group_means, group_sums

_Z_95 = 1.959963984540054
_LEVELS = np.linspace(0, 1, 401)
_ROUNDS, _SETTLED = 10, 1e-7
_BINS = 16
_FEWEST_REPEATS = 5


class Population(Struct, frozen=True, omit_defaults=True):
    """A mean over n games is the player's skill plus noise of variance `game_variance / n`."""

    players: int
    mean: float
    skill_variance: float
    game_variance: float
    quantiles: list[float]
    """Of the shrunk estimate, evenly spaced from the least to the greatest."""
    self_compared_games: float = 0.0
    """The games of a sample in which no two players shared a cohort. Each one's mean is then average by definition."""

    def shrink(self, score: Floats, games: Floats) -> tuple[Floats, Floats]:
        """Each player's likeliest skill, and the half-width of its 95% interval."""
        trust = self.skill_variance / (self.skill_variance + self.game_variance / games)
        # The population's mean is an estimate too, which matters in a small league.
        doubt = (1 - trust) * self.skill_variance * (1 + 1 / max(self.players, 1))
        return self.mean + trust * (score - self.mean), _Z_95 * np.sqrt(doubt)

    def moved(self, by: float) -> "Population":
        """The same players, with every score higher `by` so much."""
        return structs.replace(self, mean=self.mean + by, quantiles=[each + by for each in self.quantiles])

    def percentile(self, adjusted: Floats) -> Floats:
        """The share of players below, from 0 to 100; ties count half."""
        values, tie, ties = np.unique(self.quantiles, return_inverse=True, return_counts=True)
        levels = np.bincount(tie, np.linspace(0, 100, len(self.quantiles))) / ties
        return np.interp(adjusted, values, levels)


NOBODY = Population(0, 0.0, 1.0, 1.0, [0.0])
"""The population where nothing is known of how players differ. Nothing can be shrunk or placed by it."""


def tells_skill_from_luck(players: Ints, games: Floats) -> bool:
    """Whether `fit_population` has anything to go on: several players, and repeats or means over unequal games."""
    count = int(players.max(initial=-1)) + 1
    return count > 1 and (len(players) - count >= _FEWEST_REPEATS or bool(np.any(games != games[0])))


def fit_population(players: Ints, games: Floats, scores: Floats) -> Population:
    """Estimate the population from scored rows. `players` numbers them from 0 without gaps.

    Squared deviations, of rows from their player and of players from everyone, are regressed on what each variance
    should add to them. A third variance takes up lasting differences between one player's rows (a favourite tank),
    which would otherwise pass for noise.
    """
    rows, played = np.bincount(players), group_sums(players, games)
    means = group_means(players, scores, games)
    spread = max(float(means.var()), float(np.var(scores)) / float(rows.mean()) / 100, 1e-12)

    squares, alike = (scores - means[players]) ** 2, not np.any(games != games[0])
    if alike:
        # All of a player's rows then have the same noise, so one stands for them all.
        everyone, each = np.arange(len(rows)), played / rows
        within = _within_players(everyone, each, group_sums(players, squares) / rows, rows, played, rows)
    else:
        within = _within_players(players, games, squares, rows, played, 1)
    between = np.column_stack([np.ones_like(played), 1 / played, np.zeros_like(played)])
    # One imaginary observation of each variance keeps it positive where the data cannot tell them apart.
    guess = np.array([spread / 2, spread / 2 / float(np.mean(1 / played)), 1e-9 * spread])
    design = np.vstack([within[0], between, np.eye(3)[:2]])
    freedom = np.concatenate([within[2], np.ones(len(played) + 2)])
    used = slice(3 if not alike and len(within[0]) else 2)

    variances, mean = guess.copy(), float(means.mean())
    for _ in range(_ROUNDS):
        mean = float(np.average(means, weights=1 / (between @ variances)))
        squares = np.concatenate([within[1], (means - mean) ** 2, guess[:2]])
        weights = freedom / (design @ variances) ** 2
        before = variances.copy()
        variances[used] = _positive_fit(design[:, used], weights, squares, floor=variances[used] / 8)
        if np.all(np.abs(variances - before) <= _SETTLED * before):
            break
    skill_variance, game_variance = float(variances[0]), float(variances[1])

    unranked = Population(len(played), mean, skill_variance, game_variance, [])
    estimates = np.sort(unranked.shrink(means, played)[0])
    quantiles = np.interp(_LEVELS * (len(estimates) - 1), np.arange(len(estimates)), estimates)
    return Population(len(played), mean, skill_variance, game_variance, quantiles.tolist())


def _within_players(
    players: Ints, games: Floats, squares: Floats, rows: Ints, played: Floats, copies: Ints | int
) -> tuple[Floats, Floats, Floats]:
    """The design, mean squares and degrees of freedom of rows about their player's mean, binned by noise.

    Each entry stands for so many `copies` of a row.
    """
    share = games / played[players]
    noise = (1 - share) / games
    lasting = 1 - 2 * share + np.bincount(players, copies * share * share)[players]
    freedom = copies * (1 - 1 / rows)[players]
    bins = np.frexp(noise / np.maximum(lasting, 1e-12))[1].clip(-_BINS, 0) + _BINS
    bins = bins.astype(np.intp)
    totals = np.array([group_sums(bins, freedom * each) for each in (1, noise, lasting, squares)])
    count, noise, lasting, squares = totals[:, totals[1] > 0]
    return np.column_stack([np.zeros_like(count), noise / count, lasting / count]), squares / count, count


def _positive_fit(design: Floats, weights: Floats, targets: Floats, floor: Floats) -> Floats:
    """Weighted least squares, with any coefficient that falls under its floor held there."""
    weighted = design.T * weights
    gram, moment = weighted @ design, weighted @ targets
    result, free = floor.copy(), np.ones(len(floor), bool)
    while free.any():
        scale = np.sqrt(np.diag(gram)[free])
        rest = moment[free] - gram[np.ix_(free, ~free)] @ floor[~free]
        solved = np.linalg.lstsq(gram[np.ix_(free, free)] / np.outer(scale, scale), rest / scale)[0] / scale
        if np.all(solved >= floor[free]):
            result[free] = solved
            break
        free[np.flatnonzero(free)[np.argmin(solved / floor[free])]] = False
    return result


def merge_populations(populations: Sequence[Population]) -> Population:
    """The mixture of several populations, each weighted by its players."""
    players = [each.players for each in populations]

    def average(values: Sequence[float]) -> float:
        return float(np.average(values, weights=players))

    mean = average([each.mean for each in populations])
    quantiles = np.quantile(
        np.concatenate([each.quantiles for each in populations]),
        _LEVELS,
        weights=np.repeat(players, [len(each.quantiles) for each in populations]),
        method="inverted_cdf",
    )
    return Population(
        sum(players),
        mean,
        average([each.skill_variance + (each.mean - mean) ** 2 for each in populations]),
        average([each.game_variance for each in populations]),
        quantiles.tolist(),
    )
