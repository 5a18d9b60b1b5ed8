"""The rows of a player who changes one stat by one SD.

Stats are tied together: more damage takes more hits, and raises the share of damage. So each change is made alone, and
also linked, with the other stats moving as they do among rows with the same result.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from pullweight.core.arrays import Floats, Ints, ratio
from pullweight.evaluation.dataset import Dataset, codes_of
from pullweight.stats.groups import group_codes, group_means
from pullweight.table import cohort_columns, stat_column
from pullweight.table.keys import per_game
from pullweight.table.partitions import in_threads

CHANGES = (("raise", False), ("lower", False), ("raise", True), ("lower", True))
"""Which way the stat goes, and whether the others follow."""
# A stat is a count if one value holds this share of its games.
_COUNT_SHARE = 0.05
_BLOCK_ROWS = 8_000
_GOLDEN_RATIO = (5**0.5 - 1) / 2


class Farmer:
    """Changes the rows at `probes`, by what is usual in all the rows."""

    def __init__(self, rows: Dataset, probes: Ints) -> None:
        self._columns = list(map(stat_column, rows.profile.every_stat))
        self._frame = rows.source[rows.place[probes]]
        self._games = rows.games[probes]
        everyone = per_game(rows.frame, self._columns)
        self._values = everyone[:, probes]
        self.deviations, self._links = _deviations_and_links(rows, everyone, probes)
        self._least, self._most = (extreme.reduce(everyone, axis=1)[:, None, None] for extreme in (np.fmin, np.fmax))
        self._counts = {} if rows.profile.columns.games else _counts(everyone)

    def farmed(self, stats: list[int]) -> pl.DataFrame:
        """The rows as they are, and then once for each of `CHANGES` to each of these stats."""
        values = np.concatenate([self._values[:, None], *in_threads(self._changed, stats)], axis=1)
        rows = self._frame.drop(self._columns)[np.tile(np.arange(self._frame.height), values.shape[1])]
        lines = zip(self._columns, values * self._games, strict=True)
        return rows.hstack([pl.Series(name, line.ravel(), nan_to_null=True) for name, line in lines])

    def _changed(self, stat: int) -> Floats:
        """[stat, change, probe]"""
        alone = np.eye(len(self._columns))[stat]
        steps = [(self._links[stat] if linked else alone) * (1 if way == "raise" else -1) for way, linked in CHANGES]
        shifts = np.array(steps).T[:, :, None] * self.deviations[:, None]
        shifts *= (self.deviations[stat] > 0) & ~np.isnan(self._values[stat])
        # Nobody can die fewer than no times, or have more than all of the damage.
        values: Floats = (self._values[:, None] + shifts).clip(self._least, self._most)
        for index, possible in self._counts.items():
            values[index] = _in_whole_steps(values[index], possible)
        return values


def _counts(values: Floats) -> dict[int, Floats]:
    """The stats that are counts, or mostly zero, with the values that each takes."""
    tallies = in_threads(lambda line: np.unique(line[~np.isnan(line)], return_counts=True), list(values))
    return {
        stat: possible
        for stat, (possible, times) in enumerate(tallies)
        if len(possible) > 1 and times.max() > max(1, _COUNT_SHARE * times.sum())
    }


def _in_whole_steps(values: Floats, possible: Floats) -> Floats:
    """Values moved to the possible one above or below, so as to keep the mean.

    A tenth of a pentakill is one in every tenth game. In every game it would outrank all those with none.
    """
    above = np.searchsorted(possible, values).clip(1, len(possible) - 1)
    low, high = possible[above - 1], possible[above]
    evenly_spread = (0.5 + _GOLDEN_RATIO * np.arange(values.shape[-1])) % 1
    return np.where(np.isnan(values), np.nan, np.where(values - low > evenly_spread * (high - low), high, low))


def _deviations_and_links(rows: Dataset, values: Floats, probes: Ints) -> tuple[Floats, Floats]:
    """[stat, probe]: the SD in the row's cohort. [stat, stat]: correlations within cohorts, given the result."""
    cohort, standings, deviations = _Cohorts.of(rows), np.empty_like(values), np.empty((len(values), len(probes)))
    result, _ = _standardised(rows.win_rate, rows.games, cohort)

    def standardise(stat: int) -> None:
        standing, deviation = _standardised(values[stat], rows.games, cohort)
        known = result * (standing != 0)
        standings[stat] = standing - known * (standing @ known) / (known @ known or 1)
        deviations[stat] = deviation[probes]

    list(in_threads(standardise, range(len(values))))
    # In blocks that stay in the processor's cache.
    blocks = np.array_split(standings, 1 + len(rows) // _BLOCK_ROWS, axis=1)
    squares = np.sum([np.square(block) @ (block != 0).T.astype(np.float64) for block in blocks], axis=0)
    links = ratio(standings @ standings.T, np.sqrt(squares * squares.T))
    np.fill_diagonal(links, 1)
    return deviations, links


def _standardised(values: Floats, games: Floats, cohorts: "_Cohorts") -> tuple[Floats, Floats]:
    """Each row's z-score times the root of its games, or 0 where it is missing; and its cohort's SD."""
    missing = np.isnan(values)
    # Squares of the values as they are could overflow.
    scale = np.fmax.reduce(np.abs(values), initial=0) or 1
    values, weights = np.where(missing, 0, values / scale), games * ~missing
    means = [np.nan_to_num(group_means(codes, values, weights)) for codes in cohorts.levels]
    variances = [
        group_means(codes, np.square(values - mean.take(codes)), weights)
        for codes, mean in zip(cohorts.levels, means, strict=True)
    ]
    deviations = np.sqrt(np.nan_to_num(np.concatenate(variances)))
    deviations[deviations < 1e-13] = 0
    offset = values - np.concatenate(means).take(cohorts.used)
    standing = offset * ratio(np.ones(1), deviations).take(cohorts.used) * np.sqrt(weights)
    return standing, (deviations * scale).take(cohorts.used)


class _Cohorts(NamedTuple):
    levels: list[Ints]
    """For each depth, widest first: a code for each row's cohort."""
    used: Ints
    """Each row's narrowest cohort that is large enough, counting through the levels."""

    @classmethod
    def of(cls, rows: Dataset) -> "_Cohorts":
        codes = used = np.zeros_like(rows.player)
        levels, before = [], 0
        for column in cohort_columns(rows.profile) or [""]:
            codes = group_codes(codes, codes_of(rows.frame, column)).codes
            sizes = np.bincount(codes)
            used = np.where(sizes[codes] >= (rows.profile.min_rows if before else 0), before + codes, used)
            levels.append(codes)
            before += len(sizes)
        return cls(levels, used)
