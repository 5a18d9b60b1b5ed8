"""The best player of each day, week or month, and the best in each role."""

from collections.abc import Sequence
from typing import Literal, get_args

import polars as pl

from pullweight.core.errors import UsageError
from pullweight.core.names import listed
from pullweight.methods import Method
from pullweight.model import Model, fit
from pullweight.model.players import leaderboard, with_role_ranks
from pullweight.providers.reading import Data, as_table
from pullweight.table import Table

Every = Literal["day", "week", "month"]

PERIOD = ("start", "end", "competition")
"""The columns that `with_periods` adds. The last is the row's league, as a board's `league` is the player's."""

_COLUMNS = ("start", "end", "league", "award", "role", "player", "name", "team", "games", "score", "adjusted", "among")
# Weeks start on another day than Monday only if that cuts through far fewer games.
_CLEARLY_FEWER = 0.5


def awards(table: Table | Data, every: Every | None = None, *, model: Model | None = None) -> pl.DataFrame:
    """Name the best player, and the best in each role, in each league and period.

    An award goes to the first on the leaderboard of a league's games in the period, so it allows for luck. Players who
    tie share it. Weeks start on Monday (UTC), unless a league's rounds mostly run on into that day.

    Parameters
    ----------
    table : Table, or anything that `read` takes
        Filter it to choose any period.
    every : {"day", "week", "month"}, optional
        Give awards for each of these. By default, for all the rows together.
    model : Model, optional
        By default, a fit to the table before any filter.

    Returns
    -------
    polars.DataFrame
        In order of time: the period's `start` and `end`, any `league`, the `award`, the winner's `role`, `player`,
        `name`, `team`, `games`, `score` and `adjusted` score, and how many players they were `among`.

    Raises
    ------
    UsageError
        If the method does not measure contribution, or `every` is given for rows that are not games with dates.

    Examples
    --------
    >>> import pullweight as pw
    >>> table = pw.read(pw.simulate.league(teams=4, games=60).rows)
    >>> pw.awards(table, "week")["award"].head(3).to_list()
    ['player of the week', 'best bot', 'best jungle']
    >>> pw.awards(table.filter(until="2024-01-10")).height
    6
    """
    if model is None:
        table = as_table(table)
        model = fit(table.whole)
    check_method(model.method)
    table = model.suited(table)
    rows = Table.of(table.profile, with_periods(table.frame, every))
    board = leaderboard(model.scorer, model.population, rows, within=PERIOD)
    return published(winners(with_role_ranks(board, PERIOD), every))


def check_method(method: Method) -> None:
    if not method.picks_best:
        raise UsageError(f"{method.title} does not measure contribution, so it gives no awards.")


def with_periods(rows: pl.DataFrame, every: Every | None) -> pl.DataFrame:
    """With the `PERIOD` of each row. Without `every`, a league's rows are all in one."""
    if every not in (None, *get_args(Every)):
        raise UsageError(f"Awards are for every {listed(get_args(Every))}, or for all the rows, not {every!r}.")
    day = pl.col("date").dt.date() if "date" in rows else pl.lit(None, pl.Date)
    league = pl.col("league") if "league" in rows else pl.lit(None)
    rows = rows.with_columns(start=day, competition=league.cast(pl.String))
    start = pl.col("start")
    if every is None:
        return rows.with_columns(start.min().over("competition"), end=start.max().over("competition"))
    if "game" not in rows or not rows["start"].count():
        raise UsageError(f"Awards for every {every} need games with dates: `game` and `date` in the profile.")
    rows = rows.drop_nulls("start")
    if every == "week":
        rows = rows.join(_first_weekdays(rows), on="competition", nulls_equal=True, maintain_order="left")
        start -= pl.duration(days=(start.dt.weekday() - pl.col("weekday")) % 7)
    elif every == "month":
        start = start.dt.month_start()
    end = {"day": start, "week": start + pl.duration(days=6), "month": start.dt.month_end()}[every]
    return rows.with_columns(start=start, end=end).drop("weekday", strict=False)


def _first_weekdays(rows: pl.DataFrame) -> pl.DataFrame:
    """The `weekday` on which each competition's weeks start, so that a round from Saturday to Monday is one week."""
    days = rows.group_by("competition", "start").agg(games=pl.col("game").n_unique())
    eves = days.with_columns(pl.col("start") + pl.duration(days=1)).rename({"games": "eve"})
    cuts = days.join(eves, on=["competition", "start"], nulls_equal=True)
    cuts = cuts.group_by("competition", weekday=pl.col("start").dt.weekday()).agg(
        cut=pl.min_horizontal("games", "eve").sum()
    )
    weeks = days.select("competition").unique().join(pl.select(weekday=pl.int_range(1, 8, dtype=pl.Int8)), how="cross")
    cost = pl.col("cut").fill_null(0) * pl.when(weekday=1).then(_CLEARLY_FEWER).otherwise(1)
    weeks = weeks.join(cuts, on=["competition", "weekday"], how="left", nulls_equal=True)
    return weeks.sort(cost, "weekday").unique("competition", keep="first").drop("cut")


def winners(board: pl.DataFrame, every: Every | None, within: Sequence[str] = PERIOD) -> pl.DataFrame:
    """The first of each leaderboard and of each role, in order of time, with the `award` and how many it is `among`."""
    title = pl.lit(f"player of the {every}" if every else "best player")
    found = [board.with_columns(award=title, among=pl.len().over(within), overall=True).filter(rank=1)]
    if "role_rank" in board and board["role"].n_unique() > 1:
        roles = board.drop_nulls("role").with_columns(
            award=pl.format("best {}", "role"), among=pl.len().over(*within, "role"), overall=False
        )
        found.append(roles.filter(role_rank=1))
    return pl.concat(found).sort(*within, ~pl.col("overall"), "award", "player")


def published(won: pl.DataFrame) -> pl.DataFrame:
    """The documented columns of `winners`."""
    return won.select(name for name in _COLUMNS if name in won).cast({"among": pl.Int64})
