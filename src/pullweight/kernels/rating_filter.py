"""The rating's Gaussian filter: one pass over the games, forecasting each and then learning from it.

`rating.beliefs` describes the records. Tuning runs this same code on several settings at once, by passing records in
which each float is a SIMD vector. So no branch may depend on a setting or a belief. And since the interpreter's vectors
are views, a value that was read from a record is never changed in place, nor used after that field is set.
"""

from typing import Any

import numpy as np

from pullweight.kernels.compiled import kernel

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


def level_variance(league: Any, day: float, dynamics: Any) -> Any:
    """The variance of a league's level on a later day."""
    return league["variance"] + dynamics.league_drift * (day - league["day"])


def _open_league(game: int, fixtures: Any, dynamics: Any, players: Any, leagues: Any) -> None:
    """A new league starts at the level of the rated players in its first game."""
    total, known = 0.0, 0
    for row in range(fixtures.starts[2 * game], fixtures.starts[2 * game + 2]):
        player = players[fixtures.player[row]]
        if player.games:
            total += player.offset + leagues[player.home].level
            known += 1
    league = leagues[fixtures.league[game]]
    league.level, league.variance, league.day = total / max(1, known), dynamics.league_variance, fixtures.day[game]


def _enter(lineup: int, fixtures: Any, dynamics: Any, players: Any, leagues: Any, entrants: Any) -> None:
    """Put a line-up's pre-game ratings in `entrants`. The weights add up to 1, or to -1 for a game's second team."""
    game = lineup // 2
    first, start, end = fixtures.starts[2 * game], fixtures.starts[lineup], fixtures.starts[lineup + 1]
    league, day = leagues[fixtures.league[game]], fixtures.day[game]
    league_mean = league.level + league.mean_offset
    total, known, involvement = 0.0, 0, 0.0
    for row in range(start, end):
        player, entrant = players[fixtures.player[row]], entrants[row - first]
        if player.games:
            skill, own, shared = aged(player, player.offset + leagues[player.home].level, league_mean, day, dynamics)
            if player.team != fixtures.team[lineup]:
                skill, own = skill + dynamics.transfer, own + dynamics.transfer_variance
            idle, form = day - player.day, faded_form(player, day)
            # Exact for a player with two roles, without a count for every role.
            switched = min(fixtures.role[row], player.role) > 0 and fixtures.role[row] != player.role
            role_games = player.games - player.role_games if switched else player.role_games
            entrant.handicap = dynamics.off_role * (1 - role_games / player.games) + dynamics.form * form
            entrant.skill, entrant.own_variance, entrant.shared_variance, entrant.form = skill, own, shared, form
            entrant.weight, entrant.home = player.involvement, player.home
            entrant.role_games, entrant.repeating = role_games, idle < _REPEAT_DAYS
            total += skill
            involvement += player.involvement
            known += 1
    scale = (1 - 2 * (lineup % 2)) / (involvement + (end - start - known) * dynamics.debut_involvement)
    for row in range(start, end):
        entrant = entrants[row - first]
        if not players[fixtures.player[row]].games:
            around = (total + dynamics.league_pull * league_mean) / (known + dynamics.league_pull)
            entrant.skill = around + dynamics.debut * league.settled
            entrant.own_variance = dynamics.own_variance
            entrant.shared_variance = dynamics.shared_variance * (1 - known / (end - start))
            entrant.weight, entrant.home = dynamics.debut_involvement, fixtures.league[game]
            entrant.role_games, entrant.handicap, entrant.form, entrant.repeating = 0, 0.0, 0.0, 0
        entrant.weight *= scale


def _expect(game: int, fixtures: Any, dynamics: Any, leagues: Any, scratch: Any) -> tuple[Any, Any, float]:
    """The mean and variance of the first team's lead, and the share of the players for whom the game is a repeat."""
    first, middle, last = fixtures.starts[2 * game], fixtures.starts[2 * game + 1], fixtures.starts[2 * game + 2]
    lead, variance, repeating, mixed = dynamics.side_advantage * fixtures.side[game], 0.0, 0, False
    if middle - first != last - middle:
        lead += dynamics.size_advantage * np.log((middle - first) / (last - middle))
    for place in range(last - first):
        entrant = scratch.entrants[place]
        weight = entrant.weight
        lead += weight * (entrant.skill + entrant.handicap)
        variance += weight * weight * entrant.own_variance + abs(weight) * entrant.shared_variance
        repeating += entrant.repeating
        mixed |= entrant.home != scratch.entrants[0].home
        entrant.exposed = 0
    if mixed:
        variance += _expose(game, fixtures, dynamics, leagues, scratch)
    return lead, variance, repeating / (last - first)


def _expose(game: int, fixtures: Any, dynamics: Any, leagues: Any, scratch: Any) -> Any:
    """The variance that leagues' levels add to the lead: each matters as far as one team has more of its players.

    A league's first entrant speaks for it, and holds its `exposure`.
    """
    entrants, speakers, count = (
        scratch.entrants,
        scratch.speakers,
        fixtures.starts[2 * game + 2] - fixtures.starts[2 * game],
    )
    for place in range(count - 1, -1, -1):
        speakers[entrants[place].home], entrants[place].exposure = place, 0.0
    for place in range(count):
        entrants[speakers[entrants[place].home]].exposure += entrants[place].weight
    variance = 0.0
    for place in range(count):
        entrant = entrants[place]
        if speakers[entrant.home] == place:
            doubt = level_variance(leagues[entrant.home], fixtures.day[game], dynamics)
            entrant.exposed, variance = 1, variance + entrant.exposure * entrant.exposure * doubt
    return variance


def predictability(league: Any, dynamics: Any) -> Any:
    """What a league's record of upsets says to multiply the log-odds by."""
    spread = dynamics.predictability_spread
    return np.exp(league["favourites_excess"] / (league["favourites_information"] + 1 / (spread * spread)))


def _update_favourites(league: Any, log_odds: Any, result: float) -> None:
    chance = 1 / (1 + np.exp(-log_odds))
    league.favourites_excess = _FAVOURITES_KEPT * league.favourites_excess + log_odds * (result - chance)
    information = log_odds * log_odds * chance * (1 - chance)
    league.favourites_information = _FAVOURITES_KEPT * league.favourites_information + information


def _compare_team_mates(
    lineup: int, fixtures: Any, evidence: Any, dynamics: Any, weights: Any, entrants: Any, surprises: Any
) -> None:
    """Note how each entrant did against expectation, beside the team. Add it all to the game's surprise, if wanted."""
    first, start, end = fixtures.starts[lineup - lineup % 2], fixtures.starts[lineup], fixtures.starts[lineup + 1]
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
        met = surprises[lineup // 2]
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


def _update_leagues(
    game: int, fixtures: Any, dynamics: Any, players: Any, leagues: Any, entrants: Any, step: Any, trust: Any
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
        if entrants[place].exposed:
            home = leagues[entrants[place].home]
            variance = level_variance(home, fixtures.day[game], dynamics)
            reach = variance * entrants[place].exposure
            home.level += reach * step
            home.variance, home.day = variance - reach * reach * trust, fixtures.day[game]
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


def _note(game: int, fixtures: Any, dynamics: Any, players: Any, leagues: Any, trace: Any) -> None:
    for row in range(fixtures.starts[2 * game], fixtures.starts[2 * game + 2]):
        player, point = players[fixtures.player[row]], trace[row]
        point.skill = player.offset + leagues[player.home].level
        point.home, point.role = player.home, player.role
        point.own_variance, point.shared_variance = player.own_variance, player.shared_variance
        point.league_variance = level_variance(leagues[player.home], fixtures.day[game], dynamics)


@kernel
def run(fixtures: Any, evidence: Any, parameters: Any, players: Any, leagues: Any, scratch: Any, outputs: Any) -> None:
    """Update the records of `players` and `leagues` with the games. One without a result changes nothing.

    `rating.passes` makes the arguments.
    """
    starts, day, dynamics, entrants = fixtures.starts, fixtures.day, parameters.dynamics[0], scratch.entrants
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
            lead, variance, repeat = _expect(game, fixtures, dynamics, leagues, scratch)
            forecast = lead / np.sqrt(1 + dynamics.caution * variance) / (1 + dynamics.repeat_caution * repeat)
            if turn < count:
                outputs.log_odds[game].value = forecast * predictability(league, dynamics)
            if (turn < count and count > 1) or np.isnan(evidence.results[game]):
                continue

            _update_favourites(league, forecast, evidence.results[game])
            surprise, trust = -lead, 1 / (1 + dynamics.repeat_noise * repeat + variance)
            for feature in range(len(parameters.margin)):
                surprise += parameters.margin[feature].value * evidence.differences[game, feature]
            if len(outputs.surprises):
                met = outputs.surprises[game]
                met.margin_square, met.log_determinant = surprise * surprise * trust, -np.log(trust)
            for lineup in range(2 * game, 2 * game + 2):
                _compare_team_mates(
                    lineup, fixtures, evidence, dynamics, parameters.performance, entrants, outputs.surprises
                )
                for row in range(starts[lineup], starts[lineup + 1]):
                    player = players[fixtures.player[row]]
                    _update_player(
                        player, entrants[row - first], -surprise if lineup % 2 else surprise, trust, dynamics
                    )
                    player.team, player.day = fixtures.team[lineup], day[game]
                    player.role = fixtures.role[row] or player.role
            _update_leagues(game, fixtures, dynamics, players, leagues, entrants, surprise * trust, trust)
            if len(outputs.trace):
                _note(game, fixtures, dynamics, players, leagues, outputs.trace)
