"""Numbering the distinct keys of a stream, and summing by them."""

import numpy as np

from pullweight.core.arrays import Floats, Ints, read_only
from pullweight.kernels.compiled import Loop
from pullweight.kernels.simd import aligned, prefetch

_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
# With more keys than this, most look-ups miss the cache, so each is started some rows ahead.
_CACHED_KEYS = 10_000
_AHEAD = 24
# A slot holds a key, its code plus one (0 while empty), and then any sums, as the bits of floats.
_KEY, _CODE, _WEIGHT = range(3)
_NO_WEIGHTS = read_only(np.empty(0))
_NO_FIGURES = read_only(np.empty((0, 0)))


def scrambled(keys: Ints) -> Ints:
    """A one-to-one hash of 64-bit integers, whose high bits are evenly spread."""
    return (keys.view(np.uint64) * _GOLDEN_RATIO).view(np.int64)


def lowest_hashes(keys: Ints, highest: int) -> tuple[Ints, Ints]:
    """The rows whose `scrambled` key is at most `highest`, and those hashes."""
    rows = np.empty(len(keys), np.int32)
    rows = rows[: _find_low.over(len(keys))(read_only(keys), highest, rows)]
    return rows, scrambled(keys[rows])


@Loop
def _find_low(keys: Ints, highest: int, rows: Ints) -> int:
    found = 0
    for row in range(len(keys)):
        if np.int64(np.uint64(keys[row]) * _GOLDEN_RATIO) <= highest:
            rows[found] = row
            found += 1
    return found


class Grouper:
    """Gives each distinct 64-bit key a code, counting up from 0 in order of first appearance.

    With a number of `figures`, it also sums the rows' weights, and each figure times the weight.
    """

    def __init__(self, figures: int = 0) -> None:
        self.size = 0
        self._slots = aligned(*((1 << 10, _WEIGHT + 1 + figures) if figures else (1 << 13, _WEIGHT))).view(np.int64)

    def codes(self, keys: Ints, weights: Floats = _NO_WEIGHTS, figures: Floats = _NO_FIGURES) -> tuple[Ints, Ints]:
        """The code of each key, and the rows where new ones first appear. `figures` is [figure, row]."""
        codes, new_rows = np.empty(len(keys), np.int32), np.empty(len(keys), np.int32)
        known, done = self.size, 0
        batch = read_only(keys), read_only(weights), read_only(figures)
        assign = _assign.over(len(keys) * (1 + len(figures)))
        while True:
            done, self.size = assign(*batch, done, self._slots, self.size, codes, new_rows, known)
            if done == len(keys):
                return codes, new_rows[: self.size - known]
            self._grow()

    def sums(self) -> Floats:
        """[figure, code], with the weights first."""
        result = np.empty((self._slots.shape[1] - _WEIGHT, self.size), np.int64)
        _collect.over(result.size + len(self._slots) // 8)(self._slots, result)
        return result.view(np.float64)

    def _grow(self) -> None:
        slots, width = self._slots.shape
        grown = aligned(slots * (4 if slots < 1 << 20 else 2), width).view(np.int64)
        _move.over(slots)(self._slots, grown)
        self._slots = grown


@Loop
def _assign(
    keys: Ints,
    weights: Floats,
    figures: Floats,
    start: int,
    slots: Ints,
    size: int,
    codes: Ints,
    new_rows: Ints,
    known: int,
) -> tuple[int, int]:
    """Open addressing. Stops early when the slots are half full, and returns the next row and the new size."""
    mask, shift, sums = np.uint64(len(slots) - 1), np.uint64(64 - np.log2(len(slots))), slots.view(np.float64)
    last = np.uint64(max(len(keys) - 1, 0))
    for position in range(start, len(keys)):
        row = np.uint64(position)
        if size > _CACHED_KEYS:
            ahead = keys[min(row + np.uint64(_AHEAD), last)]
            prefetch(slots, np.int64(np.uint64(ahead) * _GOLDEN_RATIO >> shift) * slots.shape[1])
        key = keys[row]
        slot = np.uint64(key) * _GOLDEN_RATIO >> shift
        while slots[slot, _KEY] != key and slots[slot, _CODE] != 0:
            slot = (slot + np.uint64(1)) & mask
        if slots[slot, _CODE] == 0:
            if 2 * size >= len(slots):
                return position, size
            new_rows[size - known] = position
            size += 1
            slots[slot, _KEY], slots[slot, _CODE] = key, size
        codes[row] = slots[slot, _CODE] - 1
        if len(figures):
            sums[slot, _WEIGHT] += weights[row]
            sums[slot, _WEIGHT + 1] += weights[row] * figures[0, row]
            for figure in range(1, len(figures)):
                sums[slot, _WEIGHT + 1 + figure] += weights[row] * figures[figure, row]
    return len(keys), size


@Loop
def _move(slots: Ints, grown: Ints) -> None:
    mask, shift = len(grown) - 1, np.uint64(64 - np.log2(len(grown)))
    for old in range(len(slots)):
        if slots[old, _CODE] != 0:
            slot = np.int64(np.uint64(slots[old, _KEY]) * _GOLDEN_RATIO >> shift)
            while grown[slot, _CODE] != 0:
                slot = (slot + 1) & mask
            for field in range(slots.shape[1]):
                grown[slot, field] = slots[old, field]


@Loop
def _collect(slots: Ints, result: Ints) -> None:
    for slot in range(len(slots)):
        if slots[slot, _CODE] != 0:
            for figure in range(len(result)):
                result[figure, slots[slot, _CODE] - 1] = slots[slot, _WEIGHT + figure]
