"""A table as an Excel workbook."""

from collections.abc import Callable, Iterable
from functools import partial
from math import isfinite
from typing import Any, BinaryIO

import polars as pl
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from pullweight.core.errors import UsageError

MAX_ROWS = 1_048_575
_MAX_LETTERS = 32_767
# A spreadsheet keeps 15 digits of a number.
_EXACT_BELOW = 10**15
_WIDEST_COLUMN = 40

CellWriter = Callable[[int, int, Any], object]


def write_workbook(batches: Iterable[pl.DataFrame], file: BinaryIO) -> None:
    """Text is written as text, never as a formula or a link."""
    frame = _gathered(batches)
    book = Workbook(file, {"constant_memory": True, "remove_timezone": True})
    sheet = book.add_worksheet()
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, frame.height, max(frame.width - 1, 0))
    sheet.set_row(0, None, book.add_format({"bold": True}))
    writers = [_cell_writer(book, sheet, column) for column in frame]
    for index, column in enumerate(frame):
        longest = max((len(str(value)) for value in column.head(200)), default=0)
        sheet.set_column(index, index, min(max(longest, len(column.name) + 2) + 2, _WIDEST_COLUMN))
        _write_text(sheet, 0, index, column.name)
    for number, row in enumerate(frame.iter_rows(), 1):
        for index, value in enumerate(row):
            if value is not None:
                writers[index](number, index, value)
    try:
        book.close()
    except FileCreateError as error:
        raise error.args[0] from None


def _gathered(batches: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """Refuse what will not fit before the slow part begins."""
    held, rows = [], 0
    for batch in batches:
        held.append(batch)
        rows += batch.height
        if rows > MAX_ROWS:
            raise UsageError(f"A worksheet holds at most {MAX_ROWS:,} rows. Write a .csv or .parquet file instead.")
    frame = pl.concat(held, how="vertical_relaxed")
    for column in frame:
        if column.dtype == pl.String and (column.str.len_chars() > _MAX_LETTERS).any():
            raise UsageError(f"{column.name!r} has a text too long for a worksheet. Write a .csv file instead.")
    return frame


def _cell_writer(book: Any, sheet: Any, column: pl.Series) -> CellWriter:
    dtype = column.dtype
    if dtype == pl.Boolean:
        return partial(sheet.write_boolean)
    if isinstance(dtype, pl.Date | pl.Datetime):
        shown_as = "yyyy-mm-dd" if dtype == pl.Date else "yyyy-mm-dd hh:mm"
        return partial(sheet.write_datetime, cell_format=book.add_format({"num_format": shown_as}))
    if dtype.is_float():
        return lambda row, index, value: isfinite(value) and sheet.write_number(row, index, value)
    if dtype.is_integer() and (column.cast(pl.Float64).abs() < _EXACT_BELOW).all():
        return partial(sheet.write_number)
    return partial(_write_text, sheet)


def _write_text(sheet: Any, row: int, index: int, value: object) -> None:
    text = str(value)
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would pass this through as its own markup.
        sheet.write_rich_string(row, index, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, index, text)
