"""Which games can be rated, and in what order."""

import numpy as np
import polars as pl

from pullweight.core.arrays import Ints
from pullweight.core.errors import InputError, ProfileError
from pullweight.core.names import counted
from pullweight.core.progress import log
from pullweight.profile import Profile
from pullweight.rating.labels import enumerated, label_codes
from pullweight.stats.groups import group_means
from pullweight.table import Rows, Table, cohort_columns, stat_columns
from pullweight.table.layout import DATE_AS_WRITTEN, GAME_AS_WRITTEN

PLAYED = pl.col("result").is_not_null()
_TEXT = (
    *("player", "name", "game", GAME_AS_WRITTEN, "team", "team_name", "side", "role"),
    *("league", "home_league", "period", "pick"),
)


def row_schema(profile: Profile) -> pl.Schema:
    """The columns that the rating reads. Those that a profile does not name are empty, but for `place`."""
    text = dict.fromkeys([*_TEXT, *cohort_columns(profile)], pl.String())
    place = ["place"] if profile.columns.place else []
    numbers = dict.fromkeys(["outcome", *place, "duration", *stat_columns(profile)], pl.Float64())
    return pl.Schema({**text, **numbers, **dict.fromkeys(["date", DATE_AS_WRITTEN], pl.Datetime("us"))})


def lacking_columns(profile: Profile) -> list[str]:
    """The keys of `[columns]` that a rating needs, and that this profile does not name."""
    columns = profile.columns
    needed = {"game": columns.game, "team": columns.team or columns.side or columns.place, "date": columns.date}
    return [key for key, column in needed.items() if not column]


def game_rows(frame: pl.DataFrame, profile: Profile) -> pl.DataFrame:
    """Canonical rows in `row_schema`. Where teams have no names, as in matchmaking, the sides stand in.

    With places, a player without either stands alone.
    """
    if missing := lacking_columns(profile):
        raise ProfileError(
            "A rating needs a row for each player in each game, with `game`, `team` (or `side`) and `date` in the "
            f"profile's [columns]. This profile has no {' and no '.join(f'`{key}`' for key in missing)}."
        )
    frame = frame.select_seq(
        (pl.col(name) if name in frame else pl.lit(None)).cast(dtype).alias(name)
        for name, dtype in row_schema(profile).items()
    ).with_columns_seq(
        pl.col("side").str.to_lowercase(), pl.coalesce(GAME_AS_WRITTEN, "game"), pl.coalesce(DATE_AS_WRITTEN, "date")
    )
    team = "team" if profile.columns.team else "side"
    return frame.with_columns_seq(team=pl.coalesce(team, "player") if profile.columns.place else team)


def schedule(rows: pl.DataFrame) -> pl.DataFrame:
    """The games that can be rated, by date, game, team and player, whatever the input's order.

    They have a date, which is the earliest among their rows, and two teams or, with places, more. Adds `lineup`, which
    counts up by one for each team in each game, and `result`, which is null until the game is played: the outcome for
    the game's first team or, with places, for the row's own. Two teams with the same outcome have drawn. The ids are
    enumerations, so that later steps need not look at their text again.
    """
    ids = [enumerated(rows[key]) for key in ("game", "team", "player")]
    rows = rows.drop(DATE_AS_WRITTEN, "period").with_columns_seq(ids).with_columns(pl.col("date").min().over("game"))
    faults = {"without a date": pl.col("date").is_null(), "without a team": pl.col("team").is_null()}
    if by_place := "place" in rows:
        faults["without a place"] = pl.col("outcome").is_null() & (pl.col("outcome").count().over("game") > 0)
    kept = Rows(rows).without(faults)
    rows = kept.frame[kept.frame.select(pl.arg_sort_by("date", "game", "team", "player")).to_series()]

    new_game, new_team = (np.diff(label_codes(rows[key]), prepend=-1) != 0 for key in ("game", "team"))
    firsts, new_lineup = np.flatnonzero(new_game), new_game | new_team
    teams = np.add.reduceat(new_lineup, firsts)
    rated = (teams >= 2 if by_place else teams == 2).repeat(np.diff(firsts, append=rows.height))
    fault = "in games with no other team" if by_place else "in games that do not have two teams"
    kept = Rows(rows, kept.left_out).without({fault: pl.lit(pl.Series(~rated))})
    reasons = "; ".join(f"{counted(count, 'row')} {reason}" for reason, count in kept.left_out.most_common())
    if kept.frame.is_empty():
        hint = " For more than two, name the `place` in the profile's [columns]." if (teams > 2).any() else ""
        raise InputError(f"There is no game to rate: the input has {reasons}.{hint}")
    if reasons:
        log.info("Not rated: %s.", reasons)

    lineup = new_lineup[rated].cumsum() - 1
    if by_place:
        return kept.frame.with_columns_seq(lineup=pl.Series(lineup), result="outcome")
    first, second = group_means(lineup, kept.frame["outcome"].to_numpy()).reshape(-1, 2).T
    result = pl.DataFrame({"first": first, "second": 1 - second}, nan_to_null=True).mean_horizontal()
    return kept.frame.with_columns_seq(lineup=pl.Series(lineup), result=result.gather(lineup // 2))


def schedule_of(table: Table) -> pl.DataFrame:
    return schedule(game_rows(table.frame, table.profile))


def lineup_starts(rows: pl.DataFrame) -> Ints:
    """The first row of each line-up, and then the number of rows."""
    return np.flatnonzero(np.diff(rows["lineup"].to_numpy(), prepend=-1, append=-2))


def first_lineups(rows: pl.DataFrame, starts: Ints) -> Ints:
    """The first line-up of each game, and then the number of line-ups."""
    if "place" not in rows:
        return np.arange(0, len(starts), 2)
    return np.flatnonzero(np.diff(label_codes(rows["game"].gather(starts[:-1])), prepend=-2, append=-3))


def game_starts(rows: pl.DataFrame) -> Ints:
    """The first row of each game, and then the number of rows."""
    starts = lineup_starts(rows)
    return starts[first_lineups(rows, starts)]


def game_heads(rows: pl.DataFrame) -> pl.DataFrame:
    """The first row of each game."""
    return rows[game_starts(rows)[:-1]]
