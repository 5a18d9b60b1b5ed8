"""What does a player gain by changing one stat in every game, while the results stay the same?"""

from functools import partial
from itertools import product
from operator import itemgetter

import numpy as np

from pullweight.core.arrays import Floats, Ints, ratio
from pullweight.evaluation.changes import CHANGES, Farmer
from pullweight.evaluation.dataset import Dataset
from pullweight.evaluation.intervals import Estimate, Jackknife, few_teams
from pullweight.evaluation.measurements import Measurements
from pullweight.evaluation.scoring import HeldOut, scored, work_through

# Each measure is the largest gain from some of those changes.
_MEASURES = {"farming": slice(0, 1), "farming_either_way": slice(0, 2), "farming_linked": slice(2, 4)}
_FEWEST_PLAYERS = 5
# The rows that are changed are fewer where there are many stats and folds, to keep the work to about this many values.
_PROBES, _VALUES_TO_SCORE = (60, 4_000), 3_000_000
_NO_SPREAD = 1e-9


def measure_farming(held: HeldOut, measured: Measurements) -> None:
    rows, stats = held.rows, list(held.rows.profile.every_stat)
    played = rows.played
    players = np.flatnonzero(played)
    if len(players) < _FEWEST_PLAYERS or not held.scorers or len(held.folds) < 2:
        measured.omit(_MEASURES, f"It needs a fitted method and {_FEWEST_PLAYERS} players to measure a gain against.")
        return
    # Points become comparable as a share of the spread between players, which is what moves one up a leaderboard.
    teams = rows.usual_team[players]
    jackknife, means = Jackknife(players if few_teams(teams) else teams), rows.means(held.scores)[:, players]
    means -= means.mean(axis=1, keepdims=True)
    spread = np.sqrt(
        (jackknife.means(means**2, played[players]) - jackknife.means(means, played[players]) ** 2).clip(0)
    )
    spread[spread < _NO_SPREAD] = np.nan

    affordable = _VALUES_TO_SCORE / (len(CHANGES) * len(stats) ** 2 * len(held.folds))
    probes, weights = _probes(rows, int(np.clip(affordable, *_PROBES)))
    farmer = Farmer(rows, probes)
    if not (changed := np.flatnonzero(farmer.deviations.any(axis=1)).tolist()):
        measured.omit(_MEASURES, "No stat varies within a cohort.")
        return
    by_row, by_fit = _points(held, farmer, changed, rows.fold[probes], weights)
    owners = np.searchsorted(players, rows.player[probes])
    points = jackknife.means(by_row.reshape(-1, len(probes)), weights, owners).reshape(*by_row.shape[:-1], -1)
    # No stat moves a win rate, however little that differs between players.
    spread[-1] = 1
    gain = points / spread[:, None, None]
    # Each fold's fit lacks a part of the games, so the fits are a jackknife of their own.
    gains = Estimate(gain[..., 0], [gain[..., 1:], by_fit / spread[:, None, None, :1]])
    _report(held.methods, [stats[each] for each in changed], points[..., 0], gains, len(players), measured)


def _probes(rows: Dataset, most: int) -> tuple[Ints, Floats]:
    """The rows to change, and their weights. Of many, each is drawn in proportion to its games."""
    if len(rows.games) <= most:
        return np.arange(len(rows.games)), rows.games
    drawn = np.random.default_rng(0).choice(len(rows.games), most, p=rows.games / rows.games.sum())
    probes, times = np.unique(drawn, return_counts=True)
    return probes, times.astype(np.float64)


def _points(held: HeldOut, farmer: Farmer, stats: list[int], folds: Ints, weights: Floats) -> tuple[Floats, Floats]:
    """The points that a change adds, twice as [method, change, stat] with a last axis.

    First that is the row, scored by the fit that did not see its fold; then the fit, with its mean over all the rows.
    """
    by_row = np.zeros((len(held.methods), len(CHANGES), len(stats), len(folds)))
    by_fit = np.zeros((*by_row.shape[:-1], len(held.folds)))
    farmed, scorers = farmer.farmed(stats), list(held.scorers.values())

    def farm(i: int, k: int) -> None:
        own = folds == held.folds[k]
        scores = scored(scorers[i][k], farmed).reshape(-1, len(folds))
        points = np.nan_to_num(scores[1:] - scores[0]).reshape(len(stats), len(CHANGES), -1).swapaxes(0, 1)
        by_row[i][..., own] = points[..., own]
        by_fit[i, ..., k] = ratio(points @ weights, np.isfinite(scores[:1]) @ weights, np.nan)

    work_through("Farming", [partial(farm, *each) for each in product(range(len(scorers)), range(len(held.folds)))])
    # A fit that failed says nothing about how fits vary.
    mean = ratio(np.nansum(by_fit, -1, keepdims=True), np.isfinite(by_fit).sum(-1, keepdims=True))
    return by_row, np.where(np.isnan(by_fit), mean, by_fit)


def _report(
    methods: list[str], stats: list[str], points: Floats, gains: Estimate, players: int, measured: Measurements
) -> None:
    """`points` and `gains` are [method, change, stat]."""
    low, high = gains.bounds()
    for i, method in enumerate(methods[:-1]):
        for k, stat in enumerate(stats):
            for c, change in enumerate(CHANGES):
                figures = (each[i, c, k] for each in (points, gains.value, low, high))
                measured.rows["farming"].append((method, stat, *change, *figures))

    for measure, changes in _MEASURES.items():
        options = points[:, changes]
        change, stat = np.unravel_index(options.reshape(len(methods), -1).argmax(axis=1), options.shape[1:])
        easiest = np.arange(len(methods)), changes.start + change, stat
        most = gains.map(itemgetter(easiest))
        details = [f"{CHANGES[c][0]} {stats[k]}" if points[i, c, k] > 0 else None for i, c, k in np.transpose(easiest)]
        measured.add(measure, methods, most.value, most.bounds(), players, most.differences().bounds(), details)
