"""What a Sheep model holds. A *scale* turns one stat's values into grades for one cohort."""

from dataclasses import dataclass, fields
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pullweight.core.arrays import Flags, Floats, Ints
from pullweight.core.errors import ModelError
from pullweight.kernels.families import FAMILIES
from pullweight.methods.base import Baseline
from pullweight.stats.distributions import cdf
from pullweight.stats.ranks import Steps

_MOST_WIDENINGS = 40


class Grading(IntEnum):
    """Why a scale has no distribution. The numbers follow those of `FAMILIES`, and model files hold them."""

    FEW_ROWS = 5
    COUNT = 6
    POOR_FIT = 7
    CONSTANT = 8
    MOSTLY_ZERO = 9


GRADINGS = (
    *FAMILIES,
    "ranks: small sample",
    "ranks: a value repeats",
    "ranks: poor fit",
    "ranks: constant",
    "left out: mostly zero",
)


@dataclass
class Scales:
    """The arrays of a Sheep baseline."""

    used_cohort: Ints
    """For each cohort, the one that its rows are compared within: itself or a parent."""
    scale_of: Ints
    """[stat, cohort], or -1. It is a parent's scale where the cohort has too few values of the stat."""
    lower_is_better: Flags
    period_starts: Floats

    # The rest have an entry for each scale.
    cohort: Ints
    size: Ints
    median: Floats
    grading: Ints
    """An index of `GRADINGS`."""
    parameters: Floats
    drift_steps: Ints
    """[scale, period]: the drift as a multiple of `drift_unit`, which keeps the largest table small."""
    drift_unit: Floats
    rank_bounds: Ints
    rank_values: Floats
    rank_below: Ints

    def drift(self, scale: Ints, period: Ints) -> Floats:
        drift: Floats = self.drift_steps[scale, period] * self.drift_unit[scale]
        return drift

    def shares(self, scale: Ints, values: Floats) -> Floats:
        """How much of its scale's sample each value beats, from 0 to 1; NaN where the stat is left out."""
        shares = cdf(self.grading, self.parameters, scale, values)
        ranked = np.flatnonzero(is_ranked(self.grading).take(scale))
        steps = Steps(self.rank_bounds, self.rank_values, self.rank_below)
        shares[ranked] = steps.mid_ranks(scale[ranked], values[ranked])
        return shares

    def largest_values(self) -> Floats:
        """[scale]: about the largest magnitude in its sample, by its ranks or by the bulk of its distribution."""
        ranked = np.maximum.reduceat(np.abs(np.nan_to_num(self.rank_values, posinf=0)), self.rank_bounds[:-1])
        reach = np.maximum(np.abs(self.median), 1e-4 * self.parameters[:, 3])
        short = np.arange(len(reach))
        for _ in range(_MOST_WIDENINGS):
            below, above = (cdf(self.grading, self.parameters, short, side * reach[short]) for side in (-1, 1))
            short = short[above - below < 0.99]
            reach[short] *= 1.5
        largest: Floats = np.maximum(ranked, reach)
        return largest


def is_ranked(grading: Ints) -> Flags:
    return (grading >= Grading.FEW_ROWS) & (grading <= Grading.CONSTANT)


def check_scales(baseline: Baseline, stats: int) -> None:
    """Raise `ModelError` unless the arrays have the right shapes, and every index stays inside them."""
    arrays = baseline.arrays
    if set(arrays) != {field.name for field in fields(Scales)} or not baseline.labels.get("periods"):
        raise ModelError("its tables are not those of the Sheep score")
    cohorts, periods = len(baseline.cohorts), len(baseline.labels["periods"])
    scales, steps = arrays["size"].size, arrays["rank_values"].size
    baseline.expect(
        period_starts=(periods,), median=(scales,), parameters=(scales, 4), drift_unit=(scales,), rank_values=(steps,)
    )
    whole_numbers = {
        "used_cohort": ((cohorts,), 0, cohorts),
        "scale_of": ((stats, cohorts), -1, scales),
        "lower_is_better": ((stats,), 0, 2),
        "cohort": ((scales,), 0, cohorts),
        "size": ((scales,), 1, np.inf),
        "grading": ((scales,), 0, len(GRADINGS)),
        "drift_steps": ((scales, periods), -np.inf, np.inf),
        "rank_bounds": ((scales + 1,), 0, steps + 1),
        "rank_below": ((steps,), 0, np.inf),
    }
    for name, (shape, low, end) in whole_numbers.items():
        array: NDArray[Any] = arrays[name]
        kind = "b" if name == "lower_is_better" else "i"
        if array.shape != shape or array.dtype.kind != kind or not ((low <= array) & (array < end)).all():
            raise ModelError(f"its table {name!r} has the wrong shape or impossible values")
    if (np.diff(arrays["rank_bounds"]) < 1).any():
        raise ModelError("its table 'rank_bounds' is out of order")
