"""What a box score says about skill: standardised stats for each player, and differences for each game."""

from typing import NamedTuple

import numpy as np
import polars as pl
from msgspec import Struct

from pullweight.core.arrays import Floats, Ints, ratio, sums_by
from pullweight.profile import Profile
from pullweight.rating.schedule import lineup_starts, numbered
from pullweight.table import cohort_columns, stat_columns

# What a game's differences hold after the stats. The number of players lets sums of standings recover team totals.
GAME_FEATURES = ("players", "result_by_duration", "result")
# A cohort's mean and variance start from its parent's, which count as this many rows.
_PARENT_ROWS = 20
_MAX_STANDING = 4.0
_SEPARATOR = "\x1f"


class Evidence(NamedTuple):
    standings: Floats
    """For each row and stat, deviations from the cohort's mean; 0 where the stat is missing."""
    measured: Floats
    """For each row, the share of its team's stats that it has."""
    time_played: Floats
    """For each row, its duration over the team's mean; NaN where the whole team has the same."""
    differences: Floats
    """For each game, the first team less the second: the sum of each standing, then `GAME_FEATURES`.

    The last, the result, is NaN until the game is played.
    """
    results: Floats
    """For each game, the first team's outcome, from 0 to 1; NaN until it is played."""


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
    def learn(cls, rows: pl.DataFrame, profile: Profile) -> "Standards":
        cohorts, means, deviations = _cohort_moments(rows, profile)
        durations = rows["duration"].filter(rows["duration"] > 0).log().to_numpy()
        usual = (cohorts, means.tolist(), deviations.tolist(), float(durations.sum() / max(1, len(durations))))
        differences = np.nan_to_num(cls(*usual, [], [])._raw_evidence(rows, profile).differences)
        products = np.einsum("gi,gj->ij", differences, differences) / max(1, len(differences))
        spreads = np.sqrt(np.diag(products))
        spreads[spreads < 1e-6] = 1.0
        return cls(*usual, spreads.tolist(), (products / np.outer(spreads, spreads)).tolist())

    def evidence(self, rows: pl.DataFrame, profile: Profile) -> Evidence:
        """The evidence in ordered rows. A difference that a played game lacks is predicted from those that it has."""
        evidence = self._raw_evidence(rows, profile)
        differences = evidence.differences / np.array(self.spreads)
        correlations = np.array(self.correlations) + 0.01 * np.eye(len(self.spreads))
        gaps = np.isnan(differences) & ~np.isnan(differences[:, -1:])
        patterns = pl.DataFrame(gaps, orient="row").with_row_index("game").group_by(pl.exclude("game")).all()
        for games in patterns["game"]:
            gap = gaps[games[0]]
            slopes = np.linalg.solve(correlations[np.ix_(~gap, ~gap)], correlations[np.ix_(~gap, gap)])
            differences[np.ix_(games, gap)] = np.einsum("gi,ij->gj", differences[np.ix_(games, ~gap)], slopes)
        return evidence._replace(differences=differences)

    def _raw_evidence(self, rows: pl.DataFrame, profile: Profile) -> Evidence:
        cohort = np.zeros(rows.height, np.int64)
        for labels in _cohort_labels(rows, profile):
            places, _ = numbered(labels, self.cohorts)
            cohort = np.where(places < len(self.cohorts), places, cohort)
        deviations = np.array(self.deviations)
        scales = ratio(np.ones(1), deviations, otherwise=np.nan)
        standings = (_stats(rows, profile) - np.array(self.means)[cohort]) * scales[cohort]
        present = ~np.isnan(standings)
        standings = np.where(present, standings.clip(-_MAX_STANDING, _MAX_STANDING), 0.0)

        starts = lineup_starts(rows)[:-1]
        sizes = np.diff(starts, append=rows.height)
        duration = rows["duration"].fill_null(0).clip(0, 1e100).to_numpy()
        longest, counts = np.maximum.reduceat(duration, starts), present.sum(axis=1)
        results = rows["result"].to_numpy()[starts[::2]]
        with np.errstate(invalid="ignore", divide="ignore"):
            totals = np.add.reduceat(standings, starts) * sizes[:, None] / np.add.reduceat(present, starts)
            measured = counts / np.maximum.reduceat(counts, starts).repeat(sizes)
            time_played = duration / (np.add.reduceat(duration, starts) / sizes).repeat(sizes)
            length = np.log(np.maximum(longest[::2], longest[1::2])) - self.log_duration
        time_played[(np.minimum.reduceat(duration, starts) == longest).repeat(sizes)] = np.nan
        length = np.where(np.isfinite(length), length.clip(-0.5, 0.5), 0.0)
        won = 2 * results - 1
        differences = np.column_stack([totals[::2] - totals[1::2], sizes[::2] - sizes[1::2], won * length, won])
        return Evidence(standings, np.nan_to_num(measured), time_played, differences, results)


def _stats(rows: pl.DataFrame, profile: Profile) -> Floats:
    # The limit keeps squares finite.
    return rows.select(pl.col(stat_columns(profile)).clip(-1e100, 1e100)).to_numpy(order="c")


def _cohort_labels(rows: pl.DataFrame, profile: Profile) -> list[pl.Series]:
    """Each row's cohort at each depth below the whole sample, which is labelled "". Roles never share a cohort."""
    columns = cohort_columns(profile)
    if profile.columns.role and profile.columns.role not in profile.cohort:
        columns.insert(0, "role")
    labels = [pl.repeat("", rows.height, eager=True)]
    for column in columns:
        labels.append(labels[-1] + _SEPARATOR + rows[column].fill_null(""))
    return labels[1:]


def _sums(cohort: Ints, columns: Floats) -> Floats:
    return np.array([sums_by(cohort, column) for column in columns])


def _cohort_moments(rows: pl.DataFrame, profile: Profile) -> tuple[list[str], Floats, Floats]:
    """Every cohort's label, with the mean and deviation of each stat, shrunk toward the parent cohort's."""
    values = np.ascontiguousarray(_stats(rows, profile).T)
    present = ~np.isnan(values)
    values = np.where(present, values, 0.0)
    counts = np.maximum(1, present.sum(axis=1))
    mean = values.sum(axis=1) / counts
    variance = ((values - mean[:, None]) ** 2 * present).sum(axis=1) / counts
    variance[variance <= (1e-12 * mean) ** 2] = 0.0
    cohorts, means, variances = [""], [mean[:, None]], [variance[:, None]]
    parent_of_row = np.zeros(rows.height, np.int64)
    for labels in _cohort_labels(rows, profile):
        cohort, names = numbered(labels, [])
        parent = np.zeros(len(names), np.int64)
        parent[cohort] = parent_of_row
        weight = _sums(cohort, present) + _PARENT_ROWS
        means.append((_sums(cohort, values) + _PARENT_ROWS * means[-1][:, parent]) / weight)
        squares = _sums(cohort, (values - means[-1][:, cohort]) ** 2 * present)
        variances.append((squares + _PARENT_ROWS * variances[-1][:, parent]) / weight)
        cohorts += names
        parent_of_row = cohort
    varies = variance[:, None] > 0
    return cohorts, np.hstack(means).T, np.sqrt(np.hstack(variances) * varies).T
