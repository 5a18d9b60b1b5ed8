"""Does a season's ranking hold? Players' scores are frozen at its end, and line-ups forecast the next one's games."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.special import expit, log_expit

from pullweight.core.arrays import Floats, Ints, ratio
from pullweight.core.names import counted
from pullweight.evaluation.dataset import Dataset, adjusted, codes_of
from pullweight.evaluation.intervals import distinct, few_teams, mean_over_games
from pullweight.evaluation.measurements import Measurements
from pullweight.evaluation.measures import WIN_RATE
from pullweight.evaluation.prediction import stretches
from pullweight.evaluation.scoring import TOO_FEW_TO_FIT, Job, comparable, fitted, scored
from pullweight.methods import Method
from pullweight.stats.groups import group_codes, group_means

MEASURE = "carry_over"
_DAY = 86_400e6
# Longer than a break for the Olympics or a World Cup, and shorter than football's summer.
_OFF_SEASON = 60 * _DAY
_ALL_YEAR, _HALF_YEAR = 300 * _DAY, 182.6 * _DAY
# Of a typical season's rows. Fewer are a few games before a postponement.
_LEAST_OF_A_SEASON = 0.2
_FEWEST_GAMES = 30
_NEWTON_STEPS = 12


class CarryOver:
    """Once its `jobs` are done, each method has scored the later seasons by one fit to the first half of them."""

    def __init__(self, dataset: Dataset, methods: Sequence[Method]) -> None:
        self._dataset, self._lacking = dataset, _why_not(dataset)
        self._season = np.full(len(dataset), -1) if self._lacking else seasons(dataset)
        self._last = int(self._season.max())
        self._first_frozen = (self._last - 1) // 2
        self._frozen = (self._season >= self._first_frozen) & (self._season < self._last)
        self._training = dataset[(self._season >= 0) & (self._season <= self._first_frozen)]
        self._rows = dataset[self._frozen]
        self._scores = {WIN_RATE: self._rows.win_rate}
        self.jobs: list[Job] = [partial(self._score, method) for method in methods if self._last > 0]

    def _score(self, method: Method) -> None:
        self._scores[method.name] = scored(fitted(method, self._training.frame), self._rows.frame)

    def measure(self, methods: Sequence[str], measured: Measurements) -> None:
        dataset, season = self._dataset, self._season
        rows, lineup, pairs = _games_of_two(dataset, np.flatnonzero(season > self._first_frozen))
        teams = np.zeros(lineup.max(initial=-1) + 1, np.int64)
        teams[lineup] = dataset.team[rows]
        if self._lacking or self._last < 1 or pairs.shape[1] < _FEWEST_GAMES or few_teams(teams[pairs].ravel()):
            few = f"It needs {_FEWEST_GAMES} later games of two teams each, among five teams or more."
            measured.omit([MEASURE], self._lacking or few)
            return
        names, table, _ = comparable({name: self._scores[name] for name in methods})
        for name in methods:
            if name not in names:
                measured.omit([MEASURE], TOO_FEW_TO_FIT, name)
        frozen = np.array([self._at_season_ends(scores) for scores in table])
        strength = group_means(lineup, frozen[:, season[rows] - self._first_frozen - 1, dataset.player[rows]])
        results = group_means(lineup, dataset.win_rate[rows])[pairs[0]]
        estimate = mean_over_games(gains(strength[:, pairs[0]] - strength[:, pairs[1]], results), teams[pairs])
        players = distinct(dataset.player[rows])
        measured.add(MEASURE, names, estimate.value, estimate.bounds(), players, estimate.differences().bounds())
        measured.notes.append(
            f"Carry-over is tested on {counted(len(results), 'game')}, in the last {self._last - self._first_frozen} "
            f"of {self._last + 1} seasons or parts of one."
        )

    def _at_season_ends(self, scores: Floats) -> Floats:
        """[season, player]: the shrunk mean, above that season's average. A newcomer is average."""
        rows, season = self._rows, self._season[self._frozen]
        found = np.zeros((self._last - self._first_frozen, rows.player_count))
        for number, line in enumerate(found, self._first_frozen):
            own = season == number
            means = adjusted(rows.player[own], rows.games[own], scores[own], rows.player_count)
            if (known := ~np.isnan(means)).any():
                line[known] = means[known] - means[known].mean()
        return found


def _why_not(dataset: Dataset) -> str | None:
    source = dataset.source
    if dataset.profile.columns.games or "game" not in source or "team" not in source or not dataset.dated:
        return "It needs single games, with `game`, `team` and `date`."
    return None if dataset.whole else "It needs whole games, and this is a sample of players."


def seasons(dataset: Dataset) -> Ints:
    """Each row's season, or -1. Off-seasons part them; play that goes on all year is cut into half-years."""
    if "date" not in dataset.source or dataset.source["date"].n_unique() < 2:
        return stretches(dataset)
    times = np.sort(dataset.time[~np.isnan(dataset.time)])
    firsts = np.flatnonzero(np.diff(times, prepend=-np.inf) > _OFF_SEASON)
    sizes = np.diff(firsts, append=len(times))
    full = np.flatnonzero(sizes >= _LEAST_OF_A_SEASON * np.median(np.repeat(sizes, sizes)))
    starts = []
    for first, size in zip(firsts[full], sizes[full], strict=True):
        start, length = times[first], times[first + size - 1] - times[first]
        parts = round(length / _HALF_YEAR) if length > _ALL_YEAR else 2 if len(full) == 1 else 1
        starts += [start + length * part / parts for part in range(parts)]
    # A stray few belong to the nearer season.
    bounds = np.array(starts[1:])
    for index, start in enumerate(bounds):
        earlier = np.searchsorted(times, start) - 1
        run = np.searchsorted(firsts, earlier, "right") - 1
        if run > 0 and run not in full and start - times[earlier] < times[firsts[run]] - times[firsts[run] - 1]:
            bounds[index] = times[firsts[run]]
    known = ~np.isnan(dataset.time)
    numbers = np.full(len(dataset), -1)
    numbers[known] = group_codes(np.searchsorted(bounds, dataset.time[known], "right")).codes
    return numbers


def _games_of_two(dataset: Dataset, rows: Ints) -> tuple[Ints, Ints, Ints]:
    """Those of the rows that have a team and a result, their line-ups, and the tested pairs of these: [side, game]."""
    rows = rows[dataset.has_team[rows] & ~np.isnan(dataset.win_rate[rows])]
    if not len(rows):
        return rows, rows, np.zeros((2, 0), np.int64)
    game = codes_of(dataset.source, "game")[rows]
    lineup, first_rows = group_codes(game, dataset.team[rows])
    of_lineup = game[first_rows]
    order = np.argsort(of_lineup, kind="stable")
    counts = (np.bincount(of_lineup) == 2) & (np.bincount(game, dataset.tested[rows]) > 0)
    return rows, lineup, order[counts[of_lineup[order]]].reshape(-1, 2).T


def gains(leads: Floats, results: Floats) -> Floats:
    """[method, game]: the log loss that is saved, against a coin, by a logistic curve through each method's leads.

    Its one slope is fitted to these games, which gains half a unit in all by chance, so that is taken off. A score
    that points the wrong way gains nothing.
    """
    leads = ratio(leads, np.sqrt((leads**2).mean(axis=1, keepdims=True)))
    slopes = np.zeros((len(leads), 1))
    for _ in range(_NEWTON_STEPS):
        chance = expit(slopes * leads)
        curvature = (chance * (1 - chance) * leads**2).sum(axis=1, keepdims=True)
        slopes += ((results - chance) * leads).sum(axis=1, keepdims=True) / (curvature + 1)
    odds = slopes.clip(0) * leads
    saved: Floats = np.log(2) + results * log_expit(odds) + (1 - results) * log_expit(-odds)
    return saved - (slopes > 0) / (2 * len(results))
