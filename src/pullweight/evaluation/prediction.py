"""Does a score foretell winning? Each stretch of time is scored on its own, and tested on the next."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from pullweight.core import progress
from pullweight.core.arrays import Flags, Floats, Ints
from pullweight.core.errors import InputError
from pullweight.evaluation.findings import Findings
from pullweight.evaluation.intervals import combined, player_correlation
from pullweight.evaluation.measures import RATING, WIN_RATE
from pullweight.evaluation.sample import FEWEST_GAMES, Sample, adjusted, weight_for
from pullweight.evaluation.scoring import TOO_FEW_TO_FIT, comparable, fitted, scored
from pullweight.methods import Method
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


def measure_prediction(sample: Sample, methods: Sequence[Method], with_rating: bool, findings: Findings) -> None:
    stretch = _stretches(sample)
    count = int(stretch.max()) + 1
    steps = list(pairwise(range(count))) if sample.dated else [(0, 1), (1, 0)]
    overall = "later_wins" if sample.dated else "other_wins"
    trials: dict[str, list[_Trial]] = {overall: []}
    if not sample.dated:
        reason = "The games cannot be put in order: that needs more than one `date` or `period`."
        if sample.profile.columns.games:
            reason = "Totals do not say which games came later, unless there are several of `period`."
        findings.omit(["later_wins", "later_wins_new_team"], reason)
    elif "team" not in sample.frame:
        findings.omit(["later_wins_new_team"], "The profile names no `team`.")
    else:
        trials["later_wins_new_team"] = []

    with progress.track("Forecasting", len(steps)) as advance:
        for before, after in steps:
            known = sample[stretch == before]
            earlier, later = known[known.tested], sample[(stretch == after) & ~np.isnan(sample.win_rate)]
            scores = {method.name: scored(fitted(method, known.frame), earlier.frame) for method in methods}
            forecasts = {
                name: adjusted(earlier.player, earlier.games, each, sample.player_count)
                for name, each in (scores | {WIN_RATE: earlier.win_rate}).items()
            }
            if with_rating:
                forecasts[RATING] = _ratings(known)
            for measure, each in trials.items():
                counts = later.tested if measure == overall else later.tested & _with_new_team(known, later)
                each.append(_trial(forecasts, earlier, later[counts]))
            advance(1)
    found = [_report(measure, each, findings) for measure, each in trials.items()]
    if sample.dated and any(found):
        findings.notes.append(f"Time is cut into {count} stretches, and each is forecast from the one before alone.")


def _stretches(sample: Sample) -> Ints:
    """Each row's stretch of time, or -1. They have about as many rows each, and enough games for a typical player."""
    if not sample.dated:
        return sample.time.astype(np.int64)
    timed = sample.tested & ~np.isnan(sample.time)
    if not timed.any():
        return np.full(len(timed), -1)
    times, played = np.sort(sample.time[timed]), np.bincount(sample.player[timed], sample.games[timed])
    count = int(np.clip(np.median(played[sample.player[timed]]) // _GAMES_PER_STRETCH, 2, _MOST_STRETCHES))
    starts = np.unique(times[np.arange(count) * len(times) // count])
    if len(starts) == 1:
        starts = np.unique(times)[:2]
    return np.where(sample.time <= times[-1], np.searchsorted(starts, sample.time, "right") - 1, -1)


def _ratings(known: Sample) -> Floats:
    from pullweight.rating import rate

    try:
        with progress.silenced():
            rated = rate(Table.of(known.profile, known.frame)).players()
    except InputError:
        return np.full(known.player_count, np.nan)
    result = np.full(known.player_count, np.nan)
    ratings = known.frame["player"].replace_strict(rated["player"], rated["rating"], default=None)
    result[known.player] = ratings.to_numpy()
    return result


def _with_new_team(earlier: Sample, later: Sample) -> Flags:
    """The later rows in which a player has a new team and mostly new team-mates: a renamed team is not new."""
    stride = int(max(earlier.team.max(initial=0), later.team.max(initial=0))) + 1
    new = ~np.isin(later.player * stride + later.team, earlier.player * stride + earlier.team)
    came_from = earlier.last(earlier.team, np.argsort(earlier.time, kind="stable"))[later.player]
    lineup = combined(later.team, later.occasion if "game" in later.frame else np.zeros_like(later.team))
    mates = pl.DataFrame({"lineup": lineup, "came_from": came_from, "player": later.player}).select(
        all=pl.col("player").n_unique().over("lineup") - 1,
        old=pl.col("player").n_unique().over("lineup", "came_from") - 1,
    )
    strangers = (mates["old"] == 0) | (2 * mates["old"] < mates["all"])
    moved: Flags = new & (strangers & later.frame["team"].is_not_null()).to_numpy()
    return moved


def _trial(forecasts: dict[str, Floats], earlier: Sample, later: Sample) -> _Trial:
    games = later.played()
    players = np.flatnonzero(np.minimum(earlier.played(), games) >= FEWEST_GAMES)
    return _Trial(
        {name: each[players] for name, each in forecasts.items()},
        players,
        later.means(later.win_rate)[0, players],
        games[players],
        np.array([rows.usual(rows.team)[players] for rows in (later, earlier)]),
        np.array([rows.usual(rows.league)[players] for rows in (later, earlier)]),
    )


def _report(measure: str, trials: list[_Trial], findings: Findings) -> bool:
    """Record the correlations over all trials, and tell whether there were any."""
    who = "players" if measure != "later_wins_new_team" else "players who changed team"
    reason = f"Too few {who} have {FEWEST_GAMES} games to score and {FEWEST_GAMES} others to test that on."
    if not trials:
        findings.omit([measure], reason)
        return False
    forecasts = {name: np.concatenate([each.forecasts[name] for each in trials]) for name in trials[0].forecasts}
    names, table, common = comparable(forecasts)
    players, win_rate, games, teams, leagues = (
        np.concatenate([getattr(each, name) for each in trials], axis=-1)[..., common]
        for name in ("players", "win_rate", "games", "teams", "leagues")
    )
    # Wins balance out within a league, so only players who come from one league and go to one are compared.
    strata = combined(np.repeat(np.arange(len(trials)), [len(each.players) for each in trials])[common], *leagues)
    estimate = player_correlation(table[:, common], win_rate, weight_for(games), strata, teams, players)
    if estimate is None or np.isnan(estimate.replicates[0]).any(axis=-1).all():
        findings.omit([measure], reason if estimate is None else "The players compared win and lose together.")
        return False
    for name in forecasts:
        if name not in names:
            findings.omit([measure], "Too few games have two teams." if name == RATING else TOO_FEW_TO_FIT, name)
    findings.add_correlations(measure, names, estimate, len(np.unique(players)))
    return True
