"""From rows to samples: each stat's values in each cohort, with the drift removed."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from pullweight.core.arrays import Floats, Ints
from pullweight.core.errors import InputError
from pullweight.methods.cohorts import Cohorts, Family, KeyCoder
from pullweight.methods.periods import Periods
from pullweight.methods.sheep.scales import Grading
from pullweight.methods.sheep.section import SPLIT_COLUMN, section_of
from pullweight.profile import Profile
from pullweight.stats.drift import estimate_drift
from pullweight.stats.groups import group_codes
from pullweight.table import cohort_columns, stat_column

FEWEST_ROWS = 10
DRIFT_STEPS_PER_DEVIATION = 1000
MAX_DRIFT_CELLS = 20_000_000
MAX_VALUE = 1e300


def split_cohorts(profile: Profile, frame: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """The rows and their cohort columns, the split last. Rows that it leaves alone share an empty value there."""
    if SPLIT_COLUMN not in profile.section_formulas():
        return frame, cohort_columns(profile)
    split = frame.get_column(SPLIT_COLUMN).cast(pl.String).fill_null("")
    return frame.with_columns(split), [*cohort_columns(profile), SPLIT_COLUMN]


@dataclass
class StatSample:
    """One stat in one cohort."""

    cohort: int
    values: Floats
    """In order, once the drift is removed."""
    grading: Grading | None
    """None where a distribution is to be fitted."""
    drift_steps: Ints
    drift_unit: float = 0.0

    @property
    def median(self) -> float:
        return float(self.values[(len(self.values) - 1) // 2] + self.values[len(self.values) // 2]) / 2


@dataclass
class CohortRows:
    """The cohorts of some rows that are large enough to grade within."""

    profile: Profile
    frame: pl.DataFrame
    rows: list[Ints] = field(init=False)
    """The positions in the frame of each cohort's rows."""

    def __post_init__(self) -> None:
        self._skipped_if_zero = section_of(self.profile).skip_if_mostly_zero
        self.fewest = min(FEWEST_ROWS, self.profile.min_rows)
        self.cohorts = self._find_cohorts()
        self.parents = [self.cohorts.find(key[:-1]) if key else -1 for key in self.cohorts.keys]
        self.used_cohort = self._choose_cohorts()
        self.periods = Periods.of(self.frame)
        if len(self.cohorts) * len(self.periods.names) > MAX_DRIFT_CELLS:
            raise InputError(
                f"{len(self.cohorts):,} cohorts in {len(self.periods.names):,} periods pass the limit of "
                f"{MAX_DRIFT_CELLS:,} levels for a stat. Use fewer cohorts or longer periods."
            )
        self._period_of_row = self.periods.locate(self.frame)

    def _find_cohorts(self) -> Cohorts:
        coder = KeyCoder()
        codes = coder.encode(*split_cohorts(self.profile, self.frame))
        rows_of_key = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
        family = Family.of(coder.keys, len(self.profile.cohort))
        rows_of_keys: list[list[Ints]] = [[] for _ in family.cohorts]
        for member, owner in zip(family.members.tolist(), family.owners.tolist(), strict=True):
            rows_of_keys[owner].append(rows_of_key[member])
        rows = dict(zip(family.cohorts, map(np.concatenate, rows_of_keys), strict=True))
        large = {key: positions for key, positions in rows.items() if len(positions) >= self.fewest}
        if not large:
            raise InputError(
                f"No cohort has the {self.fewest} rows that the Sheep score needs. "
                "Use more rows, or a wider first cohort column."
            )
        self.rows = list(large.values())
        return Cohorts(list(large), [len(positions) for positions in self.rows])

    def _choose_cohorts(self) -> Ints:
        """A cohort gives way to its parent if it has one outcome, or if the split took nothing from it."""
        outcomes, sizes = self.frame.get_column("outcome").to_numpy(), self.cohorts.rows
        used = np.arange(len(self.cohorts))
        for cohort, parent in enumerate(self.parents):
            if parent >= 0:
                results = outcomes[self.rows[cohort]]
                unsplit = self.cohorts.keys[cohort][-1] == "" and sizes[cohort] == sizes[parent]
                if unsplit or np.fmin.reduce(results) == np.fmax.reduce(results):
                    used[cohort] = used[parent]
        return used

    def samples(self, stat: str) -> list[StatSample]:
        """The stat's sample in each cohort that has enough values of it."""
        column = self.frame.get_column(stat_column(stat)).to_numpy()
        if (np.abs(column) > MAX_VALUE).any():
            raise InputError(f"The values of {stat!r} are too large to work with.")
        known, no_drift = ~np.isnan(column), np.zeros(len(self.periods.names), np.int16)
        samples, drifting, periods, deciles, complete = [], [], [], [], known.all()
        for cohort in np.unique(self.used_cohort).tolist():
            rows = self.rows[cohort] if complete else self.rows[cohort][known[self.rows[cohort]]]
            if len(rows) >= self.fewest:
                values = column[rows]
                ordered, tenth = np.sort(values), len(rows) // 10
                samples.append(sample := StatSample(cohort, ordered, self._grading(stat, ordered), no_drift))
                if sample.grading in (None, Grading.FEW_ROWS) and len(self.periods.names) > 1:
                    sample.values = values
                    drifting.append(sample)
                    periods.append(self._period_of_row[rows])
                    deciles.append((ordered[tenth], ordered[-1 - tenth]))
        if drifting:
            self._remove_drift(drifting, np.array(deciles), periods)
        return samples

    def _grading(self, stat: str, ordered: Floats) -> Grading | None:
        size, tenth = len(ordered), len(ordered) // 10
        if stat in self._skipped_if_zero and 2 * np.count_nonzero(ordered) < size:
            return Grading.MOSTLY_ZERO
        if ordered[0] == ordered[-1]:
            return Grading.CONSTANT
        if (ordered[tenth:] == ordered[: size - tenth]).any():
            return Grading.COUNT
        return Grading.FEW_ROWS if size < self.profile.min_rows else None

    def _remove_drift(self, samples: list[StatSample], deciles: Floats, periods: list[Ints]) -> None:
        cohorts = [sample.cohort for sample in samples]
        # Champions follow their role. Where the cohort is one column, all cohorts move together.
        shared = 1 if len(self.profile.cohort) > 1 else 0
        widest = [self.cohorts.find(self.cohorts.keys[each][:shared]) for each in cohorts]
        groups = group_codes(np.array(widest)).codes
        # A parent holds its children's rows again, so only the narrowest samples set the trend.
        parents = [self.parents[each] for each in cohorts if self.parents[each] >= 0]
        narrowest = ~np.isin(cohorts, self.used_cohort[parents])
        values = [sample.values for sample in samples]
        levels, deviations = estimate_drift(values, deciles, periods, len(self.periods.names), groups, narrowest)
        steps = np.rint(levels * DRIFT_STEPS_PER_DEVIATION).astype(np.int16)
        for i, sample in enumerate(samples):
            sample.drift_steps, sample.drift_unit = steps[i], deviations[i] / DRIFT_STEPS_PER_DEVIATION
            sample.values -= steps[i][periods[i]] * sample.drift_unit
            sample.values.sort()
