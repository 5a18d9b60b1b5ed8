"""A kernel's arguments as the plain numbers and addresses that machine code takes."""

import ctypes
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from pullweight.kernels.simd import COLUMN_TYPES


class Array(NamedTuple):
    """Passed as its address, and then its length along each axis."""

    dtype: np.dtype[Any]
    dimensions: int


class Group(NamedTuple):
    """A tuple, passed member by member."""

    kind: type[tuple[Any, ...]]
    members: tuple["Layout", ...]


Layout = Array | Group | type[bool] | type[int] | type[float]
"""All that decides how some arguments are compiled."""

_C_TYPES = {bool: ctypes.c_int64, int: ctypes.c_int64, float: ctypes.c_double}
_COLUMN_CODES = {np.dtype(kind): code for code, kind in enumerate(COLUMN_TYPES)}


def flattened(arguments: tuple[Any, ...]) -> tuple[Layout, list[Any]]:
    """The layout of some arguments, and their values. The arrays must outlive the values."""
    values: list[Any] = []
    return _flatten(arguments, values), values


def _flatten(value: Any, values: list[Any]) -> Layout:
    if isinstance(value, np.ndarray):
        values += _address(value), *value.shape
        return Array(value.dtype, value.ndim)
    if isinstance(value, tuple):
        return Group(type(value), tuple([_flatten(member, values) for member in value]))
    if isinstance(value, list):
        table = [number for column in value for number in (_address(column), _COLUMN_CODES[column.dtype])]
        values += (ctypes.c_int64 * len(table))(*table), len(value), 2
        return Array(np.dtype(np.int64), 2)
    kind = bool if isinstance(value, bool | np.bool_) else int if isinstance(value, int | np.integer) else float
    values.append(kind(value))
    return kind


def _address(array: np.ndarray[Any, Any]) -> int:
    if not array.flags.c_contiguous:
        raise TypeError("a kernel takes contiguous arrays")
    return array.ctypes.data


def c_types(layout: Layout) -> Iterator[Any]:
    """The C type of each flattened value."""
    if isinstance(layout, Array):
        yield from (ctypes.c_void_p, *[ctypes.c_int64] * layout.dimensions)
    elif isinstance(layout, Group):
        for member in layout.members:
            yield from c_types(member)
    else:
        yield _C_TYPES[layout]
