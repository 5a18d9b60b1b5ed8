"""The leaderboard."""

import polars as pl

from pullweight.ranking.scorer import Scorer, identity
from pullweight.ranking.totals import mean_scores
from pullweight.stats.shrinkage import Population
from pullweight.table import Table


def described_by(table: Table) -> list[str]:
    """The columns that say who a player usually is, as far as the table has them."""
    columns = table.profile.columns
    keys = ("name", "team_name" if columns.team_name else "team", "role", "league")
    return [key for key in keys if getattr(columns, key)]


def leaderboard(scorer: Scorer, population: Population, table: Table, parts: bool = False) -> pl.DataFrame:
    """A row for each player, ranked by the shrunk estimate within their usual league."""
    means = mean_scores(scorer, table, ["player"], described_by(table), parts)
    adjusted, margin = population.shrink(means["score"].to_numpy(), means["games"].to_numpy())
    after_score = means.get_column_index("score") + 1
    board = pl.DataFrame(
        [
            *identity(means, "team", "role", "league"),
            means["games"],
            means["score"],
            pl.Series("adjusted", adjusted),
            pl.Series("low", adjusted - margin),
            pl.Series("high", adjusted + margin),
            pl.Series("percentile", population.percentile(adjusted)),
            *means.get_columns()[after_score:],
        ]
    )
    estimate = "adjusted"
    if not population.players:
        estimate = "score"
        board = board.with_columns(**dict.fromkeys(("adjusted", "low", "high", "percentile"), pl.lit(None, pl.Float64)))
    league = ["league"] if "league" in board else []
    board = board.sort(*league, estimate, "player", descending=[False] * len(league) + [True, False], nulls_last=True)
    # In sorted rows, a rank is the distance from the league's first row to the first row with the same estimate.
    row = pl.int_range(pl.len())
    new_league = pl.col("league").ne_missing(pl.col("league").shift()) if league else pl.lit(False)
    new_estimate = new_league | pl.col(estimate).ne_missing(pl.col(estimate).shift())
    rank = (row * new_estimate).cum_max() - (row * new_league).cum_max() + 1
    return board.select_seq(rank.alias("rank"), pl.all())
