"""What a model has learnt about one cohort, beside the rows that belong to it."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
import polars as pl
from msgspec.structs import replace

from pullweight.core.arrays import Floats, Ints
from pullweight.core.errors import InputError
from pullweight.methods.partial_sums import PartialSums
from pullweight.methods.periods import Periods
from pullweight.methods.summaries import CohortSummary
from pullweight.model.model import Model
from pullweight.model.scorer import Scorer
from pullweight.model.time_spans import TimeSpan, time_spans
from pullweight.profile import Profile
from pullweight.stats.correlations import correlations
from pullweight.stats.groups import group_codes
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


class Sample:
    """The canonical rows that cohorts are drawn with. Methods mostly share their cohorts' correlations."""

    def __init__(self, frame: pl.DataFrame, profile: Profile) -> None:
        self.frame = frame = frame.drop(pl.selectors.starts_with(shown_column("")))
        self._span = time_spans(frame.head(1), profile)[None]._replace(first=None, last=None)
        self._times = frame["date"].to_numpy() if "date" in frame else np.full(frame.height, "NaT", "datetime64[us]")
        self._coded: dict[str, tuple[Ints, list[str | None]]] = {}
        for column in frame.select(key for key in ("player", "league", "period") if key in frame):
            codes, first_rows = group_codes(key_hashes([column]), in_key_order=False)
            self._coded[column.name] = codes, column.gather(first_rows).cast(pl.String).to_list()
        self._periods: list[str] = []
        with suppress(InputError):
            self._periods = Periods.of(frame).names
        self._correlations: dict[tuple[int, tuple[str, ...]], Floats] = {}

    def facts(self, members: Ints) -> SampleFacts:
        dates = self._times[members]
        dates = dates[~np.isnat(dates)]
        span = self._span._replace(first=dates.min().item(), last=dates.max().item()) if len(dates) else self._span
        leagues = sorted(self._counts("league", members), key=lambda league: (-league[1], league[0]))
        periods = {name.lower(): name for name, _ in self._counts("period", members)}
        players = int(np.count_nonzero(np.bincount(self._coded["player"][0][members])))
        return SampleFacts(players, span, leagues, [periods[name] for name in self._periods if name in periods])

    def earliest(self, members: Ints, count: int) -> Ints:
        first: Ints = members[np.argsort(self._times[members], kind="stable")[:count]]
        return first

    def _counts(self, key: str, members: Ints) -> list[tuple[str, int]]:
        if key not in self._coded:
            return []
        codes, values = self._coded[key]
        counts = zip(values, np.bincount(codes[members]).tolist(), strict=False)
        return [(value, count) for value, count in counts if count and value is not None]

    def correlations(self, members: Ints, rows: pl.DataFrame, profile: Profile) -> Floats:
        """Among the profile's stats and the outcome, in the `rows` that are these members."""
        if (key := (hash(members.tobytes()), tuple(profile.stats))) not in self._correlations:
            partial_fit = PartialSums(replace(profile, columns=replace(profile.columns, cohort=())), 1, weighted=True)
            partial_fit.add(rows)
            self._correlations[key] = correlations(partial_fit.result().moments)[0]
        return self._correlations[key]


class CohortSummaries:
    """The cohorts of a model, drawn with a sample."""

    def __init__(self, model: Model, sample: Sample) -> None:
        self._model, self._sample, cohorts = model, sample, model.baseline.cohorts
        cohort_of_row = model.method.cohort_of(model.baseline, sample.frame)
        self._order = np.argsort(cohort_of_row, kind="stable")
        self._starts = np.searchsorted(cohort_of_row[self._order], np.arange(len(cohorts) + 1))
        self._sampled = model.method.in_sample(model.baseline, sample.frame)
        self._family: list[list[int]] = [[] for _ in cohorts.keys]
        for cohort, key in enumerate(cohorts.keys):
            for ancestor in {cohorts.find(key[:length]) for length in range(len(key) + 1)} - {-1}:
                self._family[ancestor].append(cohort)

    def members(self, cohort: int) -> Ints:
        """The positions of the rows that a fit would take for a cohort or, without any, of all that belong to it."""
        spans = (self._order[self._starts[each] : self._starts[each + 1]] for each in self._family[cohort])
        members: Ints = np.sort(np.concatenate(list(spans)))
        return members[self._sampled[members]] if self._sampled[members].any() else members

    def of(self, cohort: int) -> CohortSummary:
        """The summary of a cohort that some of the rows belong to."""
        members, method = self.members(cohort), self._model.method
        rows = self._sample.frame[members[:: len(members) // _MOST_ROWS + 1]]
        summary = method.cohort_summary(self._model.baseline, cohort, rows)
        summary.stats, summary.rows = [each for each in summary.stats if len(each.bins["share"])], len(members)
        if summary.correlations is None:
            summary.correlations = self._sample.correlations(members, rows, method.profile)
        return summary
