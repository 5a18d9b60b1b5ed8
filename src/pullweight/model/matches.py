"""Who played whom, and how it ended: the results of games and series."""

import polars as pl

from pullweight.model.box_scores import holder
from pullweight.model.careers import in_order_of_play
from pullweight.model.series import missing_games, with_distinct_series
from pullweight.profile import Profile
from pullweight.profile.show import PlainStat
from pullweight.table import stat_columns

_NUMBERS = ("final_score", "length", "place", "game_number")


def match_facts(profile: Profile) -> dict[str, PlainStat]:
    """`final_score` and `length`, as far as the profile's [show] has them."""
    given = {"final_score": profile.show.final_score, "length": profile.show.length}
    return {name: PlainStat(name, (formula,)) for name, formula in given.items() if formula}


def without_fixtures(rows: pl.DataFrame, profile: Profile) -> pl.DataFrame:
    """Without the games that have line-ups, and no outcome or stat but 0 yet; unless those are all."""
    if "game" not in rows or not rows["outcome"].has_nulls():
        return rows
    known = pl.col("outcome").is_not_null() | pl.any_horizontal(pl.col(stat_columns(profile)).fill_null(0) != 0)
    played = rows.filter(known.any().over("game"))
    return played if played.height else rows


def with_lineups(rows: pl.DataFrame) -> pl.DataFrame:
    """Whole games, with ids as text, and each row's `lineup`, its `lineup_name`, and a `series` that names just one."""
    outcome = pl.col("outcome")
    # One club's rows hold only one side of each game.
    one_sided = pl.when(outcome.n_unique().over("game") == 1).then(None)
    result = one_sided.when(outcome > 0.5).then(pl.lit("Winners")).when(outcome < 0.5).then(pl.lit("Opponents"))
    # Where there are places, a player without a team stands alone.
    keys = [key for key in ("team", "side", *(["player"] if "place" in rows else [])) if key in rows]
    names = [key for key in ("team_name", "team", "side", *(["name"] if "place" in rows else [])) if key in rows]
    lineup = pl.coalesce(*(pl.col(key).cast(pl.String) for key in keys), result, pl.lit("Players"))
    rows = rows.with_columns(
        pl.col("game").cast(pl.String),
        lineup=lineup,
        lineup_name=pl.coalesce(*(pl.col(key).cast(pl.String) for key in names), lineup),
        # Only teams keep their identity from game to game.
        series="series" if "series" in rows and "team" in rows else pl.lit(None, pl.String),
    )
    return with_distinct_series(rows)


def game_results(rows: pl.DataFrame, profile: Profile, about: list[str]) -> pl.DataFrame:
    """A row for each line-up in each game of `with_lineups`, in order of play, with some columns `about` the game.

    It has `won`, `outcome`, `place`, `side`, `final_score`, `length`, the game's `number` in its series and, where
    there are just two line-ups, the `opponent` and its score `against`.
    """
    facts = {name: holder(profile, stat.formulas[0]) for name, stat in match_facts(profile).items()}
    sources = (
        {key: key for key in ("date", "side", "place", "game_number", *about)}
        | {"final_score": "", "length": ""}
        | facts
    )
    sides = rows.group_by("series", "game", "lineup", maintain_order=True).agg(
        pl.col("lineup_name").first(),
        pl.col("outcome").median(),
        *(pl.col(source).max().alias(name) for name, source in sources.items() if source in rows),
    )
    sides = sides.with_columns(pl.lit(None).alias(name) for name in sources if name not in sides)
    sides = sides.cast({"date": pl.Datetime("us"), "side": pl.String}).with_columns(pl.col(_NUMBERS).cast(pl.Float64))
    sides = sides.with_columns(
        pl.col("date", "game_number").min().over("game"),
        won=pl.coalesce(pl.col("place") == 1, pl.col("outcome") > 0.5, False),
        first_row=pl.int_range(pl.len()).min().over("game"),
    )
    sides = in_order_of_play(sides.sort("first_row", "place", nulls_last=True, maintain_order=True)).drop("first_row")

    def theirs(name: str) -> pl.Expr:
        return pl.when(pl.len().over("game") == 2).then(pl.col(name).reverse().over("game"))

    given = pl.col("game_number")
    numbered = (given.n_unique() == pl.col("game").n_unique()) & given.is_not_null().all()
    number = pl.when(numbered).then(given).otherwise(pl.col("game").is_first_distinct().cum_sum()).over("series")
    return sides.with_columns(
        number=number.cast(pl.Int64, strict=False), opponent=theirs("lineup_name"), against=theirs("final_score")
    ).with_columns(pl.col("number").min().over("game"))


def series_results(rows: pl.DataFrame, games: pl.DataFrame, about: list[str]) -> pl.DataFrame:
    """A row for each series of `game_results`, newest first.

    It has its first `game`, how many `games` there are and how many are `missing_games`, and lists of its `lineup`s,
    their names as `teams`, their `wins` and, in a single game, their `final_score`, `place` and `outcome`.
    """
    firsts = pl.col("game", "date", *about).first()
    teams = games.group_by("series", "lineup", maintain_order=True).agg(
        firsts,
        pl.col("lineup_name", "final_score", "place", "outcome").first(),
        wins=pl.col("won").sum(),
        games=pl.len(),
    )
    series = teams.group_by("series", maintain_order=True).agg(
        firsts, pl.col("games").max(), "lineup", "wins", "final_score", "place", "outcome", teams="lineup_name"
    )
    if "game_number" in rows or "series_games" in rows:
        # A game outside any series lacks nothing, whatever its number.
        lacking = missing_games(rows).filter(~pl.col("series").str.starts_with("game "))
        series = series.join(lacking, on="series", how="left", maintain_order="left")
    lacks = pl.col("missing_games").fill_null(0) if "missing_games" in series else pl.lit(0)
    return series.with_columns(missing_games=lacks).reverse()
