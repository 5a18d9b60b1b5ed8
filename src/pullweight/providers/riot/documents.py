"""The fields that we use of a match and of a timeline. Decoding skips the rest, which is nearly all."""

from collections import Counter
from collections.abc import Iterator
from operator import attrgetter
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

_LANING_ENDS = 14 * 60_000
# A frame falls up to a second after its minute.
_ON_TIME = 5_000
# Frames have come 71 seconds apart, and one can be missing.
_WIDEST_GAP = 150_000

_Milliseconds = Annotated[int, Meta(ge=0, lt=10**14)]


class _Fields(Struct, rename="camel", gc=False):
    pass


class _Challenges(_Fields):
    solo_kills: float | None = None


class Participant(_Fields):
    participant_id: int | None = None
    puuid: str | None = None
    summoner_id: str | int | None = None
    summoner_name: str | None = None
    riot_id_game_name: str | None = None
    riot_id_name: str | None = None
    riot_id_tagline: str | None = None
    team_id: int | None = None
    team_position: str | None = None
    champion_name: str | None = None
    win: bool | None = None
    game_ended_in_early_surrender: bool | None = None
    kills: float | None = None
    deaths: float | None = None
    assists: float | None = None
    penta_kills: float | None = None
    total_damage_dealt_to_champions: float | None = None
    gold_earned: float | None = None
    total_minions_killed: float | None = None
    neutral_minions_killed: float | None = None
    vision_score: float | None = None
    time_c_cing_others: float | None = None
    challenges: _Challenges | None = None


class _Standing(_Fields):
    total_gold: float | None = None
    xp: float | None = None
    minions_killed: float | None = None
    jungle_minions_killed: float | None = None


class _Event(_Fields):
    type: str = ""
    killer_id: int | None = None
    assisting_participant_ids: list[int] | None = None


class _Frame(_Fields):
    timestamp: int = 0
    participant_frames: dict[str, _Standing] | None = None
    events: list[_Event] | None = None


class Match(_Fields):
    """What `info` holds: a match's fields, or a timeline's `frames`."""

    game_id: int | None = None
    platform_id: str | None = None
    game_creation: _Milliseconds | None = None
    game_start_timestamp: _Milliseconds | None = None
    game_end_timestamp: _Milliseconds | None = None
    game_duration: float | None = None
    game_mode: str | None = None
    game_version: str | None = None
    map_id: int | None = None
    queue_id: int | None = None
    end_of_game_result: str | None = None
    participants: list[Participant] | None = None
    frames: list[_Frame] | None = None

    @property
    def is_match(self) -> bool:
        # Match-V4 has a duration too, but no names of champions.
        players = self.participants
        named = players is not None and all(each.champion_name is not None for each in players)
        return named and self.game_duration is not None


class _Metadata(_Fields):
    match_id: str | None = None


class _Status(Struct):
    status_code: int


class Document(Match):
    """A reply of the API, its `info` alone (Leaguepedia's form), or `{"match": ..., "timeline": ...}`."""

    metadata: _Metadata | None = None
    info: Match | None = None
    status: _Status | None = None
    """In an error reply, which scripts often save in place of a match or timeline."""
    match: "Document | None" = None
    timeline: "Document | None" = None

    def __post_init__(self) -> None:
        body = self.info or self
        if not (self.match or self.status or body.is_match or body.frames is not None):
            raise ValueError("neither a match nor a timeline")


Standing = tuple[float | None, ...]
"""Gold, experience and creep score."""


class Timeline(NamedTuple):
    """What a timeline adds to a match, by participant id."""

    laning: dict[str, Standing]
    """At 14 minutes. Empty if no frames are near that time."""
    solo_kills: Counter[int | None]
    frames: int


class Found(NamedTuple):
    """A match, a timeline or both, under the fullest id that their document gives."""

    id: str | None
    match: Match | None
    timeline: Timeline | None
    label: str


def contents(document: Document | list[Document], label: str) -> Iterator[Found]:
    for each in document if isinstance(document, list) else [document]:
        main = each.match or each
        body = main.info or main
        parts = (
            (main.metadata.match_id,) if main.metadata and main.metadata.match_id else (body.platform_id, body.game_id)
        )
        identifier = "_".join(str(part) for part in parts if part) if parts[-1] else None
        timed = each.timeline or main
        yield Found(identifier, body if body.is_match else None, _timeline((timed.info or timed).frames), label)


def total(*values: float | None) -> float | None:
    """The sum, or None if any value is."""
    return None if None in values else sum(filter(None, values))


def _timeline(frames: list[_Frame] | None) -> Timeline | None:
    if not frames:
        return None
    killers = (
        event.killer_id
        for frame in frames
        for event in frame.events or ()
        if event.type == "CHAMPION_KILL" and not event.assisting_participant_ids
    )
    return Timeline(_laning([frame for frame in frames if frame.participant_frames]), Counter(killers), len(frames))


def _laning(frames: list[_Frame]) -> dict[str, Standing]:
    """The frame at 14 minutes, or else the straight line between the frames on either side of that time."""
    time = attrgetter("timestamp")
    before = max((frame for frame in frames if frame.timestamp < _LANING_ENDS), key=time, default=None)
    after = min((frame for frame in frames if frame.timestamp >= _LANING_ENDS), key=time, default=None)
    if after and after.timestamp < _LANING_ENDS + _ON_TIME:
        return _standings(after)
    if not (before and after) or after.timestamp - before.timestamp > _WIDEST_GAP:
        return {}
    share, earlier = (_LANING_ENDS - before.timestamp) / (after.timestamp - before.timestamp), _standings(before)
    return {
        player: tuple(
            None if a is None or b is None else a + share * (b - a) for a, b in zip(earlier[player], later, strict=True)
        )
        for player, later in _standings(after).items()
        if player in earlier
    }


def _standings(frame: _Frame) -> dict[str, Standing]:
    return {
        player: (each.total_gold, each.xp, total(each.minions_killed, each.jungle_minions_killed))
        for player, each in (frame.participant_frames or {}).items()
    }
