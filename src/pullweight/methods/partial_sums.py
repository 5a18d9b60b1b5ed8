"""The moments of every cohort, small ones too: gathered from rows, and merged, in bounded memory."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from pullweight.core.arrays import Ints
from pullweight.core.errors import InputError
from pullweight.core.limits import MAX_SUMS_BYTES
from pullweight.methods.cohorts import Key, KeyCoder, check_cohort_count
from pullweight.profile import Profile
from pullweight.stats.accumulator import Accumulator
from pullweight.stats.moments import Moments, pool
from pullweight.table import cohort_columns, stat_columns
from pullweight.table.keys import numbers
from pullweight.table.partitions import in_threads

# With many cohorts, batches wait until each cohort has some rows to make a visit to its sums worth while.
_ROWS_A_COHORT = 24
_MOST_WAITING_VALUES = 24_000_000
# Each thread has sums of its own while they all fit in this much. Past that, threads take turns at one shared set.
_THREADS_BYTES = 800 << 20


@dataclass
class Sums:
    """The moments of the stats and, last, the outcome, for the rows of each key."""

    keys: list[Key]
    moments: Moments

    @classmethod
    def merged(cls, summaries: Sequence["Sums"]) -> "Sums":
        pairwise = any(each.moments.pairwise for each in summaries)
        first = summaries[0].moments
        keys, targets = _united([each.keys for each in summaries], first.variables, first.degree, pairwise)
        moves = ((each.moments, np.arange(len(to)), to) for each, to in zip(summaries, targets, strict=True))
        return cls(keys, pool(moves, Moments.empty(len(keys), first.variables, first.degree, pairwise)))


def _united(
    key_lists: Sequence[Sequence[Key]], variables: int, degree: int, pairwise: bool
) -> tuple[list[Key], list[Ints]]:
    """All the keys in order, and where those of each list stand among them."""
    keys = sorted({key for some in key_lists for key in some})
    _check_size(len(keys), variables, degree, pairwise)
    index = {key: position for position, key in enumerate(keys)}
    return keys, [np.array([index[key] for key in some], np.int64) for some in key_lists]


def _check_size(cohorts: int, variables: int, degree: int, pairwise: bool) -> None:
    check_cohort_count(cohorts)
    if cohorts * Moments.bytes_a_group(variables, degree, pairwise) > MAX_SUMS_BYTES:
        raise InputError(
            f"{cohorts:,} cohorts or more, with {variables - 1} stats{' and missing values' * pairwise}, pass the "
            f"limit of {MAX_SUMS_BYTES >> 30} GB for a model's sums. Use fewer cohorts or stats, or a lower degree."
        )


class _Share:
    def __init__(self, variables: int, degree: int) -> None:
        self.coder, self.accumulator = KeyCoder(), Accumulator(variables, degree)
        self.waiting: list[pl.DataFrame] = []


class PartialSums:
    """Gathers `Sums` from canonical rows."""

    def __init__(self, profile: Profile, degree: int, weighted: bool) -> None:
        self._cohort, self._variables = cohort_columns(profile), [*stat_columns(profile), "outcome"]
        self._shape, self._weighted = (len(self._variables), degree), weighted
        self._shares: dict[int, _Share] = {}
        self._shared, self._turn = _Share(*self._shape), threading.Lock()

    def add(self, frame: pl.DataFrame, share: int = 0) -> None:
        own = self._shares.get(share) or self._shares.setdefault(share, _Share(*self._shape))
        own.waiting.append(frame)
        most = _MOST_WAITING_VALUES // pl.thread_pool_size() // len(self._variables)
        if sum(map(len, own.waiting)) >= min(_ROWS_A_COHORT * len(own.coder.keys), most):
            self._add_waiting(own)

    def _add_waiting(self, own: _Share) -> None:
        frame, own.waiting = pl.concat(own.waiting, how="diagonal_relaxed"), []
        columns = [frame.get_column(name) for name in self._variables]
        gaps = np.array([column.has_nulls() for column in columns])
        totals = [numbers(column) for column in (*columns, frame.get_column("games"))]

        def add_to(share: _Share, most_bytes: float) -> bool:
            codes, cohorts = share.coder.encode(frame, self._cohort), len(share.coder.keys)
            pairwise = share.accumulator.pairwise or bool(gaps.any())
            _check_size(cohorts, *self._shape, pairwise)
            if fits := share.accumulator.bytes_for(cohorts, pairwise) <= most_bytes:
                share.accumulator.add(codes, cohorts, totals, gaps, self._weighted)
            return fits

        if not add_to(own, _THREADS_BYTES / pl.thread_pool_size()):
            with self._turn:
                add_to(self._shared, np.inf)

    def result(self) -> Sums:
        shares = [self._shares.pop(share) for share in sorted(self._shares)]
        list(in_threads(self._add_waiting, [each for each in shares if each.waiting]))
        shares, self._shared = [*shares, self._shared], _Share(*self._shape)
        pairwise = any(each.accumulator.pairwise for each in shares)
        keys, targets = _united([each.coder.keys for each in shares], *self._shape, pairwise)
        return Sums(keys, pool(_drained(shares, targets), Moments.empty(len(keys), *self._shape, pairwise)))


def _drained(shares: list[_Share], targets: Iterable[Ints]) -> Iterator[tuple[Moments, Ints, Ints]]:
    """The shares' moments, a slice at a time. Each share is let go of when it is done."""
    for to in targets:
        accumulator = shares.pop(0).accumulator
        slices = accumulator.slices()
        for groups, moments in zip(slices, in_threads(accumulator.result, slices), strict=True):
            yield moments, np.arange(len(moments.rows)), to[groups]
