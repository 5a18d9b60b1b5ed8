"""Choosing rows by a Polars expression."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import polars as pl
from polars.exceptions import PolarsError

from pullweight.core.errors import UsageError
from pullweight.core.names import find_column, suggestion
from pullweight.profile import Profile
from pullweight.table.layout import NUMBER_COLUMNS, TEXT_COLUMNS, input_column, stat_column
from pullweight.table.partitions import Partition, Rows, in_threads

_TRUTHS = {"true": True, "false": False}


def holders_of(condition: pl.Expr, profile: Profile, input_columns: Sequence[str]) -> dict[str, str]:
    """The canonical column behind each name: a key of the profile's, else a stat, else the input's own column."""
    keys = [key for key in (*TEXT_COLUMNS, *NUMBER_COLUMNS, "date", "place") if getattr(profile.columns, key)]
    own = {stat: stat_column(stat) for stat in profile.stats} | {key: key for key in (*keys, "games", "outcome")}
    own |= {holder: holder for holder in own.values()}
    holders = {}
    for name in condition.meta.root_names():
        column = find_column(name.removeprefix(input_column("")), input_columns)
        if not (holder := own.get(name) or (column and input_column(column))):
            raise UsageError(f"There is no column {name!r} to filter on.{suggestion(name, [*own, *input_columns])}")
        holders[name] = holder
    if not holders or condition.meta.has_multiple_outputs():
        raise UsageError(f"A filter must name its columns one by one, and {condition} does not.")
    return holders


def passing(partitions: Sequence[Partition], condition: pl.Expr, holders: dict[str, str]) -> list[Partition]:
    """The condition sees all the rows at once, since it may compare them, as with `mean` or `over`."""
    columns = [pl.col(holder).alias(name) for name, holder in holders.items()]
    frames = list(in_threads(lambda partition: partition().frame.select(columns), partitions))
    texts = [name for name, holder in holders.items() if holder in TEXT_COLUMNS]
    frame = pl.concat(frames, how="vertical_relaxed").with_columns(pl.col(texts).cast(pl.String))
    frame = frame.cast({pl.Categorical: pl.String})
    written = [name for name, holder in holders.items() if holder.startswith(input_column(""))]
    try:
        passes = _tested(frame.with_columns(_typed(frame[name]) for name in written), condition)
    except UsageError:
        # What looks like a number can be meant as text, as the patch 13.10 is.
        passes = _tested(frame.cast(dict.fromkeys(written, pl.String)), condition)
    starts = pl.Series([0, *map(len, frames)]).cum_sum()
    return [
        partial(_kept, partition, passes.slice(start, len(some)))
        for partition, start, some in zip(partitions, starts, frames, strict=False)
    ]


def _typed(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.String:
        for dtype in (pl.Int64, pl.Float64):
            with suppress(PolarsError):
                return cells.cast(dtype)
        with suppress(PolarsError):
            return cells.str.to_lowercase().replace_strict(_TRUTHS)
    return cells


def _tested(frame: pl.DataFrame, condition: pl.Expr) -> pl.Series:
    try:
        passes = frame.with_columns(condition.alias("")).get_column("")
    except PolarsError as error:
        raise UsageError(f"Cannot filter by {condition}: {str(error).splitlines()[0]}") from None
    if passes.dtype != pl.Boolean:
        raise UsageError(f"A filter must be true or false, and {condition} gives {passes.dtype}.")
    return passes


def _kept(partition: Partition, passes: pl.Series) -> Rows:
    rows = partition()
    return replace(rows, frame=rows.frame.filter(passes))
