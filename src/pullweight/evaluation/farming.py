"""What does a player gain by changing one stat by one SD in every game, while the results stay the same?

Stats are tied together: more damage takes more hits, and raises the share of damage. So each change is made alone,
and linked, with the other stats moving as they do among rows with the same result. A real farmer lies between.
"""

from operator import itemgetter

import numpy as np
import polars as pl

from pullweight import progress
from pullweight.evaluation.findings import Findings
from pullweight.evaluation.intervals import Estimate, Groups, combined, few_teams
from pullweight.evaluation.sample import Sample, codes_of
from pullweight.evaluation.scoring import HeldOut, scored
from pullweight.stats.arrays import Floats, Ints, ratio
from pullweight.table import cohort_columns, stat_columns
from pullweight.table.keys import per_game

# Which way the stat goes, and whether the others follow.
_CHANGES = (("raise", False), ("lower", False), ("raise", True), ("lower", True))
# Each measure is the largest gain from some of those changes.
_MEASURES = {"farming": slice(0, 1), "farming_either_way": slice(0, 2), "farming_linked": slice(2, 4)}
_FEWEST_PLAYERS = 5
# The rows that are changed are fewer where there are many stats and folds, to keep the work to about this many values.
_PROBES, _VALUES_TO_SCORE = (100, 4_000), 5_000_000
_NO_SPREAD = 1e-9


def measure_farming(held: HeldOut, findings: Findings) -> None:
    rows, stats = held.rows, list(held.rows.profile.stats)
    played = rows.played()
    players = np.flatnonzero(played)
    if len(players) < _FEWEST_PLAYERS or not held.scorers or len(np.unique(rows.fold)) < 2:
        findings.omit(_MEASURES, f"It needs a fitted method and {_FEWEST_PLAYERS} players to measure a gain against.")
        return
    # Points become comparable as a share of the spread between players, which is what moves one up a leaderboard.
    teams = rows.usual(rows.team)[players]
    groups, means = Groups(players if few_teams(teams) else teams), rows.means(held.scores)[:, players]
    means -= means.mean(axis=1, keepdims=True)
    spread = np.sqrt((groups.means(means**2, played[players]) - groups.means(means, played[players]) ** 2).clip(0))
    spread[spread < _NO_SPREAD] = np.nan

    folds = len(next(iter(held.scorers.values())))
    probes, weights = _probes(
        rows, int(np.clip(_VALUES_TO_SCORE / (len(_CHANGES) * len(stats) ** 2 * folds), *_PROBES))
    )
    changed, by_row, by_fit = _points(held, probes, weights)
    owners = np.searchsorted(players, rows.player[probes])
    points = groups.means(by_row.reshape(-1, len(probes)), weights, owners).reshape(*by_row.shape[:-1], -1)
    if not changed:
        findings.omit(_MEASURES, "No stat varies within a cohort.")
        return
    # No stat moves a win rate, however little that differs between players.
    spread[-1] = 1
    gain = points / spread[:, None, None]
    # Each fold's fit lacks a part of the games, so the fits are a jackknife of their own.
    gains = Estimate(gain[..., 0], [gain[..., 1:], by_fit / spread[:, None, None, :1]])
    _report(held.methods, [stats[each] for each in changed], points[..., 0], gains, len(players), findings)


def _probes(rows: Sample, most: int) -> tuple[Ints, Floats]:
    """The rows to change, and their weights. Of many, each is drawn in proportion to its games."""
    if len(rows.games) <= most:
        return np.arange(len(rows.games)), rows.games
    drawn = np.random.default_rng(0).choice(len(rows.games), most, p=rows.games / rows.games.sum())
    probes, times = np.unique(drawn, return_counts=True)
    return probes, times.astype(np.float64)


def _points(held: HeldOut, probes: Ints, weights: Floats) -> tuple[list[int], Floats, Floats]:
    """The stats that can be changed, and the points that a change adds, as [method, change, stat] and a last axis.

    That is the row, scored by the fit that did not see it; and then the fit, with its mean over all the rows.
    """
    rows, columns = held.rows, stat_columns(held.rows.profile)
    everyone = per_game(rows.frame, columns)
    deviations, links = _deviations_and_links(rows, everyone, probes)
    least, most = (extreme.reduce(everyone, axis=1)[:, None, None] for extreme in (np.fmin, np.fmax))
    changed = np.flatnonzero(deviations.any(axis=1)).tolist()
    folds = list(next(iter(held.scorers.values())))
    by_row = np.zeros((len(held.methods), len(_CHANGES), len(changed), len(probes)))
    by_fit = np.zeros((*by_row.shape[:-1], len(folds)))
    # The rows as they are, and then once for each change.
    frame = rows.frame[np.tile(probes, 1 + len(_CHANGES))]
    with progress.track("Farming", len(changed)) as advance:
        for place, stat in enumerate(changed):
            alone = np.eye(len(columns))[stat]
            steps = [(links[stat] if tied else alone) * (1 if way == "raise" else -1) for way, tied in _CHANGES]
            shifts = np.array([0 * alone, *steps]).T[:, :, None] * deviations[:, None] * (deviations[stat] > 0)
            # Nobody can die fewer than no times, or have more than all of the damage.
            values = (everyone[:, None, probes] + shifts).clip(least, most) * rows.games[probes]
            farmed = frame.with_columns(
                pl.Series(name, line.ravel(), nan_to_null=True) for name, line in zip(columns, values, strict=True)
            )
            can = ~np.isnan(everyone[stat, probes])
            for i, scorers in enumerate(held.scorers.values()):
                for k, fold in enumerate(folds):
                    scores = scored(scorers[fold], farmed).reshape(-1, len(probes))
                    points, unseen = (scores[1:] - scores[0]) * can, rows.fold[probes] == fold
                    by_row[i, :, place][:, unseen] = points[:, unseen]
                    by_fit[i, :, place, k] = ratio(
                        np.nan_to_num(points) @ weights, np.isfinite(points) @ weights, np.nan
                    )
            advance(1)
    # A fit that failed says nothing about how fits vary.
    return changed, np.nan_to_num(by_row), np.where(np.isnan(by_fit), np.nanmean(by_fit, -1, keepdims=True), by_fit)


def _deviations_and_links(rows: Sample, values: Floats, probes: Ints) -> tuple[Floats, Floats]:
    """[stat, probe]: the SD in the row's cohort. [stat, stat]: correlations within cohorts, given the result."""
    cohort = _cohorts(rows)
    standings, deviations = np.empty((len(values) + 1, len(cohort))), np.empty((len(values) + 1, len(probes)))
    for index, line in enumerate([*values, rows.win_rate]):
        weights, line = rows.games * ~np.isnan(line), np.nan_to_num(line)
        mean, deviation = np.zeros((2, len(cohort)))
        # Each row takes the narrowest of its cohorts that is large enough, or else the widest.
        for depth, codes in enumerate(cohort.T):
            total = np.bincount(codes, weights).astype(np.float64)
            centre = ratio(np.bincount(codes, weights * line).astype(np.float64), total)[codes]
            variance = ratio(np.bincount(codes, weights * (line - centre) ** 2).astype(np.float64), total)
            large = (np.bincount(codes) >= (rows.profile.min_rows if depth else 0))[codes]
            mean[large], deviation[large] = centre[large], np.sqrt(variance)[codes][large]
        deviation[deviation <= 1e-12 * np.abs(mean)] = 0
        standings[index], deviations[index] = ratio(line - mean, deviation) * np.sqrt(weights), deviation[probes]
    standings, result = standings[:-1], standings[-1]
    present = (standings != 0).astype(np.float64)
    standings -= ratio(standings @ result, present @ result**2)[:, None] * result * present
    squares = standings**2 @ present.T
    links = ratio(standings @ standings.T, np.sqrt(squares * squares.T))
    np.fill_diagonal(links, 1)
    return deviations[:-1], links


def _cohorts(rows: Sample) -> Ints:
    """[row, depth]: a code for the row's cohort, widest first."""
    levels: list[Ints] = [np.zeros_like(rows.player)]
    for column in cohort_columns(rows.profile):
        levels.append(combined(levels[-1], codes_of(rows.frame, column)))
    return np.column_stack(levels[1:] or levels)


def _report(
    methods: list[str], stats: list[str], points: Floats, gains: Estimate, players: int, findings: Findings
) -> None:
    """`points` and `gains` are [method, change, stat]."""
    low, high = gains.bounds()
    for i, method in enumerate(methods[:-1]):
        if np.isnan(low[i]).all():
            findings.omit(_MEASURES, "It hardly differs between players.", method)
        for k, stat in enumerate(stats):
            for c, change in enumerate(_CHANGES):
                figures = (each[i, c, k] for each in (points, gains.value, low, high))
                findings.rows["farming"].append((method, stat, *change, *figures))

    for measure, changes in _MEASURES.items():
        options = points[:, changes]
        change, stat = np.unravel_index(options.reshape(len(methods), -1).argmax(axis=1), options.shape[1:])
        easiest = np.arange(len(methods)), changes.start + change, stat
        most = gains.map(itemgetter(easiest))
        details = [f"{_CHANGES[c][0]} {stats[k]}" if points[i, c, k] > 0 else None for i, c, k in np.transpose(easiest)]
        findings.add(measure, methods, most.value, most.bounds(), players, most.differences().bounds(), details)
