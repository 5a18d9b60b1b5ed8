"""One match into ten rows with the columns of the `lol` profile."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from pullweight.providers.base import ORIGIN
from pullweight.providers.riot import names
from pullweight.providers.riot.documents import Match, Participant, Timeline, total

_SUMMONERS_RIFT = 11
_BOT_QUEUES = range(800, 900)
# Tournament servers do not mark a remake, and no real game ends this soon.
_REMAKE_MINUTES = 5
_TOURNAMENT_PLATFORMS = ("ESPORTS", "LOLTMNT")
_NOT_LANED = (None, None, None)

_TEXTS = ("game_id", "series_id", "league", "patch", "platform", "queue", "player_id", "player_name", "team", "side")
_NUMBERS = (
    *("game_number", "series_games"),
    *("win", "minutes", "kills", "deaths", "assists", "team_kills", "pentakills", "damage", "damage_share", "gold"),
    *("cs", "vision", "gold_diff", "xp_diff", "cs_diff", "crowd_control", "solo_kills"),
)
COLUMNS = ("date", *_TEXTS, "role", "champion", *_NUMBERS)
OWN_NAMES = {
    "minutes": "gameDuration",
    "pentakills": "pentaKills",
    "damage": "totalDamageDealtToChampions",
    "gold": "goldEarned",
    "cs": "totalMinionsKilled",
    "vision": "visionScore",
    "crowd_control": "timeCCingOthers",
}
# These serve to tell copies of a match apart, and to compare them.
SEAT, LISTED_SOLO_KILLS = "row:seat", "soloKills"
SCHEMA = pl.Schema(
    [
        ("date", pl.Datetime("ms")),
        *((name, pl.String()) for name in (*_TEXTS, "role", "champion")),
        *((name, pl.Float64()) for name in _NUMBERS),
        (LISTED_SOLO_KILLS, pl.Float64()),
        (SEAT, pl.Int64()),
        (ORIGIN, pl.String()),
    ]
)


def fault(match: Match) -> str | None:
    """Why a match does not count, if it does not."""
    players = match.participants or []
    if match.end_of_game_result not in (None, "", "GameComplete"):
        return "in aborted games"
    if match.game_mode not in (None, "CLASSIC") or match.map_id not in (None, _SUMMONERS_RIFT):
        return "in other modes"
    if match.queue_id in _BOT_QUEUES or any(player.puuid == "BOT" for player in players):
        return "in games with bots"
    if len(players) != 10 or any(len(_team(match, side)) != 5 for side in names.SIDES):
        return "in games that are not five against five"
    if _minutes(match) < _REMAKE_MINUTES or any(player.game_ended_in_early_surrender for player in players):
        return "in remakes"
    if len({player.team_id for player in players if player.win}) != 1:
        return "in games without one winner"
    return None


def box_scores(game: str, match: Match, timeline: Timeline | None, origin: str) -> Iterator[dict[str, Any]]:
    """The rows of a match that has no `fault`."""
    tournament = (match.platform_id or "").upper().startswith(_TOURNAMENT_PLATFORMS)
    teams = {side: _team(match, side) for side in names.SIDES}
    roles = {side: _roles(team, tournament) for side, team in teams.items()}
    labels = [_team_tag(team) for team in teams.values()]
    if not all(labels) or labels[0] == labels[1]:
        labels = list(names.SIDES.values())
    laning = timeline.laning if timeline else {}
    shared = {
        "game_id": game,
        ORIGIN: origin,
        "date": match.game_start_timestamp or match.game_creation or None,
        "patch": names.patch(match.game_version),
        "platform": match.platform_id,
        "queue": None if match.queue_id is None else str(match.queue_id),
        "minutes": _minutes(match),
    }
    for side, other, label in zip(teams, reversed(teams), labels, strict=True):
        team = teams[side]
        opponents = {role: player for role, player in zip(roles[other], teams[other], strict=True) if role}
        team_kills = total(*(player.kills for player in team))
        team_damage = total(*(player.total_damage_dealt_to_champions for player in team))
        for slot, (player, role) in enumerate(zip(team, roles[side], strict=True)):
            own = laning.get(str(player.participant_id), _NOT_LANED)
            theirs = laning.get(str(opponents[role].participant_id), _NOT_LANED) if role in opponents else _NOT_LANED
            leads = (None if a is None or b is None else a - b for a, b in zip(own, theirs, strict=True))
            name, damage = _name(player), player.total_damage_dealt_to_champions
            yield {
                **shared,
                "player_id": str(player.puuid or player.summoner_id or name or f"unknown:{game}:{side}:{slot}"),
                "player_name": name,
                "team": label,
                "side": names.SIDES[side],
                "role": role,
                "champion": names.champion(player.champion_name),
                "win": float(bool(player.win)),
                "kills": player.kills,
                "deaths": player.deaths,
                "assists": player.assists,
                "team_kills": team_kills,
                "pentakills": player.penta_kills,
                "damage": damage,
                "damage_share": damage / team_damage if damage is not None and team_damage else None,
                "gold": player.gold_earned,
                "cs": total(player.total_minions_killed, player.neutral_minions_killed),
                "vision": player.vision_score,
                **dict(zip(("gold_diff", "xp_diff", "cs_diff"), leads, strict=True)),
                "crowd_control": player.time_c_cing_others,
                "solo_kills": timeline.solo_kills[player.participant_id]
                if timeline and player.participant_id
                else None,
                LISTED_SOLO_KILLS: player.challenges.solo_kills if player.challenges else None,
                SEAT: player.participant_id or side + slot,
            }


def _team(match: Match, side: int) -> list[Participant]:
    return [player for player in match.participants or () if player.team_id == side]


def _minutes(match: Match) -> float:
    """Until patch 11.20 brought `gameEndTimestamp`, the duration was in milliseconds. No game lasts six hours."""
    duration = match.game_duration or 0.0
    in_milliseconds = match.game_end_timestamp is None and duration > 6 * 3600
    return duration / (60_000 if in_milliseconds else 60)


def _roles(team: list[Participant], tournament: bool) -> list[str | None]:
    """Each player's role. No two get the same one."""
    given = [names.ROLES.get(player.team_position or "") for player in team]
    roles = [role if given.count(role) == 1 else None for role in given]
    free = [role for role in names.ROLES.values() if role not in roles]
    if len(free) == 1:
        return [role or free[0] for role in roles]
    # Professionals join the lobby in the order of their roles.
    return list(names.ROLES.values()) if free and tournament else roles


def _name(player: Participant) -> str | None:
    name = player.riot_id_game_name or player.riot_id_name
    if name and player.riot_id_tagline:
        return f"{name}#{player.riot_id_tagline}"
    return name or player.summoner_name or None


def _team_tag(team: list[Participant]) -> str | None:
    """The word that all five names start with, as in `G2 Caps`."""
    starts = {(_name(player) or "").partition(" ")[:2] for player in team}
    tag, space = starts.pop()
    return tag if space and not starts else None
