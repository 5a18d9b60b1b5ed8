"""The weights to believe in before any player has changed team or season."""

from typing import NamedTuple

import numpy as np

from pullweight.core.arrays import Flags, Floats, ratio
from pullweight.methods.impact.lineups import Lineups, combined, dot, lasting_variance
from pullweight.stats.groups import group_sums

# Weights are in units in which a row's stats together have a standard deviation of 1.
# How much players differ in those, for lack of evidence, and how many players' worth of trust that gets.
_USUAL_SKILL, _SKILL_PLAYERS = 0.4, 20
# Playing time and the result, in units of that difference.
_TIME, _RESULT = 2.5, 9.0
# Beyond this share of the results, what the stats leave unexplained is taken for luck.
_MOST_UNEXPLAINED = 0.45
# How far each true weight may stray: a stat's as a share of the typical one, the others in units of that difference.
_STAT_DOUBT, _TIME_DOUBT, _RESULT_DOUBT = 0.3, 3.0, 0.6
# A weight that may only reflect the result is more in doubt: this much of it, times that correlation.
_COLLECTED_DOUBT = 1.5
# The weight of the directions alone, beside that of the correlations with winning.
_EQUAL = 0.7
# A stat counts half if only this share of its variance lasts in a player.
_LEAST_LASTING = 0.008
# What is left to one that follows the result far more than it follows the player. It may yet be what wins.
_LEAST_FOR_COLLECTED = 0.4
_STANDARD_ERRORS = 2


class Prior(NamedTuple):
    weights: Floats
    """[term]"""
    doubts: Floats
    """[term]: standard deviations."""


def fit_prior(lineups: Lineups, standing: Floats, time: Floats, signs: Floats, scoring: Flags) -> Prior:
    """From the `standing` [term, row] without gaps, the stats' stated directions, and which of them are scoring."""
    z, games = standing[:-2], lineups.evidence.sum()
    edges = lineups.edges(z)
    r = _with_results(lineups, edges)
    present = dot(standing, standing) > 0
    varies = present[:-2]
    # Where the profile does not say which way is better, the results do, as far as they are clear.
    sure = np.where(signs != 0, signs, np.tanh(r * np.sqrt(games) / _STANDARD_ERRORS)) * varies
    r = np.where(r * sure > 0, r, 0.0)
    luck = varies.sum() / (games + 1e-9)
    weights = _EQUAL * _unit(sure) + _unit(r) * (r @ r) / (r @ r + luck + 1e-12)
    own, collected = _players_own(lineups, standing, time)
    # Goals follow the result because they make it. One season's figures cannot tell that from being collected.
    weights *= np.where(scoring, 1.0, own)
    scores = combined(weights, z)
    weights, scores = (ratio(each, np.array(scores.std())) for each in (weights, scores))

    players = np.count_nonzero(np.bincount(lineups.player) > 1)
    lasting = max(lasting_variance(lineups.player, scores, time), 0.0)
    skill = np.sqrt((players * lasting + _SKILL_PLAYERS * _USUAL_SKILL**2) / (players + _SKILL_PLAYERS))
    unexplained = min(1 - float(_with_results(lineups, combined(weights, edges))) ** 2, _MOST_UNEXPLAINED)
    others = np.array([_TIME, _RESULT * unexplained / np.sqrt(lineups.size)]) * skill
    typical = np.sqrt(weights @ weights / max(varies.sum(), 1))
    doubts = np.maximum(_STAT_DOUBT * typical, _COLLECTED_DOUBT * np.sqrt(collected) * np.abs(weights))
    doubts = np.append(doubts, [_TIME_DOUBT * skill, _RESULT_DOUBT * skill])
    return Prior(np.append(weights, others) * present, doubts * present)


def _unit(vector: Floats) -> Floats:
    return ratio(vector, np.array(np.linalg.norm(vector)))


def _with_results(lineups: Lineups, edges: Floats) -> Floats:
    """[...]: the correlation of line-ups' `edges` [..., line-up] with their results."""
    weight, results = lineups.evidence, lineups.results
    return ratio(dot(edges, weight * results), np.sqrt(dot(edges**2, weight) * dot(results**2, weight)))


def _players_own(lineups: Lineups, standing: Floats, time: Floats) -> tuple[Floats, Floats]:
    """[stat]: how far to count it as the player's own doing, and the share of its variance that the result explains.

    The first is near 1 if players differ in it once the result is known, and near 0 if winners merely collect it.
    """
    z, result = standing[:-2], standing[-1]
    variance, with_result = dot(z, z), dot(z, result)
    slope = ratio(with_result, dot(result, result))
    collected = ratio(slope * with_result, variance)
    # What `lasting_variance` would give for z less slope times result, without making that table.
    sums = group_sums(lineups.player, standing)
    rest = sums[:-2] - slope[:, None] * sums[-1]
    pairs = np.sum(group_sums(lineups.player, time) ** 2) - dot(time, time)
    lasting = ratio((dot(rest, rest) - variance * (1 - collected)) * len(time), variance * pairs)
    # A small sample gets the benefit of the doubt.
    lasting = lasting.clip(0) + _STANDARD_ERRORS * np.sqrt(2 / (pairs.clip(0) + 1))
    at_all, beside_result = lasting**2 / (lasting**2 + _LEAST_LASTING**2), lasting**2 / (lasting**2 + collected**2)
    return at_all * (_LEAST_FOR_COLLECTED + (1 - _LEAST_FOR_COLLECTED) * beside_result), collected
