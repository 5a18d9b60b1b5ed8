"""The part of the rating's filter that follows leagues. It keeps to the rules in `rating_filter`."""

from typing import Any

import numpy as np

# A player's skill is tied to a new league's level after this many games there. Until then it tells on the old league's.
_MAX_LOYALTY = 20
_LEAGUE_MEMORY = 75
_FAVOURITES_KEPT = 0.999


def level_variance(league: Any, day: float, dynamics: Any) -> Any:
    """The variance of a league's level on a later day."""
    return league["variance"] + dynamics.league_drift * (day - league["day"])


def predictability(league: Any, dynamics: Any) -> Any:
    """What a league's record of upsets says to multiply the log-odds by."""
    spread = dynamics.predictability_spread
    return np.exp(league["favourites_excess"] / (league["favourites_information"] + 1 / (spread * spread)))


def update_favourites(league: Any, log_odds: Any, result: float) -> None:
    chance = 1 / (1 + np.exp(-log_odds))
    league.favourites_excess = _FAVOURITES_KEPT * league.favourites_excess + log_odds * (result - chance)
    information = log_odds * log_odds * chance * (1 - chance)
    league.favourites_information = _FAVOURITES_KEPT * league.favourites_information + information


def open_leagues(game: int, fixtures: Any, dynamics: Any, players: Any, leagues: Any) -> None:
    """Give a first level to the game's league and its teams' homes, if they are new."""
    for lineup in range(fixtures.games[game] - 1, fixtures.games[game + 1]):
        index = fixtures.league[game] if lineup < fixtures.games[game] else fixtures.home[lineup]
        if not leagues[index].games:
            _open(index, game, fixtures, dynamics, players, leagues)


def _open(index: int, game: int, fixtures: Any, dynamics: Any, players: Any, leagues: Any) -> None:
    """At its stated level, or else at that of the rated players in its first game."""
    total, known, league = 0.0, 0, leagues[index]
    for row in range(fixtures.starts[fixtures.games[game]], fixtures.starts[fixtures.games[game + 1]]):
        player = players[fixtures.player[row]]
        if player.games:
            total += player.offset + leagues[player.home].level
            known += 1
    league.level, league.variance, league.day = total / max(1, known), dynamics.league_variance, fixtures.day[game]
    if fixtures.stated_variance[index]:
        league.variance = fixtures.stated_variance[index]
    elif known:
        return
    # The whole scale drifts as players come and go, so stated levels count from where the others now are.
    drift, others = 0.0, 0
    for other in fixtures.stated:
        if leagues[other].games:
            drift += leagues[other].level + leagues[other].mean_offset - fixtures.stated_level[other]
            others += 1
    league.level = fixtures.stated_level[index] + drift / max(1, others)


def is_coming_home(player: Any, home: int, day: float, fixtures: Any) -> bool:
    """Whether a player who has only been seen in cups is now in a league."""
    coming: bool = fixtures.league_since[home] <= day < fixtures.league_since[player.home]
    return coming


def expose(count: int, scratch: Any) -> None:
    """Let each league's first entrant speak for it, and hold as `exposure` the sum of its entrants' weights."""
    entrants, speakers = scratch.entrants, scratch.speakers
    for place in range(count - 1, -1, -1):
        speakers[entrants[place].home], entrants[place].exposure = place, 0.0
    for place in range(count):
        entrants[speakers[entrants[place].home]].exposure += entrants[place].weight
        entrants[place].exposed = speakers[entrants[place].home] == place


def store_skills(game: int, fixtures: Any, players: Any, leagues: Any, entrants: Any) -> None:
    """Store each entrant's skill against their home's level, and follow the mean of the game's league."""
    first, last = fixtures.starts[fixtures.games[game]], fixtures.starts[fixtures.games[game + 1]]
    league, total, settled = leagues[fixtures.league[game]], 0.0, 0
    for row in range(first, last):
        player, entrant = players[fixtures.player[row]], entrants[row - first]
        player.offset, player.home = entrant.skill - leagues[entrant.home].level, entrant.home
        total += entrant.skill
        settled += player.games > 1
    league.games += 1
    memory = 1 / min(league.games, _LEAGUE_MEMORY)
    league.mean_offset += (total / (last - first) - league.level - league.mean_offset) * memory
    league.settled += (settled / (last - first) - league.settled) * memory


def learn_from_movers(count: int, dynamics: Any, leagues: Any, scratch: Any) -> None:
    """How the players from one league did beside team-mates from others says how strong that league is."""
    entrants, speakers = scratch.entrants, scratch.speakers
    for place in range(count - 1, -1, -1):
        entrant = entrants[place]
        if entrant.exposed:
            home = leagues[entrant.home]
            home.level += dynamics.movers * home.variance * entrant.surprise / (1 + home.variance * entrant.precision)
        else:
            speaker = entrants[speakers[entrant.home]]
            speaker.surprise += entrant.surprise
            speaker.precision += entrant.precision


def settle(game: int, fixtures: Any, players: Any, leagues: Any) -> None:
    """Tie players to their teams' homes, once they have been there for long enough."""
    for lineup in range(fixtures.games[game], fixtures.games[game + 1]):
        home = fixtures.home[lineup]
        leagues[home].games = max(1, leagues[home].games)
        for row in range(fixtures.starts[lineup], fixtures.starts[lineup + 1]):
            player = players[fixtures.player[row]]
            if player.home == home:
                player.loyalty = min(player.loyalty + 1, _MAX_LOYALTY)
            elif player.loyalty:
                player.loyalty -= 1
            else:
                player.offset += leagues[player.home].level - leagues[home].level
                player.home = home
