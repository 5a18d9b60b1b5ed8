"""Rows in groups: a code for each group, and sums and weighted means by code."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pullweight.core.arrays import Floats, Ints, ratio
from pullweight.kernels.grouping import Grouper as GroupCoder

__all__ = ["GroupCoder", "GroupCodes", "group_codes", "group_means", "group_sums"]


class GroupCodes(NamedTuple):
    codes: Ints
    """Each row's group, counting from 0."""
    first_rows: Ints
    """The row where each group first appears."""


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
    codes, first_rows = GroupCoder().codes(keys[0].astype(np.int64, copy=False))
    for key in keys[1:]:
        within = GroupCoder().codes(key.astype(np.int64, copy=False))[0]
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
    groups = max(groups, int(codes.max(initial=-1)) + 1)
    return np.array([group_sums(codes, line, groups) for line in values]).reshape(*values.shape[:-1], groups)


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
    weights = np.ones(len(codes)) if weights is None else weights
    missing = np.isnan(values)
    if missing.any():
        values, weights = np.where(missing, 0.0, values), np.where(missing, 0.0, weights)
    return ratio(group_sums(codes, values * weights, groups), group_sums(codes, weights, groups), np.nan)
