"""Where a table has its picks, and names for those that a row knows only by an id, such as a posted tank's."""

from collections.abc import Mapping

import polars as pl

from pullweight.core.errors import UsageError
from pullweight.methods.cohorts import names_by_id
from pullweight.profile import Profile
from pullweight.table import cohort_columns
from pullweight.table.layout import ID_MARK


def pick_column(profile: Profile) -> str:
    """The canonical column of picks. Where the profile names none, it is the narrowest cohort within a role."""
    if profile.columns.pick:
        return "pick"
    if len(profile.cohort) > 1 and profile.cohort[-1] != profile.columns.role:
        return cohort_columns(profile)[-1]
    raise UsageError("This needs `pick` in the profile's [columns]: the champion, hero, agent or tank.")


def with_picks(rows: pl.DataFrame, profile: Profile) -> pl.DataFrame:
    """With `pick` as text, which is empty if the profile has none."""
    try:
        pick = pl.col("pick" if "pick" in rows else pick_column(profile))
    except UsageError:
        pick = pl.lit(None)
    return rows.with_columns(pick=pick.cast(pl.String).str.split(ID_MARK).list.first())


def pick_names(rows: pl.DataFrame, profile: Profile) -> dict[str, str]:
    values = (rows[name].drop_nulls().unique().cast(pl.String) for name in cohort_columns(profile))
    return names_by_id(value for some in values for value in some) if "pick" in rows else {}


def with_pick_names(rows: pl.DataFrame, profile: Profile, names: Mapping[str, str]) -> pl.DataFrame:
    """A row that lacks a pick's name has no parent cohorts either, so its first cohort column holds the id."""
    if not (names and "pick" in rows):
        return rows
    ids = rows.get_column(cohort_columns(profile)[0])
    if not (known := {each: names[each] for each in ids.unique().to_list() if each in names}):
        return rows
    named = ids.cast(pl.String).replace_strict(known, default=None).alias("pick")
    return rows.with_columns(named.fill_null(rows.get_column("pick").cast(pl.String)))
