"""Rows that stand twice. Those that agree become one, whichever came first."""

from collections.abc import Sequence

import polars as pl

from pullweight.core.names import listed
from pullweight.table.game_ids import folded

_POSITION = "copies:position"
# A copy that went through 32-bit floats or a spreadsheet differs by about this much.
_ROUNDING = 1e-6


def merged_copies(frame: pl.DataFrame, keys: Sequence[str | pl.Expr], compared: Sequence[str]) -> pl.DataFrame:
    """Merge the rows that share `keys` and agree in each `compared` column that they both have. The others stay."""
    named = {f"copies:key {index}": pl.col(key) if isinstance(key, str) else key for index, key in enumerate(keys)}
    rows = frame.with_row_index(_POSITION).with_columns(**named)
    twice = rows.select(pl.struct(list(named)).is_duplicated()).to_series()
    if not twice.any():
        return frame
    # Of two dates on one day, the later has its time.
    values = [
        pl.col(name).max() if dtype == pl.Datetime else pl.col(name).min()
        for name, dtype in rows.drop(list(named)).schema.items()
    ]
    agree = pl.all_horizontal(True, *(~_differs(name, frame.schema[name]) for name in compared)).alias("copies:agree")
    merged = rows.filter(twice).group_by(list(named)).agg(*values, agree).filter("copies:agree").select(rows.columns)
    others = rows.join(merged, on=list(named), how="anti", nulls_equal=True)
    return pl.concat([others, merged]).sort(_POSITION).select(frame.columns)


def differing(rows: pl.DataFrame, compared: Sequence[str]) -> list[str]:
    """The columns in which some of the rows disagree."""
    flags = rows.select(_differs(name, rows.schema[name]).alias(name) for name in compared)
    return [flag.name for flag in flags if flag.item()]


def disagreement(who: str, columns: Sequence[str], origins: Sequence[str]) -> str:
    """The start of the message about copies that disagree."""
    places = f" See {' and '.join(sorted(origins)[:3])}." if origins else ""
    return f"{who} has rows that disagree in {listed(columns)}.{places} Remove the one that is wrong."


def _differs(name: str, dtype: pl.DataType) -> pl.Expr:
    column = pl.col(name)
    if dtype.is_float():
        return (column.max() - column.min() > _ROUNDING * column.abs().max()).fill_null(False)
    if dtype == pl.Datetime:
        # One copy may lack the time, or be in another zone.
        return (column.max() - column.min() > pl.duration(days=1)).fill_null(False)
    return (column if dtype.is_numeric() else folded(name)).drop_nulls().n_unique() > 1
