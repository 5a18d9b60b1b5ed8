"""What a model has learnt about one cohort, beside the rows that belong to it."""

import numpy as np
import polars as pl
from msgspec.structs import replace

from pullweight.core.arrays import Floats
from pullweight.methods.partial_sums import PartialSums
from pullweight.methods.summaries import CohortSummary
from pullweight.model.model import Model
from pullweight.stats.correlations import correlations

# Enough for a smooth picture. A larger cohort is thinned evenly.
_MOST_ROWS = 20_000


class CohortSummaries:
    """The cohorts of a model, drawn with some canonical rows."""

    def __init__(self, model: Model, frame: pl.DataFrame) -> None:
        self._model, self._frame, cohorts = model, frame, model.baseline.cohorts
        self._cohort_of_row = model.method.cohort_of(model.baseline, frame)
        self._sampled = model.method.in_sample(model.baseline, frame)
        self._family: list[list[int]] = [[] for _ in cohorts.keys]
        for cohort, key in enumerate(cohorts.keys):
            for ancestor in {cohorts.find(key[:length]) for length in range(len(key) + 1)} - {-1}:
                self._family[ancestor].append(cohort)

    def of(self, cohort: int) -> CohortSummary:
        """The summary of a cohort that some of the rows belong to."""
        members = np.flatnonzero(np.isin(self._cohort_of_row, self._family[cohort], kind="table"))
        if self._sampled[members].any():
            members = members[self._sampled[members]]
        rows = self._frame[members[:: len(members) // _MOST_ROWS + 1]]
        summary = self._model.method.cohort_summary(self._model.baseline, cohort, rows)
        summary.stats, summary.rows = [each for each in summary.stats if len(each.bins["share"])], len(members)
        if summary.correlations is None:
            summary.correlations = self._correlations(rows)
        return summary

    def _correlations(self, rows: pl.DataFrame) -> Floats:
        profile = self._model.profile
        partial_fit = PartialSums(replace(profile, columns=replace(profile.columns, cohort=())), 1, weighted=True)
        partial_fit.add(rows)
        related: Floats = correlations(partial_fit.result().moments)[0]
        return related
