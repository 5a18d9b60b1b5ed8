"""KitScore, by BlitzKit: winning beyond what the stats predict.

Each stat i predicts the win rate y through a polynomial P_i:

    w_i      = r2(i, y) / sum over k of r2(i, k)
    expected = sum(w P) / sum(w)
    score    = 1000 * (y - expected)
"""

import numpy as np
import polars as pl

from pullweight.errors import UsageError
from pullweight.limits import MAX_DEGREE
from pullweight.methods.base import Baseline, Options, Reason, Scores
from pullweight.methods.sums import MomentMethod, Sums
from pullweight.profile import Profile
from pullweight.stats.arrays import Floats, Ints, ratio
from pullweight.stats.compiled import Loop
from pullweight.stats.polynomials import fit_polynomials
from pullweight.table import cohort_columns, stat_columns
from pullweight.table.keys import per_game

DEFAULT_DEGREE = 3
# The last axis of the baseline's `stats`. From POLYNOMIAL on are the coefficients of (x - CENTRE), lowest first.
CENTRE, MEAN, LOW, HIGH, WEIGHT, POLYNOMIAL = range(6)
_NO_WEIGHT = 1e-14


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
        about = np.stack([centre, centre + moments.offset(), moments.low, moments.high], axis=2)
        stats = np.concatenate([about[:, :-1], weights[..., None], coefficients[:, :-1]], axis=2)
        return Baseline(cohorts, {"stats": np.ascontiguousarray(stats)})

    def check(self, baseline: Baseline) -> None:
        baseline.expect(stats=(len(baseline.cohorts), len(self.stats), POLYNOMIAL + self.degree + 1))

    def score(self, baseline: Baseline, frame: pl.DataFrame, *, explain: bool = False) -> Scores:
        names, stats = stat_columns(self.profile), baseline.arrays["stats"]
        cohort = baseline.cohorts.locate(frame, cohort_columns(self.profile))
        reason = self.reasons(cohort, [frame.get_column(name) for name in names])
        values, outcome = per_game(frame, names), per_game(frame, ["outcome"])[0]
        expected = np.empty(frame.height)
        predicted = np.full((len(names), frame.height if explain else 0), np.nan)
        _predict.over(values.size)(values, cohort, stats, not self.options.literal, reason, expected, predicted)
        score = 1000 * (outcome - expected)
        unexplained = np.isnan(score) & (reason == Reason.NONE)
        reason[unexplained] = np.where(np.isnan(expected[unexplained]), Reason.NO_WEIGHT, Reason.NO_OUTCOME)

        scores = Scores(cohort, score, reason, extras={"expected": expected})
        if explain:
            weight = np.where(np.isnan(predicted), 0.0, stats[cohort, :, WEIGHT].T)
            weight, residual = ratio(weight, weight.sum(axis=0), np.nan), outcome - predicted
            typical = stats[cohort, :, MEAN].T
            scores.by_stat = {
                "typical": typical,
                "standing": residual,
                "weight": weight,
                "part": 1000 * weight * residual,
            }
        return scores


@Loop
def _predict(
    values: Floats,
    cohorts: Ints,
    stats: Floats,
    limited: bool,
    reasons: np.typing.NDArray[np.uint8],
    expected: Floats,
    predicted: Floats,
) -> None:
    last = stats.shape[2] - 1
    for row in range(len(cohorts)):
        total = weights = 0.0
        if not reasons[row]:
            cohort = np.uint32(cohorts[row])
            for i in range(len(values)):
                value, centre = values[i, row], stats[cohort, i, CENTRE]
                if value != value or centre != centre:
                    continue
                if limited:
                    value = min(max(value, stats[cohort, i, LOW]), stats[cohort, i, HIGH])
                prediction = stats[cohort, i, last]
                for power in range(1, last - POLYNOMIAL + 1):
                    prediction = prediction * (value - centre) + stats[cohort, i, np.uint32(last - power)]
                if limited:
                    prediction = min(max(prediction, 0.0), 1.0)
                total += stats[cohort, i, WEIGHT] * prediction
                weights += stats[cohort, i, WEIGHT]
                if predicted.shape[1]:
                    predicted[i, row] = prediction
        expected[row] = total / weights if weights > _NO_WEIGHT else np.nan
