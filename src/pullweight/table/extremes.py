"""Telling a slip of the hand from a record, by the gap between a column's largest values.

Real records crowd one another: the best game is a little beyond the next. How much room to allow is read off the
values below, as Hill's estimate of how heavy their tail is.
"""

from collections.abc import Iterable, Mapping
from math import exp, inf, log
from typing import NamedTuple

import numpy as np

from pullweight.core.arrays import Floats

Limits = Mapping[str, tuple[float, float]]
"""The lowest and highest possible value of each column."""

NO_LIMIT = 1e300
LEAST_ROOM = 3.0
_FEWEST_VALUES = 16
_MOST_SLIPS = 24
_TAIL_CELLS = 40
_KEPT = 512
_SPREADS, _SHORT_COLUMN = 5.5, 2_000
# Until a column shows otherwise, its tail is taken to be a heavy one.
_PRIOR_SPREAD, _PRIOR_CELLS = 1.2, 1.3
# Among small counts a large ratio is a small step: 4 goals, where the others have 1.
_COUNT_SLACK = 2
_GLANCE = 2048
_BREAKS = np.array([0.0, np.nextafter(0, 1), np.nan])


class Extremes(NamedTuple):
    """What is kept of a column to judge it by. Those of its parts can be joined."""

    cells: int
    negatives: int
    highest: Floats
    """The largest values above 0, from the top down."""
    lowest: Floats
    """The same for those below 0, without their sign."""

    @classmethod
    def of(cls, values: Floats) -> "Extremes":
        """Missing values are NaN."""
        if len(values) <= _GLANCE:
            ordered = np.sort(values)
            below, above, cells = ordered.searchsorted(_BREAKS).tolist()
            return cls(cells, below, ordered[above:cells][: -_KEPT - 1 : -1], -ordered[: min(below, _KEPT)])
        negatives = int(np.count_nonzero(values < 0))
        lowest = _largest(-values) if negatives else np.empty(0)
        return cls(len(values) - int(np.count_nonzero(np.isnan(values))), negatives, _largest(values), lowest)

    def joined(self, other: "Extremes") -> "Extremes":
        sides = (np.sort(np.append(*both))[: -_KEPT - 1 : -1] for both in zip(self[2:], other[2:], strict=True))
        return Extremes(self.cells + other.cells, self.negatives + other.negatives, *sides)

    @property
    def span(self) -> tuple[float, float]:
        return -float(self.lowest[0]) if len(self.lowest) else 0.0, float(self.highest[0]) if len(self.highest) else 0.0

    def limits(self) -> tuple[float, float]:
        # A column of zeros may not have been recorded.
        if self.cells < _FEWEST_VALUES or not (len(self.highest) or len(self.lowest)):
            return -NO_LIMIT, NO_LIMIT
        # The side with more values sets a floor for the other, where a few small ones may well be real.
        flipped = len(self.lowest) > len(self.highest) or 2 * self.negatives > self.cells
        main, other = (self.lowest, self.highest) if flipped else (self.highest, self.lowest)
        record, far = _limit(main, self.cells)
        near = _limit(other, self.cells, least_record=record / 3)[1]
        return (-far, near) if flipped else (-near, far)


def _largest(values: Floats) -> Floats:
    """A glance at some values gives a floor that spares sorting the rest."""
    step = len(values) // _GLANCE
    glance = np.sort(values[::step])
    glance = glance[glance > 0]
    enough = 3 * _KEPT // (2 * step) + 8
    floor = float(glance[-enough]) if len(glance) >= enough else 0.0
    found = values[values > floor]
    if floor and len(found) < _KEPT:
        ties = min(int(np.count_nonzero(values == floor)), _KEPT)
        found = np.append(found, np.full(ties, floor)) if len(found) + ties >= _KEPT else values[values > 0]
    return np.sort(found)[: -_KEPT - 1 : -1].astype(np.float64)


def _limit(largest: Floats, cells: int, least_record: float = 0.0) -> tuple[float, float]:
    """The largest real value, and the largest possible one."""
    slack = _COUNT_SLACK if np.array_equal(largest, largest.round()) else 0.0
    most_cells = min(max(3, cells // 40), _KEPT - _TAIL_CELLS - 1)
    tail = np.append(largest, 0).clip(least_record) + slack
    steps = np.flatnonzero(tail[1 : most_cells + 1] < tail[:most_cells][: len(tail) - 1]) + 1
    steps = steps[: min(max(3, cells // 500), _MOST_SLIPS)]
    # From the bottom up, so that one slip cannot hide behind another.
    for slips in [*steps[tail[steps - 1] / LEAST_ROOM > tail[steps]][::-1].tolist(), 0]:
        below = tail[slips : len(largest)][: min(_TAIL_CELLS, cells // 6) + 1]
        record = float(tail[slips])
        highest = min(record * _room(below, cells, known=least_record > 0), NO_LIMIT) if record else NO_LIMIT
        if not slips or tail[slips - 1] > highest:
            break
    return record - slack, highest - slack


def _room(descending: Floats, cells: int, known: bool) -> float:
    """How many times the record a value may be."""
    gaps = np.log(descending[:-1]) - np.log(descending[-1:])
    prior = _PRIOR_CELLS * _PRIOR_SPREAD * (not known)
    # In a long column one slip matters less, and false alarms have more chances.
    spreads = _SPREADS + log(max(cells / _SHORT_COLUMN, 1))
    return max(LEAST_ROOM, exp(min(spreads * (gaps.sum() + prior) / (len(gaps) + _PRIOR_CELLS), 20)))


def widest(limits: Iterable[Limits]) -> dict[str, tuple[float, float]]:
    """Limits that allow whatever any of these does."""
    result: dict[str, tuple[float, float]] = {}
    for each in limits:
        for name, (low, high) in each.items():
            lowest, highest = result.get(name, (inf, -inf))
            result[name] = min(lowest, low), max(highest, high)
    return result
