"""WSS, the Weighted Standard Score, by BlitzKit.

Each stat's z-score within the cohort is weighted by its correlation r with winning:

    default:  100 * sum(r z) / sqrt(r' R r)     R: the correlations among the stats that the row has
    literal:  100 * sum(r z) / sum(r)
"""

import math

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pullweight.core.arrays import Floats, Ints, ratio
from pullweight.core.names import listed
from pullweight.kernels.compiled import Loop
from pullweight.kernels.simd import WIDTH, load, padded, prefetch, splat, store, total_of, where_known
from pullweight.methods.base import Baseline, Reason, Scores
from pullweight.methods.sums import CACHED_VALUES, ROWS_AHEAD, MomentMethod, Sums
from pullweight.stats.correlations import correlations, repaired

BORROWING_ROWS = 10
# The lines of the baseline's `stats`, which is [cohort, line, stat].
# The mean is CENTRE + OFFSET, and SCALE is 1 / sigma, or 0 for a constant.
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
        stats = np.stack([moments.centre, moments.offset(), ratio(np.ones(1), deviation), r], axis=1)[..., :-1].copy()
        stats[:, CENTRE][moments.own_powers()[:, :-1, 0] == 0] = np.nan

        among, r = np.ascontiguousarray(related[:, :-1, :-1]), r[:, :-1]
        if moments.pairwise or borrows.any():
            among = repaired(among)
        deviation = np.sqrt(np.einsum("ci,cik,ck->c", r, among, r).clip(0))
        return Baseline(cohorts, {"stats": stats, "correlations": among, "deviation": deviation}, notes=notes)

    def check(self, baseline: Baseline) -> None:
        cohorts, stats = len(baseline.cohorts), len(self.stats)
        baseline.expect(stats=(cohorts, 4, stats), correlations=(cohorts, stats, stats), deviation=(cohorts,))
        _simd_padded(baseline)

    def score(self, baseline: Baseline, frame: pl.DataFrame, *, explain: bool = False) -> Scores:
        cohort, reason, blocks = self.locate(baseline, frame)
        stats, among, count = *_simd_padded(baseline), len(self.stats)
        score = np.empty(frame.height)
        z, weight = np.full((2, frame.height if explain else 0, stats.shape[2]), np.nan)
        score_rows = _score_rows.over(count * frame.height)
        for part, rows in blocks:
            score_rows(
                rows, cohort[part], stats, among, baseline.arrays["deviation"], self.options.literal,
                reason[part], score[part], z[part], weight[part],
            )  # fmt: skip
        scores = Scores(cohort, score, reason)
        if explain:
            by_stat = {"typical": stats[cohort, CENTRE] + stats[cohort, OFFSET], "standing": z, "weight": weight}
            scores.by_stat = {name: table.T[:count] for name, table in (by_stat | {"part": 100 * weight * z}).items()}
        return scores


def _simd_padded(baseline: Baseline) -> tuple[Floats, Floats]:
    """`stats` and `correlations`, padded with stats that are always missing and weigh nothing."""
    if baseline.prepared is None:
        stats = padded(baseline.arrays["stats"])
        stats[:, CENTRE, baseline.arrays["stats"].shape[2] :] = np.nan
        baseline.prepared = stats, padded(baseline.arrays["correlations"])
    prepared: tuple[Floats, Floats] = baseline.prepared
    return prepared


_NO_WEIGHT, _NOT_POSITIVE = int(Reason.NO_WEIGHT), int(Reason.DIVISOR_NOT_POSITIVE)


@Loop
def _score_rows(
    rows: Floats,
    cohorts: Ints,
    stats: Floats,
    among: Floats,
    deviations: Floats,
    literal: bool,
    reasons: NDArray[np.uint8],
    scores: Floats,
    standings: Floats,
    weights: Floats,
) -> None:
    count, width, zero = among.shape[1], among.shape[2], splat(0.0)
    row_r = np.zeros(width)
    for row in range(len(cohorts)):
        for at in range(0, 4 * width if stats.size > CACHED_VALUES else 0, WIDTH):
            prefetch(stats, cohorts[min(row + ROWS_AHEAD, len(cohorts) - 1)] * 4 * width + at)
        scores[row] = np.nan
        if reasons[row]:
            continue
        cohort = int(cohorts[row])
        total = r_sum = r_lost = zero
        for block in range(0, width, WIDTH):
            at = cohort * 4 * width + block
            u = load(rows, row * count + block) - load(stats, at + CENTRE * width)
            z, full_r = (
                (u - load(stats, at + OFFSET * width)) * load(stats, at + SCALE * width),
                load(stats, at + R * width),
            )
            r = where_known(z, full_r)
            total, r_sum, r_lost = total + where_known(z, r * z), r_sum + r, r_lost + (full_r - r) * full_r
            store(row_r, block, r)
            if len(standings):
                store(standings, row * width + block, z)

        if literal:
            divisor = total_of(r_sum)
        elif total_of(r_lost) == 0:
            divisor = deviations[np.uint32(cohort)]
        else:
            variance = zero
            for block in range(0, width, WIDTH):
                across = zero
                for k in range(count):
                    across = across + splat(row_r[k]) * load(among, (cohort * count + k) * width + block)
                variance = variance + across * load(row_r, block)
            divisor = math.sqrt(max(total_of(variance), 0.0))
        if not divisor > _NO_DIVISOR:
            reasons[row] = _NOT_POSITIVE if literal else _NO_WEIGHT
            continue
        scores[row] = 100 * total_of(total) / divisor
        for block in range(0, width if len(weights) else 0, WIDTH):
            store(weights, row * width + block, load(row_r, block) * splat(1 / divisor))
