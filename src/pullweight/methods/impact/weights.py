"""What each term is worth, by how well a player's figures for other teams and seasons foretell this team's results."""

from typing import NamedTuple

import numpy as np

from pullweight.core.arrays import Floats
from pullweight.methods.impact.lineups import Lineups, dot
from pullweight.methods.impact.prior import Prior
from pullweight.stats.groups import group_sums

# A player's line starts from this many average games.
_AVERAGE_GAMES = 8
# The prior's overall size is left to the data, unless they have nearly nothing to say of it.
_SIZE_DOUBT, _LEAST_SIZE = 0.5, 0.2
# The doubts may be these multiples of the prior's. Each doubling must explain the results this much better, in logs.
_WIDENINGS, _COST_OF_DOUBLING = np.array([1.0, 2.0, 4.0, 8.0]), 4.0
# How many weights the results must have settled, in degrees of freedom, unless that is over a quarter of them.
_ENOUGH_SETTLED = 2


class Learnt(NamedTuple):
    weights: Floats
    """[term], at the prior's size."""
    mostly_prior: bool
    """Whether the results said little about how the stats compare."""


def portable_edges(lineups: Lineups, standing: Floats, time: Floats) -> Floats:
    """[term, line-up]: its edge in what its players did for other teams or in other seasons, weighted by time."""
    career = np.empty(lineups.stint.max() + 1, np.intp)
    career[lineups.stint] = lineups.career

    def elsewhere(values: Floats) -> Floats:
        sums = group_sums(lineups.stint, values)
        return group_sums(career, sums)[..., career] - sums

    lines = elsewhere(standing) / (elsewhere(time) + _AVERAGE_GAMES)
    # Otherwise a team with more players or minutes in the input would have an edge for that alone.
    lines -= dot(lines, group_sums(lineups.stint, time))[:, None] / time.sum()
    return lineups.against_rivals(
        np.array([group_sums(lineups.lineup, line.take(lineups.stint) * time) for line in lines])
    )


def fit_weights(lineups: Lineups, edges: Floats, prior: Prior, signs: Floats, size: float) -> Learnt:
    """A ridge regression of the results toward a multiple of the prior, which is thought to be about `size`.

    No weight goes against its sign.
    """
    edges, results = lineups.independent(edges), lineups.independent(lineups.results)
    weighted = edges * (lineups.evidence / lineups.noise * size)
    gram, moment = dot(weighted[:, None], edges) * size, dot(weighted, results)
    fits = [_posterior(gram, moment, prior.weights, prior.doubts * widening, signs) for widening in _WIDENINGS]
    support = np.array([fit.log_evidence for fit in fits]) - _COST_OF_DOUBLING * np.log2(_WIDENINGS)
    shares = np.exp(support - support.max())
    weights = np.average([fit.weights for fit in fits], axis=0, weights=shares)

    # Judged by the narrowest doubts, and with the overall size left aside.
    information = np.linalg.eigvalsh((gram * np.outer(prior.doubts, prior.doubts))[:-2, :-2])[:-1].clip(0)
    settled = np.sum(information / (1 + information))
    return Learnt(weights, bool(settled < min(_ENOUGH_SETTLED, len(information) / 4)))


class _Posterior(NamedTuple):
    weights: Floats
    log_evidence: float


def _posterior(gram: Floats, moment: Floats, mean: Floats, doubts: Floats, signs: Floats) -> _Posterior:
    covariance = np.diag(doubts**2) + _SIZE_DOUBT**2 * np.outer(mean, mean)
    widened, surprise = np.eye(len(mean)) + covariance @ gram, moment - gram @ mean
    covariance = np.linalg.solve(widened, covariance).astype(np.float64)
    weights = mean + covariance @ surprise
    log_evidence = (surprise @ covariance @ surprise - np.linalg.slogdet(widened).logabsdet) / 2
    if weights @ gram @ mean < _LEAST_SIZE * (mean @ gram @ mean):
        # The results say that none of this carries over, and so nothing on which part of it does.
        return _Posterior(mean, float(log_evidence))
    # The weight that is furthest on the wrong side is held at 0, and the others make up for that.
    for _ in signs:
        wrong = weights * signs / np.sqrt(np.diag(covariance).clip(1e-300))
        if wrong[term := wrong.argmin()] >= 0:
            break
        shift = covariance[term] / covariance[term, term]
        weights, covariance = weights - shift * weights[term], covariance - np.outer(shift, covariance[term])
        weights[term], covariance[term], covariance[:, term] = 0, 0, 0
    return _Posterior(weights, float(log_evidence))
