"""Who is who in Oracle's Elixir, where ids go missing and names are shared."""

import numpy as np
import polars as pl

from pullweight.core.arrays import Ints, has_repeats
from pullweight.providers.codes import Coded

_UNKNOWN = "unknown player"


def player_columns(frame: pl.DataFrame, game: Ints) -> list[pl.Series]:
    """`player_id`, which no two rows of a game share, and `player_name`."""
    people = Coded.of(frame, "playerid", "playername", "teamname")
    name = pl.col("playername")
    anonymous = (name.str.to_lowercase() == _UNKNOWN).fill_null(False)
    ids = pl.when(~anonymous).then("playerid")
    # A row without an id takes the one that its name has elsewhere in the same team.
    known = (
        people.distinct.select("playername", "teamname", known_id=ids)
        .drop_nulls()
        .unique(["playername", "teamname"], keep="none")
    )
    people = people._replace(
        distinct=people.distinct.join(known, on=["playername", "teamname"], how="left", maintain_order="left").select(
            player_id=pl.coalesce(ids, "known_id", pl.when(~anonymous).then(name)),
            player_name=pl.when(~anonymous).then(name).fill_null(_UNKNOWN),
        )
    )
    players = people.spread(pl.col("player_id"))
    person = Coded.of(people.distinct, "player_id").codes[people.codes]
    if players.has_nulls():
        rows = players.is_null().arg_true()
        place = pl.concat_str(pl.lit("unknown"), "gameid", "side", "position", separator=":", ignore_nulls=True)
        players.scatter(rows, frame.select("gameid", "side", "position")[rows].select(place).to_series())
        person[rows.to_numpy()] = people.distinct.height + np.arange(len(rows))
    keys = game.astype(np.int64) << 32 | person
    if has_repeats(keys):
        ordered = np.sort(keys)
        twice = ordered[1:][ordered[1:] == ordered[:-1]] & 0xFFFF_FFFF
        _tell_apart(players, frame, np.flatnonzero(np.isin(person, twice)))
    return [players, people.spread(pl.col("player_name"))]


def _tell_apart(players: pl.Series, frame: pl.DataFrame, rows: Ints) -> None:
    """Where a game holds one id twice, it stays with the row whose team and position that id usually has."""
    namesakes = (
        frame.select("gameid", "teamname", "team", "position", players)[rows]
        .with_columns(row=rows, usual=pl.len().over("player_id", "teamname", "position"))
        .sort("usual", "team", "position", descending=True)
        .filter(~pl.struct("gameid", "player_id").is_first_distinct())
        .select("row", player=pl.concat_str("player_id", "team", "position", separator=":", ignore_nulls=True))
        .sort("row")
    )
    players.scatter(namesakes["row"], namesakes["player"])
