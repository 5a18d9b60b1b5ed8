"""KitScore, by BlitzKit: winning beyond what the stats predict.

Each stat i predicts the win rate y through a polynomial P_i:

    w_i      = r2(i, y) / sum over k of r2(i, k)
    expected = sum(w P) / sum(w)
    score    = 1000 * (y - expected)
"""

import numpy as np
import polars as pl

from pullweight.core.arrays import Floats, ratio
from pullweight.core.errors import UsageError
from pullweight.core.limits import MAX_DEGREE
from pullweight.kernels.predictions import MEAN, POLYNOMIAL, WEIGHT, predict
from pullweight.kernels.row_blocks import ROWS_AT_ONCE, empty_block
from pullweight.kernels.simd import padded
from pullweight.methods.base import Baseline, Options, Reason, Scores
from pullweight.methods.sums import MomentMethod, Sums
from pullweight.profile import Profile
from pullweight.stats.polynomials import fit_polynomials
from pullweight.table.keys import per_game

DEFAULT_DEGREE = 3


def stat_weights(with_outcome: Floats, among_stats: Floats) -> Floats:
    """Each stat's R^2 with the outcome, shared among the stats that it predicts (itself included)."""
    others = among_stats.sum(axis=-1) - np.diagonal(among_stats, axis1=-2, axis2=-1)
    weights: Floats = with_outcome / (1 + others)
    return weights


class KitScore(MomentMethod):
    name = "kitscore"
    title = "KitScore"
    measures = (
        "Winning beyond what the stats predict: 10 is one point of win rate. "
        "Not contribution: at the same win rate, better stats lower it."
    )
    standing = "residual"
    options_taken = ("literal", "degree")
    picks_best = False

    def __init__(self, profile: Profile, options: Options) -> None:
        super().__init__(profile, options)
        self.degree = DEFAULT_DEGREE if options.degree is None else options.degree
        self.weighted = not options.literal
        if type(self.degree) is not int or not 1 <= self.degree <= MAX_DEGREE:
            raise UsageError(f"The degree must be a whole number from 1 to {MAX_DEGREE}, not {self.degree!r}.")

    def solve(self, summary: Sums) -> Baseline:
        keys, everyone = self.family(summary)
        cohorts, moments = self.chosen(keys, everyone, self.sound(everyone))
        r_squared, coefficients = fit_polynomials(moments)
        weights = stat_weights(r_squared[:, :-1, -1], r_squared[:, :-1, :-1])
        centre = np.where(moments.own_powers()[..., 0] > 0, moments.centre, np.nan)
        about = np.stack([centre, centre + moments.offset(), moments.low, moments.high], axis=1)
        lines = [about[..., :-1], weights[:, None], coefficients[:, :-1].swapaxes(1, 2)]
        return Baseline(cohorts, {"stats": np.ascontiguousarray(np.concatenate(lines, axis=1))})

    def check(self, baseline: Baseline) -> None:
        baseline.expect(stats=(len(baseline.cohorts), POLYNOMIAL + self.degree + 1, len(self.stats)))
        _simd_padded(baseline)

    def score(self, baseline: Baseline, frame: pl.DataFrame, *, explain: bool = False) -> Scores:
        cohort, reason, columns = self.locate(baseline, frame)
        stats, count = _simd_padded(baseline), len(self.stats)
        expected = np.empty(frame.height)
        predicted = np.full((frame.height if explain else 0, stats.shape[2]), np.nan)
        block = empty_block(ROWS_AT_ONCE, count, stats.shape[2])
        predict.over(count * frame.height)(
            columns, cohort, reason, stats, not self.options.literal, block, expected, predicted
        )
        outcome = per_game(frame, ["outcome"])[0]
        score = 1000 * (outcome - expected)
        unexplained = np.flatnonzero(np.isnan(score) & (reason == 0))
        reason[unexplained] = np.where(np.isnan(expected[unexplained]), Reason.NO_WEIGHT, Reason.NO_OUTCOME)

        scores = Scores(cohort, score, reason, extras={"expected": expected})
        if explain:
            weight = np.where(np.isnan(predicted), 0.0, stats[cohort, WEIGHT]).T[:count]
            weight, residual = ratio(weight, weight.sum(axis=0), np.nan), outcome - predicted.T[:count]
            scores.by_stat = {
                "typical": stats[cohort, MEAN].T[:count],
                "standing": residual,
                "weight": weight,
                "part": 1000 * weight * residual,
            }
        return scores


def _simd_padded(baseline: Baseline) -> Floats:
    """`stats`, padded with stats that are always missing."""
    if baseline.prepared is None:
        baseline.prepared = padded(baseline.arrays["stats"], np.nan)
    stats: Floats = baseline.prepared
    return stats
