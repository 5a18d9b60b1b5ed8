"""Numbering the distinct keys of a stream, and summing by those numbers."""

import numpy as np

from pullweight.core.arrays import Floats, Ints
from pullweight.kernels.compiled import kernel
from pullweight.kernels.hashing import GOLDEN_RATIO
from pullweight.kernels.simd import prefetch

# With more groups than this, most look-ups miss the cache, so each is started some rows ahead.
_CACHED_GROUPS = 10_000
_AHEAD = 24
# A slot of the hash table holds a key, and its code plus one (0 while empty).
_KEY, _CODE = range(2)


@kernel
def number_runs(keys: Ints, last_key: int, groups: int, codes: Ints, new_rows: Ints) -> int:
    """Number keys that go on in ascending order from `groups` earlier ones. Return how many are new, or else -1."""
    code = groups - 1
    for row in range(len(keys)):
        if keys[row] != last_key or code < 0:
            if keys[row] < last_key and code >= 0:
                return -1
            code, last_key = code + 1, keys[row]
            new_rows[code - groups] = row
        codes[row] = code
    return code + 1 - groups


@kernel
def number_keys(keys: Ints, start: int, slots: Ints, known: int, groups: Ints, codes: Ints, new_rows: Ints) -> int:
    """Number keys from row `start` on, by open addressing. Stop when the slots are half full, and return the next row.

    `groups[0]` counts the keys so far, of which `known` came in earlier batches.
    """
    size, shift, last = groups[0], _shift(slots), np.uint64(max(len(keys) - 1, 0))
    for position in range(start, len(keys)):
        row = np.uint64(position)
        if size > _CACHED_GROUPS:
            ahead = keys[min(row + np.uint64(_AHEAD), last)]
            prefetch(slots, 2 * np.int64(np.uint64(np.int64(ahead)) * GOLDEN_RATIO >> shift))
        slot = _slot_of(np.int64(keys[row]), slots, shift)
        if slots[slot, _CODE] == 0:
            if 2 * size >= len(slots):
                return position
            new_rows[size - known] = position
            size += 1
            slots[slot, _KEY], slots[slot, _CODE], groups[0] = keys[row], size, size
        codes[row] = slots[slot, _CODE] - 1
    return len(keys)


@kernel
def fill_slots(entries: Ints, slots: Ints) -> None:
    """Put the entries, which are slots of any table, into a larger one."""
    shift = _shift(slots)
    for entry in range(len(entries)):
        if entries[entry, _CODE] != 0:
            slot = _slot_of(entries[entry, _KEY], slots, shift)
            slots[slot, _KEY], slots[slot, _CODE] = entries[entry, _KEY], entries[entry, _CODE]


def _shift(slots: Ints) -> np.uint64:
    return np.uint64(64 - np.log2(len(slots)))


def _slot_of(key: np.int64, slots: Ints, shift: np.uint64) -> np.uint64:
    """The slot that holds a key, or the empty one where it belongs."""
    slot = np.uint64(key) * GOLDEN_RATIO >> shift
    while slots[slot, _KEY] != key and slots[slot, _CODE] != 0:
        slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
    return slot


@kernel
def add_by_code(codes: Ints, weights: Floats, values: Floats, sums: Floats) -> None:
    """For each line of `values` that is known in a row, add the weight and the weighted value to [code, line, :]."""
    lines, last = len(values), np.uint64(max(len(codes) - 1, 0))
    for position in range(len(codes)):
        row = np.uint64(position)
        if len(sums) > _CACHED_GROUPS:
            prefetch(sums, codes[min(row + np.uint64(_AHEAD), last)] * lines * 2)
        code = np.uint32(codes[row])
        for line in range(lines):
            if values[line, row] == values[line, row]:
                sums[code, line, 0] += weights[row]
                sums[code, line, 1] += weights[row] * values[line, row]
