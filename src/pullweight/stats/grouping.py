"""Numbering the distinct keys of a stream."""

import numpy as np

from pullweight.stats.arrays import Ints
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
        hashes = hashes.view()
        hashes.flags.writeable = False
        while True:
            done, self.size = _assign.over(len(hashes))(hashes, done, self._slots, self.size, codes, new_rows, known)
            if done == len(hashes):
                return codes, new_rows[: self.size - known]
            self._grow()

    def _grow(self) -> None:
        grown = np.zeros((4 * len(self._slots), 2), np.int64)
        _move.over(len(self._slots))(self._slots, grown)
        self._slots = grown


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
