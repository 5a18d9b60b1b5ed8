"""Excel and OpenDocument workbooks."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import fastexcel
import polars as pl

from pullweight.core.errors import InputError
from pullweight.core.names import fold, listed
from pullweight.core.progress import log
from pullweight.files.cells.spelling import Spelling
from pullweight.files.formats.content import Content
from pullweight.files.formats.sheets import SAMPLE_ROWS, column_names, find_header, sheet_rows, stray_rows
from pullweight.table import ColumnRequests, Partition, Rows

# It warns of every empty column.
logging.getLogger("fastexcel").addHandler(logging.NullHandler())

# Spreadsheets hold a length of time as a moment this long after their day zero.
_DAY_ZERO = pl.datetime(1899, 12, 31, time_unit="ms")


@dataclass(frozen=True)
class SheetInput:
    label: str
    cells: pl.DataFrame
    first_row: int

    @property
    def columns(self) -> Sequence[str]:
        return self.cells.columns

    def partitions(self, requests: ColumnRequests) -> list[Partition]:
        return [partial(self._load, requests)]

    def _load(self, requests: ColumnRequests) -> Rows:
        strays, spelling = stray_rows(self.cells, at_end=True), Spelling(lambda: [self.cells])
        return sheet_rows(self.cells, strays, requests, spelling, self.label, self.first_row)


def open_workbook(path: Path) -> list[SheetInput]:
    """The visible sheet with the most cells, and any others that have the same columns."""
    content = Content(path)
    try:
        book = fastexcel.read_excel(content.source())
        tables = {name: table for name in book.sheet_names if (table := _table(book, name, content.label))}
    except (fastexcel.FastExcelError, pl.exceptions.PolarsError):
        raise content.unreadable("Excel") from None
    if not tables:
        raise InputError(f"{path} is empty.")
    largest = max(tables.values(), key=lambda table: table.cells.height * table.cells.width)
    chosen = {name: table for name, table in tables.items() if _covers(table, largest) and _covers(largest, table)}
    if skipped := [name for name in tables if name not in chosen]:
        log.info("In %s, reading %s. Skipped for having other columns: %s.", path, listed(chosen), listed(skipped))
    return list(chosen.values())


def _covers(sheet: SheetInput, other: SheetInput) -> bool:
    """Whether a sheet has the other's columns, but for those that are mostly empty, as notes are."""
    needed = {fold(column.name) for column in other.cells if column.count() >= column.null_count()}
    return needed <= set(map(fold, sheet.columns))


def _table(book: fastexcel.ExcelReader, name: str, label: str) -> SheetInput | None:
    top = book.load_sheet(name, header_row=None, skip_rows=0, n_rows=SAMPLE_ROWS, dtypes="string")
    if top.visible != "visible" or not top.width or not top.height:
        return None
    rows = [[cell or "" for cell in row] for row in pl.DataFrame(top).rows()]
    header, first = find_header(rows)
    names = column_names(rows[header])
    if first < top.total_height:
        body = book.load_sheet(name, header_row=None, skip_rows=first, schema_sample_rows=None)
        cells = [_with_durations(column) for column in pl.DataFrame(body)]
    else:
        cells = [pl.Series(dtype=pl.String)] * len(names)
    named = [
        column.alias(name)
        for column, name, title in zip(cells, names, rows[header], strict=True)
        if title or column.null_count() < len(column)
    ]
    return SheetInput(f"{label}, sheet {name!r}", pl.DataFrame(named), first + 1) if named else None


def _with_durations(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.Datetime and (cells.dt.year() < 1900).all():
        return pl.select(pl.lit(cells) - _DAY_ZERO).to_series()
    if cells.dtype == pl.String:
        return cells.str.strip_prefix("1899-12-31 ")
    return cells
