"""WSS, the Weighted Standard Score, by BlitzKit.

Each stat's z-score within the cohort is weighted by its correlation r with winning:

    default:  100 * sum(r z) / sqrt(r' R r)     R: the correlations among the stats that the row has
    literal:  100 * sum(r z) / sum(r)
"""

import math

import numpy as np
import polars as pl

from pullweight.methods.base import Baseline, Reason, Scores
from pullweight.methods.sums import MomentMethod, Sums
from pullweight.names import listed
from pullweight.stats.arrays import Floats, Ints, ratio
from pullweight.stats.compiled import Loop
from pullweight.stats.correlations import correlations, repaired
from pullweight.table import cohort_columns, stat_columns
from pullweight.table.keys import per_game

BORROWING_ROWS = 10
# The last axis of the baseline's `stats`. The mean is CENTRE + OFFSET, and SCALE is 1 / sigma, or 0 for a constant.
CENTRE, OFFSET, SCALE, R = range(4)
_NO_DIVISOR = 1e-9


class WSS(MomentMethod):
    name = "wss"
    title = "WSS"
    measures = "Contribution: stats against the cohort's, weighted by how much each goes with winning. 0 is average."
    standing = "z"
    options_taken = ("literal",)
    rounds_rows = True

    def solve(self, summary: Sums) -> Baseline:
        keys, everyone = self.family(summary)
        widest = np.array([len(key) <= 1 for key in keys], bool)
        borrows = widest & (everyone.rows >= BORROWING_ROWS) & (everyone.rows < self.profile.min_rows)
        usable = self.sound(everyone) | borrows
        cohorts, moments = self.chosen(keys, everyone, usable)

        related, notes = correlations(moments), []
        if borrows.any():
            related[borrows[usable]] = correlations(everyone[widest], pooled=True)
            small = listed(cohorts.labels.gather(np.flatnonzero(borrows[usable])))
            notes.append(
                f"Under {self.profile.min_rows} rows, so using the correlations of all cohorts pooled: {small}."
            )
        deviation = moments.deviation()
        r = np.where(deviation > 0, related[:, :, -1], 0.0)
        stats = np.stack([moments.centre, moments.offset(), ratio(np.ones(1), deviation), r], axis=2)[:, :-1].copy()
        stats[..., CENTRE][moments.own_powers()[:, :-1, 0] == 0] = np.nan

        among, r = np.ascontiguousarray(related[:, :-1, :-1]), r[:, :-1]
        if moments.pairwise or borrows.any():
            among = repaired(among)
        variance = np.einsum("ci,cik,ck->c", r, among, r)
        return Baseline(cohorts, {"stats": stats, "correlations": among, "variance": variance}, notes=notes)

    def check(self, baseline: Baseline) -> None:
        cohorts, stats = len(baseline.cohorts), len(self.stats)
        baseline.expect(stats=(cohorts, stats, 4), correlations=(cohorts, stats, stats), variance=(cohorts,))

    def score(self, baseline: Baseline, frame: pl.DataFrame, *, explain: bool = False) -> Scores:
        names, arrays = stat_columns(self.profile), baseline.arrays
        cohort = baseline.cohorts.locate(frame, cohort_columns(self.profile))
        reason = self.reasons(cohort, [frame.get_column(name) for name in names])
        values = per_game(frame, names)
        score = np.empty(frame.height)
        z, weight = np.full((2, len(names), frame.height if explain else 0), np.nan)
        _score_rows.over(values.size)(
            values, cohort, arrays["stats"], arrays["correlations"], arrays["variance"], self.options.literal,
            reason, score, z, weight,
        )  # fmt: skip
        scores = Scores(cohort, score, reason)
        if explain:
            typical = arrays["stats"][cohort, :, CENTRE] + arrays["stats"][cohort, :, OFFSET]
            scores.by_stat = {"typical": typical.T, "standing": z, "weight": weight, "part": 100 * weight * z}
        return scores


_NO_WEIGHT, _NOT_POSITIVE = int(Reason.NO_WEIGHT), int(Reason.DIVISOR_NOT_POSITIVE)


@Loop
def _score_rows(
    values: Floats,
    cohorts: Ints,
    stats: Floats,
    among: Floats,
    variances: Floats,
    literal: bool,
    reasons: np.typing.NDArray[np.uint8],
    scores: Floats,
    standings: Floats,
    weights: Floats,
) -> None:
    count = len(values)
    r = np.zeros(count)
    for row in range(len(cohorts)):
        scores[row] = np.nan
        if reasons[row]:
            continue
        cohort = np.uint32(cohorts[row])
        total = r_sum = 0.0
        complete = True
        for i in range(count):
            z = (values[i, row] - stats[cohort, i, CENTRE] - stats[cohort, i, OFFSET]) * stats[cohort, i, SCALE]
            if z == z:
                r[i] = stats[cohort, i, R]
                total += r[i] * z
                r_sum += r[i]
            else:
                r[i] = 0.0
                complete = complete and stats[cohort, i, R] == 0
            if standings.shape[1]:
                standings[i, row] = z

        if literal:
            divisor = r_sum
        elif complete:
            divisor = math.sqrt(max(variances[cohort], 0.0))
        else:
            variance = 0.0
            for i in range(count):
                cross = r[i] / 2
                for k in range(i):
                    cross += among[cohort, i, k] * r[k]
                variance += 2 * r[i] * cross
            divisor = math.sqrt(max(variance, 0.0))
        if not divisor > _NO_DIVISOR:
            reasons[row] = _NOT_POSITIVE if literal else _NO_WEIGHT
            continue
        scores[row] = 100 * total / divisor
        if weights.shape[1]:
            for i in range(count):
                weights[i, row] = r[i] / divisor
