"""The games that have two teams, a row for each."""

import polars as pl

from pullweight.rating.runs import Run
from pullweight.rating.schedule import lineup_starts


def two_team_games(run: Run) -> pl.DataFrame:
    """In order of play, played or not: `game`, `date`, `team`, `opponent`, and the first team's `lineup` and `result`.

    `side` is 1 if that team had the reference side and -1 if its opponent did. `log_odds` is its forecast.
    """
    lineups = run.rows.select("game", "lineup", "date", "team", "side", "result")[lineup_starts(run.rows)[:-1]]
    on_side = pl.col("side").is_in(run.state.settings.sides[:1]).fill_null(False).cast(pl.Float64)
    log_odds, firsts = run.filtered.log_odds, run.filtered.fixtures.games[:-1]
    if run.state.profile.columns.place:
        log_odds = log_odds[firsts] - log_odds[firsts + 1]
    return (
        lineups.with_columns(
            pl.col("team").cast(pl.String),
            opponent=pl.col("team").cast(pl.String).shift(-1),
            side=on_side - on_side.shift(-1),
            teams=pl.len().over("game"),
        )[firsts]
        .with_columns(log_odds=log_odds)
        .filter(teams=2)
        .drop("teams")
    )
