"""From any unit to win chance: a line-up's shrunk means so far must foretell its later results at their face value."""

import numpy as np

from pullweight.core.arrays import Floats, ratio
from pullweight.methods.impact.lineups import Lineups
from pullweight.stats.groups import group_sums
from pullweight.stats.shrinkage import fit_population, tells_skill_from_luck

_STRETCHES = 4
# For lack of evidence: the win chance of one standard deviation of a row, times the root of a line-up's size.
_USUAL_SIZE, _DOUBT, _LEAST = 0.25, 0.4, 0.25


def usual_size(lineups: Lineups, scores: Floats) -> float:
    """The win chance that a unit of these scores is likely to be worth, before any later game is looked at."""
    return float(_USUAL_SIZE * 2 * np.sqrt(lineups.noise / lineups.size) / (scores.std() or 1))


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
    edges = lineups.edges(expected[cell]) * usual
    weighted = edges * lineups.evidence / lineups.noise
    factor = (weighted @ lineups.results + _DOUBT**-2) / (weighted @ edges + _DOUBT**-2)
    return usual * max(float(factor), _LEAST)
