"""Which series each game of Oracle's Elixir belongs to. The source has no series id."""

from datetime import timedelta

import polars as pl

from pullweight.providers.codes import Coded

# Longer than any break within a day's play, shorter than a night.
_BREAK = timedelta(hours=8)
# A series that was stopped may go on the next day.
_POSTPONED = timedelta(hours=36)


def with_series(games: pl.DataFrame) -> pl.DataFrame:
    """Add `series_id` and `series_games` to a row for each game, which says whether it is `kept` or a `remake`.

    A series is a run of games between two teams in one league, close in time, in which no number comes twice. Numbers
    need not rise: some leagues count backwards. A game that is left out still shows how long its series was.
    """
    matchup = ("league", "first_team", "second_team")
    number, pause = pl.col("game"), pl.col("date").diff()
    goes_on = (pause <= _BREAK) | ((pause <= _POSTPONED) & (number == number.shift() + 1))
    starts = ~(goes_on & (pl.col("matchup").diff() == 0)).fill_null(False)
    ordered = games.with_row_index("row").with_columns_seq(matchup=Coded.of(games, *matchup).codes)
    ordered = ordered.sort("matchup", "date", "game", "gameid")
    ordered = ordered.with_columns_seq(run=_runs(ordered.with_columns_seq(starts=starts)))
    wins = [(pl.col("winner") == pl.col(team)) & pl.col("kept") for team in matchup[1:]]
    title = pl.concat_str(
        pl.col("date").dt.date(), "league", "first_team", pl.lit("v"), "second_team", separator=" ", ignore_nulls=True
    )
    series = (
        ordered.with_columns(played=pl.when(~pl.col("remake")).then(number), first_wins=wins[0], second_wins=wins[1])
        .group_by("run", maintain_order=True)
        .agg(
            pl.col("date", *matchup).first(),
            pl.col("played").max(),
            pl.col("first_wins", "second_wins").sum(),
            pl.col("kept").any(),
        )
        .with_columns(title=title)
    )
    # Series with one title are neighbours.
    count, another = pl.col("kept").cum_sum(), pl.col("title").ne_missing(pl.col("title").shift())
    series = series.with_columns_seq(meeting=count - pl.when(another).then(count - pl.col("kept")).forward_fill())
    meeting = pl.col("meeting")
    # Two games can end level, but four cannot.
    level = (pl.col("first_wins") == 2) & (pl.col("second_wins") == 2) & (pl.col("first_team") != pl.col("second_team"))
    named = series.select(
        series_id=pl.when(meeting > 1).then(pl.format("{} ({})", "title", meeting)).otherwise("title"),
        series_games=pl.when(level & (pl.col("played") == 4)).then(5).otherwise("played"),
    )
    return games.hstack(named[ordered.get_column("run").gather(ordered.get_column("row").arg_sort())])


def _runs(games: pl.DataFrame) -> pl.Series:
    """Number the series. One `starts` after a break, and also where a game's number comes for a second time."""
    numbered = games.select("game", "kept", sitting=pl.col("starts").cum_sum(), row=pl.int_range(pl.len()))
    numbered = numbered.filter("kept").drop_nulls("game")
    twice = numbered.filter(pl.struct("sitting", "game").is_duplicated()).get_column("sitting")
    starts, seen = games.get_column("starts").to_numpy(writable=True), set[tuple[int, float]]()
    for row, sitting, number in (
        numbered.filter(pl.col("sitting").is_in(twice.implode())).select("row", "sitting", "game").rows()
    ):
        if (sitting, number) in seen:
            starts[row], seen = True, set()
        seen.add((sitting, number))
    return pl.Series(starts.cumsum() - 1)
