"""Rows in groups (a game, a team in a game, a player), compared in random pairs.

Pairs need no group to be complete, so the answers hold for a sample and for a sheet of one team.
"""

from functools import cached_property

import numpy as np
import polars as pl

from pullweight.core.arrays import Flags, Floats, Ints
from pullweight.stats.groups import group_codes, group_means, group_sums
from pullweight.table.keys import key_hashes

_FEWEST_PAIRS = 8
# Real files have a few slips.
_AGREEMENT = 0.95


class Grouping:
    """The rows that have the same values in all of `keys`. A row that lacks one is in no group."""

    def __init__(self, *keys: pl.Series) -> None:
        known = np.logical_and.reduce([key.is_not_null().to_numpy() for key in keys])
        self._rows = np.flatnonzero(known)
        self._group = group_codes(key_hashes(keys)[known], in_key_order=False).codes
        self.sizes = np.bincount(self._group)
        self.codes = pl.repeat(None, len(known), dtype=pl.Int64, eager=True).scatter(self._rows, self._group)

    @cached_property
    def pairs(self) -> tuple[Ints, Ints]:
        """The two rows of each pair."""
        shuffled = np.random.default_rng(0).permutation(len(self._rows))
        return self._neighbours(shuffled[np.argsort(self._group[shuffled], kind="stable")])

    def _neighbours(self, order: Ints) -> tuple[Ints, Ints]:
        """Each row with the next in this order, where both are of one group."""
        together = self._group[order[1:]] == self._group[order[:-1]]
        return self._rows[order[:-1][together]], self._rows[order[1:][together]]

    @cached_property
    def members(self) -> Ints:
        """One row of each group."""
        members = np.empty(len(self.sizes), np.int64)
        members[self._group] = self._rows
        return members

    @property
    def usual_size(self) -> float:
        return float(np.median(self.sizes)) if len(self.sizes) else 0.0

    def shares(self, cells: pl.Series) -> bool | None:
        """Whether a group's rows have the same value, beyond what a commonest value explains. None: too few pairs."""
        same = self._same(cells)
        if len(same) < _FEWEST_PAIRS:
            return None
        differing = 1 - share(same)
        if not 0 < differing <= 1 - _AGREEMENT:
            return not differing
        chance = float(np.square(cells.drop_nulls().unique_counts().to_numpy() / cells.count()).sum())
        return differing <= (1 - _AGREEMENT) * (1 - chance)

    def agreement(self, cells: pl.Series, without_pairs: float = 0) -> float:
        """The share of pairs that have the same value."""
        same = self._same(cells)
        return share(same) if len(same) else without_pairs

    def _same(self, cells: pl.Series) -> pl.Series:
        """For each pair that has both values, whether they are equal."""
        return (cells.gather(self.pairs[0]) == cells.gather(self.pairs[1])).drop_nulls()

    def successive(self, times: pl.Series | None) -> tuple[Ints, Ints]:
        """Each row with the next of its group: in order of `times`, or else as they stand."""
        when = np.zeros(len(self._rows)) if times is None else times.to_physical().fill_null(0).to_numpy()[self._rows]
        return self._neighbours(np.lexsort((when, self._group)))

    def spread_within(self, values: Floats) -> float:
        """The share of the variance that lies within groups; NaN with too few pairs."""
        gaps = values[self.pairs[0]] - values[self.pairs[1]]
        gaps = gaps[~np.isnan(gaps)]
        variance = np.nanvar(values) if len(gaps) >= _FEWEST_PAIRS else 0
        return float(np.mean(gaps**2) / 2 / variance) if variance else np.nan

    def distinct(self, cells: pl.Series) -> Ints:
        """How many different values each group has."""
        firsts = pl.DataFrame({"group": self.codes, "value": cells}).drop_nulls().unique()
        return np.bincount(firsts["group"].to_numpy(), minlength=len(self.sizes))

    def sums(self, values: Floats | Flags) -> Floats:
        """Each group's sum of the values that are there."""
        return group_sums(self._group, np.nan_to_num(values[self._rows]))

    def means(self, values: Floats) -> Floats:
        """For each row, the mean of its group."""
        result = np.full(len(values), np.nan)
        result[self._rows] = np.nan_to_num(group_means(self._group, values[self._rows]))[self._group]
        return result


def pearson(first: Floats, second: Floats) -> float:
    """The correlation over the rows that have both; NaN if either is constant there."""
    both = ~(np.isnan(first) | np.isnan(second))
    first, second = first[both], second[both]
    if len(first) < 3 or np.ptp(first) == 0 or np.ptp(second) == 0:
        return np.nan
    return float(np.corrcoef(first / np.abs(first).max(), second / np.abs(second).max())[0, 1])


def share(flags: Flags | pl.Series) -> float:
    """The share that is true, of those that are known; 0 of none."""
    known = flags.count() if isinstance(flags, pl.Series) else len(flags)
    return float(flags.sum()) / known if known else 0.0
