"""Which of the games in an update a state holds already. An id alone cannot say: ids recur, and get corrected."""

from math import comb, log

import numpy as np
import polars as pl

from pullweight.table.game_ids import folded
from pullweight.table.layout import DATE_AS_WRITTEN, GAME_AS_WRITTEN

# Two games are one if the chance that so many of their lines would be the same is under about 1 in 100,000.
_BEYOND_CHANCE = 11.5
_MARKS = ("league", "period")
_DAY = pl.col(DATE_AS_WRITTEN).dt.date().alias("day")
_PAIR = ("game", "game_held")


def same_games(held: pl.DataFrame, given: pl.DataFrame, stats: list[str]) -> pl.DataFrame:
    """Each `game` of the given rows that is a version of a held one, with the id of that as `game_held`."""
    pairs = _one_to_one(_with_same_id_and_day(held, given))
    given, unmatched = given.join(pairs, on="game", how="anti"), held.filter(~_among(pairs["game_held"]))
    if given.is_empty() or unmatched.is_empty():
        return pairs
    return pl.concat([pairs, _one_to_one(_with_same_lines(held, unmatched, given, stats))])


def _among(games: pl.Series) -> pl.Expr:
    return pl.col("game").is_in(games.implode())


def _one_to_one(pairs: pl.DataFrame) -> pl.DataFrame:
    return pairs.select(_PAIR).unique().filter(*(pl.col(key).is_unique() for key in _PAIR))


def _with_same_id_and_day(held: pl.DataFrame, given: pl.DataFrame) -> pl.DataFrame:
    """Leagues and periods must agree too. What either game lacks is no disagreement."""
    ours, theirs = (
        rows.select("game", GAME_AS_WRITTEN, _DAY, *_MARKS).unique().with_columns(map(folded, _MARKS))
        for rows in (held, given)
    )
    agree = pl.all_horizontal((pl.col(mark) == pl.col(f"{mark}_held")).fill_null(True) for mark in _MARKS)
    dated = theirs.join(ours, on=[GAME_AS_WRITTEN, "day"], suffix="_held", nulls_equal=True).filter(agree).select(_PAIR)
    ours, theirs = ours.filter(~_among(dated["game_held"])), theirs.filter(~_among(dated["game"]))
    undated = pl.col("day").count().over("game") == 0
    others = (
        one.join(other, on=GAME_AS_WRITTEN, suffix="_held").filter(agree).select(_PAIR)
        for one, other in ((theirs.filter(undated), ours), (theirs, ours.filter(undated)))
    )
    return pl.concat([dated, *others])


def _with_same_lines(
    held: pl.DataFrame, unmatched: pl.DataFrame, given: pl.DataFrame, stats: list[str]
) -> pl.DataFrame:
    """Games with the same id or the same day, in which the same players have the same stats beyond chance."""
    line = [folded("player"), pl.col(stats)]
    # Rows of zeros are alike in any two games.
    telling = pl.any_horizontal((pl.col(stats) != 0).fill_null(False))
    given = given.filter(telling).select("game", GAME_AS_WRITTEN, _DAY, *line, rows=pl.len().over("game"))
    near = pl.col(GAME_AS_WRITTEN).is_in(given[GAME_AS_WRITTEN].implode()) | _DAY.is_in(given["day"].implode())
    unmatched = unmatched.filter(near).select("game", GAME_AS_WRITTEN, _DAY, *line)
    alike = pl.concat(
        given.join(unmatched, on=[key, "player", *stats], suffix="_held", nulls_equal=True).select(
            *_PAIR, "player", "rows", *stats
        )
        for key in (GAME_AS_WRITTEN, "day")
    ).unique()
    if alike.is_empty():
        return alike
    times = held.select(stats).join(alike, on=stats, how="semi", nulls_equal=True).group_by(stats).len("times")
    pairs = (
        alike.join(times, on=stats, nulls_equal=True)
        .group_by(_PAIR)
        .agg(pl.col("rows").first(), alike=pl.len(), surprise=(held.height / pl.col("times")).log().sum())
    )
    rows, same = (pairs[name].to_numpy() for name in ("rows", "alike"))
    ways = np.array([log(max(1, comb(*counts))) for counts in pairs.select("rows", "alike").rows()])
    sure = (pairs["surprise"].to_numpy() - ways > _BEYOND_CHANCE) & (3 * same >= rows)
    # A game of two players has too few lines for that. Where no other id recurs, it is enough that all are the same.
    recurring = given.join(unmatched, on=GAME_AS_WRITTEN, how="semi")["game"].unique()
    lone = len(recurring) == 1 and held["game"].equals(held[GAME_AS_WRITTEN])
    return pairs.filter(sure | ((same == rows) & lone & pairs["game"].is_in(recurring.implode()).to_numpy()))
