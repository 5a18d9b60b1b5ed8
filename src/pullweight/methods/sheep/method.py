"""Grades, the divisor that attenuates them, and their weighted mean."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pullweight.core.arrays import Flags, Floats, Ints
from pullweight.core.errors import ModelError, ProfileError
from pullweight.core.names import listed, suggestion
from pullweight.methods.base import Baseline, KeptRows, Method, Options, Reason, Scores
from pullweight.methods.cohorts import Cohorts
from pullweight.methods.periods import Periods
from pullweight.methods.sheep.samples import FEWEST_ROWS, split_cohorts
from pullweight.methods.sheep.scales import GRADINGS, Grading, Scales, check_scales
from pullweight.methods.sheep.section import SPLIT_COLUMN, SheepSection, section_of, term_column
from pullweight.methods.summaries import CohortSummary, StatSummary, distribution_curve, histogram
from pullweight.profile import Profile
from pullweight.stats.groups import group_codes
from pullweight.table import cohort_columns, stat_columns
from pullweight.table.keys import per_game


class Sheep(Method):
    name = "sheep"
    title = "Sheep score"
    measures = "A grade from 0 to 10: each stat's place in the cohort, with weak ones partly forgiven in a good game."
    article = "the"
    author = "Sheep Esports"
    standing_name = "grade"
    typical_score = 5.0
    settings = SheepSection
    smallest_sample = FEWEST_ROWS
    decimals = 2
    rows_at_once = 24_000
    neutral = 5.0
    weights_are_shares = True
    unadjusted = "Weighted mean of the grades"
    adjustment = "Added by the divisor"

    def __init__(self, profile: Profile, options: Options) -> None:
        super().__init__(profile, options)
        profile = self.profile
        self.section = section = section_of(profile)
        for key in ("weights", "skip_if_mostly_zero"):
            for stat in getattr(section, key):
                if stat not in profile.stats:
                    raise ProfileError(
                        f"sheep.{key} names {stat!r}, which is not in [stats].{suggestion(stat, profile.stats)}"
                    )
        self._roles, self._weights = _role_weights(profile)
        self._role_columns = ["role"] if profile.columns.role else cohort_columns(profile)[:1]
        if len(self._roles) and not self._role_columns:
            raise ProfileError("Weights by role in [sheep.weights] need `role` or `cohort` in [columns].")

    @classmethod
    def unsuited(cls, profile: Profile) -> str | None:
        why = "The Sheep score grades single games, but this profile's rows are totals. Use WSS."
        return why if profile.columns.games else None

    def partial_fit(self) -> KeptRows:
        """Distributions cannot be fitted from running sums."""
        about = "outcome", "date", "period", "role", SPLIT_COLUMN
        return KeptRows([*about, *cohort_columns(self.profile), *stat_columns(self.profile)])

    def solve(self, summary: pl.DataFrame) -> Baseline:
        from pullweight.methods.sheep.fitting import fit_baseline

        rows = summary.rechunk()
        baseline = fit_baseline(self.profile, rows)
        if len(self._roles):
            unlisted = rows.get_column(self._role_columns[0]).filter(self._role_of(rows) < 0).drop_nulls()
            if len(unlisted):
                roles = listed(unlisted.cast(pl.String).unique().sort())
                baseline.notes.append(f"[sheep.weights] does not list {roles}, so weights by role are 1 there.")
        return baseline

    def check(self, baseline: Baseline) -> None:
        check_scales(baseline, len(self.stats))

    def largest_values(self, baseline: Baseline, summary: None) -> Floats:
        scales = Scales(**baseline.arrays)
        largest: Floats = np.append(scales.largest_values(), 0.0)[scales.scale_of].max(axis=1)
        return largest

    def cohort_of(self, baseline: Baseline, frame: pl.DataFrame) -> Ints:
        return baseline.cohorts.locate(*split_cohorts(self.profile, frame))

    def in_sample(self, baseline: Baseline, frame: pl.DataFrame) -> Flags:
        """Only the latest years are."""
        if "date" not in frame:
            return super().in_sample(baseline, frame)
        older: Flags = frame.get_column("date").to_physical().to_numpy() < baseline.arrays["period_starts"][0]
        return ~older

    def cohort_summary(self, baseline: Baseline, cohort: int, rows: pl.DataFrame) -> CohortSummary:
        """The distributions were fitted without each period's drift, so the histograms leave it out too."""
        scales, stats = Scales(**baseline.arrays), []
        period = Periods(baseline.labels["periods"], scales.period_starts).locate(rows)
        weighed = super().cohort_summary(baseline, cohort, rows.gather_every(rows.height // 40 + 1)).stats
        for drawn, values, scale in zip(weighed, self.values(rows), scales.scale_of[:, cohort], strict=True):
            if scale >= 0:
                bins, grading = histogram(values - scales.drift(scale, period), rows), scales.grading[scale]
                curve = distribution_curve(bins, grading, scales.parameters[scale])
                stats.append(
                    StatSummary(drawn.stat, bins, scales.median[scale], drawn.weight, GRADINGS[grading], curve)
                )
        return CohortSummary(stats, note="Drift between periods is removed." if self.profile.columns.period else "")

    def check_table(self, profile: Profile) -> None:
        """Raise `ModelError` unless rows that were read through this other profile can be graded."""
        if profile.columns.games:
            raise ModelError("The table does not fit the model: its rows are totals, and the Sheep score grades games.")
        theirs = section_of(profile.for_method(self.name))
        if (theirs.split, theirs.terms) != (self.section.split, self.section.terms):
            raise ModelError("The table does not fit the model: their profiles differ in [sheep].")

    def score(self, baseline: Baseline, frame: pl.DataFrame, *, explain: bool = False) -> Scores:
        section, scales = self.section, Scales(**baseline.arrays)
        frame, key_columns = split_cohorts(self.profile, frame)
        own_cohort = baseline.cohorts.locate(frame, key_columns)
        cohort = np.where(own_cohort < 0, -1, scales.used_cohort[own_cohort])
        period = Periods(baseline.labels["periods"], scales.period_starts).locate(frame)

        # Tables are [stat, row]. Flat arrays hold their `known` cells: those with both a value and a scale.
        values, scale = per_game(frame, stat_columns(self.profile)), scales.scale_of[:, cohort]
        known = (scale >= 0) & (cohort >= 0) & ~np.isnan(values)
        scale = scale[known]
        drift = scales.drift(scale, np.broadcast_to(period, known.shape)[known])
        grade = _table(known, 10 * scales.shares(scale, values[known] - drift))
        grade[scales.lower_is_better] = 10 - grade[scales.lower_is_better]
        grading = _table(known, scales.grading[scale], np.int8(-1))

        keys = [frame.get_column(name) for name in key_columns]
        terms = self._terms(frame, _exotic(baseline.cohorts, own_cohort, keys, self.profile.min_rows))
        divisor = np.clip(1 + sum(terms.values()), 1, section.max_divisor)
        poor_fit = section.poor_fit * (grading == Grading.POOR_FIT)
        attenuated = 10 - (10 - grade) / np.minimum(divisor + poor_fit, section.max_divisor)

        counts = known & (grading != Grading.CONSTANT) & (grading != Grading.MOSTLY_ZERO)
        weight = self._weights[:, self._role_of(frame)] * counts
        total = weight.sum(axis=0)
        reason = np.select(
            [cohort < 0, known.sum(axis=0) < self.profile.stats_needed, total == 0],
            [Reason.NO_COHORT, Reason.FEW_STATS, Reason.NO_WEIGHT],
        ).astype(np.uint8)
        weight /= np.where(reason == Reason.NONE, total, np.nan)
        part = weight * attenuated
        score = np.where(reason == Reason.NONE, part.sum(axis=0, where=counts).clip(0, 10), np.nan)

        scores = Scores(cohort, score, reason)
        if explain:
            scores.terms = terms | {"divisor": divisor}
            scores.by_stat = {
                "typical": _table(known, scales.median[scale] + drift),
                "standing": grade,
                "weight": np.where(known, weight, np.nan),
                "part": part,
                "cohort": baseline.cohorts.labels.to_numpy()[_table(known, scales.cohort[scale], np.int32(-1))],
                "sample": _table(known, scales.size[scale]),
                "distribution": np.array([*GRADINGS, None], object)[grading],
                "drift": _table(known, drift),
                "poor_fit": np.where(known, poor_fit, np.nan),
                "attenuated": attenuated,
            }
        return scores

    def unadjusted_parts(self, by_stat: Mapping[str, Floats]) -> Floats:
        return by_stat["weight"] * by_stat["standing"]

    def describe_terms(self, terms: Mapping[str, float]) -> str:
        *added, (_, divisor) = terms.items()
        why = "".join(
            f" + {value:.2f} ({label if label[:2].isupper() else label.lower()})"
            for label, value in added
            if abs(value) >= 0.005
        )
        limited = abs(1 + sum(value for _, value in added) - divisor) >= 0.005
        limit = f", held in each game to between 1 and {self.section.max_divisor:g}" if limited else ""
        return f"Each grade's distance from 10 is divided by {divisor:.2f}" + (why and f" = 1{why}{limit}") + "."

    def _role_of(self, frame: pl.DataFrame) -> Ints:
        if not len(self._roles) or self._role_columns[0] not in frame:
            return np.full(frame.height, -1)
        return self._roles.locate(frame, self._role_columns)

    def _terms(self, frame: pl.DataFrame, exotic: Flags) -> dict[str, Floats]:
        """What each row adds to its divisor. A term that it lacks adds nothing."""
        section = self.section
        outcome, *others = np.nan_to_num(per_game(frame, ["outcome", *map(term_column, section.terms)]))
        own = {"win": section.win * outcome, "exotic_pick": section.exotic_pick * exotic}
        return own | dict(zip(section.terms, others, strict=True))


def _role_weights(profile: Profile) -> tuple[Cohorts, Floats]:
    """The roles that have weights, and the table [stat, role], with a last column for all other roles."""
    given = [section_of(profile).weights.get(stat, 1.0) for stat in profile.stats]
    by_role = [{role.casefold(): w for role, w in each.items()} if isinstance(each, dict) else {} for each in given]
    roles = sorted({role for weights in by_role for role in weights})
    table = [
        [weights.get(role, 1.0 if isinstance(each, dict) else each) for role in [*roles, ""]]
        for each, weights in zip(given, by_role, strict=True)
    ]
    return Cohorts([(role,) for role in roles], []), np.array(table, np.float64)


def _exotic(cohorts: Cohorts, found: Ints, keys: Sequence[pl.Series], min_rows: int) -> Flags:
    """Whether each row's own cohort is small. It is if `found` is only a parent: the key goes on past it."""
    which, firsts = group_codes(found)
    distinct = found[firsts]
    small = np.array([cohorts.rows[each] < min_rows for each in distinct], bool)
    length = np.array([len(cohorts.keys[each]) for each in distinct], np.intp)
    given = np.array([*(column.is_not_null().to_numpy() for column in keys), np.zeros(len(found), bool)])
    exotic: Flags = small[which] | given[np.minimum(length[which], len(keys)), np.arange(len(found))]
    return exotic


def _table(known: Flags, cells: Floats | Ints, otherwise: float | np.signedinteger = np.nan) -> NDArray[Any]:
    table = np.full(known.shape, otherwise)
    table[known] = cells
    return table
