"""KitScore, by BlitzKit: winning beyond what the stats predict.

Each stat i predicts the win rate y through a polynomial P_i:

    w_i      = r2(i, y) / sum over k of r2(i, k)
    expected = sum(w P) / sum(w)
    score    = 1000 * (y - expected)

By default, more of a good stat never lowers `expected`, where the profile says which way is good.
"""

import numpy as np
import polars as pl
from numpy.polynomial.polynomial import polyder, polyval

from pullweight.core.arrays import Floats, ratio
from pullweight.core.errors import UsageError
from pullweight.core.limits import MAX_DEGREE
from pullweight.kernels.predictions import CENTRE, HIGH, LOW, MEAN, POLYNOMIAL, WEIGHT, predict
from pullweight.kernels.row_blocks import ROWS_AT_ONCE, empty_block
from pullweight.kernels.simd import WIDTH, padded
from pullweight.methods.base import Baseline, Options, Reason, Scores
from pullweight.methods.summaries import CohortSummary, Curve, StatSummary, histogram, points_across
from pullweight.methods.sums import MomentMethod
from pullweight.profile import Profile
from pullweight.stats.correlations import correlations
from pullweight.stats.moments import Moments
from pullweight.stats.polynomials import fit_polynomials
from pullweight.table.keys import per_game

DEFAULT_DEGREE = 3
_OUTCOME_GROUPS = 10
_SLOPES_TESTED = 65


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
    author = "BlitzKit"
    caution = "KitScore is winning beyond the stats, not contribution."
    replaces = "wn8"
    standing_name = "residual"
    draws_predictions = True
    weights_are_shares = True
    options_taken = ("literal", "degree")
    picks_best = False

    def __init__(self, profile: Profile, options: Options) -> None:
        super().__init__(profile, options)
        self.degree = DEFAULT_DEGREE if options.degree is None else options.degree
        self.weighted = not options.literal
        if type(self.degree) is not int or not 1 <= self.degree <= MAX_DEGREE:
            raise UsageError(f"The degree must be a whole number from 1 to {MAX_DEGREE}, not {self.degree!r}.")

    def learn(self, moments: Moments) -> dict[str, Floats]:
        r_squared, coefficients = fit_polynomials(moments)
        mean = moments.mean()
        about = np.stack([np.where(np.isnan(mean), np.nan, moments.centre), mean, moments.low, moments.high], axis=1)
        stats = np.concatenate([about, np.zeros_like(mean)[:, None], coefficients.swapaxes(1, 2)], axis=1)[..., :-1]
        if self.signs.any():
            against = correlations(moments)[:, :-1, -1] * self.signs < 0
            r_squared[:, :-1, :-1] *= ~against[:, None]
            r_squared[:, :-1, -1] *= ~against
            stats[:, LOW], stats[:, HIGH] = _one_way(stats, self.signs)
        stats[:, WEIGHT] = stat_weights(r_squared[:, :-1, -1], r_squared[:, :-1, :-1])
        if self.signs.any():
            # With no stat left to predict from, the cohort's win rate is expected.
            bare = against.any(axis=1) & ~stats[:, WEIGHT].any(axis=1)
            stats[bare, WEIGHT], stats[bare, POLYNOMIAL:] = 1, 0
            stats[bare, POLYNOMIAL] = mean[bare, -1:]
        return {"stats": stats}

    def check(self, baseline: Baseline) -> None:
        super().check(baseline)
        _simd_padded(baseline)

    def score(self, baseline: Baseline, frame: pl.DataFrame, *, explain: bool = False) -> Scores:
        cohort, reason, columns = self.for_kernel(baseline, frame)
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

    def cohort_summary(self, baseline: Baseline, cohort: int, rows: pl.DataFrame) -> CohortSummary:
        table, stats = baseline.arrays["stats"][cohort], []
        weights = ratio(table[WEIGHT], table[WEIGHT].sum(keepdims=True))
        outcome, games = per_game(rows, ["outcome"])[0], rows.get_column("games").to_numpy()
        for index, (stat, values) in enumerate(zip(self.stats, self.values(rows), strict=True)):
            stats.append(drawn := StatSummary(stat, histogram(values, rows), table[MEAN, index], weights[index]))
            if len(drawn.bins["start"]) and np.isfinite(table[MEAN, index]):
                drawn.polynomial = self._polynomial(table[:, index], points_across(drawn.bins))
                drawn.observed = _observed(values, outcome, games)
        return CohortSummary(stats)

    def _polynomial(self, lines: Floats, x: Floats) -> Curve:
        """What one stat predicts across some values."""
        limited, predicted = not self.options.literal, np.empty((len(x), WIDTH))
        x = x.clip(lines[LOW], lines[HIGH]) if limited else x
        rows = [x, np.ones(len(x))], np.zeros(len(x), np.int32), np.zeros(len(x), np.uint8)
        stats, block = padded(lines[None, :, None], np.nan), empty_block(ROWS_AT_ONCE, 1, WIDTH)
        predict.over(len(x))(*rows, stats, limited, block, np.empty(len(x)), predicted)
        return {"x": x, "win_rate": predicted[:, 0]}


def _one_way(stats: Floats, signs: Floats) -> tuple[Floats, Floats]:
    """[cohort, stat]: the ends of the stretch nearest the mean over which a polynomial goes the way of its sign."""
    low, high, mean = (np.where(np.isnan(stats[:, MEAN]), 0.0, stats[:, line]) for line in (LOW, HIGH, MEAN))
    x, step = np.linspace(low, high, _SLOPES_TESTED), np.arange(_SLOPES_TESTED)[:, None, None]
    slopes = polyval(x - stats[:, CENTRE], polyder(stats[:, POLYNOMIAL:].swapaxes(0, 1)), tensor=False)
    wrong = slopes * signs < 0
    nearest = np.where(wrong, np.inf, np.abs(x - mean)).argmin(axis=0)
    first = np.where(wrong & (step < nearest), step + 1, 0).max(axis=0)
    last = np.where(wrong & (step > nearest), step - 1, _SLOPES_TESTED - 1).min(axis=0)
    return np.take_along_axis(x, first[None], 0)[0], np.take_along_axis(x, last[None], 0)[0]


def _observed(values: Floats, outcome: Floats, games: Floats) -> Curve:
    """Equal values stay in one group."""
    order = np.argsort(values + 0 * outcome)[: np.isfinite(values + outcome).sum()]
    values, outcome, games = values[order], outcome[order], games[order]
    starts = np.unique(values.searchsorted(values[:: len(values) // _OUTCOME_GROUPS + 1]))
    played, x, won = np.add.reduceat(games * np.array([np.ones(len(values)), values, outcome]), starts, axis=1)
    return {"x": x / played, "win_rate": won / played}


def _simd_padded(baseline: Baseline) -> Floats:
    """`stats`, padded with stats that are always missing."""
    if baseline.prepared is None:
        baseline.prepared = padded(baseline.arrays["stats"], np.nan)
    stats: Floats = baseline.prepared
    return stats
