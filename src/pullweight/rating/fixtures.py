"""Forecasts of the games that the data lists with line-ups but no outcome yet."""

import numpy as np
import polars as pl

from pullweight.rating.lineups import Members
from pullweight.rating.matchups import Matchups
from pullweight.rating.pairings import two_team_games

# The covariance of line-ups grows with the square of their number.
_GAMES_AT_ONCE = 100


def listed_fixtures(matchups: Matchups) -> pl.DataFrame:
    """One that was never played is no fixture once later games have been."""
    run = matchups.run
    games = two_team_games(run).filter(pl.col("result").is_null(), pl.col("date") >= run.as_of)
    rows = run.rows.filter(pl.col("game").is_in(games["game"].implode())).cast({"player": pl.String, "team": pl.String})
    rated = pl.col("player").filter(pl.col("player").is_in(matchups.players["player"].implode()))
    lineups = rows.group_by("lineup", maintain_order=True).agg(
        rated, id=pl.col("team").last(), name=pl.coalesce("team_name", "team").last()
    )
    # A line-up of newcomers has a forecast, but nothing to tell how sure that is.
    sizes = lineups["player"].list.len().to_numpy()
    known = (sizes[::2] > 0) & (sizes[1::2] > 0)
    doubt, players = np.full(games.height, np.nan), lineups["player"].to_list()
    for start in range(0, known.sum(), _GAMES_AT_ONCE):
        some = np.flatnonzero(known)[start : start + _GAMES_AT_ONCE]
        met = matchups.meetings([Members("", players[2 * game + side]) for game in some for side in (0, 1)])
        doubt[some] = met.doubt.diagonal(1)[::2]
    # The team at home, or else on the reference side, is named first.
    turned = games["side"].to_numpy() * (matchups.side_sign("home") if matchups.has_homes else 1) < 0
    first = 2 * np.arange(games.height) + turned
    log_odds = games["log_odds"].to_numpy() * np.where(turned, -1, 1)
    team, opponent = lineups[first], lineups[first ^ 1]
    fixtures = (
        games.select("date", pl.col("game").cast(pl.String))
        .with_columns(team=team["name"], opponent=opponent["name"], best_of=np.ones(games.height, int))
        .with_columns(**matchups.chances(log_odds, np.nan_to_num(doubt), np.zeros(games.height), 1))
        .with_columns(pl.when(pl.Series(known)).then(pl.col("low", "high")))
    )
    return fixtures.with_columns(team_id=team["id"], opponent_id=opponent["id"]) if matchups.shows_ids else fixtures
