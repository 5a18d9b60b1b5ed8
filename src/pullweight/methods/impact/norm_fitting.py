"""From rows to `Norms`."""

import numpy as np
import polars as pl

from pullweight.core.arrays import Floats, Ints, ratio
from pullweight.methods.cohorts import Cohorts, Family, KeyCoder
from pullweight.methods.impact.lineups import dot, lasting_variance
from pullweight.methods.impact.norms import FEWEST_ROWS, Norms, durations, widest_cohorts
from pullweight.methods.periods import Periods
from pullweight.profile import Profile
from pullweight.stats.groups import group_codes, group_means, group_sums
from pullweight.table import cohort_columns, stat_columns
from pullweight.table.keys import key_hashes, numbers

# How many rows' worth of trust a cohort puts in its parent, and a period in the periods around it.
_PARENT_ROWS, _PERIOD_ROWS = 60, 100
# With more pairs of a widest cohort and a period, the model would be large and each pair nearly empty.
_MOST_DRIFTS = 20_000
# A role whose players are on for much longer or shorter is not that much better or worse.
_MOST_TIME_FOR_A_ROLE = 1.35
# One that is on for this many times as long, as a goaltender is, plays by other rules and is no better at all.
_TIME_OF_A_ROLE_APART = 2.0
# A rare deed, such as a red card, stands about this many spreads out.
_RARE_STANDING = 3.0
_MOSTLY = 0.9
# The share of the variance of durations that must lie within games, for them to be each player's own.
_OWN_TIME = 0.25
# A count grows by 1% for each 1% of time, and a rate not at all. Whole numbers need less proof.
_GROWTH_OF_A_COUNT, _GROWTH_OF_WHOLE_NUMBERS = 0.5, 0.15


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


def _are_own_times(duration: Floats, rows: pl.DataFrame, game: Ints) -> bool:
    """Whether durations are how long each player took part, and not how long the game was."""
    known = np.isfinite(duration)
    if not known.any() or not np.ptp(duration[known]):
        return False
    if np.bincount(game).mean() > 2:
        within = np.nanmean((duration - group_means(game, duration)[game]) ** 2)
        return bool(within > _OWN_TIME * duration[known].var())
    # With nobody else in the game to compare with: a game's length does not follow a player around.
    player = group_codes(key_hashes([rows.get_column("player")])[known], in_key_order=False).codes
    return bool(lasting_variance(player, duration[known] - duration[known].mean()) > _OWN_TIME * duration[known].var())


def fit_norms(profile: Profile, rows: pl.DataFrame, cohorts: Cohorts, cohort: Ints, game: Ints) -> Norms:
    """From rows that all have a cohort."""
    periods, widest, tree, duration = Periods.of(rows), widest_cohorts(cohorts), _Tree(cohorts), durations(rows)
    if (widest[-1] + 1) * len(periods.names) > _MOST_DRIFTS:
        periods = Periods.of(rows.drop("period", strict=False))
    times, time, timed = np.full(len(cohorts), np.nan), None, _are_own_times(duration, rows, game)
    if timed:
        times = _usual_times(tree, cohort, duration)
        time = np.where(np.isnan(duration), times[cohort], duration)

    # A cell is a cohort in a period. Rates and drifts need only the cells' sums.
    period = periods.locate(rows)
    cell, firsts = group_codes(cohort * len(periods.names) + period, in_key_order=False)
    of_cell, shape = cohort[firsts], (widest[-1] + 1, len(periods.names))
    drift_of_cell = widest[of_cell] * shape[1] + period[firsts]
    apart = shape[0] > 1 and _one_to_a_game(widest[cohort], game)
    kinds, every_row = widest if apart else np.zeros_like(widest), _Known(cell, len(firsts), time)

    stats = len(profile.stats)
    rates, drifts = np.empty((stats, len(cohorts))), np.empty((stats, *shape))
    spreads, counts = np.empty((stats, shape[0])), np.zeros(stats)
    for stat, column in enumerate(stat_columns(profile)):
        values, known = numbers(rows.get_column(column)).astype(np.float64, copy=False), every_row
        if rows.get_column(column).has_nulls():
            some = np.flatnonzero(~np.isnan(values))
            values, known = values[some], _Known(cell[some], len(firsts), None if time is None else time[some])
        counts[stat] = known.grow_with_time(values)
        sums, exposures = group_sums(known.cell, values, len(firsts)), known.times if counts[stat] else known.rows
        unit = exposures.sum() / max(len(values), 1) or 1.0
        rates[stat] = tree.rates(group_sums(of_cell, np.array([sums, exposures])), _PARENT_ROWS * unit)
        levels = np.nan_to_num(rates[stat][of_cell])
        over = group_sums(drift_of_cell, np.array([sums - levels * exposures, exposures]), shape[0] * shape[1])
        drifts[stat] = _drifts(over[0].reshape(shape), over[1].reshape(shape), _PERIOD_ROWS * unit)
        levels += drifts[stat].ravel()[drift_of_cell]
        squares, unit = known.squares(values, levels, bool(counts[stat]))
        sizes, squares = group_sums(of_cell, np.array([known.rows, squares]), len(cohorts))
        spread = _spreads(sizes, squares, kinds) * unit
        spreads[stat] = np.where(spread > 0, np.maximum(spread, _least_spread(values)), np.inf)
    outcome = np.array([rows.get_column("outcome").mean() or 0.0], np.float64)
    return Norms(cohorts, periods, rates, drifts, spreads, counts, times, outcome)


class _Known:
    """The rows that have a stat."""

    def __init__(self, cell: Ints, cells: int, time: Floats | None) -> None:
        self.cell, self._time = cell, time
        self.rows = self.times = np.bincount(cell, minlength=cells).astype(np.float64)
        if time is not None and len(time):
            self.times = group_sums(cell, time, cells)
            # Within cells: a goaltender is on for longest and scores no goals, yet goals do grow with time.
            self._longer = time * ratio(self.rows, self.times).take(cell) - 1
            self._variance = ratio(group_sums(cell, self._longer**2, cells), self.rows).take(cell)

    def grow_with_time(self, values: Floats) -> bool:
        if self._time is None or not len(values):
            return False
        size = np.abs(values)
        # Where times never differ, whole numbers are taken for counts.
        evidence = dot(size, self._variance)
        growth = dot(size, self._longer) / evidence if evidence > 1e-12 * size.sum() else _GROWTH_OF_A_COUNT
        return bool(
            growth > _GROWTH_OF_A_COUNT or (growth > _GROWTH_OF_WHOLE_NUMBERS and (values == np.rint(values)).all())
        )

    def squares(self, values: Floats, levels: Floats, by_time: bool) -> tuple[Floats, float]:
        """[cell]: the sums of the values' squared distances from their cells' levels, in a unit that follows."""
        rest = levels.take(self.cell)
        if by_time and self._time is not None:
            rest *= self._time
        rest -= values
        unit = float(max(rest.max(initial=0), -rest.min(initial=0)))
        # What rounding leaves of a constant is no spread.
        if unit <= 1e-9 * np.abs(levels).max():
            return np.zeros(len(levels)), 0.0
        rest /= unit
        return group_sums(self.cell, np.square(rest, out=rest), len(levels)), unit


def _usual_times(tree: "_Tree", cohort: Ints, duration: Floats) -> Floats:
    """[cohort]: everyone's mean, as far as the cohort's own is near it."""
    known = ~np.isnan(duration)
    total, count = tree.totals(group_sums(cohort, np.array([np.where(known, duration, 0), known])))
    overall = float(duration[known].mean())
    own = ratio(total, count, overall)
    apart = own > _TIME_OF_A_ROLE_APART * overall
    shared = np.clip(duration[known & ~apart[cohort]].mean(), own / _MOST_TIME_FOR_A_ROLE, own * _MOST_TIME_FOR_A_ROLE)
    return np.where(apart, own, shared)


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


def _drifts(sums: Floats, exposures: Floats, trust: float) -> Floats:
    """[widest cohort, period]: each period's level, drawn toward that of it and its two neighbours together."""

    def around(table: Floats) -> Floats:
        total = table.copy()
        total[:, 1:] += table[:, :-1]
        total[:, :-1] += table[:, 1:]
        return total

    drifts: Floats = (sums + trust * around(sums) / (around(exposures) + trust)) / (exposures + trust)
    return drifts


def _spreads(rows: Floats, squares: Floats, kinds: Ints) -> Floats:
    """[kind of game], from sums by cohort: one unit for all roles, so that a goal is worth the same whoever scores it.

    A cohort counts as far as it varies, so saves are measured among goalkeepers.
    """
    total = group_sums(kinds, squares)
    among_doers = ratio(group_sums(kinds, squares**2 / (rows + _PARENT_ROWS)), total)
    return np.sqrt(np.maximum(among_doers, ratio(total, group_sums(kinds, rows))))


def _least_spread(values: Floats) -> float:
    """The rarer a deed, the smaller its deviation, until one red card would outweigh a season. So it has a floor."""
    done = np.count_nonzero(values)
    return float((1 - done / len(values)) * np.abs(values).sum() / done / _RARE_STANDING) if done else 0.0
