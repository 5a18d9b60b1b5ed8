"""The model file."""

import math
import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec import Struct, field

from pullweight.core.documents import Array, Envelope, read_document, write_document
from pullweight.core.errors import ModelError, PullweightError
from pullweight.methods import Baseline, Method, Options, method_for
from pullweight.methods.cohorts import Cohorts, Key
from pullweight.methods.partial_sums import Sums
from pullweight.methods.sums import MomentMethod
from pullweight.profile import load_profile, profile_keys
from pullweight.stats.moments import Moments
from pullweight.stats.shrinkage import NOBODY, Population
from pullweight.table.extremes import NO_LIMIT, Limits
from pullweight.table.slips import stat_limit_name

FORMAT = "pullweight model"
VERSION = 2
# The first version kept no limits, so a stat may be this many times the largest in the sample.
_ROOM_WITHOUT_LIMITS = 10
# What the first version stored where it could not tell how players differ.
_MADE_UP = Population(1, 0.0, 1.0, 1.0, [0.0])


class _StoredSums(Struct):
    keys: list[Key]
    arrays: dict[str, Array]


class _ModelFile(Envelope):
    method: str
    options: Options
    profile: dict[str, Any]
    notes: list[str]
    population: Population
    cohorts: list[Key]
    cohort_rows: list[int]
    labels: dict[str, list[str]]
    arrays: dict[str, Array]
    sums: _StoredSums | None
    limits: dict[str, tuple[float, float]] | None = None
    row_prints: list[int] = field(default_factory=list)
    fitted_by: int = 1
    """The version that was current when it was fitted."""


def write_model(
    path: str | os.PathLike[str],
    method: Method,
    baseline: Baseline,
    population: Population,
    sums: Sums | None,
    limits: Limits,
    row_prints: Sequence[int],
    fitted_by: int,
) -> None:
    document = _ModelFile(
        format=FORMAT,
        version=VERSION,
        fitted_by=fitted_by,
        row_prints=list(row_prints),
        method=method.name,
        options=method.options,
        profile=profile_keys(method.whole_profile),
        notes=baseline.notes,
        population=population,
        cohorts=baseline.cohorts.keys,
        cohort_rows=baseline.cohorts.rows,
        labels=baseline.labels,
        arrays={name: Array.of(array) for name, array in baseline.arrays.items()},
        sums=_StoredSums(sums.keys, {k: Array.of(v) for k, v in sums.moments.arrays().items()}) if sums else None,
        limits=dict(limits),
    )
    write_document(path, document)


def read_model(
    path: str | os.PathLike[str],
) -> tuple[Method, Baseline, Population, Sums | None, Limits, list[int], int]:
    stored = read_document(path, _ModelFile, FORMAT, VERSION)
    try:
        method = method_for(stored.method, load_profile(stored.profile), stored.options)
        if not 0 < len(stored.cohorts) == len(stored.cohort_rows) or not all(
            0 <= n < 1 << 62 for n in stored.cohort_rows
        ):
            raise ModelError("its list of cohorts is incomplete")
        arrays = {name: array.values() for name, array in stored.arrays.items()}
        baseline = Baseline(Cohorts(stored.cohorts, stored.cohort_rows), arrays, stored.labels, stored.notes)
        method.check(baseline)
        baseline.cohorts.prepare()
        _check_population(stored.population)
        sums = _checked_sums(stored.sums, method) if stored.sums and isinstance(method, MomentMethod) else None
    except PullweightError as error:
        raise ModelError(f"{path} is damaged: {str(error).rstrip('.')}.") from None
    limits = _implied_limits(method, baseline, sums) if stored.limits is None else stored.limits
    return (
        method,
        baseline,
        NOBODY if stored.population == _MADE_UP else stored.population,
        sums,
        limits,
        stored.row_prints,
        stored.fitted_by,
    )


def _implied_limits(method: Method, baseline: Baseline, sums: Sums | None) -> Limits:
    largest = method.largest_values(baseline, sums)
    reaches = zip(method.profile.stats, [] if largest is None else largest.tolist(), strict=False)
    return {
        stat_limit_name(method.profile, stat): (-_ROOM_WITHOUT_LIMITS * reach, _ROOM_WITHOUT_LIMITS * reach)
        for stat, reach in reaches
        if 0 < reach < NO_LIMIT
    }


def _check_population(population: Population) -> None:
    variances = population.skill_variance, population.game_variance
    sound = 0 < population.players < 1 << 62 and all(0 < each < 1e300 for each in variances)
    if population.players and not (sound and math.isfinite(population.mean) and population.quantiles):
        raise ModelError("its population of players is impossible")


def _checked_sums(stored: _StoredSums, method: MomentMethod) -> Sums:
    arrays = {name: array.values() for name, array in stored.arrays.items()}
    shapes = {name: array.shape for name, array in arrays.items() if array.dtype == np.float64}
    size = len(stored.keys), len(method.profile.stats) + 1, method.degree
    if len(shapes) != len(arrays) or shapes not in (Moments.shapes(*size, pairwise) for pairwise in (False, True)):
        raise ModelError("its sums have the wrong shape")
    return Sums(stored.keys, Moments(**arrays))
