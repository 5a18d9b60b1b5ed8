"""A table as an Excel workbook."""

import os
import re
from collections.abc import Iterable
from io import BytesIO
from typing import BinaryIO

import polars as pl
from rustpy_xlsxwriter import write_worksheet

from pullweight.core.atomic import no_temporary_room
from pullweight.core.errors import UsageError

MAX_ROWS = 1_048_575
_MAX_LETTERS = 32_767
# A spreadsheet keeps 15 digits of a number.
_EXACT_BELOW = 10**15
_WIDEST_COLUMN = 40
_MOST_CELLS_IN_MEMORY = 1_000_000


def write_workbook(batches: Iterable[pl.DataFrame], file: BinaryIO) -> None:
    """Text is written as text, never as a formula or a link."""
    frame = pl.DataFrame([_storable(column) for column in _gathered(batches)])
    longest = (max([len(column.name) + 2, *(len(str(value)) for value in column.head(200))]) for column in frame)
    try:
        write_worksheet(
            frame,
            book := BytesIO(),
            freeze_row=1,
            bold_headers=True,
            autofilter=True,
            datetime_format="yyyy-mm-dd hh:mm",
            column_widths=[min(width + 2.0, _WIDEST_COLUMN) for width in longest],
            # Builds the sheet in memory, and not in a temporary file.
            dedupe_strings=frame.height * frame.width <= _MOST_CELLS_IN_MEMORY,
        )
    except BaseException as error:
        # A failed write to that file is a Rust panic, whose class cannot be imported.
        if code := re.search(r"Os \{ code: (\d+)", str(error)):
            raise no_temporary_room("the sheet", OSError(os.strerror(int(code[1])))) from None
        raise
    file.write(book.getbuffer())


def _gathered(batches: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """Refuse what will not fit before the slow part begins."""
    held, rows = [], 0
    for batch in batches:
        held.append(batch)
        rows += batch.height
        if rows > MAX_ROWS:
            raise UsageError(f"A worksheet holds at most {MAX_ROWS:,} rows. Write a .csv or .parquet file instead.")
    return pl.concat(held, how="vertical_relaxed")


def _storable(column: pl.Series) -> pl.Series:
    """The column, or its text if a sheet cannot hold its values."""
    dtype = column.dtype
    if dtype.is_float() or dtype == pl.Boolean:
        return column
    if dtype.is_integer() and (column.cast(pl.Float64).abs() < _EXACT_BELOW).all():
        return column.cast(pl.Int64)
    if dtype in (pl.Date, pl.Datetime) and column.dt.year().is_between(1900, 9999).all():
        return column
    # XML has no way to write these two.
    texts = column.cast(pl.String).str.replace_many(["\ufffe", "\uffff"], ["\ufffd"] * 2)
    # The library would pass this through as its own markup, but for a space of no width.
    texts = texts.str.replace("(?s)^<r>.*</r>$", "\u200b${0}")
    if (texts.str.len_chars() > _MAX_LETTERS).any():
        raise UsageError(f"{column.name!r} has a text too long for a worksheet. Write a .csv file instead.")
    return texts
