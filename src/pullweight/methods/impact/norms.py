"""What is usual for a row's cohort, period and playing time, and how far the row stands from it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from pullweight.core.arrays import Floats, Ints, ratio
from pullweight.core.errors import ModelError
from pullweight.methods.base import Baseline
from pullweight.methods.cohorts import Cohorts, Family, KeyCoder
from pullweight.methods.impact.lineups import lasting_variance
from pullweight.methods.periods import Periods
from pullweight.profile import Profile
from pullweight.stats.groups import group_codes, group_means, group_sums
from pullweight.table import cohort_columns, stat_columns
from pullweight.table.keys import key_hashes, numbers, per_game

FEWEST_ROWS = 10
LARGEST_STANDING = 10.0
# How many rows' worth of trust a cohort puts in its parent, and a period in the periods around it.
_PARENT_ROWS, _PERIOD_ROWS = 30, 100
# With more pairs of a widest cohort and a period, the model would be large and each pair nearly empty.
_MOST_DRIFTS = 20_000
# A role whose players are on for much longer or shorter, as a goaltender is, is not better or worse for that.
_MOST_TIME_FOR_A_ROLE = 1.35
# A rare deed, such as a red card, stands about this many spreads out.
_RARE_STANDING = 3.0
_MOSTLY = 0.9
# The share of the variance of durations that must lie within games, for them to be each player's own.
_OWN_TIME = 0.25
# A count grows by 1% for each 1% of time, and a rate not at all. Whole numbers need less proof.
_GROWTH_OF_A_COUNT, _GROWTH_OF_WHOLE_NUMBERS = 0.5, 0.15


class Standings(NamedTuple):
    """Tables are [term, row], with NaN for gaps. The terms are the stats, then playing time, then the result."""

    typical: Floats
    standing: Floats
    time: Floats
    """t: the row's playing time over the usual one, or 1."""


@dataclass
class Norms:
    cohorts: Cohorts
    periods: Periods
    rates: Floats
    """[stat, cohort]: the usual value; of a count, for each unit of playing time."""
    drifts: Floats
    """[stat, widest cohort, period]: what a period adds to the rate."""
    spreads: Floats
    """[stat, widest cohort]"""
    counts: Floats
    """[stat]: 1 for one that grows with playing time, or else 0."""
    times: Floats
    """[cohort]: the usual playing time, or NaN if players have none of their own."""
    outcome: Floats
    """[1]: the usual one."""

    @cached_property
    def widest(self) -> Ints:
        """[cohort]: the number of its widest cohort."""
        return _widest(self.cohorts)

    @property
    def has_time(self) -> bool:
        return bool(np.isfinite(self.times[0]))

    def as_baseline(self, weights: Floats, notes: list[str]) -> Baseline:
        arrays = {name: getattr(self, name) for name in ("rates", "drifts", "spreads", "counts", "times", "outcome")}
        arrays |= {"period_starts": self.periods.starts, "weights": weights}
        return Baseline(self.cohorts, arrays, {"periods": self.periods.names}, notes, self)

    @classmethod
    def in_baseline(cls, baseline: Baseline, stats: int) -> "Norms":
        """Raises `ModelError` if its tables do not fit together."""
        if baseline.prepared is None:
            names, keys = baseline.labels.get("periods"), baseline.cohorts.keys
            if not names or len(keys[0]) > 1:
                raise ModelError("its periods or cohorts are incomplete")
            widest = sum(len(key) <= 1 for key in keys)
            shapes: dict[str, tuple[int, ...]] = {"rates": (stats, len(keys)), "drifts": (stats, widest, len(names))}
            shapes |= {"spreads": (stats, widest), "counts": (stats,), "times": (len(keys),), "outcome": (1,)}
            baseline.expect(**shapes, period_starts=(len(names),), weights=(stats + 2,))
            periods = Periods(names, baseline.arrays["period_starts"])
            baseline.prepared = cls(baseline.cohorts, periods, **{name: baseline.arrays[name] for name in shapes})
        norms: Norms = baseline.prepared
        return norms

    def standings(self, profile: Profile, frame: pl.DataFrame, cohort: Ints) -> Standings:
        """Rows without a cohort get figures that mean nothing."""
        usual_time, widest = self.times[cohort], self.widest[cohort]
        known_time = np.minimum(durations(frame) / usual_time, LARGEST_STANDING)
        time = np.where(np.isnan(known_time), 1.0, known_time)
        drift = widest * len(self.periods.names) + self.periods.locate(frame)
        typical, standing = np.empty((2, len(self.counts) + 2, frame.height))
        typical[:-2] = self.rates.take(cohort, axis=1) + self.drifts.reshape(len(self.counts), -1).take(drift, axis=1)
        counts = self.counts[:, None] > 0
        if self.has_time:
            np.multiply(typical[:-2], time * usual_time, out=typical[:-2], where=counts)
        z = np.subtract(per_game(frame, stat_columns(profile)), typical[:-2], out=standing[:-2])
        with np.errstate(over="ignore"):
            z /= self.spreads.take(widest, axis=1)
        if self.has_time:
            np.multiply(z, time, out=z, where=~counts)
        z.clip(-LARGEST_STANDING, LARGEST_STANDING, out=z)
        typical[-2], standing[-2] = usual_time, known_time - 1
        typical[-1], standing[-1] = self.outcome, 2 * time * (numbers(frame.get_column("outcome")) - self.outcome)
        return Standings(typical, standing, time)


def _widest(cohorts: Cohorts) -> Ints:
    """A parent comes before its parts."""
    widest: Ints = np.cumsum([len(key) <= 1 for key in cohorts.keys]) - 1
    return widest


def durations(frame: pl.DataFrame) -> Floats:
    """NaN where there is none."""
    return numbers(frame.get_column("duration")) * 1.0 if "duration" in frame else np.full(frame.height, np.nan)


def large_cohorts(profile: Profile, rows: pl.DataFrame) -> tuple[Cohorts, Ints]:
    """The cohorts with enough rows, and each row's own or nearest one, or -1."""
    coder = KeyCoder()
    codes = coder.encode(rows, cohort_columns(profile))
    family = Family.of(coder.keys, len(profile.cohort))
    sizes = np.bincount(family.owners, np.bincount(codes, minlength=1)[family.members], len(family.cohorts))
    fewest = min(FEWEST_ROWS, profile.min_rows), profile.min_rows
    kept = [each for each, key in enumerate(family.cohorts) if sizes[each] >= fewest[len(key) > 1]]
    cohorts = Cohorts([family.cohorts[each] for each in kept], [int(sizes[each]) for each in kept])
    return cohorts, np.array([cohorts.find(key) for key in coder.keys], np.intp)[codes]


def has_own_times(rows: pl.DataFrame, game: Ints) -> bool:
    """Whether durations are how long each player took part, and not how long the game was."""
    duration = durations(rows)
    known = np.isfinite(duration)
    if not known.any() or not np.ptp(duration[known]):
        return False
    if np.bincount(game).mean() > 2:
        within = np.nanmean((duration - group_means(game, duration)[game]) ** 2)
        return bool(within > _OWN_TIME * duration[known].var())
    # With nobody else in the game to compare with: a game's length does not follow a player around.
    player = group_codes(key_hashes([rows.get_column("player")])[known], in_key_order=False).codes
    return bool(lasting_variance(player, duration[known] - duration[known].mean()) > _OWN_TIME * duration[known].var())


def fit_norms(profile: Profile, rows: pl.DataFrame, cohorts: Cohorts, cohort: Ints, game: Ints, timed: bool) -> Norms:
    """From rows that all have a cohort. They are `timed` if each has its own playing time."""
    periods, stats = Periods.of(rows), len(profile.stats)
    widest = _widest(cohorts)
    if (widest[-1] + 1) * len(periods.names) > _MOST_DRIFTS:
        periods = Periods.of(rows.drop("period", strict=False))
    tree, duration = _Tree(cohorts), durations(rows)
    times = np.full(len(cohorts), np.nan)
    time = np.ones(rows.height)
    if timed:
        overall, known = float(np.nanmean(duration)), np.isfinite(duration)
        total, count = tree.totals(group_sums(cohort, np.array([np.nan_to_num(duration), known])))
        own = ratio(total, count, overall)
        times = np.clip(overall, own / _MOST_TIME_FOR_A_ROLE, own * _MOST_TIME_FOR_A_ROLE)
        time = np.where(known, duration, times[cohort])

    shape = widest[-1] + 1, len(periods.names)
    outcome = np.array([rows.select(pl.col("outcome").mean().fill_null(0.5)).item()])
    rates, drifts = np.empty((stats, len(cohorts))), np.empty((stats, *shape))
    spreads, counts = np.empty((stats, shape[0])), np.zeros(stats)
    cell = widest[cohort] * shape[1] + periods.locate(rows)
    apart = shape[0] > 1 and "game" in rows and _one_to_a_game(widest[cohort], game)
    for stat, column in enumerate(stat_columns(profile)):
        values = per_game(rows, [column])[0]
        known = np.isfinite(values)
        some = slice(None) if known.all() else known
        values, own_cohort, own_cell = values[some], cohort[some], cell[some]
        counts[stat] = timed and _is_count(values, time[some])
        exposure = time[some] if counts[stat] else np.ones(len(values))
        unit = exposure.mean() if len(values) else 1.0
        sums = [group_sums(own_cohort, each, len(cohorts)) for each in (values, exposure)]
        rates[stat] = tree.rates(np.array(sums), _PARENT_ROWS * unit)
        rest = values - rates[stat][own_cohort] * exposure
        sums = [group_sums(own_cell, each, shape[0] * shape[1]).reshape(shape) for each in (rest, exposure)]
        drifts[stat] = _drifts(sums[0], sums[1], _PERIOD_ROWS * unit)
        rest -= drifts[stat].ravel()[own_cell] * exposure
        # What rounding leaves of a constant is no spread.
        rest[np.abs(rest) <= 1e-9 * np.abs(values)] = 0
        spreads[stat] = _spreads(rest, own_cohort, widest if apart else np.zeros_like(widest))
    return Norms(cohorts, periods, rates, drifts, spreads, counts, times, outcome)


class _Tree:
    """Which cohorts are parts of which."""

    def __init__(self, cohorts: Cohorts) -> None:
        depth = np.array([len(key) for key in cohorts.keys])
        self._parents = np.array([cohorts.find(key[:-1]) if len(key) > 1 else -1 for key in cohorts.keys])
        self._levels = [np.flatnonzero(depth == each) for each in range(2, depth.max() + 1)]

    def totals(self, sums: Floats) -> Floats:
        """[..., cohort]: the sums of each one's own rows and of its parts'."""
        totals = np.zeros((len(sums), len(self._parents)))
        totals[:, : sums.shape[1]] = sums
        for level in reversed(self._levels):
            totals += group_sums(self._parents[level], totals[:, level], len(self._parents))
        return totals

    def rates(self, sums_and_exposures: Floats, trust: float) -> Floats:
        """[cohort]: each one's rate, drawn toward its parent's."""
        sums, exposures = self.totals(sums_and_exposures)
        rates = ratio(sums, exposures, np.nan)
        for level in self._levels:
            rates[level] = (sums[level] + trust * rates[self._parents[level]]) / (exposures[level] + trust)
        return rates


def _one_to_a_game(widest: Ints, game: Ints) -> bool:
    """Whether the widest cohorts are kinds of game, such as modes, and not roles within one."""
    anyone = np.empty(game.max() + 1, np.intp)
    anyone[game] = widest
    mixed = np.bincount(game, anyone[game] != widest) > 0
    return bool(np.mean(~mixed & (np.bincount(game) > 1)) > _MOSTLY)


def _is_count(values: Floats, time: Floats) -> bool:
    size = np.abs(values)
    if not size.any() or not np.ptp(time):
        return True
    growth = size @ (time - time.mean()) / size.sum() * time.mean() / time.var()
    return bool(growth > (_GROWTH_OF_WHOLE_NUMBERS if np.array_equal(values, values.round()) else _GROWTH_OF_A_COUNT))


def _drifts(sums: Floats, exposures: Floats, trust: float) -> Floats:
    """[widest cohort, period]: each period's level, drawn toward that of it and its two neighbours together."""

    def around(table: Floats) -> Floats:
        padded = np.pad(table, ((0, 0), (1, 1)))
        return padded[:, :-2] + table + padded[:, 2:]

    drifts: Floats = (sums + trust * around(sums) / (around(exposures) + trust)) / (exposures + trust)
    return drifts


def _spreads(rest: Floats, cohort: Ints, kinds: Ints) -> Floats:
    """[kind of game]: one unit for all its roles, so that a goal is worth the same whoever scores it.

    A cohort counts as far as it varies, so saves are measured among goalkeepers. Infinite for a constant.
    """
    largest = np.abs(rest).max(initial=0) or 1.0
    squares = (rest / largest) ** 2
    rows, second, fourth = (group_sums(cohort, each, len(kinds)) for each in (np.ones(len(rest)), squares, squares**2))
    among_doers = ratio(second**2, rows)
    total = group_sums(kinds, second)
    variance = ratio(np.maximum(group_sums(kinds, among_doers), group_sums(kinds, fourth) / _RARE_STANDING**2), total)
    return np.where(variance > 0, np.sqrt(variance) * largest, np.inf)
