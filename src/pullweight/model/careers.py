"""Results that stand beside a score: win rates, form over time, a player's games, and whom they play for."""

from collections.abc import Sequence
from datetime import timedelta

import numpy as np
import polars as pl

from pullweight.model.box_scores import WINS, box_scores
from pullweight.model.grouping import grouped
from pullweight.model.scorer import column, whole_games
from pullweight.model.totals import UNSCORED
from pullweight.profile import Profile
from pullweight.profile.show import PlainStat
from pullweight.stats.groups import group_means, group_sums

FORM_GAMES = 10
PLAIN = "plain:"
"""Comes before the columns of plain stats, which may have any name."""

# A team that played this few games, and none of them lately, was put together for an all-star game.
_ONE_OFF_GAMES, _ONE_OFF_AGE = 3, timedelta(days=14)
_SHARE_WHO_STAY = 0.7


def records(rows: pl.DataFrame, profile: Profile, keys: Sequence[str], stats: Sequence[PlainStat]) -> pl.DataFrame:
    """For each value of the keys, the `win_rate` and some plain stats.

    Rows that have a `score` also give its mean, with the `games` that have one and the `UNSCORED` rest.
    """
    groups, found = grouped(rows, keys)
    win_rate, *plain = box_scores(rows, profile, [WINS, *stats], groups)
    columns = {each.name: each for each in (win_rate, *(each.alias(PLAIN + each.name) for each in plain))}
    if "score" in rows:
        score, games = rows["score"].to_numpy(), rows["games"].to_numpy()
        columns["score"] = column("score", group_means(groups, score, games))
        for name, counts in (("games", ~np.isnan(score)), (UNSCORED, np.isnan(score))):
            columns[name] = whole_games(pl.Series(name, group_sums(groups, games * counts)))
    return found.hstack(list(columns.values()))


def last_ratings(rows: pl.DataFrame, keys: Sequence[str]) -> pl.DataFrame:
    """For each value of the keys, the `rating` after the last game."""
    last = pl.when(pl.col("rating").is_not_null()).then("date").arg_max()
    return rows.group_by(keys).agg(pl.col("rating").get(last))


def in_order_of_play(rows: pl.DataFrame, *first: str) -> pl.DataFrame:
    """Sorted by the `first` columns, and then by time as far as the rows tell it."""
    keys = [*first, *(key for key in ("date", "game_number") if key in rows)]
    return rows.sort(keys, maintain_order=True) if keys else rows


def with_form(scored: pl.DataFrame) -> pl.DataFrame:
    """Rows in order of play, with `form`: the mean of the player's latest few scores."""
    known = pl.col("score").is_not_null()
    mean = pl.col("score").rolling_mean(FORM_GAMES, min_samples=1).over("player", known)
    settled = known.cum_sum().over("player") >= known.sum().over("player").clip(upper_bound=3)
    return scored.with_columns(form=pl.when(known & settled).then(mean))


def current_teams(rows: pl.DataFrame) -> pl.DataFrame:
    """Each `player`'s latest `team`, with the `role` and `league` that they have had most there in its last year."""
    about = [key for key in ("role", "league") if key in rows]
    shown = [pl.col(key).cast(pl.String) for key in ("team_name", "team") if key in rows]
    rows = rows.select(
        "player",
        *(key for key in ("game", "date", "game_number") if key in rows),
        pl.col(about).cast(pl.String),
        team=pl.coalesce(*shown, pl.lit(None, pl.String)),
    )
    recent, regular = pl.lit(True), pl.col("team").is_not_null()
    if "date" in rows:
        date = pl.col("date")
        recent = (date >= date.max().over("player", "team") - timedelta(days=365)).fill_null(True)
        if "game" in rows:
            few = pl.col("game").n_unique().over("team") <= _ONE_OFF_GAMES
            regular &= ~(few & (date.max().over("team") < date.max() - _ONE_OFF_AGE)).fill_null(False)
    rows = in_order_of_play(rows.with_columns(regular=regular, recent=recent), "regular")
    there = rows.filter(pl.col("team").eq_missing(pl.col("team").last().over("player")), "recent")
    return there.group_by("player").agg(pl.col("team").last(), pl.col(about).drop_nulls().mode().min())


def teams_last(rows: pl.DataFrame) -> bool:
    """Whether a `team` of these rows, which are in order of play, is a club and not a number for one game's squad."""
    if "team" not in rows or not rows["team"].count():
        return False
    stays = rows.select((pl.col("team") == pl.col("team").shift().over("player")).mean()).item()
    return "game" not in rows if stays is None else bool(stays >= _SHARE_WHO_STAY)


def team_records(rows: pl.DataFrame, key: str) -> pl.DataFrame:
    """For each value of the key, whose rows are one team's: its `games`, `win_rate` and its players' mean `score`."""
    groups, found = grouped(rows, [key])
    games = rows["games"].to_numpy().astype(np.float64)
    # Each game counts once, however many played in it.
    share = games / (rows.select(pl.len().over(key, "game")).to_series().to_numpy() if "game" in rows else 1)
    return found.hstack(
        [
            pl.Series("games", group_sums(groups, share).round()),
            column("win_rate", group_means(groups, rows["outcome"].to_numpy() / games, share)),
            column("score", group_means(groups, rows["score"].to_numpy(), games)),
        ]
    )
