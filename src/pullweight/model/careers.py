"""Results that stand beside a score: win rates, form over time, and scores by pick or season."""

import polars as pl

from pullweight.model.scorer import Scorer, column

FORM_GAMES = 10

_GAMES = pl.col("games")
_WIN_RATE = (pl.col("outcome").sum() / _GAMES.filter(pl.col("outcome").is_not_null()).sum()).fill_nan(None)


def records(rows: pl.DataFrame) -> pl.DataFrame:
    """Each `player`'s `win_rate` and, if the rows are rated, the `rating` after their last game."""
    latest = [pl.col("rating").get(pl.when(pl.col("rating").is_not_null()).then("date").arg_max())]
    return rows.group_by("player").agg(_WIN_RATE.alias("win_rate"), *(latest if "rating" in rows else []))


def career(scorer: Scorer, rows: pl.DataFrame) -> pl.DataFrame:
    """One player's scored rows in order of time, with `score` and `form`, the mean of the latest few scores."""
    scored = rows.with_columns(column("score", scorer.scores(rows).score)).drop_nulls("score")
    if "date" in scored:
        scored = scored.sort("date", maintain_order=True)
    return scored.with_columns(form=pl.col("score").rolling_mean(FORM_GAMES, min_samples=min(3, scored.height) or 1))


def results_by(scored: pl.DataFrame, *keys: str) -> pl.DataFrame:
    """`games`, `win_rate` and `score` for each value of the keys in a career, in order of first appearance."""
    score = (pl.col("score") * _GAMES).sum() / _GAMES.sum()
    groups = scored.drop_nulls(keys[0]).group_by(keys, maintain_order=True)
    return groups.agg(_GAMES.sum(), _WIN_RATE.alias("win_rate"), score)
