"""Impact as a method: its terms, and the scores of rows."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import polars as pl
from msgspec import Struct

from pullweight.core.arrays import Flags, Floats, Ints
from pullweight.core.errors import ModelError, ProfileError
from pullweight.core.names import suggestion
from pullweight.methods.base import Baseline, Method, Options, Reason, Scores
from pullweight.methods.impact.norms import FEWEST_ROWS, Norms, durations
from pullweight.methods.impact.sample import SampledRows, notes_on, sample_of
from pullweight.methods.summaries import CohortSummary, StatSummary, histogram
from pullweight.profile import Profile, read_section
from pullweight.table import cohort_columns, stat_columns
from pullweight.table.keys import per_game

_ABOUT = ("player", "game", "team", "side", "league", "date", "period", "duration", "outcome", "games")


class ImpactSection(Struct, frozen=True, forbid_unknown_fields=True):
    playing_time: bool = True
    """Whether being on for longer than others is worth points in itself."""
    scoring: tuple[str, ...] = ()
    """The stats that games are won by, such as goals. They are not suspected of merely following the result."""


class Impact(Method):
    name = "impact"
    title = "Impact"
    measures = "The points of win chance that a player's game adds, against an average player in that role."
    decimals = 1
    settings = ImpactSection
    own_reasons = ("the player did not play",)
    smallest_sample = FEWEST_ROWS
    rows_at_once = 24_000

    def __init__(self, profile: Profile, options: Options) -> None:
        super().__init__(profile, options)
        section = read_section(self.profile, self.name, ImpactSection)
        for name in section.scoring:
            if name not in (stats := profile.every_stat):
                raise ProfileError(f"`scoring` in [impact] names {name!r}, which is no stat.{suggestion(name, stats)}")
        self._scoring = np.array([stat in section.scoring for stat in self.profile.stats])
        self._counts_time = bool(self.profile.columns.duration) and section.playing_time

    @classmethod
    def unsuited(cls, profile: Profile) -> str | None:
        why = "Impact learns from single games, but this profile's rows are totals. Use WSS."
        return why if profile.columns.games else None

    @cached_property
    def _terms(self) -> Ints:
        """Those that are shown, among the stats, playing time and the result."""
        count = len(self.profile.stats)
        return np.array([*range(count), *([count] if self._counts_time else []), count + 1])

    @property
    def stats(self) -> list[str]:
        names = list(self.profile.stats)
        for name in ("playing_time", "team_result"):
            while name in names:
                name += "_itself"
            names.append(name)
        return [names[term] for term in self._terms]

    def values(self, frame: pl.DataFrame) -> Floats:
        values = per_game(frame, [*stat_columns(self.profile), "outcome"])
        return np.insert(values, -1, durations(frame), axis=0) if self._counts_time else values

    def partial_fit(self) -> SampledRows:
        """A player's other teams and seasons cannot be told from running sums."""
        return SampledRows([*_ABOUT, *cohort_columns(self.profile), *stat_columns(self.profile)])

    def merge(self, summaries: Sequence[pl.DataFrame]) -> pl.DataFrame:
        return sample_of(summaries)

    def solve(self, summary: pl.DataFrame) -> Baseline:
        from pullweight.methods.impact.fitting import fit_baseline

        baseline = fit_baseline(self.profile, self.signs, self._scoring, self._counts_time, summary.rechunk())
        baseline.notes += notes_on(summary)
        return baseline

    def _norms(self, baseline: Baseline) -> Norms:
        return Norms.in_baseline(baseline, len(self.profile.stats))

    def check(self, baseline: Baseline) -> None:
        norms = self._norms(baseline)
        weights = baseline.arrays["weights"]
        unseen = weights[-2] and not self._counts_time
        if unseen or not (np.isfinite(weights).all() and (norms.spreads > 0).all()) or any(norms.times <= 0):
            raise ModelError("its weights or spreads are impossible")

    def check_table(self, profile: Profile) -> None:
        if profile.columns.games:
            raise ModelError("The table does not fit the model: its rows are totals, and Impact scores games.")

    def in_sample(self, baseline: Baseline, frame: pl.DataFrame) -> Flags:
        return ~(durations(frame) <= 0)

    def score(self, baseline: Baseline, frame: pl.DataFrame, *, explain: bool = False) -> Scores:
        norms, weights, cohort = self._norms(baseline), baseline.arrays["weights"], self.cohort_of(baseline, frame)
        typical, standing, _ = norms.standings(self.profile, frame, cohort)
        part, gaps = standing * weights[:, None], np.isnan(standing)
        too_few = len(self.profile.stats) - gaps[:-2].sum(axis=0) < self.profile.stats_needed
        faults = [cohort < 0, ~self.in_sample(baseline, frame), too_few]
        reason = np.select(faults, [Reason.NO_COHORT, Reason.OWN, Reason.FEW_STATS]).astype(np.uint8)
        scores = Scores(cohort, np.where(reason == 0, part.sum(axis=0, where=~gaps), np.nan), reason)
        if explain:
            weight, worth = (np.where(gaps, np.nan, each) for each in (weights[:, None], self._worth(baseline, cohort)))
            tables = {"typical": typical, "standing": standing, "weight": weight, "part": part, "worth": worth}
            scores.by_stat = {name: table[self._terms] for name, table in tables.items()}
        return scores

    def _worth(self, baseline: Baseline, cohort: Ints) -> Floats:
        """[term, row]: the points for one more of a stat, for a unit of time, and for a win in place of a loss."""
        norms = self._norms(baseline)
        units = np.vstack([norms.spreads[:, norms.widest[cohort]], norms.times[cohort], np.full(len(cohort), 0.5)])
        worth: Floats = baseline.arrays["weights"][:, None] / units
        return worth

    def worths(self, baseline: Baseline, cohort: int) -> dict[str, float]:
        worth = self._worth(baseline, np.array([cohort]))[self._terms, 0]
        return {stat: float(points) for stat, points in zip(self.stats, worth, strict=True) if np.isfinite(points)}

    def totals(self, score: Floats, games: Floats) -> dict[str, Floats]:
        return {"wins_added": score * games / 100}

    def cohort_summary(self, baseline: Baseline, cohort: int, rows: pl.DataFrame) -> CohortSummary:
        """Playing time and the result are shown beside the stats."""
        typical = self._norms(baseline).standings(self.profile, rows, np.full(rows.height, cohort)).typical.mean(axis=1)
        weights = baseline.arrays["weights"]
        return CohortSummary(
            [
                StatSummary(stat, histogram(values, rows), typical[term], weights[term])
                for stat, values, term in zip(self.stats, self.values(rows), self._terms, strict=True)
                if np.isfinite(typical[term])
            ]
        )
