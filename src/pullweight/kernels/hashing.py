"""Hashes that are the same on every machine and in every release. Samples of players depend on them."""

import numpy as np
from numpy.typing import NDArray

from pullweight.core.arrays import Ints
from pullweight.kernels.compiled import kernel

_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
_FNV_START, _FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)
_PLUS, _NINE = b"+9"


def scrambled(keys: Ints) -> Ints:
    """A one-to-one hash of integers, whose high bits are evenly spread."""
    return (keys.astype(np.int64, copy=False).view(np.uint64) * _GOLDEN_RATIO).view(np.int64)


@kernel
def find_low_hashes(keys: Ints, highest: int, rows: Ints) -> int:
    """Put in `rows` those whose `scrambled` key is at most `highest`, and return how many."""
    found = 0
    for row in range(len(keys)):
        if np.int64(np.uint64(np.int64(keys[row])) * _GOLDEN_RATIO) <= highest:
            rows[found] = row
            found += 1
    return found


@kernel
def hash_texts(content: NDArray[np.uint8], lengths: NDArray[np.uint32], hashes: Ints) -> int:
    """Fill `hashes`, and return how many of the texts start with a digit or a sign."""
    start = numeric = 0
    for row in range(len(lengths)):
        value = _FNV_START
        for position in range(start, start + lengths[row]):
            value = (value ^ np.uint64(content[np.uint64(position)])) * _FNV_PRIME
        hashes[row] = np.int64(value)
        if lengths[row] and _PLUS <= content[start] <= _NINE:
            numeric += 1
        start += int(lengths[row])
    return numeric
