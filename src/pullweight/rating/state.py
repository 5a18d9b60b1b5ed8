"""A rating that can be continued, and its file."""

import io
import os
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import numpy as np
import polars as pl
from msgspec.structs import replace

from pullweight.core.documents import Array, Envelope, read_document, write_document
from pullweight.core.errors import ModelError, PullweightError
from pullweight.profile import Profile, load_profile, profile_keys
from pullweight.rating.beliefs import LEAGUE, NEUTRAL, PLAYER, Dynamics, Records, RecordType
from pullweight.rating.evidence import GAME_FEATURES
from pullweight.rating.limits import KnownLimits
from pullweight.rating.pool import Pool
from pullweight.rating.prior import SIGNED
from pullweight.rating.schedule import game_rows, row_schema
from pullweight.rating.settings import Settings
from pullweight.rating.snapshot import ROSTER, Snapshot

FORMAT = "pullweight rating state"
VERSION = 2


@dataclass(frozen=True)
class State:
    """All that the ratings follow from. It keeps the games themselves, so that any of them can be rated again."""

    profile: Profile
    settings: Settings
    tune_until: datetime
    """Games up to this moment are tuning games, even if they arrive later."""
    rows: pl.DataFrame
    """In `row_schema`, with those that cannot be rated yet: their other team or their date may still arrive."""
    limits: KnownLimits
    start: Snapshot = field(default_factory=Snapshot)
    begun_by: int = VERSION
    """The version of the format that it was first saved in."""


class _StateFile(Envelope, omit_defaults=True):
    profile: dict[str, Any]
    settings: Settings
    begun_by: int = 1
    tune_until: datetime | None = None
    limits: KnownLimits | None = None
    rows: Array | None = None
    """The bytes of a Parquet file."""
    latest: dict[str, list[str | int | float | None]] | None = None
    """In version 1, the only rows: those of the latest timestamp."""
    # The rest is the snapshot.
    player_ids: list[str] = []  # noqa: RUF012
    team_ids: list[str] = []  # noqa: RUF012
    role_ids: list[str] = []  # noqa: RUF012
    league_ids: list[str] = []  # noqa: RUF012
    game_ids: list[str] = []  # noqa: RUF012
    players: dict[str, Array] | None = None
    leagues: dict[str, Array] | None = None
    roster: dict[str, list[str | None]] | None = None


def write_state(path: str | os.PathLike[str], state: State) -> None:
    parquet = io.BytesIO()
    state.rows.write_parquet(parquet, statistics=False)
    document = _StateFile(
        format=FORMAT,
        version=VERSION,
        profile=profile_keys(state.profile),
        settings=state.settings,
        begun_by=state.begun_by,
        tune_until=state.tune_until,
        limits=state.limits,
        rows=Array.of(np.frombuffer(parquet.getbuffer(), np.uint8)),
        **(_snapshot_fields(state.start) if state.start else {}),
    )
    write_document(path, document)


def _snapshot_fields(start: Snapshot) -> dict[str, Any]:
    pool = start.pool
    return {
        **{name: getattr(pool, name) for name in ("player_ids", "team_ids", "role_ids", "league_ids")},
        "game_ids": start.game_ids.to_list(),
        "players": {name: Array.of(pool.players[name]) for name in PLAYER.names},
        "leagues": {name: Array.of(pool.leagues[name]) for name in LEAGUE.names},
        "roster": start.roster.to_dict(as_series=False),
    }


def read_state(path: str | os.PathLike[str]) -> State:
    stored = read_document(path, _StateFile, FORMAT, VERSION)
    try:
        profile, tune_until = load_profile(stored.profile), stored.tune_until or stored.settings.until
        if tune_until is None or tune_until.tzinfo:
            raise ValueError
        rows, start = _rows(stored, profile), _snapshot(stored)
        rated = rows.height + int(start.pool.players["games"].sum())
        limits = stored.limits or KnownLimits.generous(stored.settings.standards, profile, rated)
        settings = replace(stored.settings, dynamics=NEUTRAL | stored.settings.dynamics)
        state = State(profile, settings, tune_until, rows, limits, start, stored.begun_by)
        _check(state)
    except (PullweightError, KeyError, TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):
        raise damaged(path) from None
    return state


def damaged(path: str | os.PathLike[str]) -> ModelError:
    return ModelError(f"{path} is damaged: its parts do not fit together.")


def _rows(stored: _StateFile, profile: Profile) -> pl.DataFrame:
    schema = row_schema(profile)
    if stored.rows is not None:
        return pl.read_parquet(stored.rows.values().tobytes()).select(schema.names()).cast(schema)
    latest = pl.DataFrame(stored.latest, schema={name: schema[name] for name in stored.latest or ()})
    if latest.select((pl.col("team").n_unique().over("game") != 2).any() | (pl.col("date").n_unique() != 1)).item():
        raise ValueError
    return game_rows(latest, profile)


def _snapshot(stored: _StateFile) -> Snapshot:
    if not (stored.player_ids or stored.game_ids):
        return Snapshot()
    players = _records(stored.players or {}, PLAYER, len(stored.player_ids))
    leagues = _records(stored.leagues or {}, LEAGUE, len(stored.league_ids))
    pool = Pool(stored.player_ids, stored.team_ids, stored.role_ids, stored.league_ids, players, leagues)
    return Snapshot(pool, pl.DataFrame(stored.roster, schema=ROSTER), pl.Series(stored.game_ids, dtype=pl.String))


def _records(columns: dict[str, Array], kind: RecordType, size: int) -> Records:
    records = kind.zeros(size)
    for name in kind.names:
        records[name] = columns[name].values().reshape(size)
    return records


def _check(state: State) -> None:
    """The compiled filter does not check its indices, so a file must be sound before it gets there."""
    settings, start, standards = state.settings, state.start, state.settings.standards
    stats, features, pool = len(state.profile.stats), len(state.profile.stats) + len(GAME_FEATURES), start.pool
    labels = pool.player_ids, pool.team_ids, pool.role_ids, pool.league_ids, standards.cohorts
    shapes: list[tuple[Any, tuple[int, ...]]] = [
        (settings.performance_weights, (stats,)),
        (settings.margin_weights, (features,)),
        (standards.spreads, (features,)),
        (standards.correlations, (features, features)),
        (standards.means, (len(standards.cohorts), stats)),
        (standards.deviations, (len(standards.cohorts), stats)),
    ]
    indices = {"home": pool.league_ids, "role": pool.role_ids, "team": pool.team_ids}
    if not (
        all(np.shape(values) == shape for values, shape in shapes)
        and all(len(set(each)) == len(each) for each in labels)
        and set(settings.dynamics) == set(Dynamics._fields)
        and all(value > 0 or value == NEUTRAL.get(name) or name in SIGNED for name, value in settings.dynamics.items())
        and min(settings.margin_noise, settings.own_noise, *standards.spreads) > 0
        and settings.doubt >= 0
        and bool(pool.player_ids) == bool(start) == bool(start.roster.height)
        and set(start.roster["player"]) <= set(pool.player_ids)
        and all(((pool.players[name] >= 0) & (pool.players[name] < len(ids))).all() for name, ids in indices.items())
        and not (state.rows["player"].has_nulls() or state.rows["game"].has_nulls())
    ):
        raise ValueError
