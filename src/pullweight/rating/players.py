"""Players' ratings: now, and after each game."""

import polars as pl

from pullweight.rating.beliefs import POINTS_PER_LOG_ODDS
from pullweight.rating.belonging import belonging
from pullweight.rating.runs import Run
from pullweight.rating.scale import Scale
from pullweight.rating.schedule import PLAYED

_FORM_GAMES = 10
_COLUMNS = (
    *("player", "name", "games", "rating", "low", "high", "team", "role", "league", "last_game", "form"),
    *("league_low", "league_high", "tier", "group"),
)


def current_players(run: Run, scale: Scale) -> pl.DataFrame:
    """A row for each rated player, best first but not yet ranked."""
    pool, about = run.filtered.pool, belonging(run)
    players = about.with_columns(
        games=pool.players["games"].copy(),
        **scale.points(scale.now, within_league="league" in about),
        last_game=pool.last_games(),
    ).join(run.roster(), on="player")
    return (
        _with_form(players.with_columns(pl.coalesce("name", "player")), run)
        .select(pl.selectors.by_name(_COLUMNS, require_all=False))
        .sort("rating", "player", descending=[True, False])
    )


def player_history(run: Run, scale: Scale, wanted: pl.Expr) -> pl.DataFrame:
    """The `wanted` rows of played games, each with its player's rating after it. `wanted` sees the ids as text."""
    rows = run.rows.with_columns(pl.selectors.enum().cast(pl.String))
    chosen = rows.select(PLAYED & wanted).to_series()
    about = rows.filter(chosen).select(
        "player",
        pl.coalesce("name", "player"),
        "game",
        "date",
        pl.coalesce("team_name", "team").alias("team"),
        "outcome",
    )
    return about.with_columns(**scale.points(run.filtered.trace[chosen.to_numpy()]))


def _with_form(players: pl.DataFrame, run: Run) -> pl.DataFrame:
    """Adds the rating points that each player gained in their last games. Null if a state lacks those games' rows."""
    skill = pl.col("skill").tail(_FORM_GAMES + 1)
    rows = run.rows.select("player", "result", skill=pl.Series(run.filtered.trace["skill"].copy())).filter(PLAYED)
    form = rows.group_by("player").agg(form=POINTS_PER_LOG_ODDS * (skill.last() - skill.first()), rows=pl.len())
    known = pl.col("rows") >= pl.col("games").clip(upper_bound=_FORM_GAMES + 1)
    joined = players.join(form.cast({"player": pl.String}), on="player", how="left")
    return joined.with_columns(pl.when(known).then("form")).drop("rows")
