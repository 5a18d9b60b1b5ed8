"""Who is who in Oracle's Elixir, where ids go missing and names are shared."""

import polars as pl


def identify_players(frame: pl.DataFrame) -> pl.DataFrame:
    """Add `player`, which no two rows of a game share, and `team`, which differs between its sides."""
    name, team = pl.col("playername"), pl.col("teamname")
    anonymous = name.str.to_lowercase() == "unknown player"
    frame = frame.with_columns(
        playername=pl.when(~anonymous).then(name),
        playerid=pl.when(~anonymous.fill_null(False)).then("playerid"),
        teamname=pl.coalesce(team, "teamid", pl.lit("unknown team")),
    )
    # A row without an id takes the one that its name has elsewhere in the same team.
    known = (
        frame.select("playername", "teamname", known_id="playerid")
        .drop_nulls()
        .unique()
        .unique(["playername", "teamname"], keep="none")
    )
    stranger = pl.concat_str(pl.lit("unknown"), "gameid", "side", "position", separator=":", ignore_nulls=True)
    shares_name = (team.min() == team.max()) & (pl.col("side").min() != pl.col("side").max())
    frame = frame.join(known, on=["playername", "teamname"], how="left", maintain_order="left").with_columns(
        player=pl.coalesce("playerid", "known_id", name, stranger),
        team=pl.when(shares_name.over("gameid")).then(pl.format("{} ({})", team, "side")).otherwise(team),
    )
    return _without_shared_ids(frame)


def _without_shared_ids(frame: pl.DataFrame) -> pl.DataFrame:
    """Where a game holds one id twice, it stays with the row whose team and position that id usually has."""
    twice = frame.filter(pl.struct("gameid", "player").is_duplicated())["player"]
    if twice.is_empty():
        return frame
    namesakes = (
        frame.with_row_index("row")
        .filter(pl.col("player").is_in(twice.implode()))
        .with_columns(usual=pl.len().over("player", "teamname", "position"))
        .sort("usual", "team", "position", descending=True)
        .filter(~pl.struct("gameid", "player").is_first_distinct())
        .select("row", player=pl.concat_str("player", "team", "position", separator=":", ignore_nulls=True))
        .sort("row")
    )
    return frame.with_columns(frame["player"].scatter(namesakes["row"], namesakes["player"]))
