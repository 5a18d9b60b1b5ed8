"""The rating's Gaussian filter: one pass over games between two teams, forecasting each and then learning from it.

`rating.beliefs` describes the records. Tuning runs this same code on several settings at once, by passing records in
which each float is a SIMD vector. So no branch may depend on a setting or a belief. And since the interpreter's vectors
are views, a value that was read from a record is never changed in place, nor used after that field is set.
"""

from typing import Any

import numpy as np

from pullweight.kernels.compiled import kernel
from pullweight.kernels.league_levels import (
    expose,
    is_coming_home,
    learn_from_movers,
    level_variance,
    open_leagues,
    predictability,
    settle,
    store_skills,
    update_favourites,
)

_INVOLVEMENT_MEMORY = 4
_MIN_INVOLVEMENT = 0.05
# Form fades to a quarter in this many days, and to this share with each game.
_FORM_DAYS = 10
_FORM_KEPT = 0.85
# A game this soon after a player's last, about five hours, is a repeat.
_REPEAT_DAYS = 0.2


def aged(player: Any, skill: Any, league_mean: Any, day: float, dynamics: Any) -> tuple[Any, Any, Any]:
    """The skill, own variance and shared variance on a later day, of one player or of an array of them."""
    idle = day - player["day"]
    fading = dynamics.reversion * idle
    return (
        skill + (league_mean - skill) * fading / (1 + fading),
        player["own_variance"] + dynamics.own_drift * idle,
        player["shared_variance"] + dynamics.shared_drift * idle,
    )


def faded_form(player: Any, day: float) -> Any:
    return player["form"] / (1 + (day - player["day"]) / _FORM_DAYS) ** 2


def together_until(game: int, day: Any) -> int:
    """The next game with a later timestamp."""
    end = game
    while end < len(day) and day[end] == day[game]:
        end += 1
    return end


def enter(
    game: int, lineup: int, sign: int, fixtures: Any, dynamics: Any, players: Any, leagues: Any, entrants: Any
) -> None:
    """Put a line-up's pre-game ratings in `entrants`. The weights add up to `sign`."""
    first, start, end = fixtures.starts[fixtures.games[game]], fixtures.starts[lineup], fixtures.starts[lineup + 1]
    home, day = fixtures.home[lineup], fixtures.day[game]
    league = leagues[home]
    league_mean = league.level + league.mean_offset
    total, known, involvement = 0.0, 0, 0.0
    for row in range(start, end):
        player, entrant = players[fixtures.player[row]], entrants[row - first]
        if player.games:
            skill, entrant.home = player.offset + leagues[player.home].level, player.home
            if player.home != home and is_coming_home(player, home, day, fixtures):
                # As far as nothing was learned of the cup's level, the league's takes its place.
                cup = leagues[player.home]
                unknown = cup.variance / np.maximum(cup.variance, dynamics.league_variance)
                skill, entrant.home = skill + unknown * (league_mean - cup.level - cup.mean_offset), home
            skill, own, shared = aged(player, skill, league_mean, day, dynamics)
            if player.team != fixtures.team[lineup]:
                skill, own = skill + dynamics.transfer, own + dynamics.transfer_variance
            idle, form = day - player.day, faded_form(player, day)
            # Exact for a player with two roles, without a count for every role.
            switched = min(fixtures.role[row], player.role) > 0 and fixtures.role[row] != player.role
            role_games = player.games - player.role_games if switched else player.role_games
            entrant.handicap = dynamics.off_role * (1 - role_games / player.games) + dynamics.form * form
            entrant.skill, entrant.own_variance, entrant.shared_variance, entrant.form = skill, own, shared, form
            entrant.weight = player.involvement
            entrant.role_games, entrant.repeating = role_games, idle < _REPEAT_DAYS
            total += skill
            involvement += player.involvement
            known += 1
    scale = sign / (involvement + (end - start - known) * dynamics.debut_involvement)
    for row in range(start, end):
        entrant = entrants[row - first]
        if not players[fixtures.player[row]].games:
            around = (total + dynamics.league_pull * league_mean) / (known + dynamics.league_pull)
            entrant.skill = around + dynamics.debut * (
                league.settled * max(fixtures.lateness[lineup], known / (end - start))
            )
            entrant.own_variance = dynamics.own_variance
            entrant.shared_variance = dynamics.shared_variance * (1 - known / (end - start))
            entrant.weight, entrant.home = dynamics.debut_involvement, home
            entrant.role_games, entrant.handicap, entrant.form, entrant.repeating = 0, 0.0, 0.0, 0
        entrant.weight *= scale


def _expect(game: int, fixtures: Any, dynamics: Any, entrants: Any) -> tuple[Any, Any, bool, float]:
    """The first team's lead and its variance, whether leagues meet, and the share of players who have just played."""
    first, middle, last = fixtures.starts[2 * game], fixtures.starts[2 * game + 1], fixtures.starts[2 * game + 2]
    lead = dynamics.side_advantage * (fixtures.side[2 * game] - fixtures.side[2 * game + 1])
    variance, repeating, mixed = 0.0, 0, False
    if middle - first != last - middle:
        lead += dynamics.size_advantage * np.log((middle - first) / (last - middle))
    for place in range(last - first):
        entrant = entrants[place]
        weight = entrant.weight
        lead += weight * (entrant.skill + entrant.handicap)
        variance += weight * weight * entrant.own_variance + abs(weight) * entrant.shared_variance
        repeating += entrant.repeating
        mixed |= entrant.home != entrants[0].home
    return lead, variance, mixed, repeating / (last - first)


def _level_doubt(game: int, fixtures: Any, dynamics: Any, leagues: Any, entrants: Any) -> tuple[Any, Any]:
    """The variance that leagues' levels add to the lead: each matters as far as one team has more of its players.

    Also what a forecast must add to that where the leagues cannot be compared, whatever is known of each among others.
    """
    variance, unknown = 0.0, 0.0
    for place in range(fixtures.starts[2 * game + 2] - fixtures.starts[2 * game]):
        entrant = entrants[place]
        if entrant.exposed:
            doubt = level_variance(leagues[entrant.home], fixtures.day[game], dynamics)
            variance += entrant.exposure * entrant.exposure * doubt
            if fixtures.apart[game]:
                unknown += entrant.exposure * entrant.exposure * np.maximum(dynamics.league_variance - doubt, 0.0)
    return variance, unknown


def _move_levels(game: int, fixtures: Any, dynamics: Any, leagues: Any, entrants: Any, step: Any, trust: Any) -> None:
    for place in range(fixtures.starts[2 * game + 2] - fixtures.starts[2 * game]):
        if entrants[place].exposed:
            home = leagues[entrants[place].home]
            variance = level_variance(home, fixtures.day[game], dynamics)
            reach = variance * entrants[place].exposure
            home.level += reach * step
            home.variance, home.day = variance - reach * reach * trust, fixtures.day[game]


def compare_team_mates(
    game: int, lineup: int, fixtures: Any, evidence: Any, parameters: Any, entrants: Any, surprises: Any
) -> None:
    """Note how each entrant did against expectation, beside the team. Add it all to the game's surprise, if wanted."""
    first, start, end = fixtures.starts[fixtures.games[game]], fixtures.starts[lineup], fixtures.starts[lineup + 1]
    dynamics, weights = parameters.dynamics[0], parameters.performance
    precision, usual, measured, product, squares = 1e-300, 0.0, 0, 1.0, 0.0
    for row in range(start, end):
        entrant, performance = entrants[row - first], 0.0
        for stat in range(len(weights)):
            performance += weights[stat].value * evidence.standings[stat, row]
        if np.isnan(evidence.time_played[row]):
            entrant.involvement = 1 + dynamics.volume * evidence.volume[row]
        else:
            entrant.involvement = evidence.time_played[row]
        entrant.surprise = performance - entrant.skill - entrant.handicap
        entrant.precision = evidence.measured[row] / (entrant.own_variance + dynamics.performance_noise)
        precision += entrant.precision
        usual += entrant.precision * entrant.surprise
        if evidence.measured[row]:
            measured += 1
            product *= entrant.precision
    share = 1 / precision
    for row in range(start, end):
        entrant = entrants[row - first]
        surprise = entrant.surprise - usual * share
        entrant.surprise = surprise * entrant.precision
        squares += surprise * entrant.surprise
        entrant.precision *= 1 - entrant.precision * share
    if measured and len(surprises):
        met = surprises[game]
        met.performance_squares += squares
        met.comparisons += measured - 1
        met.log_determinant += np.log(precision / np.maximum(product, 1e-290))


def _update_player(player: Any, entrant: Any, surprise: Any, trust: Any, dynamics: Any) -> None:
    """Learn from the comparison with team-mates, and from the surprise in the margin of the player's team."""
    own, shared, weight = entrant.own_variance, entrant.shared_variance, abs(entrant.weight)
    entrant.skill += own * entrant.surprise + (own * weight + shared) * surprise * trust
    player.form = _FORM_KEPT * entrant.form + surprise
    compared = own - own * own * entrant.precision
    learned = (compared * weight + shared) * trust
    player.own_variance = compared / (1 + weight * learned)
    player.shared_variance = shared / (1 + learned) + dynamics.game_drift
    usual = player.involvement if player.games else dynamics.debut_involvement
    player.involvement = usual + (np.maximum(entrant.involvement, _MIN_INVOLVEMENT) - usual) / _INVOLVEMENT_MEMORY
    player.games += 1
    player.role_games = entrant.role_games + 1


def update_players(
    game: int, lineup: int, surprise: Any, trust: Any, fixtures: Any, dynamics: Any, players: Any, entrants: Any
) -> None:
    first = fixtures.starts[fixtures.games[game]]
    for row in range(fixtures.starts[lineup], fixtures.starts[lineup + 1]):
        player = players[fixtures.player[row]]
        _update_player(player, entrants[row - first], surprise, trust, dynamics)
        player.team, player.day = fixtures.team[lineup], fixtures.day[game]
        player.role = fixtures.role[row] or player.role


def note(game: int, fixtures: Any, dynamics: Any, players: Any, leagues: Any, trace: Any) -> None:
    for row in range(fixtures.starts[fixtures.games[game]], fixtures.starts[fixtures.games[game + 1]]):
        player, point = players[fixtures.player[row]], trace[row]
        point.skill = player.offset + leagues[player.home].level
        point.home, point.role, point.involvement = player.home, player.role, player.involvement
        point.own_variance, point.shared_variance = player.own_variance, player.shared_variance
        point.league_variance = level_variance(leagues[player.home], fixtures.day[game], dynamics)


@kernel
def run(fixtures: Any, evidence: Any, parameters: Any, players: Any, leagues: Any, scratch: Any, outputs: Any) -> None:
    """Update the records of `players` and `leagues` with the games. One without a result changes nothing.

    `rating.passes` makes the arguments.
    """
    dynamics, entrants, end = parameters.dynamics[0], scratch.entrants, 0
    while end < len(fixtures.day):
        begin, end = end, together_until(end, fixtures.day)
        # Games with one timestamp are all forecast in a first round, and only then learned from in a second.
        count = end - begin
        for turn in range(2 * count if count > 1 else 1):
            game = begin + (turn if turn < count else turn - count)
            league, size = leagues[fixtures.league[game]], fixtures.starts[2 * game + 2] - fixtures.starts[2 * game]
            if not (
                league.games and leagues[fixtures.home[2 * game]].games and leagues[fixtures.home[2 * game + 1]].games
            ):
                open_leagues(game, fixtures, dynamics, players, leagues)
            for lineup in range(2 * game, 2 * game + 2):
                enter(game, lineup, 1 - 2 * (lineup % 2), fixtures, dynamics, players, leagues, entrants)
            lead, variance, mixed, repeat = _expect(game, fixtures, dynamics, entrants)
            doubt = variance
            if mixed:
                expose(size, scratch)
                levels, unknown = _level_doubt(game, fixtures, dynamics, leagues, entrants)
                variance, doubt = variance + levels, variance + levels + unknown
            forecast = lead / np.sqrt(1 + dynamics.caution * doubt) / (1 + dynamics.repeat_caution * repeat)
            if turn < count:
                outputs.log_odds[game].value = forecast * predictability(league, dynamics)
            if (turn < count and count > 1) or np.isnan(evidence.results[game]):
                continue

            update_favourites(league, forecast, evidence.results[game])
            surprise = -lead / np.sqrt(1 + dynamics.saturation * lead * lead)
            trust = 1 / (1 + dynamics.repeat_noise * repeat + variance)
            for feature in range(len(parameters.margin)):
                surprise += parameters.margin[feature].value * evidence.differences[game, feature]
            if len(outputs.surprises):
                met = outputs.surprises[game]
                met.margin_square, met.log_determinant, met.margins = surprise * surprise * trust, -np.log(trust), 1
            for lineup in range(2 * game, 2 * game + 2):
                own = -surprise if lineup % 2 else surprise
                compare_team_mates(game, lineup, fixtures, evidence, parameters, entrants, outputs.surprises)
                update_players(game, lineup, own, trust, fixtures, dynamics, players, entrants)
            store_skills(game, fixtures, players, leagues, entrants)
            if mixed:
                _move_levels(game, fixtures, dynamics, leagues, entrants, surprise * trust, trust)
                learn_from_movers(size, dynamics, leagues, scratch)
            settle(game, fixtures, players, leagues)
            if len(outputs.trace):
                note(game, fixtures, dynamics, players, leagues, outputs.trace)
