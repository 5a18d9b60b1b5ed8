"""What is usual for a row's cohort, period and playing time, and how far the row stands from it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from pullweight.core.arrays import Floats, Ints
from pullweight.core.errors import ModelError
from pullweight.methods.base import Baseline
from pullweight.methods.cohorts import Cohorts
from pullweight.methods.periods import Periods
from pullweight.profile import Profile
from pullweight.table import stat_columns
from pullweight.table.keys import numbers, per_game

FEWEST_ROWS = 10
LARGEST_STANDING = 10.0


class Standings(NamedTuple):
    """Tables are [term, row], with NaN for gaps. The terms are the stats, then playing time, then the result."""

    typical: Floats
    standing: Floats
    time: Floats
    """t: the row's playing time over the usual one, or 1."""


@dataclass
class Norms:
    cohorts: Cohorts
    periods: Periods
    rates: Floats
    """[stat, cohort]: the usual value; of a count, for each unit of playing time."""
    drifts: Floats
    """[stat, widest cohort, period]: what a period adds to the rate."""
    spreads: Floats
    """[stat, widest cohort]: the unit of z. Infinite for a constant."""
    counts: Floats
    """[stat]: 1 for one that grows with playing time, or else 0."""
    times: Floats
    """[cohort]: the usual playing time, or NaN if players have none of their own."""
    outcome: Floats
    """[1]: the usual one."""

    @cached_property
    def widest(self) -> Ints:
        """[cohort]: the number of its widest cohort."""
        return widest_cohorts(self.cohorts)

    @cached_property
    def _one_unit(self) -> bool:
        return bool((self.spreads == self.spreads[:, :1]).all())

    @property
    def has_time(self) -> bool:
        return bool(np.isfinite(self.times[0]))

    def as_baseline(self, weights: Floats, notes: list[str]) -> Baseline:
        arrays = {name: getattr(self, name) for name in ("rates", "drifts", "spreads", "counts", "times", "outcome")}
        arrays |= {"period_starts": self.periods.starts, "weights": weights}
        return Baseline(self.cohorts, arrays, {"periods": self.periods.names}, notes, self)

    @classmethod
    def in_baseline(cls, baseline: Baseline, stats: int) -> "Norms":
        """Raises `ModelError` if its tables do not fit together."""
        if baseline.prepared is None:
            names, keys = baseline.labels.get("periods"), baseline.cohorts.keys
            if not names or len(keys[0]) > 1:
                raise ModelError("its periods or cohorts are incomplete")
            widest = sum(len(key) <= 1 for key in keys)
            shapes: dict[str, tuple[int, ...]] = {"rates": (stats, len(keys)), "drifts": (stats, widest, len(names))}
            shapes |= {"spreads": (stats, widest), "counts": (stats,), "times": (len(keys),), "outcome": (1,)}
            baseline.expect(**shapes, period_starts=(len(names),), weights=(stats + 2,))
            periods = Periods(names, baseline.arrays["period_starts"])
            baseline.prepared = cls(baseline.cohorts, periods, **{name: baseline.arrays[name] for name in shapes})
        norms: Norms = baseline.prepared
        return norms

    def standings(self, profile: Profile, frame: pl.DataFrame, cohort: Ints) -> Standings:
        """Rows without a cohort get figures that mean nothing."""
        usual_time, widest = self.times[cohort], self.widest[cohort]
        known_time = np.minimum(durations(frame) / usual_time, LARGEST_STANDING)
        time = np.where(np.isnan(known_time), 1.0, known_time)
        drift = widest * len(self.periods.names) + self.periods.locate(frame)
        typical, standing = np.empty((2, len(self.counts) + 2, frame.height))
        self.rates.take(cohort, axis=1, out=typical[:-2], mode="wrap")
        typical[:-2] += self.drifts.reshape(len(self.counts), -1).take(drift, axis=1, out=standing[:-2], mode="wrap")
        counts = self.counts[:, None] > 0
        if self.has_time:
            np.multiply(typical[:-2], time * usual_time, out=typical[:-2], where=counts)
        z = np.subtract(per_game(frame, stat_columns(profile)), typical[:-2], out=standing[:-2])
        with np.errstate(over="ignore"):
            z /= self.spreads[:, :1] if self._one_unit else self.spreads.take(widest, axis=1)
        if self.has_time:
            np.multiply(z, time, out=z, where=~counts)
        z.clip(-LARGEST_STANDING, LARGEST_STANDING, out=z)
        typical[-2], standing[-2] = usual_time, known_time - 1
        typical[-1], standing[-1] = self.outcome, 2 * time * (numbers(frame.get_column("outcome")) - self.outcome)
        return Standings(typical, standing, time)


def widest_cohorts(cohorts: Cohorts) -> Ints:
    """A parent comes before its parts."""
    widest: Ints = np.cumsum([len(key) <= 1 for key in cohorts.keys]) - 1
    return widest


def durations(frame: pl.DataFrame) -> Floats:
    """NaN where there is none."""
    return numbers(frame.get_column("duration")) * 1.0 if "duration" in frame else np.full(frame.height, np.nan)
