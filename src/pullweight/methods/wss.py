"""WSS, the Weighted Standard Score, by BlitzKit.

Each stat's z-score within the cohort is weighted by its correlation r with winning:

    default:  100 * sum(r z) / sqrt(r' R r)     R: the correlations among the stats that the row has
    literal:  100 * sum(r z) / sum(r)

By default, an r that goes against the profile's direction for its stat is 0.
"""

from functools import partial

import numpy as np
import polars as pl

from pullweight.core.arrays import Flags, Floats, ratio
from pullweight.core.names import listed
from pullweight.kernels.families import FAMILIES, NORMAL
from pullweight.kernels.row_blocks import ROWS_AT_ONCE, empty_block
from pullweight.kernels.standard_scores import CENTRE, OFFSET, SCALE, R, Results, Tables, standard_scores
from pullweight.methods.base import Baseline, Reason, Scores
from pullweight.methods.cohorts import cohort_label
from pullweight.methods.partial_sums import Sums
from pullweight.methods.summaries import CohortSummary, StatSummary, distribution_curve, histogram
from pullweight.methods.sums import CohortMoments, MomentMethod
from pullweight.stats.correlations import correlations, pooled_correlations, repaired
from pullweight.stats.moments import Moments

BORROWING_ROWS = 10
# Under this many rows, correlations that are all within this many standard errors of 0 are taken for noise.
_STEADY_ROWS, _STANDARD_ERRORS = 200, 3
# Any size gives the same scores.
_BY_DIRECTION = 0.01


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
        if not (borrows.any() or (self.signs.any() and (cohorts.rows[cohorts.sound] < _STEADY_ROWS).any())):
            return cohorts.baseline(self.learn, cohorts.sound)
        pooled = pooled_correlations(cohorts.map(lambda moments: moments, widest))
        baseline = cohorts.baseline(partial(self.learn, pooled=pooled), cohorts.sound | borrows)
        borrows[widest & cohorts.sound] = np.concatenate(list(cohorts.map(self._too_small, widest & cohorts.sound)))
        if borrows.any() and widest.sum() > 1:
            small = listed(cohort_label(cohorts.keys[each]) for each in np.flatnonzero(borrows))
            baseline.notes.append(f"Too few rows for their own correlations, so using the pooled ones: {small}.")
        return baseline

    def _too_small(self, moments: Moments) -> Flags:
        """Which cohorts cannot rely on their own correlations."""
        small: Flags = moments.rows < self.profile.min_rows
        if self.signs.any():
            strongest = np.abs(self._allowed(correlations(moments)[:, :-1, -1])).max(axis=1)
            small |= (moments.rows < _STEADY_ROWS) & (strongest * np.sqrt(moments.rows) < _STANDARD_ERRORS)
        return small

    def _allowed(self, r: Floats) -> Floats:
        return np.where(r * self.signs < 0, 0.0, r)

    def learn(self, moments: Moments, pooled: Floats | None = None) -> dict[str, Floats]:
        related, deviation = correlations(moments), moments.deviation()
        if pooled is not None:
            related[self._too_small(moments)] = pooled
        r = np.where(deviation > 0, related[:, :, -1], 0.0)
        r[:, :-1] = self._allowed(r[:, :-1])
        # Where winning speaks for no stat, as for a goalkeeper's saves, the directions are all that is known.
        r[:, :-1] += ~r[:, :-1].any(axis=1, keepdims=True) * (deviation[:, :-1] > 0) * self.signs * _BY_DIRECTION
        stats = np.stack([moments.centre, moments.offset(), ratio(np.ones(1), deviation), r], axis=1)[..., :-1]
        stats[:, CENTRE][moments.own_powers()[:, :-1, 0] == 0] = np.nan

        among, r = np.ascontiguousarray(related[:, :-1, :-1]), r[:, :-1]
        if moments.pairwise or pooled is not None:
            among = repaired(among)
        deviation = np.sqrt(np.einsum("ci,cik,ck->c", r, among, r).clip(0))
        return {"stats": stats, "correlations": _below_diagonal(among), "deviation": deviation}

    def check(self, baseline: Baseline) -> None:
        square = baseline.arrays.get("correlations")
        # The first version of the model file held whole matrices.
        if square is not None and square.shape[1:] == (len(self.stats),) * 2:
            baseline.arrays["correlations"] = _below_diagonal(square)
        super().check(baseline)
        _tables(baseline, self.options.literal)

    def score(self, baseline: Baseline, frame: pl.DataFrame, *, explain: bool = False) -> Scores:
        cohort, reason, columns = self.for_kernel(baseline, frame)
        tables, count = _tables(baseline, self.options.literal), len(self.stats)
        stats, width = tables.stats, tables.stats.shape[2]
        scores, literal = Scores(cohort, np.empty(frame.height), reason), self.options.literal
        z, weight = np.full((2, frame.height if explain else 0, width), np.nan)
        no_divisor, block = int(Reason.OWN if literal else Reason.NO_WEIGHT), empty_block(ROWS_AT_ONCE, count, width)
        results = Results(reason, scores.score, z, weight)
        standard_scores.over(count * frame.height)(columns, cohort, tables, literal, no_divisor, block, results)
        if explain:
            by_stat = {"typical": stats[cohort, CENTRE] + stats[cohort, OFFSET], "standing": z, "weight": weight}
            scores.by_stat = {name: table.T[:count] for name, table in (by_stat | {"part": 100 * weight * z}).items()}
        return scores

    def cohort_summary(self, baseline: Baseline, cohort: int, rows: pl.DataFrame) -> CohortSummary:
        tables = _tables(baseline, self.options.literal)
        lines, stats = baseline.arrays["stats"][cohort], []
        weights = ratio(lines[R], tables.divisors[cohort : cohort + 1])
        for stat, values, own, weight in zip(self.stats, self.values(rows), lines.T, weights, strict=True):
            bins, mean, scale = histogram(values, rows), own[CENTRE] + own[OFFSET], own[SCALE]
            curve = distribution_curve(bins, NORMAL, np.array([0, 0, mean, 1 / scale])) if scale else None
            stats.append(StatSummary(stat, bins, mean, weight, FAMILIES[NORMAL] if scale else "constant", curve))
        if self.signs.any():
            # Its r are weights, and no longer all correlations.
            return CohortSummary(stats)
        related = np.zeros((len(stats) + 1, len(stats) + 1))
        related[np.tril_indices(len(related), -1)] = np.append(tables.correlations[cohort], lines[R])
        return CohortSummary(stats, related + related.T + np.eye(len(related)))


def _below_diagonal(matrices: Floats) -> Floats:
    return np.ascontiguousarray(matrices[:, *np.tril_indices(matrices.shape[1], -1)])


def _tables(baseline: Baseline, literal: bool) -> Tables:
    """The baseline as the kernel takes it."""
    if baseline.prepared is None:
        stats = baseline.arrays["stats"]
        divisors = stats[:, R].sum(axis=1) if literal else baseline.arrays["deviation"]
        baseline.prepared = Tables.of(stats, baseline.arrays["correlations"], divisors)
    tables: Tables = baseline.prepared
    return tables
