"""Dates far from all the others, such as 2042 for 2024."""

import numpy as np

from pullweight.core.arrays import Flags, Ints

# Longer than the wait between two seasons, even if one of them was cut short.
_LEAST_GAP_DAYS = 600
_TIMES_OTHER_GAPS = 3
_MOST_STRAY_DAYS = 8
_STRAY_SHARE = 0.03
# A whole series or match day can have the wrong year, but then the gap must leave no doubt.
_SURE_GAP_DAYS, _SURE_SHARE = 8 * 365, 0.25


def has_wide_gap(days: Ints) -> bool:
    """Whether any of some days, in order, could be a stray."""
    return len(days) > 1 and bool(np.diff(days).max() > _LEAST_GAP_DAYS)


def stray_days(days: Ints, games: Ints) -> Flags:
    """Which of some distinct days, in order and counted in days, lie too far out for the few games on them."""
    gaps, before, total = np.diff(days), np.append(0, games.cumsum()), games.sum()
    best = np.zeros(len(days), bool)
    wide = (np.flatnonzero(gaps > _LEAST_GAP_DAYS) + 1).tolist()
    for start in [0, *(cut for cut in wide if cut <= _MOST_STRAY_DAYS)]:
        for end in [len(days), *(cut for cut in wide if len(days) - cut <= _MOST_STRAY_DAYS and cut > start)]:
            cuts = [gaps[cut - 1] for cut in (start, end) if 0 < cut < len(days)]
            strays = total - (before[end] - before[start])
            if not cuts or min(cuts) <= _TIMES_OTHER_GAPS * gaps[start : end - 1].max(initial=0):
                continue
            most = max(len(cuts), total * (_SURE_SHARE if min(cuts) > _SURE_GAP_DAYS else _STRAY_SHARE))
            if strays <= min(most, total / 4) and len(days) - (end - start) > best.sum():
                best = (np.arange(len(days)) < start) | (np.arange(len(days)) >= end)
    return best
