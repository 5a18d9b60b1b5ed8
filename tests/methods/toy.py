"""Two small methods, written as a newcomer would: one on moments, and one on the rows themselves."""

import numpy as np

from pullweight.methods.base import Baseline, Method
from pullweight.methods.cohorts import Cohorts
from pullweight.methods.sums import MomentMethod


class MeanZ(MomentMethod):
    name, title, measures = "meanz", "Mean z", "The mean of the z-scores, times 100."
    author = "Nobody"

    def learn(self, moments):
        return {"mean": moments.mean()[:, :-1], "deviation": moments.deviation()[:, :-1]}

    def score(self, baseline, frame, *, explain=False):
        cohort = self.cohort_of(baseline, frame)
        mean, deviation = (baseline.arrays[name][cohort].T for name in ("mean", "deviation"))
        z = (self.values(frame) - mean) / np.where(deviation > 0, deviation, np.inf)
        return self.weighted_sum(cohort, mean, z, np.full_like(z, 100 / len(z)), explain)


class AboveMedian(Method):
    name, title, measures = "above", "Stats above", "Stats above everyone's median, less those below."
    standing_name = "side"

    def solve(self, rows):
        return Baseline(Cohorts([()], [rows.height]), {"median": np.nanmedian(self.values(rows), axis=1)})

    def score(self, baseline, frame, *, explain=False):
        median = baseline.arrays["median"][:, None].repeat(frame.height, axis=1)
        side = np.sign(self.values(frame) - median)
        return self.weighted_sum(self.cohort_of(baseline, frame), median, side, np.ones_like(side), explain)
