"""Finishing places among any number of teams or players, as outcomes from 0 to 1."""

import polars as pl

from pullweight.core.errors import InputError
from pullweight.profile import Profile
from pullweight.table.context import side_column

# As in 3, 3.0, 3rd, #3, T3, =3, 3-4 (shared) and 3/20.
_PLACE = r"^(?:#|=|t-?|p)? ?(\d{1,9}(?:\.\d+)?)(?:st|nd|rd|th|\.)?(?: place|=|t| ?(?:[-\x{2013}/]|of) ?\d+\w{0,2})?$"
_UNFINISHED = ("dnf", "dq", "dsq", "ret", "nc")
_ABSENT = ("dns", "dnp")
# Fewer games than this may be rows that were sent to be scored, which need no outcome.
_FEWEST_LONE_GAMES = 8


def with_outcomes(frame: pl.DataFrame, profile: Profile) -> pl.DataFrame:
    """Rows whose `outcome` is a place as written, with that as `place`, and the share of rivals beaten as `outcome`.

    A tie is half a win. Whoever did not finish is behind all who did. Each game must be wholly in one call.
    """
    frame = frame.with_columns(place=_places(frame.get_column("outcome"), profile))
    stated = pl.col("entrants") if "entrants" in frame else pl.lit(None, pl.Float64)
    last = pl.col("place").is_infinite()
    if not profile.columns.game:
        place = pl.when(last).then(stated).otherwise("place")
        return _checked(frame.with_columns(place=place, outcome=_share(place, stated)), profile)

    # A row without a team stands alone.
    side = pl.col(side_column(profile))
    team = pl.struct(team=side, alone=pl.when(side.is_null()).then("player")).alias("entrant")
    teams = frame.group_by("game", team).agg(pl.col("place").min(), stated=stated.max()).drop_nulls("place")
    present, finishers = pl.len().over("game"), (~last).sum().over("game")
    worst = pl.col("place").filter(~last).max().over("game")
    teams = teams.with_columns(
        place=pl.when(last).then(pl.max_horizontal(worst, finishers) + 1).otherwise("place"),
        size=pl.col("stated")
        .max()
        .over("game")
        .fill_null(pl.when(present > 1).then(pl.max_horizontal(present, worst))),
        present=present,
    )
    if teams.height >= _FEWEST_LONE_GAMES and not teams["size"].count():
        raise InputError(
            "Each game has the place of only one team, so nothing says how many it beat. In the profile's [columns], "
            'set `entrants` to the number of teams in a game: a column, or a figure such as "20".'
        )
    # Where the whole field is there, ranks put right ties that are written 1, 2, 2, 3.
    rank = pl.when(pl.col("present") >= pl.col("size")).then(pl.col("place").rank().over("game")).otherwise("place")
    size = pl.max_horizontal("size", "present")
    teams = teams.select("game", "entrant", "place", outcome=_share(rank, size))
    found = frame.select("game", team).join(teams, on=["game", "entrant"], how="left", maintain_order="left")
    return _checked(frame.with_columns(found.select("place", "outcome")), profile)


def _share(place: pl.Expr, entrants: pl.Expr) -> pl.Expr:
    return pl.when(entrants > 1).then((entrants - place) / (entrants - 1))


def _places(written: pl.Series, profile: Profile) -> pl.Series:
    """Infinite for those who did not finish."""
    cells = written.cast(pl.String)
    distinct = cells.drop_nulls().unique().sort()
    text = distinct.str.strip_chars().str.to_lowercase()
    places = text.str.extract(_PLACE).cast(pl.Float64).set(text.is_in(_UNFINISHED), float("inf"))
    for cell in distinct.filter((places < 1).fill_null(~text.is_in(_ABSENT))):
        raise InputError(
            f"The place {profile.columns.place!r} holds {cell[:80]!r}. Write 1 for the winner, then 2 and so on, DNF "
            "for those who did not finish, or nothing if it is unknown."
        )
    return cells.replace_strict(distinct, places, default=None, return_dtype=pl.Float64)


def _checked(frame: pl.DataFrame, profile: Profile) -> pl.DataFrame:
    for place in frame.filter(pl.col("outcome") < 0)["place"]:
        raise InputError(f"There is a place {place:g}, which is more than `entrants` ({profile.columns.entrants}).")
    return frame
