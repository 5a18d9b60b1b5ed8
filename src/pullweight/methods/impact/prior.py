"""The weights to believe in before any player has changed team or season."""

from typing import NamedTuple

import numpy as np

from pullweight.core.arrays import Floats, ratio
from pullweight.methods.impact.lineups import Lineups, lasting_variance

# Weights are in units in which a row's stats together have a standard deviation of 1.
# How much players differ in those, for lack of evidence, and how many players' worth of trust that gets.
_USUAL_SKILL, _SKILL_PLAYERS = 0.4, 20
# Playing time and the result, in units of that difference.
_TIME, _RESULT = 3.0, 5.0
# How far each true weight may stray: a stat's as a share of the typical one, the others in units of that difference.
_STAT_DOUBT, _TIME_DOUBT, _RESULT_DOUBT = 0.35, 2.0, 1.0
# A stat counts half if players' lasting differences are this share of its variance.
_HALF_OWN = 0.004
_STANDARD_ERRORS = 2


class Prior(NamedTuple):
    weights: Floats
    """[term]"""
    doubts: Floats
    """[term]: standard deviations."""


def fit_prior(lineups: Lineups, standing: Floats, time: Floats, signs: Floats) -> Prior:
    """From the `standing` [term, row] without gaps, and the stats' stated directions."""
    z, games = standing[:-2], lineups.evidence.sum()
    edges = lineups.edges(z)
    r = _with_results(lineups, edges)
    varies = z.any(axis=1)
    # Where the profile does not say which way is better, the results do, as far as they are clear.
    sure = np.where(signs != 0, signs, np.tanh(r * np.sqrt(games) / _STANDARD_ERRORS)) * varies
    r = np.where(r * sure > 0, r, 0.0)
    luck = varies.sum() / (games + 1e-9)
    weights = (_unit(sure) + _unit(r) * (r @ r) / (r @ r + luck + 1e-12)) * _players_own(lineups, standing, time)
    weights = ratio(weights, np.array((weights @ z).std()))

    players = np.count_nonzero(np.bincount(lineups.player) > 1)
    lasting = max(float(lasting_variance(lineups.player, weights @ z, time)), 0.0)
    skill = np.sqrt((players * lasting + _SKILL_PLAYERS * _USUAL_SKILL**2) / (players + _SKILL_PLAYERS))
    unexplained = 1 - _with_results(lineups, weights @ edges) ** 2
    others = np.array([_TIME, _RESULT * unexplained / np.sqrt(lineups.size)]) * skill
    typical = np.sqrt(weights @ weights / max(varies.sum(), 1))
    doubts = np.append(_STAT_DOUBT * typical * varies, np.array([_TIME_DOUBT, _RESULT_DOUBT]) * skill)
    present = standing.any(axis=1)
    return Prior(np.append(weights, others) * present, doubts * present)


def _unit(vector: Floats) -> Floats:
    return ratio(vector, np.array(np.linalg.norm(vector)))


def _with_results(lineups: Lineups, edges: Floats) -> Floats:
    """[...]: the correlation of line-ups' `edges` [..., line-up] with their results."""
    weight, results = lineups.evidence, lineups.results
    return ratio(edges @ (weight * results), np.sqrt(edges**2 @ weight * (results**2 @ weight)))


def _players_own(lineups: Lineups, standing: Floats, time: Floats) -> Floats:
    """[stat]: near 0 for one in which players do not differ once the result is known, and otherwise near 1."""
    result = standing[-1]
    pairs = np.sum(np.bincount(lineups.player) ** 2.0) - len(time)
    shares = np.empty(len(standing) - 2)
    for stat, z in enumerate(standing[:-2]):
        rest = z - result * (z @ result / (result @ result or 1))
        shares[stat] = lasting_variance(lineups.player, rest, time) / (z @ z / len(z) or 1)
    # A small sample gets the benefit of the doubt.
    shares = shares.clip(0) + _STANDARD_ERRORS * np.sqrt(2 / (pairs + 1))
    own: Floats = shares**2 / (shares**2 + _HALF_OWN**2)
    return own
