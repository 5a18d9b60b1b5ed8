"""Delimited text into cells: by a quick library if its rows are regular, and else row by row."""

import csv
import re
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import suppress
from io import StringIO
from itertools import chain

import numpy as np
import polars as pl

from pullweight.core.errors import InputError
from pullweight.files.formats.csv_layout import Layout

Types = dict[str, pl.DataType]
"""The columns to read, in the file's order, each with its type."""
Span = tuple[int, int]

_FEW_QUOTES = 4_000
# Small enough to stay in the processor's cache.
_BLOCK_BYTES = 1 << 19
_HAND_SIZED_BYTES = 1 << 18
_END = "\0end\0"
_NOTE = re.compile(r"#|\S+\s+\S|[-=_*]+$").match
_FOOTER = re.compile(r"(?i)(grand )?(totals?|sum|average|source|notes?|exported|generated)\b").match


def row_end(separator: str, window: bytes) -> int | None:
    """The offset just past some line break that is not within quotes, in a window from the middle of a file."""
    start = 0
    if b'"' in window:
        edge = re.escape(separator.encode()) + rb"\r\n"
        # An odd run of quotes opens a cell if text follows it, and closes one if text comes before it.
        opening = rb'(?<=[%b]")(?:"")*[^%b"]' % (edge, edge)
        closing = rb'(?<=[^%b" ]")(?:"")*[%b]' % (edge, edge)
        padded = rb'(?<=[^%b"] ")(?:"")*[%b]' % (edge, edge)
        if known := re.search(rb'"(?:(%b)|%b|%b)' % (opening, closing, padded), window):
            start = known.start() if known[1] else known.end() - 1
    # Quotes count only at the start of a cell.
    rest_of_row = rb'(?:(?:(?<=[%b\n]) *"(?:[^"]++|"")*+")|[^\n])*+\n' % re.escape(separator.encode())
    row = re.compile(rest_of_row).match(window, start)
    return row.end() if row else None


def cells_in(text: bytes, layout: Layout, types: Types) -> pl.DataFrame | None:
    """None unless every row has the header's number of cells, and every cell suits its type."""
    if not text:
        return pl.DataFrame(schema=dict.fromkeys(types, pl.String))
    if (spans := _outside_quotes(text, layout.separator)) is not None:
        # Polars takes half of PyArrow's time, but overlooks rows of the wrong length if it reads only some columns.
        cells = _by_polars(text, layout, types, types)
        return cells if cells is not None and _separators_add_up(text, spans, layout, cells.height) else None
    # If it reads them all, it refuses a long row. A short one shows in the last column, and a stray quote joins lines.
    cells = _by_polars(text, layout, types, layout.columns) if 2 * len(types) > len(layout.columns) else None
    lines = _count(text, [(0, len(text) - 1)], ord("\n")) + 1
    if cells is None or cells[layout.columns[-1]].has_nulls() or cells.height != lines:
        cells = _by_pyarrow(text, layout, types)
    return None if cells is None or any(map(_has_space_before_quote, cells)) else cells[list(types)]


def _has_space_before_quote(cells: pl.Series) -> bool:
    return cells.dtype == pl.String and cells.str.starts_with(" ").any() and cells.str.contains('^ +"').any()


def _outside_quotes(text: bytes, separator: str) -> list[Span] | None:
    """The text between its quoted cells; None if those are many, or if a quote stands anywhere else."""
    edge = re.escape(separator.encode())
    quoted_cell = re.compile(rb'(?<![^%b\n])"(?:[^"]++|"")*+"(?![^%b\r\n])' % (edge, edge)).match
    spans: list[Span] = []
    start = 0
    while (stop := text.find(b'"', start)) >= 0:
        if len(spans) > _FEW_QUOTES or not (cell := quoted_cell(text, stop)):
            return None
        spans.append((start, stop))
        start = cell.end()
    return [*spans, (start, len(text))]


def _by_polars(text: bytes, layout: Layout, types: Types, columns: Container[str]) -> pl.DataFrame | None:
    schema = dict.fromkeys(layout.columns, pl.String()) | types
    positions = [index for index, name in enumerate(layout.columns) if name in columns]
    try:
        return pl.read_csv(text, has_header=False, separator=layout.separator, schema=schema, columns=positions)
    except pl.exceptions.PolarsError:
        return None


def _separators_add_up(text: bytes, spans: list[Span], layout: Layout, height: int) -> bool:
    mark, between = ord(layout.separator), len(layout.columns) - 1
    if len(text) < _HAND_SIZED_BYTES:
        # Where a person may have edited, one row's extra cell must not make up for another's missing one.
        rows = b"quoted".join(text[start:stop] for start, stop in spans).removesuffix(b"\n").split(b"\n")
        return len(rows) == height and all(row.count(mark) == between for row in rows)
    return _count(text, spans, mark) == height * between


def _count(text: bytes, spans: list[Span], byte: int) -> int:
    """Three times as quick as `bytes.count`, and lets other threads run."""
    data = np.frombuffer(text, np.uint8)
    blocks = (
        data[at : min(at + _BLOCK_BYTES, stop)] for start, stop in spans for at in range(start, stop, _BLOCK_BYTES)
    )
    return sum(int(np.count_nonzero(block == byte)) for block in blocks)


def _by_pyarrow(text: bytes, layout: Layout, types: Types) -> pl.DataFrame | None:
    """PyArrow is strict about the length of rows, and a stray quote does not make it lose any."""
    import pyarrow
    from pyarrow import csv as arrow_csv

    arrow_types = {pl.String(): pyarrow.string(), pl.Float64(): pyarrow.float64(), pl.Int64(): pyarrow.int64()}
    wanted = {name: arrow_types[dtype] for name, dtype in ({layout.columns[-1]: pl.String()} | types).items()}
    # A quote that never closes takes the rest of the text into a row's last cell, which is no error to PyArrow.
    # So an empty row is added, to see whether it comes through.
    text += b"\n" * (not text.endswith((b"\n", b"\r"))) + layout.separator.encode() * (len(layout.columns) - 1) + b"\n"
    try:
        table = arrow_csv.read_csv(
            pyarrow.py_buffer(text),
            arrow_csv.ReadOptions(column_names=layout.columns, use_threads=len(text) > _HAND_SIZED_BYTES),
            arrow_csv.ParseOptions(delimiter=layout.separator, newlines_in_values=True, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(
                column_types=wanted, include_columns=list(wanted), null_values=[""], strings_can_be_null=True
            ),
        )
    except pyarrow.ArrowException:
        return None
    cells = pl.DataFrame(table)
    return cells.head(-1) if cells[layout.columns[-1]][-1] is None else None


def irregular_cells(text: str, layout: Layout, columns: Iterable[str], place: Callable[[int], str]) -> pl.DataFrame:
    """The slow way, which tells notes and footers from broken rows. `place` names a row, given its index."""
    separator, width = layout.separator, len(layout.columns)
    rows = _rows(text, separator, place)
    cells: dict[int, list[str | None]] = {layout.columns.index(name): [] for name in columns}
    for index, row in enumerate(rows):
        filled = len(row) - row.count("")
        if filled and len(row) != width and _NOTE(row[0]) and (filled == 1 or row[0].startswith("#")):
            row = []
        elif any(row[width:]):
            raise InputError(
                f"{place(index)} has {len(row)} cells, but the header has {width}. "
                f"Put quotes around any value that holds a {separator!r}."
            )
        elif filled and len(row) < width and not layout.ragged and not _FOOTER(row[0]):
            fault = f"{place(index)} has only {len(row)} of the header's {width} cells"
            if any(map(any, rows)):
                raise InputError(f"{fault}. Add the missing cells, or remove the row.")
            raise InputError(f"{fault}: the file is cut off. Download it again, or remove that row.")
        for position, column in cells.items():
            column.append(row[position] or None if position < len(row) else None)
    return pl.DataFrame([pl.Series(layout.columns[position], column, pl.String) for position, column in cells.items()])


def _rows(text: str, separator: str, place: Callable[[int], str]) -> Iterator[list[str]]:
    # The reader forgives a quote that never closes, but then this last line ends up inside a cell.
    lines = chain(StringIO(text, newline=""), [_END])
    count = 0
    with suppress(csv.Error):
        for row in csv.reader(lines, delimiter=separator, skipinitialspace=True):
            if row == [_END]:
                return
            if row and row[-1].endswith(_END):
                break
            yield list(map(str.rstrip, row))
            count += 1
    raise InputError(
        f"{place(count)} opens a quote that never closes, or has a cell over 128 KB. The file may be cut off."
    )
