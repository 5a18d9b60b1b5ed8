"""Scores for series of games."""

from datetime import timedelta

import polars as pl

from pullweight.core.errors import UsageError
from pullweight.core.progress import silenced
from pullweight.model.players import described_by
from pullweight.model.scorer import Scorer, identity
from pullweight.model.totals import mean_scores
from pullweight.table import Table

# Play-off games in traditional sports can be most of a week apart; the same pairing at another event is further.
_SERIES_BREAK = timedelta(days=6)
_NUMBERING = ("game_number", "series_games")


def with_distinct_series(frame: pl.DataFrame) -> pl.DataFrame:
    """Make `series` name one series. Ids recur across events, so a series is its id, its teams and nearby dates."""
    if "series" not in frame or "game" not in frame:
        raise UsageError("Scores per series need `series` and `game` in the profile's [columns].")
    team = pl.col("team").cast(pl.String) if "team" in frame else pl.lit("")
    date = pl.col("date") if "date" in frame else pl.lit(None, pl.Datetime("us"))
    matchup = ("id", "first_team", "last_team")
    same_matchup = pl.all_horizontal(pl.col(key).eq_missing(pl.col(key).shift()) for key in matchup)
    number = pl.col("run").rank("dense").over("id")
    games = (
        frame.select("game", id=pl.col("series").cast(pl.String), team=team, date=date)
        .group_by("game")
        .agg(pl.col("id", "date").min(), first_team=pl.col("team").min(), last_team=pl.col("team").max())
        # A game without a series is a series of one.
        .with_columns(pl.col("id").fill_null(pl.format("game {}", "game")))
        .sort(*matchup, "date")
        .with_columns(run=(~same_matchup | (pl.col("date").diff() > _SERIES_BREAK).fill_null(False)).cum_sum())
        .with_columns(run=pl.struct(pl.col("date").min().over("run"), "run"))
        .select("game", series=pl.when(number > 1).then(pl.format("{} ({})", "id", number)).otherwise("id"))
    )
    return frame.drop("series").join(games, on="game", maintain_order="left")


def missing_games(frame: pl.DataFrame) -> pl.DataFrame:
    """For each distinct `series`, how many of its games the rows lack: null where the input does not number them."""
    played = pl.max_horizontal(pl.col(key).max() for key in _NUMBERING if key in frame)
    lacking = (played - pl.col("game").n_unique()).clip(0).cast(pl.Int64, strict=False)
    return frame.group_by("series").agg(missing_games=lacking)


def _missing_by_game(table: Table) -> pl.DataFrame:
    """A game that a filter leaves out is not missing, so the whole input is asked."""
    whole = table.whole

    def games_in(frame: pl.DataFrame) -> pl.DataFrame:
        return frame.select(key for key in ("series", "game", "team", "date", *_NUMBERING) if key in frame).unique()

    games = with_distinct_series(pl.concat(whole.map(games_in, "Counting games"), how="vertical_relaxed"))
    return games.select("game", "series").unique().join(missing_games(games), on="series").drop("series")


def _of_everyone(scorer: Scorer, whole: Table, chosen: pl.DataFrame) -> pl.DataFrame:
    """The means of all who played in the chosen games, as a filter must not make its player the best."""
    game = pl.col("game").cast(pl.String)
    games = chosen.select(game, "series").unique("game")
    rows = pl.concat(
        whole.map(lambda rows: rows.drop("series").with_columns(game).join(games, on="game"), "Reading"),
        how="vertical_relaxed",
    )
    with silenced():
        means = mean_scores(scorer, Table.of(whole.profile, rows), ["series", "player"], [], False)
    return pl.DataFrame([*identity(means, "series"), means["games"], means["score"]])


def series_scores(scorer: Scorer, table: Table, parts: bool = False) -> pl.DataFrame:
    """A row for each player in each series, in order of time. `best` marks a series' highest score."""
    frame = with_distinct_series(table.frame)
    if "date" in frame:
        frame = frame.with_columns(pl.col("date").min().over("series"))
    by = ["series", "player", *(["date"] if "date" in frame else [])]
    means = mean_scores(scorer, Table.of(table.profile, frame), by, described_by(table), parts)
    figures = means.get_columns()[means.get_column_index("games") :]
    result = pl.DataFrame([*identity(means, "series", "date", "team", "role", "league"), *figures])
    if scorer.method.picks_best:
        everyone = result if table.unfiltered is None else _of_everyone(scorer, table.unfiltered, frame)
        # Someone who sat out most of the series is not its best player.
        regular = 2 * pl.col("games") >= pl.col("games").max().over("series")
        top = everyone.filter(regular, pl.col("score") == pl.when(regular).then("score").max().over("series"))
        best = pl.struct("series", "player").is_in(top.select(pl.struct("series", "player")).to_series().implode())
        result.insert_column(result.get_column_index("score") + 1, best.alias("best"))
    if any(key in frame for key in _NUMBERING):
        games = frame.select("series", "game").unique().join(_missing_by_game(table), on="game")
        result = result.join(games.group_by("series").agg(pl.col("missing_games").max()), on="series", how="left")
    order = [*by[2:], "series", "score", "player"]
    return result.sort(order, descending=[key == "score" for key in order])
