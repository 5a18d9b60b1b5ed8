"""Methods that learn from each cohort's moments alone. They stream any number of rows, and their models merge."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pullweight.core.arrays import Flags, Floats, Ints
from pullweight.core.errors import InputError
from pullweight.kernels.simd import Columns
from pullweight.methods.base import Baseline, Method
from pullweight.methods.cohorts import Cohorts, Family
from pullweight.methods.partial_sums import PartialSums, Sums
from pullweight.profile import Profile
from pullweight.stats.groups import group_sums
from pullweight.stats.moments import Moments, pool
from pullweight.table import stat_columns
from pullweight.table.keys import numbers
from pullweight.table.partitions import in_threads

Result = TypeVar("Result")

# Sums are multiplied together, and must not overflow then.
_LARGEST_SUM = 1e150


class CohortMoments:
    """Every cohort of some sums, parents included. Their moments are pooled a slice at a time, when needed."""

    def __init__(self, profile: Profile, sums: Sums) -> None:
        self._profile, self._moments = profile, sums.moments
        family = Family.of(sums.keys, len(profile.cohort))
        order = np.argsort(family.owners, kind="stable")
        self.keys, self._members, self._owners = family.cohorts, family.members[order], family.owners[order]
        self.rows = group_sums(self._owners, sums.moments.rows[self._members])
        starts = np.searchsorted(self._owners, np.arange(len(self.keys)))
        worst = np.minimum.reduceat(sums.moments.low[self._members, -1], starts)
        best = np.maximum.reduceat(sums.moments.high[self._members, -1], starts)
        self.sound: Flags = (self.rows >= profile.min_rows) & (best > worst)
        """Which cohorts have enough rows, and both wins and losses among them."""
        self._refuse_overflow(sums.moments)

    def map(self, work: Callable[[Moments], Result], chosen: Flags) -> Iterator[Result]:
        """`work` of the chosen cohorts' moments, in slices. There is at least one slice."""
        shape = self._moments.variables, self._moments.degree, self._moments.pairwise
        used = chosen[self._owners]
        members, owners = self._members[used], (np.cumsum(chosen) - 1)[self._owners[used]]

        def pooled_work(cohorts: slice) -> Result:
            among = slice(*np.searchsorted(owners, [cohorts.start, cohorts.stop]))
            move = self._moments, members[among], owners[among] - cohorts.start
            return work(self._refuse_overflow(pool([move], Moments.empty(cohorts.stop - cohorts.start, *shape))))

        return in_threads(pooled_work, Moments.slices(int(chosen.sum()), *shape) or [slice(0, 0)])

    def baseline(self, learn: Callable[[Moments], dict[str, Floats]], chosen: Flags) -> Baseline:
        """The chosen cohorts, with the tables that `learn` makes of their moments."""
        keys = [self.keys[each] for each in np.flatnonzero(chosen).tolist()]
        arrays: dict[str, Floats] = {}
        done = 0
        for tables in self.map(learn, chosen):
            arrays = arrays or {name: np.empty((len(keys), *table.shape[1:])) for name, table in tables.items()}
            for name, table in tables.items():
                arrays[name][done : done + len(table)] = table
            done += len(table)
        return Baseline(Cohorts(keys, self.rows[chosen].astype(int).tolist()), arrays)

    def _refuse_overflow(self, moments: Moments) -> Moments:
        overflows = ~(np.abs(moments.own_powers()) < _LARGEST_SUM).all(axis=(0, 2))
        if overflows.any():
            name = [*self._profile.stats, "outcome"][int(overflows.argmax())]
            raise InputError(f"The values of {name!r} are too large to work with.")
        return moments


class MomentMethod(Method):
    """A subclass writes `learn` and `score`."""

    weighted = True
    """Whether a row weighs as much as its games."""

    @abstractmethod
    def learn(self, moments: Moments) -> dict[str, Floats]:
        """The baseline's tables, each [cohort, ...], for some cohorts. The outcome is the last variable."""

    def partial_fit(self) -> PartialSums:
        return PartialSums(self.profile, self.degree, self.weighted)

    def merge(self, summaries: Sequence[Sums]) -> Sums:
        return summaries[0] if len(summaries) == 1 else Sums.merged(summaries)

    def solve(self, summary: Sums) -> Baseline:
        cohorts = CohortMoments(self.profile, summary)
        return cohorts.baseline(self.learn, cohorts.sound)

    def check(self, baseline: Baseline) -> None:
        tables = self.learn(Moments.empty(0, len(self.profile.stats) + 1, self.degree))
        baseline.expect(**{name: (len(baseline.cohorts), *table.shape[1:]) for name, table in tables.items()})

    def largest_values(self, baseline: Baseline, summary: Sums | None) -> Floats | None:
        if summary is None:
            return None
        largest: Floats = np.maximum(-summary.moments.low, summary.moments.high).max(axis=0, initial=0)
        return largest[:-1]

    def for_kernel(self, baseline: Baseline, frame: pl.DataFrame) -> tuple[Ints, NDArray[np.uint8], Columns]:
        """Each row's cohort and reason for having no score so far, and the stats and then the games."""
        columns = [frame.get_column(name) for name in stat_columns(self.profile)]
        cohort = self.cohort_of(baseline, frame)
        return cohort, self.reasons(cohort, columns), [numbers(each) for each in (*columns, frame.get_column("games"))]
