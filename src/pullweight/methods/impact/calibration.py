"""From any unit to win chance: a line-up's shrunk means so far must foretell its later results at their face value."""

import numpy as np

from pullweight.core.arrays import Floats, ratio
from pullweight.methods.impact.lineups import Lineups, dot
from pullweight.stats.groups import group_sums
from pullweight.stats.shrinkage import fit_population, tells_skill_from_luck

_STRETCHES = 4
# For lack of evidence: the win chance of one standard deviation of a row, times the root of a line-up's size.
_GUESS, _DOUBT_OF_GUESS = 0.24, 0.4
# How much of a line-up's edge is usually still there in later games.
_LASTING, _DOUBT_OF_LASTING = 0.9, 0.15
_LEAST_FACTOR = 0.25


def usual_size(lineups: Lineups, scores: Floats) -> float:
    """The win chance that a unit of the rows' `scores` is likely to be worth, going by their own games alone."""
    guess = float(_GUESS * 2 * np.sqrt(lineups.noise / lineups.size) / (scores.std() or 1))
    if not lineups.has_teams:
        return guess
    # A better team also holds its rivals' scores down. That widens its edges, and is in none of its own scores.
    own_edges = lineups.edges(scores) * lineups.shares
    return guess * _factor(lineups, own_edges * guess / _LASTING, _DOUBT_OF_GUESS)


def _factor(lineups: Lineups, forecasts: Floats, doubt: float) -> float:
    """The slope of the results on `forecasts` [line-up], drawn toward 1."""
    weighted = forecasts * lineups.evidence / lineups.noise
    slope = (dot(weighted, lineups.results) + doubt**-2) / (dot(weighted, forecasts) + doubt**-2)
    return max(float(slope), _LEAST_FACTOR)


def calibrated_size(lineups: Lineups, scores: Floats) -> float:
    """The win chance that a unit of the rows' `scores` is worth."""
    usual, games = usual_size(lineups, scores), np.ones(len(scores))
    dated = np.isfinite(lineups.when)
    if not (lineups.has_teams and tells_skill_from_luck(lineups.player, games)):
        return usual
    population, players = fit_population(lineups.player, games, scores), lineups.player.max() + 1
    cuts = np.quantile(lineups.when[dated], np.arange(1, _STRETCHES) / _STRETCHES)
    cell = np.where(dated, np.searchsorted(cuts, lineups.when), 0) * players + lineups.player

    def earlier(values: Floats) -> Floats:
        sums = group_sums(cell, values, _STRETCHES * players).reshape(_STRETCHES, players)
        return (np.cumsum(sums, axis=0) - sums).ravel()

    played = earlier(games)
    expected = population.shrink(ratio(earlier(scores), played), played.clip(1e-9))[0] - population.mean
    return usual * _factor(lineups, lineups.edges(expected[cell]) * usual, _DOUBT_OF_LASTING)
