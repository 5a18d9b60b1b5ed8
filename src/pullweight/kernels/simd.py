"""Eight floats as one value, for loops that work across a row's few variables, where Numba would not vectorise.

These are the operations as the interpreter runs them. `simd_instructions` gives each its machine code, which checks no
bounds. Indices count from the start of a contiguous array, whatever its shape.
"""

from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pullweight.core.arrays import Floats

WIDTH = 8
COLUMN_TYPES = (np.float64, np.int64, np.int32, np.uint32)

Columns = list[NDArray[Any]]
"""Contiguous arrays of `COLUMN_TYPES`, in any mixture. One piece of machine code serves every mixture."""


def load(array: Floats, index: int) -> Floats:
    return array.ravel()[index : index + WIDTH].copy()


def load_first(array: Floats, index: int, count: int) -> Floats:
    """`load`, where only `count` values may be read. The rest are 0."""
    vector, values = np.zeros(WIDTH), array.ravel()[index : index + min(count, WIDTH)]
    vector[: len(values)] = values
    return vector


def load_column(columns: Columns, column: int, row: int, count: int) -> Floats:
    """`load_first` from one of the columns, as floats."""
    return load_first(columns[column], row, count)


def load_one(array: Floats, index: int) -> Floats:
    """One value, in every place."""
    return splat(array.ravel()[index])


def store(array: Floats, index: int, vector: Floats) -> None:
    array.ravel()[index : index + WIDTH] = vector


def prefetch(array: NDArray[Any], index: int | np.int64) -> None:
    """Start fetching a value that will be needed soon. Any index is safe."""


def splat(value: float) -> Floats:
    return np.full(WIDTH, value)


def total_of(vector: Floats) -> float:
    return float(np.add.reduce(vector))


def lesser(new: Floats, old: Floats) -> Floats:
    """NaN in `new` is ignored."""
    return np.where(new < old, new, old)


def greater(new: Floats, old: Floats) -> Floats:
    """NaN in `new` is ignored."""
    return np.where(new > old, new, old)


def where_known(test: Floats, vector: Floats) -> Floats:
    """`vector`, with 0 where `test` is NaN."""
    return np.where(test == test, vector, 0.0)


def transpose(source: Floats, start: int, step: int, target: Floats, first: int, stride: int) -> None:
    """Copy a square between arrays, turning its lines into columns."""
    for line in range(WIDTH):
        target[first + line * stride :][:WIDTH] = source.ravel()[start + line :: step][:WIDTH]


def padded(array: Floats, filler: float = 0.0) -> Floats:
    """A copy whose last axis is a whole number of vectors."""
    result = aligned(*array.shape[:-1], -(-array.shape[-1] // WIDTH) * WIDTH)
    result[..., : array.shape[-1]], result[..., array.shape[-1] :] = array, filler
    return result


def aligned(*shape: int) -> Floats:
    """Zeros that start on a cache line."""
    spare = np.zeros(prod(shape) + WIDTH)
    return spare[-spare.ctypes.data // 8 % WIDTH :][: len(spare) - WIDTH].reshape(shape)
