"""Which games of Oracle's Elixir count, and which series each belongs to."""

from datetime import timedelta

import polars as pl

from pullweight.table import Rows

# The shortest finished professional games last about 13 minutes.
_REMAKE_SECONDS = 600
# Longer than any break within a series, shorter than a night.
_SERIES_BREAK = timedelta(hours=8)


def without_bad_games(rows: Rows) -> Rows:
    """Leave out repeated rows, remakes, games without one winner, and second copies of a game."""
    rows = rows.without(
        {
            "with no game id": pl.col("gameid").is_null(),
            "repeated rows": ~pl.struct("gameid", "side", "position").is_first_distinct(),
        }
    )
    result, side = pl.col("result"), pl.col("side")
    line = pl.struct("position", "champion", "gamelength", "kills", "deaths", "assists", "totalgold").hash()
    games = (
        rows.frame.with_columns(line=line // 16)
        .group_by("gameid")
        .agg(
            fingerprint=pl.col("line").sum(),
            undecided=(side.min() != side.max()) & (result.min() == result.max()),
            remake=pl.col("gamelength").max() < _REMAKE_SECONDS,
            date=pl.col("date").min(),
        )
        .sort("date", "gameid", nulls_last=True)
        .with_columns(copy=~pl.col("fingerprint").is_first_distinct())
    )
    reasons = {
        "remake": "in remakes",
        "undecided": "in games without one winner",
        "copy": "in repeated games",
    }
    return rows.without(
        {reason: pl.col("gameid").is_in(games.filter(flag)["gameid"].implode()) for flag, reason in reasons.items()}
    )


def name_series(frame: pl.DataFrame) -> pl.DataFrame:
    """Add `series`: a run of games between two teams in one league, close in time and counting up in `game`."""
    matchup = ("league", "first_team", "second_team")
    same_matchup = pl.all_horizontal(pl.col(key).eq_missing(pl.col(key).shift()) for key in matchup)
    soon_after = (pl.col("date").diff() <= _SERIES_BREAK).fill_null(False)
    counts_up = (pl.col("game") > pl.col("game").shift()).fill_null(pl.col("game").ne_missing(1))
    title = pl.concat_str(
        pl.col("date").first().over("run").dt.date(),
        "league",
        "first_team",
        pl.lit("v"),
        "second_team",
        separator=" ",
        ignore_nulls=True,
    )
    meeting = pl.col("run").rank("dense").over("title")
    games = (
        frame.group_by("gameid")
        .agg(
            pl.col("league", "date", "game").first(),
            first_team=pl.col("teamname").min(),
            second_team=pl.col("teamname").max(),
        )
        .sort(*matchup, "date", "game", "gameid")
        .with_columns(run=(~(same_matchup & soon_after & counts_up)).cum_sum())
        .with_columns(title=title)
        .select(
            "gameid",
            series=pl.when(meeting > 1).then(pl.format("{} ({})", "title", meeting)).otherwise("title"),
        )
    )
    return frame.join(games, on="gameid", maintain_order="left")
