"""A rating that can be continued, and its file."""

import os
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from pullweight.core.arrays import Floats
from pullweight.core.documents import Array, Envelope, read_document, write_document
from pullweight.core.errors import ModelError, PullweightError
from pullweight.profile import Profile, load_profile, profile_keys
from pullweight.rating.beliefs import LEAGUE, PLAYER, Dynamics, Records
from pullweight.rating.evidence import GAME_FEATURES
from pullweight.rating.pool import Pool
from pullweight.rating.prior import SIGNED
from pullweight.rating.schedule import in_order, row_schema
from pullweight.rating.tuning import Settings

FORMAT = "pullweight rating state"
VERSION = 1

_ROSTER = pl.Schema(dict.fromkeys(("player", "name", "team", "role"), pl.String()))


@dataclass(frozen=True)
class State:
    """The filter after some games."""

    profile: Profile
    settings: Settings
    pool: Pool
    roster: pl.DataFrame
    """Each rated player's latest name, team and role."""
    game_ids: pl.Series

    @classmethod
    def blank(cls, profile: Profile, settings: Settings) -> "State":
        return cls(profile, settings, Pool(), _ROSTER.to_frame(), pl.Series("game", dtype=pl.String))

    def after(self, rows: pl.DataFrame) -> tuple["State", Floats, Records]:
        """The state after these ordered rows, each game's pre-game log-odds, and each row's trace."""
        pool, log_odds, trace = self.settings.run(rows, self.profile, self.pool)
        played = rows.select("game", "player", "name", "role", team=pl.coalesce("team_name", "team"))
        played = played.filter(rows["result"].is_not_null())
        roster = pl.concat([self.roster, played.select(_ROSTER.names())])
        roster = roster.group_by("player", maintain_order=True).agg(pl.all().drop_nulls().last())
        game_ids = pl.concat([self.game_ids, played["game"].unique(maintain_order=True)])
        return replace(self, pool=pool, roster=roster, game_ids=game_ids), log_odds, trace


class _StateFile(Envelope):
    profile: dict[str, Any]
    settings: Settings
    player_ids: list[str]
    team_ids: list[str]
    role_ids: list[str]
    league_ids: list[str]
    game_ids: list[str]
    players: dict[str, Array]
    leagues: dict[str, Array]
    roster: dict[str, list[str | None]]
    latest: dict[str, list[str | int | float | None]]
    """The rows of the latest games, not yet applied, since more games can arrive with the same timestamp."""


def write_state(path: str | os.PathLike[str], state: State, latest: pl.DataFrame) -> None:
    pool = state.pool
    document = _StateFile(
        format=FORMAT,
        version=VERSION,
        profile=profile_keys(state.profile),
        settings=state.settings,
        player_ids=pool.player_ids,
        team_ids=pool.team_ids,
        role_ids=pool.role_ids,
        league_ids=pool.league_ids,
        game_ids=state.game_ids.to_list(),
        players={name: Array.of(pool.players[name]) for name in PLAYER.names or ()},
        leagues={name: Array.of(pool.leagues[name]) for name in LEAGUE.names or ()},
        roster=state.roster.to_dict(as_series=False),
        latest=latest.select(row_schema(state.profile).names())
        .with_columns(pl.col("date").dt.epoch("us"))
        .to_dict(as_series=False),
    )
    write_document(path, document)


def read_state(path: str | os.PathLike[str]) -> tuple[State, pl.DataFrame]:
    """The state before the latest games, and their ordered rows."""
    stored = read_document(path, _StateFile, FORMAT, VERSION)
    try:
        profile = load_profile(stored.profile)
        players = _records(stored.players, PLAYER, len(stored.player_ids))
        leagues = _records(stored.leagues, LEAGUE, len(stored.league_ids))
        pool = Pool(stored.player_ids, stored.team_ids, stored.role_ids, stored.league_ids, players, leagues)
        roster = pl.DataFrame(stored.roster, schema=_ROSTER)
        latest = in_order(pl.DataFrame(stored.latest, schema=row_schema(profile)))
        game_ids = pl.Series("game", stored.game_ids, pl.String)
        state = State(profile, stored.settings, pool, roster, game_ids)
        _check(state, latest)
    except (PullweightError, KeyError, TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):
        raise ModelError(f"{path} is damaged: its parts do not fit together.") from None
    return state, latest


def _records(columns: dict[str, Array], dtype: np.dtype[Any], size: int) -> Records:
    records = np.zeros(size, dtype)
    for name in dtype.names or ():
        records[name] = columns[name].values().reshape(size)
    return records


def _check(state: State, latest: pl.DataFrame) -> None:
    """The compiled filter does not check its indices, so a file must be sound before it gets there."""
    settings, pool, standards = state.settings, state.pool, state.settings.standards
    stats, features = len(state.profile.stats), len(state.profile.stats) + len(GAME_FEATURES)
    labels = pool.player_ids, pool.team_ids, pool.role_ids, pool.league_ids, standards.cohorts
    shapes: list[tuple[Any, tuple[int, ...]]] = [
        (settings.performance_weights, (stats,)),
        (settings.margin_weights, (features,)),
        (standards.spreads, (features,)),
        (standards.correlations, (features, features)),
        (standards.means, (len(standards.cohorts), stats)),
        (standards.deviations, (len(standards.cohorts), stats)),
    ]
    whole_games = (pl.col("team").n_unique().over("game") == 2) & pl.all_horizontal(
        pl.col("player", "game", "team", "date", "result").is_not_null()
    )
    if not (
        all(np.shape(values) == shape for values, shape in shapes)
        and all(len(set(each)) == len(each) for each in labels)
        and set(settings.dynamics) == set(Dynamics._fields)
        and all(value > 0 for name, value in settings.dynamics.items() if name not in SIGNED)
        and min(settings.margin_noise, settings.own_noise, *standards.spreads) > 0
        and settings.doubt >= 0
        and set(state.roster["player"]) <= set(pool.player_ids)
        and ((pool.players["home"] >= 0) & (pool.players["home"] < len(pool.leagues))).all()
        and ((pool.players["role"] >= 0) & (pool.players["role"] < len(pool.role_ids))).all()
        and latest["date"].n_unique() == 1
        and latest.select(whole_games.all()).item()
    ):
        raise ValueError
