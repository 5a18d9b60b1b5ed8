"""WSS, the Weighted Standard Score, by BlitzKit.

Each stat's z-score within the cohort is weighted by its correlation r with winning:

    default:  100 * sum(r z) / sqrt(r' R r)     R: the correlations among the stats that the row has
    literal:  100 * sum(r z) / sum(r)
"""

from functools import partial

import numpy as np
import polars as pl

from pullweight.core.arrays import Floats, ratio
from pullweight.core.names import listed
from pullweight.kernels.families import FAMILIES, NORMAL
from pullweight.kernels.row_blocks import ROWS_AT_ONCE, empty_block
from pullweight.kernels.simd import padded
from pullweight.kernels.standard_scores import CENTRE, OFFSET, SCALE, R, Tables, standard_scores
from pullweight.methods.base import Baseline, Reason, Scores
from pullweight.methods.cohorts import cohort_label
from pullweight.methods.partial_sums import Sums
from pullweight.methods.summaries import CohortSummary, StatSummary, distribution_curve, histogram
from pullweight.methods.sums import CohortMoments, MomentMethod
from pullweight.stats.correlations import correlations, pooled_correlations, repaired
from pullweight.stats.moments import Moments
from pullweight.table import stat_columns

BORROWING_ROWS = 10


class WSS(MomentMethod):
    name = "wss"
    title = "WSS"
    measures = "Contribution: stats against the cohort's, weighted by how much each goes with winning. 0 is average."
    author = "BlitzKit"
    replaces = "wn8"
    rounds_rows = True
    options_taken = ("literal",)
    own_reasons = ("the correlations with winning in its cohort do not sum to more than 0",)
    smallest_sample = BORROWING_ROWS

    def solve(self, summary: Sums) -> Baseline:
        cohorts = CohortMoments(self.profile, summary)
        widest = np.array([len(key) <= 1 for key in cohorts.keys], bool)
        borrows = widest & (cohorts.rows >= BORROWING_ROWS) & (cohorts.rows < self.profile.min_rows)
        if not borrows.any():
            return cohorts.baseline(self.learn, cohorts.sound)
        pooled = pooled_correlations(cohorts.map(lambda moments: moments, widest))
        baseline = cohorts.baseline(partial(self.learn, pooled=pooled), cohorts.sound | borrows)
        small = listed(cohort_label(cohorts.keys[each]) for each in np.flatnonzero(borrows))
        baseline.notes.append(
            f"Under {self.profile.min_rows} rows, so using the correlations of all cohorts pooled: {small}."
        )
        return baseline

    def learn(self, moments: Moments, pooled: Floats | None = None) -> dict[str, Floats]:
        related, deviation = correlations(moments), moments.deviation()
        if pooled is not None:
            related[moments.rows < self.profile.min_rows] = pooled
        r = np.where(deviation > 0, related[:, :, -1], 0.0)
        stats = np.stack([moments.centre, moments.offset(), ratio(np.ones(1), deviation), r], axis=1)[..., :-1]
        stats[:, CENTRE][moments.own_powers()[:, :-1, 0] == 0] = np.nan

        among, r = np.ascontiguousarray(related[:, :-1, :-1]), r[:, :-1]
        if moments.pairwise or pooled is not None:
            among = repaired(among)
        deviation = np.sqrt(np.einsum("ci,cik,ck->c", r, among, r).clip(0))
        return {"stats": stats, "correlations": among, "deviation": deviation}

    def check(self, baseline: Baseline) -> None:
        super().check(baseline)
        _tables(baseline, self.options.literal)

    def score(self, baseline: Baseline, frame: pl.DataFrame, *, explain: bool = False) -> Scores:
        cohort, reason, columns = self.for_kernel(baseline, frame)
        (tables, complete), count = _tables(baseline, self.options.literal), len(self.stats)
        stats, width = tables.stats, tables.stats.shape[2]
        complete &= not explain and not any(frame.get_column(name).has_nulls() for name in stat_columns(self.profile))
        score, scratch = np.empty(frame.height), (empty_block(ROWS_AT_ONCE, count, width), np.zeros(width))
        z, weight = np.full((2, frame.height if explain else 0, width), np.nan)
        literal = self.options.literal
        no_divisor = int(Reason.OWN if literal else Reason.NO_WEIGHT)
        standard_scores.over(count * frame.height)(
            columns, cohort, reason, tables, literal, no_divisor, complete, scratch, score, z, weight
        )
        scores = Scores(cohort, score, reason)
        if explain:
            by_stat = {"typical": stats[cohort, CENTRE] + stats[cohort, OFFSET], "standing": z, "weight": weight}
            scores.by_stat = {name: table.T[:count] for name, table in (by_stat | {"part": 100 * weight * z}).items()}
        return scores

    def cohort_summary(self, baseline: Baseline, cohort: int, rows: pl.DataFrame) -> CohortSummary:
        tables, _ = _tables(baseline, self.options.literal)
        lines, stats = baseline.arrays["stats"][cohort], []
        weights = ratio(lines[R], tables.divisors[cohort : cohort + 1])
        for stat, values, own, weight in zip(self.stats, self.values(rows), lines.T, weights, strict=True):
            bins, mean, scale = histogram(values, rows), own[CENTRE] + own[OFFSET], own[SCALE]
            curve = distribution_curve(bins, NORMAL, np.array([0, 0, mean, 1 / scale])) if scale else None
            stats.append(StatSummary(stat, bins, mean, weight, FAMILIES[NORMAL] if scale else "constant", curve))
        r = lines[R]
        return CohortSummary(stats, np.block([[tables.correlations[cohort], r[:, None]], [r, np.ones(1)]]))


def _tables(baseline: Baseline, literal: bool) -> tuple[Tables, bool]:
    """The baseline as the kernel takes it, and whether every cohort has every stat."""
    if baseline.prepared is None:
        stats = baseline.arrays["stats"]
        divisors = stats[:, R].sum(axis=1) if literal else baseline.arrays["deviation"]
        baseline.prepared = Tables(padded(stats), baseline.arrays["correlations"], divisors), not np.isnan(stats).any()
    prepared: tuple[Tables, bool] = baseline.prepared
    return prepared
