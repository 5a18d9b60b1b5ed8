"""Telling a slip of the hand from a record, by the gap between a column's largest values.

Real records crowd one another: the best game is a little beyond the next. How much room to allow is read off the
values below, as Hill's estimate of how heavy their tail is.
"""

from collections.abc import Iterable, Mapping
from math import exp, inf
from typing import NamedTuple

import numpy as np

from pullweight.core.arrays import Floats, Ints

Limits = Mapping[str, tuple[float, float]]
"""The lowest and highest possible value of each column."""

NO_LIMIT = 1e300
LEAST_ROOM = 3.0
_FEWEST_VALUES = 16
_MOST_SLIPS = 24
_TAIL_CELLS = 40
_KEPT = _MOST_SLIPS + _TAIL_CELLS + 1
_SPREADS = 5.5
# Until a column shows otherwise, its tail is taken to be a heavy one.
_PRIOR_SPREAD, _PRIOR_CELLS = 1.2, 1.3
# Among small counts a large ratio is a small step: 4 goals, where the others have 1.
_COUNT_SLACK = 2
_GLANCE = 4096


class Tail(NamedTuple):
    """The largest distinct values above 0, from the top down, and how often each occurs."""

    values: Floats
    counts: Ints

    @classmethod
    def of(cls, values: Floats) -> "Tail":
        floor = 0.0
        if len(values) > 4 * _GLANCE:
            some = cls.of(values[:: len(values) // _GLANCE]).values
            floor = np.nextafter(some[-1], 0) if len(some) == _KEPT else 0.0
        distinct, counts = np.unique(values[values > floor], return_counts=True)
        return cls(distinct[: -_KEPT - 1 : -1], counts[: -_KEPT - 1 : -1])

    def joined(self, other: "Tail") -> "Tail":
        distinct, which = np.unique(np.append(self.values, other.values), return_inverse=True)
        counts = np.bincount(which, np.append(self.counts, other.counts)).astype(np.int64)
        return Tail(distinct[: -_KEPT - 1 : -1], counts[: -_KEPT - 1 : -1])

    def limit(self, cells: int, least_record: float = 0.0) -> tuple[float, float]:
        """The largest real value, and the largest possible one, in a column of so many cells."""
        slack = _COUNT_SLACK if np.array_equal(self.values, self.values.round()) else 0.0
        above = np.append(0, self.counts.cumsum())
        most = min(max(3, cells // 500), _MOST_SLIPS, len(self.values))
        # From the bottom up, so that one slip cannot hide behind another.
        for slips in range(most, -1, -1):
            record = max(self.values[slips] if slips < len(self.values) else 0.0, least_record)
            if slips and (
                above[slips] > max(3, cells / 40) or self.values[slips - 1] + slack <= LEAST_ROOM * (record + slack)
            ):
                continue
            below = np.repeat(self.values[slips:], self.counts[slips:].clip(max=_TAIL_CELLS + 1))
            below = below[: min(_TAIL_CELLS, cells // 6) + 1].clip(least_record) + slack
            room = _room(below, known=least_record > 0)
            highest = min(float(record + slack) * room - slack, NO_LIMIT) if record + slack else NO_LIMIT
            if not slips or self.values[slips - 1] > highest:
                break
        return float(record), highest


def _room(descending: Floats, known: bool) -> float:
    """How many times the record a value may be."""
    gaps = np.log(descending[:-1]) - np.log(descending[-1:])
    prior = _PRIOR_CELLS * _PRIOR_SPREAD * (not known)
    return max(LEAST_ROOM, exp(min(_SPREADS * (gaps.sum() + prior) / (len(gaps) + _PRIOR_CELLS), 20)))


class Extremes(NamedTuple):
    """What is kept of a column to judge it by. Those of its parts can be joined."""

    cells: int
    high: Tail
    low: Tail
    """Of the negative values, without their sign."""

    @classmethod
    def of(cls, values: Floats) -> "Extremes":
        """Missing values are NaN."""
        return cls(len(values) - int(np.isnan(values).sum()), Tail.of(values), Tail.of(-values[values < 0]))

    def joined(self, other: "Extremes") -> "Extremes":
        return Extremes(self.cells + other.cells, self.high.joined(other.high), self.low.joined(other.low))

    @property
    def span(self) -> tuple[float, float]:
        return -float(self.low.values.max(initial=0)), float(self.high.values.max(initial=0))

    def limits(self) -> tuple[float, float]:
        if self.cells < _FEWEST_VALUES:
            return -NO_LIMIT, NO_LIMIT
        # The side with more values sets a floor for the other, where a few small ones may well be real.
        flipped = self.low.counts.sum() > self.high.counts.sum() and len(self.low.values) > len(self.high.values)
        main, other = (self.low, self.high) if flipped else (self.high, self.low)
        record, far = main.limit(self.cells)
        if not len(main.values):
            # All zeros: the figure may not have been recorded.
            return -NO_LIMIT, NO_LIMIT
        near = other.limit(self.cells, least_record=record / 3)[1]
        return (-far, near) if flipped else (-near, far)


def widest(limits: Iterable[Limits]) -> dict[str, tuple[float, float]]:
    """Limits that allow whatever any of these does."""
    result: dict[str, tuple[float, float]] = {}
    for each in limits:
        for name, (low, high) in each.items():
            lowest, highest = result.get(name, (inf, -inf))
            result[name] = min(lowest, low), max(highest, high)
    return result
