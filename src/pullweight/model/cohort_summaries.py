"""What a model has learnt about one cohort, beside the rows that belong to it."""

from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
from msgspec.structs import replace
from numpy.typing import NDArray

from pullweight.core.arrays import Floats, Ints
from pullweight.core.errors import InputError
from pullweight.methods.partial_sums import PartialSums
from pullweight.methods.periods import Periods
from pullweight.methods.summaries import CohortSummary
from pullweight.model.model import Model
from pullweight.model.scorer import Scorer
from pullweight.model.time_spans import TimeSpan, time_spans
from pullweight.stats.correlations import correlations
from pullweight.stats.groups import GroupCodes, group_codes
from pullweight.table.keys import key_hashes
from pullweight.table.layout import shown_column

# Enough for a smooth picture. A larger cohort is thinned evenly.
_MOST_ROWS = 20_000


def cohorts_in_use(scorer: Scorer, rows: pl.DataFrame) -> dict[str, int]:
    """The names and numbers of the cohorts that some rows are compared within, most used first."""
    cohort = scorer.scores(rows).cohort
    names = scorer.baseline.cohorts.named(cohort, rows.get_column("pick", default=None))
    found = pl.DataFrame({"name": names, "number": cohort}).drop_nulls().group_by("name", "number").len()
    found = found.sort("len", "name", "number", descending=[True, False, False])
    return dict(found.unique("name", keep="first", maintain_order=True).select("name", "number").iter_rows())


class SampleFacts(NamedTuple):
    """Where a cohort's rows come from."""

    players: int
    span: TimeSpan
    leagues: list[tuple[str, int]]
    """With their rows, most first."""
    periods: list[str]
    """In order of time."""


class CohortSummaries:
    """The cohorts of a model, drawn with some canonical rows."""

    def __init__(self, model: Model, frame: pl.DataFrame) -> None:
        frame = frame.drop(pl.selectors.starts_with(shown_column("")))
        self._model, self._frame, cohorts = model, frame, model.baseline.cohorts
        cohort_of_row = model.method.cohort_of(model.baseline, frame)
        self._order = np.argsort(cohort_of_row, kind="stable")
        self._starts = np.searchsorted(cohort_of_row[self._order], np.arange(len(cohorts) + 1))
        self._sampled = model.method.in_sample(model.baseline, frame)
        self._family: list[list[int]] = [[] for _ in cohorts.keys]
        for cohort, key in enumerate(cohorts.keys):
            for ancestor in {cohorts.find(key[:length]) for length in range(len(key) + 1)} - {-1}:
                self._family[ancestor].append(cohort)

    def members(self, cohort: int) -> Ints:
        """The positions of the rows that a fit would take for a cohort or, without any, of all that belong to it."""
        spans = (self._order[self._starts[each] : self._starts[each + 1]] for each in self._family[cohort])
        members: Ints = np.sort(np.concatenate(list(spans)))
        return members[self._sampled[members]] if self._sampled[members].any() else members

    def sample(self, cohort: int) -> SampleFacts:
        members, times = self.members(cohort), self._times
        dates = times[members][~np.isnat(times[members])]
        span = self._span._replace(first=dates.min().item(), last=dates.max().item()) if len(dates) else self._span
        leagues = sorted(self._counts("league", members), key=lambda league: (-league[1], league[0]))
        periods = {name.lower(): name for name, _ in self._counts("period", members)}
        players = len(np.unique(self._coded["player"].codes[members]))
        return SampleFacts(players, span, leagues, [periods[name] for name in self._periods if name in periods])

    def _counts(self, key: str, members: Ints) -> list[tuple[str, int]]:
        if key not in self._coded:
            return []
        codes, first_rows = self._coded[key]
        counts, column = np.bincount(codes[members]), self._frame.get_column(key)
        found = ((column[int(first_rows[code])], int(counts[code])) for code in np.flatnonzero(counts))
        return [(str(value), count) for value, count in found if value is not None]

    @cached_property
    def _coded(self) -> dict[str, GroupCodes]:
        columns = (each for each in self._frame if each.name in ("player", "league", "period"))
        return {each.name: group_codes(key_hashes([each]), in_key_order=False) for each in columns}

    @cached_property
    def _span(self) -> TimeSpan:
        """Of no rows."""
        return time_spans(self._frame.head(1), self._model.profile)[None]._replace(first=None, last=None)

    @cached_property
    def _times(self) -> NDArray[np.datetime64]:
        dated = "date" in self._frame
        return self._frame["date"].to_numpy() if dated else np.full(self._frame.height, "NaT", "datetime64[us]")

    @cached_property
    def _periods(self) -> list[str]:
        with suppress(InputError):
            return Periods.of(self._frame).names
        return []

    def of(self, cohort: int) -> CohortSummary:
        """The summary of a cohort that some of the rows belong to."""
        members = self.members(cohort)
        rows = self._frame[members[:: len(members) // _MOST_ROWS + 1]]
        summary = self._model.method.cohort_summary(self._model.baseline, cohort, rows)
        summary.stats, summary.rows = [each for each in summary.stats if len(each.bins["share"])], len(members)
        if summary.correlations is None:
            summary.correlations = self._correlations(rows)
        return summary

    def _correlations(self, rows: pl.DataFrame) -> Floats:
        profile = self._model.method.profile
        partial_fit = PartialSums(replace(profile, columns=replace(profile.columns, cohort=())), 1, weighted=True)
        partial_fit.add(rows)
        related: Floats = correlations(partial_fit.result().moments)[0]
        return related
