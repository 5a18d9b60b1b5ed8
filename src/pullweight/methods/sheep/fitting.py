"""From samples to a baseline."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from pullweight.core import progress
from pullweight.core.arrays import Floats, Ints
from pullweight.core.errors import InputError
from pullweight.core.names import counted, listed
from pullweight.methods.base import Baseline
from pullweight.methods.sheep.samples import CohortRows, StatSample
from pullweight.methods.sheep.scales import Grading, Scales, is_ranked
from pullweight.methods.sheep.section import section_of
from pullweight.profile import Profile
from pullweight.stats.distribution_fits import Fits, fit_samples
from pullweight.stats.ranks import Steps
from pullweight.table import stat_column
from pullweight.table.partitions import in_parallel, in_threads

_SAMPLES_PER_BATCH = 200
_NO_CORRELATION = 1e-9


def fit_baseline(profile: Profile, rows: pl.DataFrame) -> Baseline:
    recent, years = _recent(rows, section_of(profile).years), counted(section_of(profile).years, "year")
    if older := rows.height - recent.height:
        span = f"the {years} up to the newest game ({rows.select(pl.col('date').max()).item():%Y-%m-%d})"
        progress.log.info("The sample is %s, which leaves out %s.", span, counted(older, "row"))
    notes = []
    lower = {stat: _lower_is_better(profile, recent, stat) for stat in profile.stats}
    if inferred := [stat for stat in lower if lower[stat] and stat not in profile.directions]:
        notes.append(f"Lower counts as better for {listed(inferred)}, by the correlation with winning.")

    cohort_rows = CohortRows(profile, recent)
    by_stat = list(in_threads(cohort_rows.samples, list(profile.stats)))
    samples = [sample for of_stat in by_stat for sample in of_stat]
    if not samples:
        raise InputError(f"No stat has the {cohort_rows.fewest} values in one cohort that the Sheep score needs.")
    grading, parameters = _choose_gradings(samples)
    steps = Steps.of(
        [each.values[: None if ranked else 0] for each, ranked in zip(samples, is_ranked(grading), strict=True)]
    )
    scales = Scales(
        used_cohort=cohort_rows.used_cohort,
        scale_of=_scale_of(by_stat, cohort_rows.parents),
        lower_is_better=np.array(list(lower.values()), bool),
        period_starts=cohort_rows.periods.starts,
        cohort=np.array([sample.cohort for sample in samples], np.int32),
        size=np.array([len(sample.values) for sample in samples], np.int64),
        median=np.array([sample.median for sample in samples]),
        grading=grading,
        parameters=parameters,
        drift_steps=np.array([sample.drift_steps for sample in samples], np.int16),
        drift_unit=np.array([sample.drift_unit for sample in samples]),
        rank_bounds=steps.bounds,
        rank_values=steps.values,
        rank_below=steps.below,
    )
    return Baseline(cohort_rows.cohorts, vars(scales), {"periods": cohort_rows.periods.names}, notes)


def fit_in_batches(samples: Sequence[Floats]) -> Fits:
    """`fit_samples` on all cores, or on the cluster if one is in use."""
    batches = [samples[start : start + _SAMPLES_PER_BATCH] for start in range(0, len(samples), _SAMPLES_PER_BATCH)]
    fits = []
    with progress.track("Fitting distributions", len(batches)) as advance:
        for fit in in_parallel(fit_samples, batches):
            fits.append(fit)
            advance(1)
    return Fits(*map(np.concatenate, zip(*fits, strict=True)))


def _recent(rows: pl.DataFrame, years: int) -> pl.DataFrame:
    if "date" not in rows:
        return rows
    date = pl.col("date")
    return rows.filter((date >= date.max().dt.offset_by(f"-{years}y")).fill_null(True))


def _lower_is_better(profile: Profile, rows: pl.DataFrame, stat: str) -> bool:
    if stat in profile.directions:
        return profile.directions[stat] == "lower"
    correlation = rows.select(pl.corr(stat_column(stat), "outcome")).item()
    return bool((correlation or 0) < -_NO_CORRELATION)


def _choose_gradings(samples: Sequence[StatSample]) -> tuple[Ints, Floats]:
    """Each sample's index of `GRADINGS`, and its distribution's parameters."""
    grading = np.array([sample.grading or 0 for sample in samples], np.int8)
    parameters = np.zeros((len(samples), 4))
    fitted = {i: sample.values for i, sample in enumerate(samples) if sample.grading is None}
    if fitted:
        fits = fit_in_batches(list(fitted.values()))
        limits = np.maximum(0.05, 0.9 / np.sqrt([len(values) for values in fitted.values()]))
        grading[list(fitted)] = np.where(fits.distances <= limits, fits.families, Grading.POOR_FIT)
        parameters[list(fitted)] = fits.parameters
    return grading, parameters


def _scale_of(by_stat: Sequence[Sequence[StatSample]], parents: Sequence[int]) -> Ints:
    """[stat, cohort]: the position among all samples of the cohort's own, or else of its nearest parent's."""
    stats = [stat for stat, samples in enumerate(by_stat) for _ in samples]
    cohorts = [sample.cohort for samples in by_stat for sample in samples]
    table = np.full((len(by_stat), len(parents)), -1, np.int32)
    table[stats, cohorts] = np.arange(len(cohorts))
    for cohort, parent in enumerate(parents):
        if parent >= 0:
            np.copyto(table[:, cohort], table[:, parent], where=table[:, cohort] < 0)
    return table
