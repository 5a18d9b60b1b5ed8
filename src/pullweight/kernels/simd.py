"""Eight floats as one value, for loops that work across a row's few variables, where Numba would not vectorise.

These are the operations as the interpreter runs them. `lane_instructions` gives each its machine code, which checks no
bounds. Indices count from the start of a contiguous array, whatever its shape.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pullweight.core.arrays import Floats

WIDTH = 8


def load(array: Floats, index: int) -> Floats:
    return array.ravel()[index : index + WIDTH].copy()


def store(array: Floats, index: int, lanes: Floats) -> None:
    array.ravel()[index : index + WIDTH] = lanes


def prefetch(array: NDArray[Any], index: int) -> None:
    """Start fetching a value that will be needed soon. Any index is safe."""


def splat(value: float) -> Floats:
    return np.full(WIDTH, value)


def from_integers(lanes: Floats) -> Floats:
    """The values of lanes whose bits are those of 64-bit integers."""
    return lanes.view(np.int64).astype(np.float64)


def total_of(lanes: Floats) -> float:
    return float(np.add.reduce(lanes))


def lesser(new: Floats, old: Floats) -> Floats:
    """NaN in `new` is ignored."""
    return np.where(new < old, new, old)


def greater(new: Floats, old: Floats) -> Floats:
    """NaN in `new` is ignored."""
    return np.where(new > old, new, old)


def where_known(test: Floats, lanes: Floats) -> Floats:
    """`lanes`, with 0 where `test` is NaN."""
    return np.where(test == test, lanes, 0.0)


def transpose(source: Floats, start: int, step: int, target: Floats, first: int, stride: int) -> None:
    """Copy a square between flat arrays, turning its lines into columns."""
    for lane in range(WIDTH):
        target[first + lane * stride :][:WIDTH] = source[start + lane :: step][:WIDTH]


def padded(array: Floats, filler: float = 0.0) -> Floats:
    """A copy whose last axis is a whole number of lanes."""
    result = aligned(*array.shape[:-1], -(-array.shape[-1] // WIDTH) * WIDTH)
    result[..., : array.shape[-1]], result[..., array.shape[-1] :] = array, filler
    return result


def aligned(*shape: int) -> Floats:
    """Zeros that start on a cache line."""
    spare = np.zeros(int(np.prod(shape)) + WIDTH)
    return spare[-spare.ctypes.data // 8 % WIDTH :][: len(spare) - WIDTH].reshape(shape)
