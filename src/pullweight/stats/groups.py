"""Rows in groups: a code for each group, and sums and weighted means by code."""

from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pullweight.core.arrays import Floats, Ints
from pullweight.kernels.grouping import add_by_code, fill_slots, number_keys, number_runs, sum_by_code

_FIRST_SLOTS = 1 << 13
_GLANCE_ROWS = 2_000


class GroupCodes(NamedTuple):
    codes: Ints
    """Each row's group, counting from 0."""
    first_rows: Ints
    """The row where each group first appears."""


class GroupCoder:
    """Gives each distinct integer key in a stream of batches a code, from 0 in order of first appearance."""

    def __init__(self) -> None:
        self.size = 0
        # Keys that come in ascending order need no hash table, so there is none until one does not.
        self._ascending: list[Ints] = []
        self._slots: Ints | None = None

    def codes(self, keys: Ints) -> GroupCodes:
        """The code of each key, and the rows where new ones first appear."""
        keys = _for_kernel(keys)
        codes, new_rows, known = np.empty(len(keys), np.int32), np.empty(len(keys), np.int32), self.size
        if self._slots is None:
            last = int(self._ascending[-1][-1]) if known else 0
            if (new := number_runs.over(len(keys))(keys, True, last, known, codes, new_rows)) >= 0:
                self._ascending += [keys[new_rows[:new]]] if new else []
                self.size += new
                return GroupCodes(codes, new_rows[:new])
            earlier, self._ascending = np.concatenate([keys[:0], *self._ascending]), []
            self._slots = _hash_table(np.column_stack([earlier, np.arange(1, known + 1, dtype=np.int64)]), known)
        size, done, number = np.array([known], np.int64), 0, number_keys.over(len(keys))
        while (done := number(keys, done, self._slots, known, size, codes, new_rows)) < len(keys):
            self._slots = _hash_table(self._slots, int(size[0]))
        self.size = int(size[0])
        return GroupCodes(codes, new_rows[: self.size - known])


def long_runs(keys: Ints) -> GroupCodes | None:
    """A code for each run of equal keys, if the first rows show that runs are long, as they are in sorted rows."""
    if len(keys) < _GLANCE_ROWS or 4 * np.count_nonzero(np.diff(keys[:_GLANCE_ROWS])) > _GLANCE_ROWS:
        return None
    codes, first_rows = np.empty((2, len(keys)), np.int32)
    return GroupCodes(codes, first_rows[: number_runs(_for_kernel(keys), False, 0, 0, codes, first_rows)])


def _for_kernel(keys: Ints) -> Ints:
    return np.ascontiguousarray(keys, np.int32 if keys.dtype == np.int32 else np.int64)


def _hash_table(entries: Ints, keys: int) -> Ints:
    """A table of some entries, with room for at least as many again."""
    room = max(_FIRST_SLOTS, (8 if keys < 1 << 19 else 4) * keys)
    slots = np.zeros((1 << (room - 1).bit_length(), 2), np.int64)
    fill_slots.over(len(entries))(entries, slots)
    return slots


class GroupMeans:
    """Weighted means by group of some `lines` of values, gathered from batches of rows. NaN counts for nothing."""

    def __init__(self, lines: int) -> None:
        self._room = self._sums = np.zeros((lines, 0, 2))

    def add(self, codes: Ints, values: Floats, weights: Floats, groups: int) -> None:
        """Add rows, with codes from 0 to under `groups`. `values` are [line, row], and `weights` that or [row]."""
        lines, known, _ = self._sums.shape
        if groups > self._room.shape[1]:
            self._room = np.zeros((lines, max(groups, 4 * known), 2))
            self._room[:, :known] = self._sums
        self._sums = self._room[:, : max(known, groups)]
        weights, values = (
            np.ascontiguousarray(np.atleast_2d(weights), np.float64),
            np.ascontiguousarray(values, np.float64),
        )
        add_by_code.over(values.size)(np.ascontiguousarray(codes, np.int32), weights, values, self._room)

    @classmethod
    def of(cls, codes: Ints, values: Floats, weights: Floats, groups: int) -> "GroupMeans":
        means = cls(len(values))
        means.add(codes, values, weights, groups)
        return means

    def weights(self) -> Floats:
        """[line, group]: the sum of the weights of the known values."""
        return self._sums[..., 0]

    def means(self) -> Floats:
        """[line, group]: NaN where a group has no value."""
        with np.errstate(invalid="ignore"):
            return self._sums[..., 1] / self.weights()


def group_codes(*keys: NDArray[Any], in_key_order: bool = True) -> GroupCodes:
    """Number the distinct combinations of some keys, as `GroupCoder` does for a stream.

    Parameters
    ----------
    *keys : arrays of integers or flags
        A value for each row.
    in_key_order : bool
        Whether codes follow the keys' sorted order, so that the order of the rows does not matter. If not, they follow
        the order of first appearance.

    Examples
    --------
    >>> group_codes(np.array([7, -1, 7, 7]), np.array([2, 2, 2, 1])).codes.tolist()
    [2, 0, 2, 1]
    """
    codes, first_rows = GroupCoder().codes(keys[0])
    for key in keys[1:]:
        within = GroupCoder().codes(key)[0]
        codes, first_rows = GroupCoder().codes(codes.astype(np.int64) << 32 | within)
    if not in_key_order:
        return GroupCodes(codes.astype(np.intp), first_rows.astype(np.intp))
    order = np.lexsort([key[first_rows] for key in reversed(keys)])
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return GroupCodes(places.take(codes), first_rows[order].astype(np.intp))


def group_sums(codes: Ints, values: NDArray[Any], groups: int = 0) -> Floats:
    """[..., group]: the sums of `values`, which is [..., row]. There are at least `groups` of them."""
    if values.ndim == 1:
        return np.bincount(codes, values, groups).astype(np.float64, copy=False)
    lines = np.ascontiguousarray(values, np.float64).reshape(prod(values.shape[:-1]), len(codes))
    sums = np.zeros((len(lines), _group_count(codes, groups)))
    sum_by_code.over(lines.size)(np.ascontiguousarray(codes, np.intp), lines, sums)
    return sums.reshape(*values.shape[:-1], sums.shape[1])


def _group_count(codes: Ints, least: int) -> int:
    if codes.min(initial=0) < 0:
        raise ValueError("codes count from 0")
    return max(least, int(codes.max(initial=-1)) + 1)


def group_means(codes: Ints, values: Floats, weights: Floats | None = None, groups: int = 0) -> Floats:
    """The weighted mean of each group, over the values that are known.

    Parameters
    ----------
    codes : array of integers
        Each row's group, counting from 0.
    values : array [..., row]
        NaN is a missing value, which counts for nothing.
    weights : array, optional
        Each row's weight, such as its games. 1 by default.
    groups : int
        The least number of groups.

    Returns
    -------
    array [..., group]
        NaN where a group has no value.

    Examples
    --------
    >>> group_means(np.array([0, 0, 1, 2]), np.array([1, 5, 2, np.nan]), np.array([3, 1, 1, 1])).tolist()
    [2.0, 2.0, nan]
    """
    lines = values.reshape(prod(values.shape[:-1]), len(codes))
    weights = np.broadcast_to(1.0 if weights is None else weights, len(codes))
    groups = _group_count(codes, groups)
    return GroupMeans.of(codes, lines, weights, groups).means().reshape(*values.shape[:-1], groups)
