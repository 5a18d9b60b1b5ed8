"""WSS, the Weighted Standard Score, by BlitzKit.

Each stat's z-score within the cohort is weighted by its correlation r with winning:

    default:  100 * sum(r z) / sqrt(r' R r)     R: the correlations among the stats that the row has
    literal:  100 * sum(r z) / sum(r)
"""

import numpy as np
import polars as pl

from pullweight.core.arrays import ratio
from pullweight.core.names import listed
from pullweight.kernels.row_blocks import ROWS_AT_ONCE, empty_block
from pullweight.kernels.simd import padded
from pullweight.kernels.standard_scores import CENTRE, OFFSET, R, Tables, standard_scores
from pullweight.methods.base import Baseline, Reason, Scores
from pullweight.methods.sums import MomentMethod, Sums
from pullweight.stats.correlations import correlations, repaired
from pullweight.table import stat_columns

BORROWING_ROWS = 10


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
        _tables(baseline, self.options.literal)

    def score(self, baseline: Baseline, frame: pl.DataFrame, *, explain: bool = False) -> Scores:
        cohort, reason, columns = self.locate(baseline, frame)
        (tables, complete), count = _tables(baseline, self.options.literal), len(self.stats)
        stats, width = tables.stats, tables.stats.shape[2]
        complete &= not explain and not any(frame.get_column(name).has_nulls() for name in stat_columns(self.profile))
        score, scratch = np.empty(frame.height), (empty_block(ROWS_AT_ONCE, count, width), np.zeros(width))
        z, weight = np.full((2, frame.height if explain else 0, width), np.nan)
        literal = self.options.literal
        no_divisor = int(Reason.DIVISOR_NOT_POSITIVE if literal else Reason.NO_WEIGHT)
        standard_scores.over(count * frame.height)(
            columns, cohort, reason, tables, literal, no_divisor, complete, scratch, score, z, weight
        )
        scores = Scores(cohort, score, reason)
        if explain:
            by_stat = {"typical": stats[cohort, CENTRE] + stats[cohort, OFFSET], "standing": z, "weight": weight}
            scores.by_stat = {name: table.T[:count] for name, table in (by_stat | {"part": 100 * weight * z}).items()}
        return scores


def _tables(baseline: Baseline, literal: bool) -> tuple[Tables, bool]:
    """The baseline as the kernel takes it, and whether every cohort has every stat."""
    if baseline.prepared is None:
        stats = baseline.arrays["stats"]
        divisors = stats[:, R].sum(axis=1) if literal else baseline.arrays["deviation"]
        baseline.prepared = Tables(padded(stats), baseline.arrays["correlations"], divisors), not np.isnan(stats).any()
    prepared: tuple[Tables, bool] = baseline.prepared
    return prepared
