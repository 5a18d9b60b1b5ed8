"""The rating's filter for games with any number of teams. With two, it learns what `rating_filter` does.

Each team's showing is its strength, plus luck, plus something that the whole game shares. So only the differences
between teams are observed, as they are between team-mates.
"""

from typing import Any

import numpy as np

from pullweight.kernels.compiled import kernel
from pullweight.kernels.league_levels import (
    expose,
    learn_from_movers,
    level_variance,
    open_leagues,
    settle,
    store_skills,
)
from pullweight.kernels.rating_filter import compare_team_mates, enter, note, together_until, update_players


def _expect(game: int, fixtures: Any, dynamics: Any, leagues: Any, scratch: Any) -> tuple[bool, float]:
    """Fill in each team's strength and its variance. Returns whether leagues meet, and the share of repeaters."""
    head, end, entrants = fixtures.games[game], fixtures.games[game + 1], scratch.entrants
    first, count = fixtures.starts[head], fixtures.starts[end] - fixtures.starts[head]
    mixed, repeating = False, 0
    for place in range(count):
        mixed |= entrants[place].home != entrants[0].home
        repeating += entrants[place].repeating
    for lineup in range(head, end):
        start, stop = fixtures.starts[lineup] - first, fixtures.starts[lineup + 1] - first
        strength = dynamics.side_advantage * fixtures.side[lineup] + dynamics.size_advantage * np.log(stop - start)
        variance = 0.0
        for place in range(start, stop):
            entrant = entrants[place]
            strength += entrant.weight * (entrant.skill + entrant.handicap)
            variance += entrant.weight * (entrant.weight * entrant.own_variance + entrant.shared_variance)
            if mixed:
                variance += entrant.weight * level_variance(leagues[entrant.home], fixtures.day[game], dynamics)
        scratch.teams[lineup - head].strength, scratch.teams[lineup - head].variance = strength, variance
    return mixed, repeating / count


def _forecast(game: int, fixtures: Any, dynamics: Any, repeat: float, teams: Any, log_odds: Any) -> None:
    """The difference between two teams' figures is the log-odds that one finishes above the other."""
    head, count = fixtures.games[game], fixtures.games[game + 1] - fixtures.games[game]
    mean, variance = 0.0, dynamics.league_variance * int(fixtures.apart[game])
    for place in range(count):
        mean += teams[place].strength / count
        variance += teams[place].variance / count
    slope = 1 / np.sqrt(1 + 2 * dynamics.caution * variance) / (1 + dynamics.repeat_caution * repeat)
    for place in range(count):
        log_odds[head + place].value = (teams[place].strength - mean) * slope


def _compare_teams(
    game: int, fixtures: Any, evidence: Any, parameters: Any, repeat: float, teams: Any, surprises: Any
) -> None:
    """Note how each team did against expectation, beside the others, and how far that can be trusted."""
    head, count = fixtures.games[game], fixtures.games[game + 1] - fixtures.games[game]
    dynamics, weights, mean, squares = parameters.dynamics[0], parameters.margin, 0.0, 0.0
    for place in range(count):
        mean += teams[place].strength / count
    for place in range(count):
        squares += (teams[place].strength - mean) * (teams[place].strength - mean)
    shown = 1 / np.sqrt(1 + dynamics.saturation * 2 * squares / (count - 1))
    noise = 1 + dynamics.repeat_noise * repeat
    # Evidence is scaled like the difference between two teams.
    scale, precision, usual = np.sqrt((count - 1) / (2 * count)), 0.0, 0.0
    for place in range(count):
        team, showing = teams[place], 0.0
        for feature in range(len(weights)):
            showing += weights[feature].value * evidence.differences[head + place, feature]
        team.surprise, team.trust = scale * showing - shown * team.strength, 1 / (noise / 2 + team.variance)
        precision += team.trust
        usual += team.trust * team.surprise
    if len(surprises):
        surprises[game].log_determinant, surprises[game].margins = np.log(precision), count - 1
    for place in range(count):
        team = teams[place]
        surprise, others = team.surprise - usual / precision, 1 - team.trust / precision
        if len(surprises):
            surprises[game].margin_square += surprise * surprise * team.trust
            surprises[game].log_determinant -= np.log(team.trust)
        team.surprise, team.trust = surprise / others, team.trust * others


def _move_levels(game: int, fixtures: Any, dynamics: Any, leagues: Any, scratch: Any) -> None:
    """Each team tells on its players' leagues, as far as its opponents are from others."""
    head, end, entrants = fixtures.games[game], fixtures.games[game + 1], scratch.entrants
    first, day = fixtures.starts[head], fixtures.day[game]
    for lineup in range(head, end):
        team = scratch.teams[lineup - head]
        for place in range(fixtures.starts[lineup] - first, fixtures.starts[lineup + 1] - first):
            entrant = entrants[place]
            home, share = leagues[entrant.home], entrants[scratch.speakers[entrant.home]].exposure / (end - head)
            variance = level_variance(home, day, dynamics)
            reach = variance * entrant.weight * team.trust
            home.level += reach * team.surprise
            home.variance, home.day = variance / (1 + reach * (1 - share)), day


@kernel
def run_places(
    fixtures: Any, evidence: Any, parameters: Any, players: Any, leagues: Any, scratch: Any, outputs: Any
) -> None:
    """As `rating_filter.run`, with evidence and a forecast for each line-up."""
    dynamics, entrants, teams, end = parameters.dynamics[0], scratch.entrants, scratch.teams, 0
    while end < len(fixtures.day):
        begin, end = end, together_until(end, fixtures.day)
        count = end - begin
        for turn in range(2 * count if count > 1 else 1):
            game = begin + turn % count
            head, last = fixtures.games[game], fixtures.games[game + 1]
            open_leagues(game, fixtures, dynamics, players, leagues)
            for lineup in range(head, last):
                enter(game, lineup, 1, fixtures, dynamics, players, leagues, entrants)
            mixed, repeat = _expect(game, fixtures, dynamics, leagues, scratch)
            if turn < count:
                _forecast(game, fixtures, dynamics, repeat, teams, outputs.log_odds)
            if (turn < count and count > 1) or np.isnan(evidence.results[head]):
                continue

            _compare_teams(game, fixtures, evidence, parameters, repeat, teams, outputs.surprises)
            for lineup in range(head, last):
                team = teams[lineup - head]
                compare_team_mates(game, lineup, fixtures, evidence, parameters, entrants, outputs.surprises)
                update_players(game, lineup, team.surprise, team.trust, fixtures, dynamics, players, entrants)
            store_skills(game, fixtures, players, leagues, entrants)
            if mixed:
                expose(fixtures.starts[last] - fixtures.starts[head], scratch)
                _move_levels(game, fixtures, dynamics, leagues, scratch)
                learn_from_movers(fixtures.starts[last] - fixtures.starts[head], dynamics, leagues, scratch)
            settle(game, fixtures, players, leagues)
            if len(outputs.trace):
                note(game, fixtures, dynamics, players, leagues, outputs.trace)
