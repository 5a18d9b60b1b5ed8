"""Numbering the distinct keys of a stream, and summing by those numbers."""

import numpy as np

from pullweight.core.arrays import Floats, Ints
from pullweight.kernels.compiled import kernel
from pullweight.kernels.simd import prefetch

# Not the multiplier of `hashing.scrambled`, by which a sample's players all hash low and would crowd the first slots.
_SILVER_RATIO = np.uint64(0x6A09E667F3BCC909)
# With more groups than this, most look-ups miss the cache, so each is started some rows ahead.
_CACHED_GROUPS = 10_000
_AHEAD = 64
# A slot of the hash table holds a key, and its code plus one (0 while empty).
_KEY, _CODE = range(2)


@kernel
def number_runs(keys: Ints, ascending: bool, last_key: int, groups: int, codes: Ints, new_rows: Ints) -> int:
    """Number the runs of equal keys, going on from `groups` earlier ones, and return how many are new.

    Return -1 if the keys are to be `ascending` and are not.
    """
    code = groups - 1
    for row in range(len(keys)):
        if keys[row] != last_key or code < 0:
            if ascending and keys[row] < last_key and code >= 0:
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
            prefetch(slots, 2 * np.int64(np.uint64(np.int64(ahead)) * _SILVER_RATIO >> shift))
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
    slot = np.uint64(key) * _SILVER_RATIO >> shift
    while slots[slot, _KEY] != key and slots[slot, _CODE] != 0:
        slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
    return slot


@kernel
def sum_by_code(codes: Ints, values: Floats, sums: Floats) -> None:
    """Add `values`, which is [line, row], to `sums`, which is [line, code]."""
    # Lines take turns, so that in a run of one code no row waits for the last one's store.
    for position in range(len(codes)):
        row = np.uint64(position)
        code = np.uint64(codes[row])
        for line in range(len(values)):
            sums[np.uint64(line), code] += values[np.uint64(line), row]


@kernel
def add_by_code(codes: Ints, weights: Floats, values: Floats, sums: Floats) -> None:
    """For each value that is not NaN, add its weight and its weighted value to `sums`, which is [line, code, 2].

    `values` are [line, row]. So are `weights`, unless they have one line for all.
    """
    last = np.uint64(max(len(codes) - 1, 0))
    for line in range(len(values) if len(codes) else 0):
        own, code, weight, total = sums[line], np.uint32(codes[0]), 0.0, 0.0
        weighing = weights[line if len(weights) > 1 else 0]
        for position in range(len(codes)):
            row = np.uint64(position)
            # A run of one code is summed apart, so that no row waits for the last one's store.
            if np.uint32(codes[row]) != code:
                own[code, 0] += weight
                own[code, 1] += total
                code, weight, total = np.uint32(codes[row]), 0.0, 0.0
                prefetch(own, 2 * int(codes[min(row + np.uint64(_AHEAD), last)]))
            if values[line, row] == values[line, row]:
                weight, total = weight + weighing[row], total + weighing[row] * values[line, row]
        own[code, 0] += weight
        own[code, 1] += total
