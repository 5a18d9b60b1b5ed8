"""The moments of every cohort, small ones too: gathered from rows, and merged, in bounded memory."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from pullweight.core.arrays import Flags, Ints
from pullweight.core.errors import InputError
from pullweight.core.limits import MAX_COHORTS, MAX_SUMS_BYTES
from pullweight.kernels.simd import Columns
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
_SPAN_BYTES = 100 << 20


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
    key_lists: Sequence[Sequence[Key]], variables: int, degree: int, pairwise: bool, first: Sequence[Key] = ()
) -> tuple[list[Key], list[Ints]]:
    """All the keys, in order after any that come `first`, and where those of each list stand among them."""
    keys = list(dict.fromkeys([*first, *sorted({key for some in key_lists for key in some})]))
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
    """Keys, and their sums. Each accumulator has `span` keys, so that large sums are never copied whole."""

    def __init__(self, variables: int, degree: int, span: int) -> None:
        self.coder, self.span = KeyCoder(), span
        self.accumulators = [Accumulator(variables, degree)]
        self.waiting: list[pl.DataFrame] = []

    @property
    def pairwise(self) -> bool:
        return any(each.pairwise for each in self.accumulators)

    def add(self, codes: Ints, totals: Columns, gaps: Flags, weighted: bool) -> None:
        first, keys = self.accumulators[0], len(self.coder.keys)
        if keys <= self.span:
            first.add(codes, keys, totals, gaps, weighted)
            return
        for number, start in enumerate(range(0, keys, self.span)):
            if number == len(self.accumulators):
                self.accumulators.append(Accumulator(first.variables, first.degree))
            rows = np.flatnonzero((codes >= start) & (codes < start + self.span))
            some = [column.take(rows) for column in totals]
            self.accumulators[number].add(codes[rows] - start, min(self.span, keys - start), some, gaps, weighted)

    def drained(self, targets: Ints) -> Iterator[tuple[Moments, Ints, Ints]]:
        """The moves that pool its sums, a slice at a time. Each accumulator is let go of when it is done."""
        for start in range(0, len(targets), self.span):
            accumulator = self.accumulators.pop(0)
            slices = accumulator.slices()
            for groups, moments in zip(slices, in_threads(accumulator.result, slices), strict=True):
                yield moments, np.arange(len(moments.rows)), targets[start:][groups]


class PartialSums:
    """Gathers `Sums` from canonical rows."""

    def __init__(self, profile: Profile, degree: int, weighted: bool) -> None:
        self._cohort, self._variables = cohort_columns(profile), [*stat_columns(profile), "outcome"]
        self._shape, self._weighted = (len(self._variables), degree), weighted
        self._shares: dict[int, _Share] = {}
        span = _SPAN_BYTES // Moments.bytes_a_group(*self._shape, pairwise=False) + 1
        self._shared, self._turn = _Share(*self._shape, span), threading.Lock()

    def add(self, frame: pl.DataFrame, share: int = 0) -> None:
        own = self._shares.get(share) or self._shares.setdefault(share, _Share(*self._shape, MAX_COHORTS))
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
            pairwise = share.pairwise or bool(gaps.any())
            _check_size(cohorts, *self._shape, pairwise)
            if fits := share.accumulators[0].bytes_for(cohorts, pairwise) <= most_bytes:
                share.add(codes, totals, gaps, self._weighted)
            return fits

        if not add_to(own, _THREADS_BYTES / pl.thread_pool_size()):
            with self._turn:
                add_to(self._shared, np.inf)

    def result(self) -> Sums:
        shares = [self._shares.pop(share) for share in sorted(self._shares)]
        list(in_threads(self._add_waiting, [each for each in shares if each.waiting]))
        shares.append(self._shared)
        pairwise = any(each.pairwise for each in shares)
        # The shared sums keep their order, so that the result's memory is touched only as theirs is freed.
        keys, targets = _united([each.coder.keys for each in shares], *self._shape, pairwise, self._shared.coder.keys)
        moves = (move for share, to in zip(shares, targets, strict=True) for move in share.drained(to))
        return Sums(keys, pool(moves, Moments.empty(len(keys), *self._shape, pairwise)))
