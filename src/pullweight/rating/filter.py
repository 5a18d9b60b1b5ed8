"""The Gaussian filter: one pass over the games, forecasting each and then learning from it."""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from pullweight.core.arrays import Floats
from pullweight.kernels.compiled import jit
from pullweight.rating.beliefs import SURPRISE, Dynamics, Fixtures, Records, record_type
from pullweight.rating.evidence import Evidence

# A player during one game.
_ENTRANT = record_type(
    "skill form handicap own_variance shared_variance weight exposure involvement surprise precision",
    "home role_games repeating",
)
# A player's home league changes after this many more games elsewhere, so a tournament does not change it.
_MAX_LOYALTY = 20
_LEAGUE_MEMORY = 75
_INVOLVEMENT_MEMORY = 4
_MIN_INVOLVEMENT = 0.05
# Form fades to a quarter in this many days, and to this share with each game.
_FORM_DAYS = 10
_FORM_KEPT = 0.85
_FAVOURITES_KEPT = 0.999
# A game this soon after a player's last, about five hours, is a repeat.
_REPEAT_DAYS = 0.2

_inlined = jit(inline="always", cache=False)


@register_jitable
def aged(player: Any, skill: Any, league_mean: Any, day: float, dynamics: Dynamics) -> tuple[Any, Any, Any]:
    """The skill, own variance and shared variance on a later day, of one player or of an array of them."""
    idle = day - player["day"]
    fading = dynamics.reversion * idle
    return (
        skill + (league_mean - skill) * fading / (1 + fading),
        player["own_variance"] + dynamics.own_drift * idle,
        player["shared_variance"] + dynamics.shared_drift * idle,
    )


@register_jitable
def level_variance(league: Any, day: float, dynamics: Dynamics) -> Any:
    """The variance of a league's level on a later day."""
    return league["variance"] + dynamics.league_drift * (day - league["day"])


@_inlined
def _open_league(game: int, fixtures: Fixtures, dynamics: Dynamics, players: Any, leagues: Any) -> None:
    """A new league starts at the level of the rated players in its first game."""
    total, known = 0.0, 0
    for row in range(fixtures.starts[2 * game], fixtures.starts[2 * game + 2]):
        player = players[fixtures.player[row]]
        if player.games:
            total += player.offset + leagues[player.home].level
            known += 1
    league = leagues[fixtures.league[game]]
    league.level, league.variance, league.day = total / max(1, known), dynamics.league_variance, fixtures.day[game]


@_inlined
def _enter(lineup: int, fixtures: Fixtures, dynamics: Dynamics, players: Any, leagues: Any, entrants: Any) -> None:
    """Put a line-up's pre-game ratings in `entrants`. The weights add up to 1, or to -1 for a game's second team."""
    game = lineup // 2
    first, start, end = fixtures.starts[2 * game], fixtures.starts[lineup], fixtures.starts[lineup + 1]
    league = leagues[fixtures.league[game]]
    league_mean = league.level + league.mean_offset
    total, known, involvement = 0.0, 0, 0.0
    for row in range(start, end):
        player, entrant = players[fixtures.player[row]], entrants[row - first]
        if player.games:
            skill = player.offset + leagues[player.home].level
            entrant.skill, own, entrant.shared_variance = aged(player, skill, league_mean, fixtures.day[game], dynamics)
            moved, idle = player.team != fixtures.team[lineup], fixtures.day[game] - player.day
            entrant.skill += dynamics.transfer * moved
            entrant.own_variance = own + dynamics.transfer_variance * moved
            entrant.form, entrant.repeating = player.form / (1 + idle / _FORM_DAYS) ** 2, idle < _REPEAT_DAYS
            entrant.weight, entrant.home = player.involvement, player.home
            # Exact for a player with two roles, without a count for every role.
            switched = min(fixtures.role[row], player.role) > 0 and fixtures.role[row] != player.role
            entrant.role_games = player.games - player.role_games if switched else player.role_games
            entrant.handicap = (
                dynamics.off_role * (1 - entrant.role_games / player.games) + dynamics.form * entrant.form
            )
            total += entrant.skill
            involvement += player.involvement
            known += 1
    around = (total + dynamics.league_pull * league_mean) / (known + dynamics.league_pull)
    scale = (1 - 2 * (lineup % 2)) / (involvement + (end - start - known) * dynamics.debut_involvement)
    for row in range(start, end):
        entrant = entrants[row - first]
        if not players[fixtures.player[row]].games:
            entrant.skill = around + dynamics.debut * league.settled
            entrant.own_variance = dynamics.own_variance
            entrant.shared_variance = dynamics.shared_variance * (1 - known / (end - start))
            entrant.weight, entrant.home = dynamics.debut_involvement, fixtures.league[game]
            entrant.role_games, entrant.handicap, entrant.form, entrant.repeating = 0, 0.0, 0.0, 0
        entrant.weight *= scale


@_inlined
def _expect(
    game: int, fixtures: Fixtures, dynamics: Dynamics, leagues: Any, entrants: Any, exposure: Floats
) -> tuple[float, float, float]:
    """The mean and variance of the first team's lead, and the share of the players for whom the game is a repeat.

    `exposure` is scratch space, a zero for each league.
    """
    first, middle, last = fixtures.starts[2 * game], fixtures.starts[2 * game + 1], fixtures.starts[2 * game + 2]
    lead, variance, repeating = dynamics.side_advantage * fixtures.side[game], 0.0, 0
    if middle - first != last - middle:
        lead += dynamics.size_advantage * np.log((middle - first) / (last - middle))
    for place in range(last - first):
        entrant = entrants[place]
        lead += entrant.weight * (entrant.skill + entrant.handicap)
        variance += entrant.weight**2 * entrant.own_variance + abs(entrant.weight) * entrant.shared_variance
        exposure[entrant.home] += entrant.weight
        repeating += entrant.repeating
    # A league's level matters as far as one team has more of its players. Its first entrant speaks for it.
    for place in range(last - first):
        entrant = entrants[place]
        entrant.exposure, exposure[entrant.home] = exposure[entrant.home], 0.0
        variance += entrant.exposure**2 * level_variance(leagues[entrant.home], fixtures.day[game], dynamics)
    return lead, variance, repeating / (last - first)


@_inlined
def _predictability(league: Any, dynamics: Dynamics) -> float:
    """What a league's record of upsets says to multiply the log-odds by."""
    return float(
        np.exp(league.favourites_excess / (league.favourites_information + dynamics.predictability_spread**-2))
    )


@_inlined
def _update_favourites(league: Any, log_odds: float, result: float) -> None:
    chance = 1 / (1 + np.exp(-log_odds))
    league.favourites_excess = _FAVOURITES_KEPT * league.favourites_excess + log_odds * (result - chance)
    information = log_odds**2 * chance * (1 - chance)
    league.favourites_information = _FAVOURITES_KEPT * league.favourites_information + information


@_inlined
def _compare_team_mates(
    lineup: int, fixtures: Fixtures, evidence: Evidence, dynamics: Dynamics, weights: Floats, entrants: Any, met: Any
) -> None:
    """Note how each entrant did against expectation, beside the team. Add it all to the game's surprise, `met`."""
    first, start, end = fixtures.starts[lineup - lineup % 2], fixtures.starts[lineup], fixtures.starts[lineup + 1]
    precision, usual, measured, product = 1e-300, 0.0, 0, 1.0
    for row in range(start, end):
        entrant, performance, volume = entrants[row - first], 0.0, 0.0
        for stat in range(len(weights)):
            performance += weights[stat] * evidence.standings[row, stat]
            volume += evidence.standings[row, stat]
        time_played = evidence.time_played[row]
        entrant.involvement = 1 + dynamics.volume * volume / len(weights) if np.isnan(time_played) else time_played
        entrant.surprise = performance - entrant.skill - entrant.handicap
        entrant.precision = evidence.measured[row] / (entrant.own_variance + dynamics.performance_noise)
        precision += entrant.precision
        usual += entrant.precision * entrant.surprise
        if entrant.precision:
            measured += 1
            product *= entrant.precision
    for row in range(start, end):
        entrant = entrants[row - first]
        surprise = entrant.surprise - usual / precision
        met.performance_squares += surprise**2 * entrant.precision
        entrant.surprise = surprise * entrant.precision
        entrant.precision *= 1 - entrant.precision / precision
    if measured:
        met.comparisons += measured - 1
        met.log_determinant += np.log(precision / max(product, 1e-290))


@_inlined
def _update_player(player: Any, entrant: Any, surprise: float, trust: float, dynamics: Dynamics) -> None:
    """Learn from the comparison with team-mates, and from the surprise in the margin of the player's team."""
    own, shared, weight = entrant.own_variance, entrant.shared_variance, abs(entrant.weight)
    entrant.skill += own * entrant.surprise + (own * weight + shared) * surprise * trust
    player.form = _FORM_KEPT * entrant.form + surprise
    own -= own**2 * entrant.precision
    learned = (own * weight + shared) * trust
    player.own_variance = own / (1 + weight * learned)
    player.shared_variance = shared / (1 + learned) + dynamics.game_drift
    usual = player.involvement if player.games else dynamics.debut_involvement
    player.involvement = usual + (max(_MIN_INVOLVEMENT, entrant.involvement) - usual) / _INVOLVEMENT_MEMORY
    player.games += 1
    player.role_games = entrant.role_games + 1


@_inlined
def _update_leagues(
    game: int,
    fixtures: Fixtures,
    dynamics: Dynamics,
    players: Any,
    leagues: Any,
    entrants: Any,
    step: float,
    trust: float,
) -> None:
    """Move the levels of the leagues that met, and store each entrant's skill against that of their home league."""
    first, last, host = fixtures.starts[2 * game], fixtures.starts[2 * game + 2], fixtures.league[game]
    league, total, settled = leagues[host], 0.0, 0
    for row in range(first, last):
        player, entrant = players[fixtures.player[row]], entrants[row - first]
        player.offset = entrant.skill - leagues[entrant.home].level
        total += entrant.skill
        settled += player.games > 1
    league.games += 1
    memory = 1 / min(league.games, _LEAGUE_MEMORY)
    league.mean_offset += (total / (last - first) - league.level - league.mean_offset) * memory
    league.settled += (settled / (last - first) - league.settled) * memory
    for place in range(last - first):
        exposure, home = entrants[place].exposure, leagues[entrants[place].home]
        if abs(exposure) > 1e-9:
            variance = level_variance(home, fixtures.day[game], dynamics)
            home.level += variance * exposure * step
            home.variance, home.day = variance - (variance * exposure) ** 2 * trust, fixtures.day[game]
    for row in range(first, last):
        player = players[fixtures.player[row]]
        player.home = entrants[row - first].home
        if player.home == host:
            player.loyalty = min(player.loyalty + 1, _MAX_LOYALTY)
        elif player.loyalty:
            player.loyalty -= 1
        else:
            player.offset += leagues[player.home].level - league.level
            player.home = host


@jit
def run(
    fixtures: Fixtures,
    evidence: Evidence,
    dynamics: Dynamics,
    margin_weights: Floats,
    performance_weights: Floats,
    players: Any,
    leagues: Any,
    trace: Any,
) -> tuple[Floats, Records]:
    """Update the records of `players` and `leagues` with the games, and fill `trace` unless it is empty.

    Returns each game's pre-game log-odds for its first team, and a `SURPRISE` for each game. A game without a result
    changes nothing.
    """
    starts, day = fixtures.starts, fixtures.day
    log_odds, surprises, exposure = np.zeros(len(day)), np.zeros(len(day), SURPRISE), np.zeros(len(leagues))
    widest = 0
    for game in range(len(day)):
        widest = max(widest, starts[2 * game + 2] - starts[2 * game])
    entrants = np.zeros(widest, _ENTRANT)
    end = 0
    while end < len(day):
        begin = end
        while end < len(day) and day[end] == day[begin]:
            end += 1
        # Games with one timestamp are all forecast in a first round, and only then learned from in a second.
        count = end - begin
        for turn in range(2 * count if count > 1 else 1):
            game = begin + (turn if turn < count else turn - count)
            first, league = starts[2 * game], leagues[fixtures.league[game]]
            if not league.games:
                _open_league(game, fixtures, dynamics, players, leagues)
            for lineup in range(2 * game, 2 * game + 2):
                _enter(lineup, fixtures, dynamics, players, leagues, entrants)
            lead, variance, repeat = _expect(game, fixtures, dynamics, leagues, entrants, exposure)
            forecast = lead / np.sqrt(1 + dynamics.caution * variance) / (1 + dynamics.repeat_caution * repeat)
            if turn < count:
                log_odds[game] = forecast * _predictability(league, dynamics)
            if (turn < count and count > 1) or np.isnan(evidence.results[game]):
                continue

            _update_favourites(league, forecast, evidence.results[game])
            surprise, trust = -lead, 1 / (1 + dynamics.repeat_noise * repeat + variance)
            for feature in range(len(margin_weights)):
                surprise += margin_weights[feature] * evidence.differences[game, feature]
            met = surprises[game]
            met.margin_square, met.log_determinant = surprise**2 * trust, -np.log(trust)
            for lineup in range(2 * game, 2 * game + 2):
                _compare_team_mates(lineup, fixtures, evidence, dynamics, performance_weights, entrants, met)
                for row in range(starts[lineup], starts[lineup + 1]):
                    player = players[fixtures.player[row]]
                    _update_player(
                        player, entrants[row - first], -surprise if lineup % 2 else surprise, trust, dynamics
                    )
                    player.team, player.day = fixtures.team[lineup], day[game]
                    player.role = fixtures.role[row] or player.role
            _update_leagues(game, fixtures, dynamics, players, leagues, entrants, surprise * trust, trust)
            for row in range(first, starts[2 * game + 2] if len(trace) else first):
                player, point = players[fixtures.player[row]], trace[row]
                point.skill = player.offset + leagues[player.home].level
                point.home, point.role = player.home, player.role
                point.own_variance, point.shared_variance = player.own_variance, player.shared_variance
                point.league_variance = level_variance(leagues[player.home], day[game], dynamics)
    return log_odds, surprises
