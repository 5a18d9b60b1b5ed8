"""Canonical rows in groups, for the means of `stats.groups`."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from pullweight.core.arrays import Floats, Ints
from pullweight.stats.groups import group_codes, group_means
from pullweight.table.keys import key_hashes, numbers


def grouped(frame: pl.DataFrame, keys: Sequence[str]) -> tuple[Ints, pl.DataFrame]:
    """Each row's group, and a row of `keys` for each group, in order of first appearance."""
    columns = [frame.get_column(key) for key in keys]
    codes, first_rows = group_codes(key_hashes(columns), in_key_order=False)
    return codes, pl.DataFrame(columns)[first_rows]


def ratio_of_sums(groups: Ints, frame: pl.DataFrame, total: str, per: str = "games") -> Floats:
    """For each group, one column's sum over another's, in the rows that have both. NaN where none does."""
    totals, weights = (numbers(frame.get_column(name)).astype(np.float64, copy=False) for name in (total, per))
    return group_means(groups, totals / np.where(weights > 0, weights, np.nan), np.nan_to_num(weights))
