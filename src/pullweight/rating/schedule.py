"""Which games can be rated, and in what order."""

import numpy as np
import polars as pl

from pullweight.core.arrays import Ints
from pullweight.core.errors import InputError, ProfileError
from pullweight.core.names import counted
from pullweight.core.progress import log
from pullweight.profile import Profile
from pullweight.table import Rows, Table, cohort_columns, stat_columns

_TEXT = ("player", "name", "game", "team", "team_name", "side", "role", "league")


def row_schema(profile: Profile) -> pl.Schema:
    """The columns that the rating reads. Those that a profile does not name are empty."""
    text = dict.fromkeys([*_TEXT, *cohort_columns(profile)], pl.String())
    numbers = dict.fromkeys(["outcome", "duration", *stat_columns(profile)], pl.Float64())
    return pl.Schema({**text, **numbers, "date": pl.Datetime("us")})


def rateable(table: Table) -> pl.DataFrame:
    """The rows of games that have a date and two teams. A game's date is the earliest among its rows.

    Where teams have no names, as in matchmaking, the sides stand in.
    """
    columns = table.profile.columns
    needed = {"game": columns.game, "team": columns.team or columns.side, "date": columns.date}
    missing = [key for key, column in needed.items() if not column]
    if missing:
        raise ProfileError(
            "A rating needs a row for each player in each game, with `game`, `team` (or `side`) and `date` in the "
            f"profile's [columns]. This profile has no {' and no '.join(f'`{key}`' for key in missing)}."
        )
    frame = table.frame
    frame = frame.select(
        (pl.col(name) if name in frame else pl.lit(None)).cast(dtype).alias(name)
        for name, dtype in row_schema(table.profile).items()
    ).with_columns(pl.col("date").min().over("game"), pl.col("side").str.to_lowercase())
    if not columns.team:
        frame = frame.with_columns(team="side")
    rows = Rows(frame).without({"without a date": pl.col("date").is_null(), "without a team": pl.col("team").is_null()})
    rows = rows.without({"in games that do not have two teams": pl.col("team").n_unique().over("game") != 2})
    reasons = "; ".join(f"{counted(count, 'row')} {reason}" for reason, count in rows.left_out.most_common())
    if rows.frame.is_empty():
        raise InputError(f"There is no game to rate: the input has {reasons}.")
    if reasons:
        log.info("Not rated: %s.", reasons)
    return rows.frame


def in_order(rows: pl.DataFrame) -> pl.DataFrame:
    """Rows by date, game and team, whatever the input's order.

    Adds `lineup`, which counts up by one for each team in each game, and `result`: the outcome for the game's first
    team, null until the game is played. Two teams with the same outcome have drawn.
    """
    rows = rows.sort("date", "game", "team", "player").with_columns(
        lineup=((pl.col("game") != pl.col("game").shift()) | (pl.col("team") != pl.col("team").shift()))
        .fill_null(False)
        .cum_sum()
    )
    outcome = rows.group_by("lineup", maintain_order=True).agg(pl.col("outcome").mean())["outcome"]
    views = pl.DataFrame({"first": outcome.gather_every(2), "second": 1 - outcome.gather_every(2, offset=1)})
    return rows.with_columns(result=views.mean_horizontal().gather(rows["lineup"] // 2))


def lineup_starts(rows: pl.DataFrame) -> Ints:
    """The first row of each line-up, and then the number of rows."""
    return np.flatnonzero(np.diff(rows["lineup"].to_numpy().astype(np.int64), prepend=-1, append=-2))


def game_heads(rows: pl.DataFrame) -> pl.DataFrame:
    """The first row of each game."""
    return rows[lineup_starts(rows)[:-1:2]]


def numbered(labels: pl.Series, known: list[str]) -> tuple[Ints, list[str]]:
    """Each label's place in `known`, and `known` with the new labels added in order of appearance."""
    labels = labels.fill_null("")
    every = pl.concat([pl.Series(known, dtype=pl.String), labels]).unique(maintain_order=True)
    return labels.cast(pl.Enum(every)).to_physical().to_numpy().astype(np.int64), every.to_list()
