"""The summary that WSS, KitScore and WN8 share: the moments of every cohort, small ones too."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pullweight.core.arrays import Flags, Ints
from pullweight.core.errors import InputError
from pullweight.core.limits import MAX_SUMS_BYTES
from pullweight.kernels.simd import Columns
from pullweight.methods.base import Baseline, Method
from pullweight.methods.cohorts import Cohorts, Family, Key, KeyCoder
from pullweight.profile import Profile
from pullweight.stats.accumulator import Accumulator
from pullweight.stats.moments import Moments, pool
from pullweight.table import cohort_columns, stat_columns
from pullweight.table.keys import numbers

# With many cohorts, batches wait until each cohort has some rows to make a visit to its sums worth while.
_ROWS_A_COHORT = 24
_MOST_WAITING_VALUES = 12_000_000
# Sums are multiplied together, and must not overflow then.
_LARGEST_SUM = 1e150


@dataclass
class Sums:
    """The moments of the stats and, last, the outcome, for the rows of each key."""

    keys: list[Key]
    moments: Moments


class PartialSums:
    """Gathers `Sums` from canonical rows."""

    def __init__(self, profile: Profile, degree: int, weighted: bool) -> None:
        self._cohort, self._variables = cohort_columns(profile), [*stat_columns(profile), "outcome"]
        self._weighted = weighted
        self._coder = KeyCoder()
        self._waiting: list[pl.DataFrame] = []
        self._accumulator = Accumulator(len(self._variables), degree)

    def add(self, frame: pl.DataFrame) -> None:
        self._waiting.append(frame)
        enough = min(_ROWS_A_COHORT * len(self._coder.keys), _MOST_WAITING_VALUES // len(self._variables))
        if sum(map(len, self._waiting)) >= enough:
            self._add_waiting()

    def _add_waiting(self) -> None:
        frame, self._waiting = pl.concat(self._waiting, how="vertical_relaxed"), []
        codes = self._coder.encode(frame, self._cohort)
        columns = [frame.get_column(name) for name in self._variables]
        gaps = np.array([column.has_nulls() for column in columns])
        self._check_size(bool(gaps.any()))
        totals = [numbers(column) for column in (*columns, frame.get_column("games"))]
        self._accumulator.add(codes, len(self._coder.keys), totals, gaps, self._weighted)

    def result(self) -> Sums:
        if self._waiting:
            self._add_waiting()
        return Sums(self._coder.keys, self._accumulator.result())

    def _check_size(self, missing: bool) -> None:
        moments, cohorts = self._accumulator, len(self._coder.keys)
        shapes = Moments.shapes(cohorts, moments.variables, moments.degree, missing or moments.pairwise)
        if 8 * sum(map(prod, shapes.values())) > MAX_SUMS_BYTES:
            raise InputError(
                f"{cohorts:,} cohorts with {moments.variables - 1} stats pass the limit of "
                f"{MAX_SUMS_BYTES >> 30} GB for a model's sums. Use fewer cohorts or stats, or a lower degree."
            )


class MomentMethod(Method):
    """A method that needs only `Sums`. Its models can be merged."""

    weighted = True

    def partial_fit(self) -> PartialSums:
        return PartialSums(self.profile, self.degree, self.weighted)

    def merge(self, summaries: Sequence[Sums]) -> Sums:
        keys = sorted({key for sums in summaries for key in sums.keys})
        index = {key: position for position, key in enumerate(keys)}
        moves = [
            (sums.moments, np.arange(len(sums.keys)), np.array([index[key] for key in sums.keys], np.int64))
            for sums in summaries
        ]
        return Sums(keys, pool(moves, len(keys)))

    def family(self, sums: Sums) -> tuple[list[Key], Moments]:
        """The moments of every cohort, parents included."""
        family = Family.of(sums.keys, len(self.profile.cohort))
        unchanged = np.array_equal(family.members, family.owners) and len(family.cohorts) == len(sums.keys)
        moves = [(sums.moments, family.members, family.owners)]
        moments = sums.moments if unchanged else pool(moves, len(family.cohorts))
        overflows = ~(np.abs(moments.own_powers()) < _LARGEST_SUM).all(axis=(0, 2))
        if overflows.any():
            name = [*self.profile.stats, "outcome"][int(overflows.argmax())]
            raise InputError(f"The values of {name!r} are too large to work with.")
        return family.cohorts, moments

    def sound(self, moments: Moments) -> Flags:
        """Which cohorts have enough rows, and both wins and losses among them."""
        return (moments.rows >= self.profile.min_rows) & moments.varies()[:, -1]

    def locate(self, baseline: Baseline, frame: pl.DataFrame) -> tuple[Ints, NDArray[np.uint8], Columns]:
        """Each row's cohort and reason for having no score so far, and the stats and then the games."""
        columns = [frame.get_column(name) for name in stat_columns(self.profile)]
        cohort = baseline.cohorts.locate(frame, cohort_columns(self.profile))
        return cohort, self.reasons(cohort, columns), [numbers(each) for each in (*columns, frame.get_column("games"))]

    @staticmethod
    def chosen(keys: Sequence[Key], moments: Moments, flags: Flags) -> tuple[Cohorts, Moments]:
        kept = moments if flags.all() else moments[flags]
        return Cohorts([keys[each] for each in np.flatnonzero(flags).tolist()], kept.rows.astype(int).tolist()), kept
