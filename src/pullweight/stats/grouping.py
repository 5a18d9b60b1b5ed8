"""Numbering the distinct keys of a stream."""

from collections.abc import Sequence

import numpy as np

from pullweight.stats.arrays import Floats, Ints, read_only
from pullweight.stats.compiled import Loop

_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)


def scrambled(keys: Ints) -> Ints:
    """A one-to-one hash of 64-bit integers, whose high bits are evenly spread."""
    return (keys.view(np.uint64) * _GOLDEN_RATIO).view(np.int64)


class Grouper:
    """Gives each distinct hash a code, counting up from 0 in order of first appearance."""

    def __init__(self) -> None:
        self.size = 0
        self._slots = np.zeros((1 << 13, 2), np.int64)

    def codes(self, hashes: Ints) -> tuple[Ints, Ints]:
        """The code of each hash, and the rows where new ones first appear."""
        codes, new_rows = np.empty(len(hashes), np.int32), np.empty(len(hashes), np.int32)
        known, done = self.size, 0
        hashes = read_only(hashes)
        while True:
            done, self.size = _assign.over(len(hashes))(hashes, done, self._slots, self.size, codes, new_rows, known)
            if done == len(hashes):
                return codes, new_rows[: self.size - known]
            self._grow()

    def _grow(self) -> None:
        grown = np.zeros((4 * len(self._slots), 2), np.int64)
        _move.over(len(self._slots))(self._slots, grown)
        self._slots = grown


class GroupSums(Grouper):
    """Sums some figures for each distinct hash."""

    _sums = np.zeros((0, 0))

    def add(self, hashes: Ints, figures: Sequence[Floats]) -> Ints:
        """Add a batch, and return the rows where new hashes first appear."""
        codes, new_rows = self.codes(hashes)
        if self.size > len(self._sums):
            smaller, self._sums = self._sums, np.zeros((2 * self.size, len(figures)))
            self._sums[: len(smaller), : smaller.shape[1]] = smaller
        _add.over(len(codes) * len(figures))(codes, np.array(figures), self._sums)
        return new_rows

    def result(self) -> Floats:
        """[code, figure]"""
        return self._sums[: self.size]


@Loop
def _add(codes: Ints, figures: Floats, sums: Floats) -> None:
    # A short loop for each figure keeps more cache misses in flight; the later figures find their lines loaded.
    for start in range(0, len(codes), 1024):
        for figure in range(len(figures)):
            for row in range(start, min(start + 1024, len(codes))):
                sums[np.uint32(codes[np.uint64(row)]), figure] += figures[figure, np.uint64(row)]


@Loop
def _assign(
    hashes: Ints, start: int, slots: Ints, size: int, codes: Ints, new_rows: Ints, known: int
) -> tuple[int, int]:
    """Open addressing; a slot holds a hash and its code plus one. Stops early when the slots are half full."""
    mask, shift = len(slots) - 1, np.uint64(64 - np.log2(len(slots)))
    for row in range(start, len(hashes)):
        key = hashes[row]
        slot = np.int64(np.uint64(key) * _GOLDEN_RATIO >> shift)
        while slots[slot, 0] != key and slots[slot, 1] != 0:
            slot = (slot + 1) & mask
        if slots[slot, 1] == 0:
            if 2 * size > mask:
                return row, size
            new_rows[size - known] = row
            size += 1
            slots[slot, 0], slots[slot, 1] = key, size
        codes[row] = slots[slot, 1] - 1
    return len(hashes), size


@Loop
def _move(slots: Ints, grown: Ints) -> None:
    mask, shift = len(grown) - 1, np.uint64(64 - np.log2(len(grown)))
    for old in range(len(slots)):
        if slots[old, 1] != 0:
            slot = np.int64(np.uint64(slots[old, 0]) * _GOLDEN_RATIO >> shift)
            while grown[slot, 1] != 0:
                slot = (slot + 1) & mask
            grown[slot, 0], grown[slot, 1] = slots[old, 0], slots[old, 1]
