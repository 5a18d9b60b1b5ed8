"""Does a score foretell winning? Each stretch of time is scored on its own, and tested on the next."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise, product

import numpy as np

from pullweight.core.arrays import Flags, Floats, Ints
from pullweight.core.errors import InputError
from pullweight.evaluation.dataset import FEWEST_GAMES, Dataset, adjusted, weight_for
from pullweight.evaluation.intervals import distinct, player_correlation
from pullweight.evaluation.measurements import Measurements
from pullweight.evaluation.measures import RATING, WIN_RATE
from pullweight.evaluation.scoring import TOO_FEW_TO_FIT, Job, comparable, fitted, scored
from pullweight.methods import Method
from pullweight.rating import rate
from pullweight.stats.groups import group_codes
from pullweight.table import Table

_GAMES_PER_STRETCH = 30
_MOST_STRETCHES = 6


@dataclass(frozen=True)
class _Trial:
    """The players of one stretch who play again in the next."""

    forecasts: dict[str, Floats]
    players: Ints
    win_rate: Floats
    games: Floats
    teams: Ints
    """[later and earlier, player], as are the leagues."""
    leagues: Ints


class Forecasts:
    """Once its `jobs` are done, each contender has ranked the players of each stretch from that stretch alone."""

    def __init__(self, dataset: Dataset, methods: Sequence[Method], with_rating: bool) -> None:
        self._dataset, self._stretch = dataset, stretches(dataset)
        self._steps = list(pairwise(range(int(self._stretch.max()) + 1))) if dataset.dated else [(0, 1), (1, 0)]
        self._known = {before: dataset[self._stretch == before] for before, _ in self._steps}
        self._methods = {method.name: method for method in methods}
        self._names = [*self._methods, WIN_RATE, *[RATING] * with_rating]
        self._made: dict[tuple[str, int], Floats] = {}
        self.jobs: list[Job] = [partial(self._forecast, *each) for each in product(self._names, self._known)]

    def _forecast(self, name: str, stretch: int) -> None:
        rows = self._known[stretch]
        if name == RATING:
            self._made[name, stretch] = _ratings(rows)
            return
        tested = rows[rows.tested]
        scores = tested.win_rate if name == WIN_RATE else scored(fitted(self._methods[name], rows.frame), tested.frame)
        self._made[name, stretch] = adjusted(tested.player, tested.games, scores, rows.player_count)

    def measure(self, methods: Sequence[str], measured: Measurements) -> None:
        """Test the forecasts of these methods, and of the rating, on the stretches that follow."""
        dataset, overall = self._dataset, "later_wins" if self._dataset.dated else "other_wins"
        trials: dict[str, list[_Trial]] = {overall: []}
        if not dataset.dated:
            reason = "The games cannot be put in order: that needs more than one `date` or `period`."
            if dataset.profile.columns.games:
                reason = "Totals do not say which games came later, unless there are several of `period`."
            measured.omit(["later_wins", "later_wins_new_team"], reason)
        elif "team" not in dataset.source:
            measured.omit(["later_wins_new_team"], "The profile names no `team`.")
        else:
            trials["later_wins_new_team"] = []

        for before, after in self._steps:
            known, later = self._known[before], dataset[(self._stretch == after) & ~np.isnan(dataset.win_rate)]
            forecasts = {name: self._made[name, before] for name in self._names if name in (*methods, RATING)}
            for measure, each in trials.items():
                counts = later.tested if measure == overall else later.tested & _with_new_team(known, later)
                each.append(_trial(forecasts, known[known.tested], later[counts]))
        found = [_report(measure, each, measured) for measure, each in trials.items()]
        if dataset.dated and any(found):
            count = len(self._steps) + 1
            measured.notes.append(
                f"Time is cut into {count} stretches, and each is forecast from the one before alone."
            )


def stretches(dataset: Dataset) -> Ints:
    """Each row's stretch of time, or -1. They have about as many rows each, and enough games for a typical player."""
    if not dataset.dated:
        return dataset.time.astype(np.int64)
    timed = dataset.tested & ~np.isnan(dataset.time)
    if not timed.any():
        return np.full(len(timed), -1)
    times, played = np.sort(dataset.time[timed]), np.bincount(dataset.player[timed], dataset.games[timed])
    count = int(np.clip(np.median(played[dataset.player[timed]]) // _GAMES_PER_STRETCH, 2, _MOST_STRETCHES))
    starts = np.unique(times[np.arange(count) * len(times) // count])
    if len(starts) == 1:
        starts = np.unique(times)[:2]
    return np.where(dataset.time <= times[-1], np.searchsorted(starts, dataset.time, "right") - 1, -1)


def _ratings(known: Dataset) -> Floats:
    try:
        rated = rate(Table.of(known.profile, known.frame)).players()
    except InputError:
        return np.full(known.player_count, np.nan)
    result = np.full(known.player_count, np.nan)
    ratings = known.frame["player"].replace_strict(rated["player"], rated["rating"], default=None)
    result[known.player] = ratings.to_numpy()
    return result


def _with_new_team(earlier: Dataset, later: Dataset) -> Flags:
    """The later rows in which a player has a new team and mostly new team-mates: a renamed team is not new."""
    stride = int(max(earlier.team.max(initial=0), later.team.max(initial=0))) + 1
    new = ~np.isin(later.player * stride + later.team, earlier.player * stride + earlier.team)
    came_from = earlier.last(earlier.team, earlier.by_time)[later.player]
    lineup = (later.team, later.cluster) if "game" in later.source else (later.team,)
    mates, old_mates = (_players_with(later.player, *keys) - 1 for keys in (lineup, (*lineup, came_from)))
    moved: Flags = new & later.has_team & ((old_mates == 0) | (2 * old_mates < mates))
    return moved


def _players_with(player: Ints, *keys: Ints) -> Ints:
    """For each row, how many players have rows with the same keys."""
    group = group_codes(*keys, in_key_order=False).codes
    return np.bincount(group[group_codes(group, player, in_key_order=False).first_rows])[group]


def _trial(forecasts: dict[str, Floats], earlier: Dataset, later: Dataset) -> _Trial:
    games = later.played
    players = np.flatnonzero(np.minimum(earlier.played, games) >= FEWEST_GAMES)
    return _Trial(
        {name: each[players] for name, each in forecasts.items()},
        players,
        later.means(later.win_rate)[players],
        games[players],
        np.array([rows.usual_team[players] for rows in (later, earlier)]),
        np.array([rows.usual(rows.league)[players] for rows in (later, earlier)]),
    )


def _report(measure: str, trials: list[_Trial], measured: Measurements) -> bool:
    """Record the correlations over all trials, and tell whether there were any."""
    who = "players" if measure != "later_wins_new_team" else "players who changed team"
    reason = f"Too few {who} have {FEWEST_GAMES} games to score and {FEWEST_GAMES} others to test that on."
    if not trials:
        measured.omit([measure], reason)
        return False
    forecasts = {name: np.concatenate([each.forecasts[name] for each in trials]) for name in trials[0].forecasts}
    names, table, common = comparable(forecasts)
    players, win_rate, games, teams, leagues = (
        np.concatenate([getattr(each, name) for each in trials], axis=-1)[..., common]
        for name in ("players", "win_rate", "games", "teams", "leagues")
    )
    # Wins balance out within a league, so only players who come from one league and go to one are compared.
    trial = np.repeat(np.arange(len(trials)), [len(each.players) for each in trials])[common]
    strata = group_codes(trial, *leagues).codes
    estimate = player_correlation(table[:, common], win_rate, weight_for(games), strata, teams, players)
    if estimate is None or np.isnan(estimate.replicates[0]).any(axis=-1).all():
        measured.omit([measure], reason if estimate is None else "The players compared win and lose together.")
        return False
    for name in forecasts:
        if name not in names:
            measured.omit([measure], "Too few games have two teams." if name == RATING else TOO_FEW_TO_FIT, name)
    measured.add_correlations(measure, names, estimate, distinct(players))
    return True
