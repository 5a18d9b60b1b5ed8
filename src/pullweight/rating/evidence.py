"""What a box score says about skill: standardised stats for each player, and differences for each game."""

from typing import NamedTuple

import numpy as np
import polars as pl
from msgspec import Struct

from pullweight.core.arrays import Floats, Ints, ratio
from pullweight.profile import Profile
from pullweight.rating.labels import numbered
from pullweight.rating.places import place_differences
from pullweight.rating.schedule import first_lineups, lineup_starts
from pullweight.stats.groups import group_codes, group_sums
from pullweight.table import cohort_columns, stat_columns
from pullweight.table.keys import numbers
from pullweight.table.partitions import in_threads

# What a game's differences hold after the stats. The number of players lets sums of standings recover team totals.
GAME_FEATURES = ("players", "result_by_duration", "result")
PLACE_FEATURES = ("players", "podium", "place")
# A cohort's mean and variance start from its parent's, which count as this many rows.
_PARENT_ROWS = 20
_MAX_STANDING = 4.0
_SEPARATOR = "\x1f"
# Values are held to this, which keeps their squares finite.
_LARGEST = 1e100


class Evidence(NamedTuple):
    standings: Floats
    """[stat, row]: deviations from the cohort's mean; 0 where the stat is missing."""
    volume: Floats
    """For each row, the mean of its standings."""
    measured: Floats
    """For each row, the share of its team's stats that it has."""
    time_played: Floats
    """For each row, its duration over the team's mean; NaN where the whole team has the same."""
    differences: Floats
    """For each game, the first team less the second: the sum of each standing, then `GAME_FEATURES`.

    The last, the result, is NaN until the game is played. With places, this and the next are for each line-up.
    """
    results: Floats
    """For each game, the first team's outcome, from 0 to 1; NaN until it is played."""
    by_place: bool


class Standards(Struct, frozen=True, forbid_unknown_fields=True):
    """What is usual in the tuning games. Every game is measured against it."""

    cohorts: list[str]
    means: list[list[float]]
    deviations: list[list[float]]
    log_duration: float
    spreads: list[float]
    """The root mean square of each difference."""
    correlations: list[list[float]]
    """Among the differences."""

    @classmethod
    def learn(cls, rows: pl.DataFrame, profile: Profile) -> tuple["Standards", Evidence]:
        """The standards of some ordered rows, and their evidence."""
        levels = _cohort_levels(rows, profile)
        moments = np.array(
            list(in_threads(lambda stat: _cohort_moments(_values(rows, stat), levels), stat_columns(profile)))
        ).reshape(len(profile.stats), 2, 1 + sum(len(level.labels) for level in levels))
        durations = rows["duration"].filter(rows["duration"] > 0).log().to_numpy()
        usual = (
            ["", *(label for level in levels for label in level.labels)],
            moments[:, 0].T.tolist(),
            moments[:, 1].T.tolist(),
            float(durations.sum() / max(1, len(durations))),
        )
        raw = cls(*usual, [], [])._raw_evidence(rows, profile, levels)
        squares = products(np.nan_to_num(raw.differences).T) / max(1, len(raw.differences))
        spreads = np.sqrt(np.diag(squares))
        spreads[spreads < 1e-6] = 1.0
        standards = cls(*usual, spreads.tolist(), (squares / np.outer(spreads, spreads)).tolist())
        return standards, standards._completed(raw)

    def evidence(self, rows: pl.DataFrame, profile: Profile) -> Evidence:
        """The evidence in ordered rows."""
        return self._completed(self._raw_evidence(rows, profile, _cohort_levels(rows, profile)))

    def strangeness(self, rows: pl.DataFrame, profile: Profile) -> float:
        """How far the stats' means in some rows are from the usual, in deviations."""
        means = rows.select(pl.col(stat_columns(profile)).cast(pl.Float64).mean()).to_numpy()[0]
        return float(np.nansum(ratio(np.abs(means - self.means[0]), np.array(self.deviations[0]))))

    def _completed(self, raw: Evidence) -> Evidence:
        """With differences in standard units. One that a played game lacks is predicted from those that it has."""
        differences = np.divide(raw.differences, self.spreads, order="C")
        correlations = np.array(self.correlations) + 0.01 * np.eye(len(self.spreads))
        gaps = np.isnan(differences) & ~np.isnan(differences[:, -1:])
        lacking = np.flatnonzero(gaps.any(axis=1))
        patterns = pl.DataFrame(gaps[lacking], orient="row").with_columns(game=pl.Series(lacking))
        for listed in patterns.group_by(pl.exclude("game")).all()["game"] if len(lacking) else ():
            games = listed.to_numpy()
            gap = gaps[games[0]]
            slopes = np.linalg.solve(correlations[np.ix_(~gap, ~gap)], correlations[np.ix_(~gap, gap)])
            differences[np.ix_(games, gap)] = np.einsum("gi,ij->gj", differences[np.ix_(games, ~gap)], slopes)
        return raw._replace(differences=differences)

    def _raw_evidence(self, rows: pl.DataFrame, profile: Profile, levels: list["_Level"]) -> Evidence:
        # Each row is measured against its narrowest cohort that the tuning games had.
        cohort = np.zeros(1, np.int64)
        for level in levels:
            places, _ = numbered(pl.Series(level.labels, dtype=pl.String), self.cohorts)
            cohort = np.where(places < len(self.cohorts), places, cohort[level.parents])
        of_row = levels[-1].of_row if levels else np.zeros(1, np.int64)
        means = np.array(self.means)[cohort].T
        scales = ratio(np.ones(1), np.array(self.deviations), otherwise=np.nan)[cohort].T

        bounds = lineup_starts(rows)
        starts, sizes = bounds[:-1], np.diff(bounds)
        stats = stat_columns(profile)
        standings, missing = np.empty((len(stats), rows.height)), np.empty((len(stats), rows.height), bool)

        def standardise(stat: int) -> Floats:
            """Fill in a stat's standings. Returns each line-up's sum, as if all its players had the stat."""
            line, gaps = standings[stat], missing[stat]
            np.subtract(_values(rows, stats[stat]), means[stat].take(of_row), out=line)
            line *= scales[stat].take(of_row)
            if not np.isnan(line.clip(-_MAX_STANDING, _MAX_STANDING, out=line), out=gaps).any():
                return np.add.reduceat(line, starts)
            line[gaps] = 0.0
            return ratio(np.add.reduceat(line, starts) * sizes, sizes - np.add.reduceat(gaps, starts), np.nan)

        totals = np.array(list(in_threads(standardise, range(len(stats))))).reshape(len(stats), len(starts))
        counts = len(stats) - missing.sum(axis=0, dtype=np.int16)
        duration = rows["duration"].fill_null(0).clip(0, _LARGEST).to_numpy()
        longest, results = np.maximum.reduceat(duration, starts), rows["result"].to_numpy()[starts]
        with np.errstate(invalid="ignore", divide="ignore"):
            measured = counts / np.maximum.reduceat(counts, starts).clip(1).repeat(sizes)
            time_played = duration / (np.add.reduceat(duration, starts) / sizes).repeat(sizes)
        time_played[(np.minimum.reduceat(duration, starts) == longest).repeat(sizes)] = np.nan
        if by_place := "place" in rows:
            # Those who are out early were not less involved.
            time_played[:] = np.nan
            differences = place_differences(np.vstack([totals, sizes]), results, first_lineups(rows, bounds))
        else:
            with np.errstate(divide="ignore"):
                length = np.log(np.maximum(longest[::2], longest[1::2])) - self.log_duration
            length, results = np.where(np.isfinite(length), length.clip(-0.5, 0.5), 0.0), results[::2].copy()
            won = 2 * results - 1
            differences = np.vstack([totals[:, ::2] - totals[:, 1::2], sizes[::2] - sizes[1::2], won * length, won])
        volume = standings.sum(axis=0) / max(1, len(stats))
        return Evidence(standings, volume, measured, time_played, differences.T, results, by_place)


def products(lines: Floats) -> Floats:
    """[line, line]: the sums of their products."""
    return lines @ lines.T


def _values(rows: pl.DataFrame, stat: str) -> Floats:
    return numbers(rows[stat]).clip(-_LARGEST, _LARGEST)


class _Level(NamedTuple):
    """The cohorts at one depth below the whole sample, which is labelled ""."""

    labels: list[str]
    parents: Ints
    of_row: Ints


def _cohort_levels(rows: pl.DataFrame, profile: Profile) -> list[_Level]:
    """From the widest to the narrowest. Roles never share a cohort."""
    columns = cohort_columns(profile)
    if profile.columns.role and profile.columns.role not in profile.cohort:
        columns.insert(0, "role")
    levels = [_Level([""], np.zeros(1, np.int64), np.zeros(rows.height, np.int64))]
    for column in columns:
        above, (values, names) = levels[-1], numbered(rows[column], [])
        of_row, firsts = group_codes(above.of_row * len(names) + values, in_key_order=False)
        parents = above.of_row[firsts]
        pairs = zip(parents.tolist(), values[firsts].tolist(), strict=True)
        levels.append(_Level([above.labels[up] + _SEPARATOR + names[own] for up, own in pairs], parents, of_row))
    return levels[1:]


def _cohort_moments(values: Floats, levels: list[_Level]) -> tuple[Floats, Floats]:
    """One stat's mean and deviation in every cohort, each shrunk toward the parent cohort's."""
    known = slice(None) if not np.isnan(values.sum()) else ~np.isnan(values)
    values = values[known]
    mean = values.sum() / max(1, len(values))
    variance = np.square(values - mean).sum() / max(1, len(values))
    means, variances = [np.array([mean])], [np.array([variance])]
    for level in levels:
        cohort, size = level.of_row[known], len(level.labels)
        weight = np.bincount(cohort, minlength=size) + _PARENT_ROWS
        means.append((group_sums(cohort, values, size) + _PARENT_ROWS * means[-1][level.parents]) / weight)
        squares = group_sums(cohort, np.square(values - means[-1].take(cohort)), size)
        variances.append((squares + _PARENT_ROWS * variances[-1][level.parents]) / weight)
    return np.concatenate(means), np.sqrt(np.concatenate(variances) * (variance > (1e-12 * mean) ** 2))
