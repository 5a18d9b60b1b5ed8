"""Excel and OpenDocument workbooks."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial, reduce
from operator import or_
from pathlib import Path

import fastexcel
import polars as pl

from pullweight.core.errors import InputError
from pullweight.core.names import fold
from pullweight.files.cells.spelling import Spelling
from pullweight.files.formats.content import Content
from pullweight.files.formats.sheets import SAMPLE_ROWS, column_names, find_header, sheet_rows, stray_rows
from pullweight.files.formats.workbook_formats import Marks, Places, WorkbookMarks
from pullweight.files.inputs import needed_columns
from pullweight.files.values import kind_of
from pullweight.table import ColumnRequests, Partition, Rows

# It warns of every empty column.
logging.getLogger("fastexcel").addHandler(logging.NullHandler())

# Spreadsheets hold a length of time as a moment this long after their day zero, of which there are two.
_DAYS_ZERO = {1899: date(1899, 12, 31), 1904: date(1904, 1, 1)}
_UNSAVED = "=…"


@dataclass(frozen=True)
class SheetInput:
    label: str
    cells: pl.DataFrame
    first_row: int
    as_fractions: "SheetInput | None" = None
    path: Path | None = None
    sheet: str = ""
    beside: Sequence["SheetInput"] = ()
    """The workbook's sheets of other kinds, which a profile may join."""
    dialect = Spelling.dialect

    @property
    def columns(self) -> Sequence[str]:
        return self.cells.columns

    def partitions(self, requests: ColumnRequests) -> list[Partition]:
        return [partial(self._load, requests)]

    def _load(self, requests: ColumnRequests) -> Rows:
        strays, spelling = stray_rows(self.cells, at_end=True), Spelling(lambda: [self.cells])
        self._check_formulas({alias: each for alias, each in requests.items() if each.kind != "verbatim"}, strays)
        return sheet_rows(self.cells, strays, requests, spelling, self.label, self.first_row)

    def _check_formulas(self, requests: ColumnRequests, strays: Mapping[str, pl.Series]) -> None:
        for cells in map(self.cells.get_column, needed_columns(self.columns, requests, at_least_one=False)):
            if cells.dtype == pl.String and (unsaved := (cells == _UNSAVED) & ~reduce(or_, strays.values())).any():
                raise InputError(
                    f"{self.label}, row {self.first_row + unsaved.arg_true()[0]}, column {cells.name!r} is a formula "
                    "whose value was never saved. Open the workbook in a spreadsheet program, recalculate and save it."
                )


def open_workbook(path: Path) -> list[SheetInput]:
    """The visible sheet with the most cells, and any others that hold the same kind of row."""
    content = Content(path)
    try:
        book = fastexcel.read_excel(content.source())
        marked = WorkbookMarks(content)
        tables = {name: table for name in book.sheet_names if (table := _table(book, name, content, marked))}
    except (fastexcel.FastExcelError, pl.exceptions.PolarsError):
        raise content.unreadable("Excel") from None
    if not tables:
        raise InputError(f"{path} is empty.")
    largest = max(tables.values(), key=lambda table: table.cells.height * table.cells.width)
    first, *alike = (table for table in tables.values() if _covers(table, largest))
    return [replace(first, beside=[table for table in tables.values() if not _covers(table, largest)]), *alike]


def _covers(sheet: SheetInput, other: SheetInput) -> bool:
    """Whether a sheet has the other's columns, but for notes, and a few stats that were added at the right later.

    A sheet of summaries lacks those that say which game a row is from, which stand at the left or hold no numbers.
    """
    names, width = set(map(fold, sheet.columns)), other.cells.width
    lacking = [
        (position, column)
        for position, column in enumerate(other.cells)
        if fold(column.name) not in names and column.count() >= column.null_count()
    ]
    return len(lacking) <= width / 5 and all(2 * at >= width and kind_of(cells) == "number" for at, cells in lacking)


def _table(book: fastexcel.ExcelReader, name: str, content: Content, marked: WorkbookMarks) -> SheetInput | None:
    top = book.load_sheet(name, header_row=None, skip_rows=0, n_rows=SAMPLE_ROWS, dtypes="string")
    if top.visible != "visible" or not top.width or not top.height:
        return None
    rows = [[cell or "" for cell in row] for row in pl.DataFrame(top).rows()]
    header, first = find_header(rows)
    names = column_names(rows[header])
    if first < top.total_height:
        body = book.load_sheet(name, header_row=None, skip_rows=first, schema_sample_rows=None)
        marks = marked.of(name)
        places = (column.absolute_index for column in body.selected_columns)
        cells = dict(zip(places, map(_with_durations, pl.DataFrame(body)), strict=True))
    else:
        marks, cells = Marks(), dict.fromkeys(range(len(names)), pl.Series(dtype=pl.String))

    def sheet(percentages: Places, as_fractions: SheetInput | None = None) -> SheetInput:
        named = [
            _as_shown(column, first, percentages.get(place), marks.unsaved.get(place)).alias(name)
            for (place, column), name, title in zip(cells.items(), names, rows[header], strict=True)
            if title or column.count()
        ]
        return SheetInput(
            f"{content.label}, sheet {name!r}", pl.DataFrame(named), first + 1, as_fractions, content.path, name
        )

    table = sheet(marks.percentages, sheet({}) if marks.percentages else None)
    return table if table.columns else None


def _with_durations(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.Datetime and (cells.dt.year() <= max(_DAYS_ZERO)).all():
        zero = _DAYS_ZERO[1904 if (cells.dt.year() == 1904).all() else 1899]
        return pl.select(pl.lit(cells) - pl.lit(zero).cast(cells.dtype)).to_series()
    if cells.dtype == pl.String:
        for zero in _DAYS_ZERO.values():
            cells = cells.str.strip_prefix(f"{zero} ")
    return cells


def _as_shown(cells: pl.Series, first: int, percentages: list[int] | None, unsaved: list[int] | None) -> pl.Series:
    """With percentages as the text that a CSV file of the sheet would have, and a mark for each unsaved formula."""
    if not (percentages or unsaved):
        return cells
    rows, value = pl.int_range(first, first + len(cells)), pl.lit(cells).cast(pl.String)
    points = (value.cast(pl.Float64, strict=False) * 100).round_sig_figs(15).cast(pl.String)
    # Three decimals alone could be taken for thousands.
    percentage = pl.when(rows.is_in(percentages or [])).then(points.str.replace(r"\.[0-9]{3}$", "${0}0") + "%")
    shown = pl.select(pl.coalesce(pl.when(rows.is_in(unsaved or [])).then(pl.lit(_UNSAVED)), percentage, value))
    return shown.to_series()
