"""A game that the user imagines: from names to rows that the filter can forecast."""

from collections.abc import Sequence
from datetime import datetime

import polars as pl

from pullweight.core.errors import UsageError
from pullweight.core.names import listed, suggestion
from pullweight.model.lookup import rows_of
from pullweight.rating.pool import Pool
from pullweight.rating.schedule import row_schema
from pullweight.rating.state import State
from pullweight.table import Table

Lineup = str | Sequence[str]


def lineup_rows(
    state: State, pool: Pool, players: pl.DataFrame, lineups: tuple[Lineup, Lineup], side: str | None, date: datetime
) -> pl.DataFrame:
    """The ordered rows of an unplayed game between two line-ups of the leaderboard `players`."""
    rows = pl.concat(
        _members(state, players, lineup).with_columns(lineup=index, side=pl.lit(place, pl.String))
        for index, (lineup, place) in enumerate(zip(lineups, _sides(state, side), strict=True))
    )
    twice = rows.filter(pl.col("player").is_duplicated())["name"].unique(maintain_order=True)
    if len(twice):
        raise UsageError(f"A player can only be named once: {listed(twice)}.")
    records = pool.players[[pool.player_ids.index(player) for player in rows["player"]]]
    # The game is played where most of the players are at home, by the teams that most of them belong to.
    rows = rows.select(
        "player",
        "lineup",
        "side",
        team=pl.Series(pool.team_ids).gather(records["team"].tolist()),
        league=pl.Series(pool.league_ids).gather(records["home"].tolist()),
        date=date,
        result=pl.lit(None, pl.Float64),
    ).with_columns(pl.col("team").mode().min().over("lineup"), pl.col("league").mode().min())
    return pl.concat([row_schema(state.profile).to_frame(), rows], how="diagonal")


def _members(state: State, players: pl.DataFrame, lineup: Lineup) -> pl.DataFrame:
    if isinstance(lineup, str):
        wanted = lineup.strip().lower()
        team = players.filter(pl.col("team").str.to_lowercase() == wanted)
        if team.height:
            return team.filter(pl.col("last_game") == pl.col("last_game").max())
        if not players.select(pl.any_horizontal(pl.col("player", "name").str.to_lowercase() == wanted).any()).item():
            hint = suggestion(lineup, {*players["team"], *players["name"]})
            raise UsageError(f"There is no team or player {lineup!r}.{hint}")
        lineup = [lineup]
    if not len(lineup):
        raise UsageError("A line-up needs at least one player.")
    table = Table.of(state.profile, players)
    return pl.concat(rows_of(table, str(who)) for who in lineup)


def _sides(state: State, side: str | None) -> tuple[str | None, str | None]:
    if side is None:
        return None, None
    side, known = side.strip().lower(), state.settings.sides
    if side not in known:
        hint = f"The sides are {listed(known)}." if known else "The rated games have no sides."
        raise UsageError(f"There is no side {side!r}. {hint}")
    facing = known[1::-1]
    return side, facing[known.index(side)] if side in facing and len(facing) == 2 else None
