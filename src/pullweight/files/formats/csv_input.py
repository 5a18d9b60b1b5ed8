"""CSV, TSV and their kin, gzipped or not."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property, partial
from io import BytesIO
from pathlib import Path
from typing import Self

import polars as pl

from pullweight.core.errors import InputError
from pullweight.core.names import find_column
from pullweight.files.cells.spelling import Spelling
from pullweight.files.formats.content import HEAD_BYTES, Range
from pullweight.files.formats.csv_layout import layout_of
from pullweight.files.formats.csv_rows import Types, cells_in, irregular_cells, row_end
from pullweight.files.formats.sheets import columns_to_read, may_have_strays, sheet_rows, stray_rows
from pullweight.files.inputs import FileInput, read_apart
from pullweight.files.values import asks_origin, typed
from pullweight.table import ColumnRequests, Partition, Rows
from pullweight.table.partitions import BATCH_ROWS

# Larger buffers are not reused by the allocator, and cost more to map than to fill.
PARTITION_BYTES = 30 << 20
_OVERLAP_BYTES = 4 << 20


class CsvInput(FileInput):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._layout = layout = layout_of(self.content)
        self.dialect = layout.separator
        # Files with commas between cells come from where points are decimal.
        self._spelling = Spelling(self._blocks, ".," * (layout.separator == ","), layout.decimal_point, self.dialect)
        self._first_rows = {0: layout.first_row}

    @property
    def columns(self) -> Sequence[str]:
        return self._layout.columns

    @property
    def family(self) -> Hashable:
        return self._layout.separator, self._layout.columns

    @property
    def height(self) -> int:
        text = self._text(0)
        return text.count(b"\n") + (bool(text) and not text.endswith(b"\n"))

    def partitions(self, requests: ColumnRequests) -> list[Partition]:
        if asks_origin(requests):
            self._first_row(len(self._ranges) - 1)
        return [partial(self._load, requests, index) for index in range(len(self._ranges))]

    def load_together(self, files: Sequence[Self], requests: ColumnRequests) -> Rows | None:
        # Unlike `join`, this holds one file at a time beside the whole.
        joined = BytesIO()
        joined.writelines(body if body.endswith(b"\n") else body + b"\n" for file in files if (body := file._text(0)))
        text = joined.getvalue()
        points = {file._layout.decimal_point for file in files}
        spelling = Spelling(read_apart, decimal_point=None if len(points) > 1 else any(points), dialect=self.dialect)
        cells = self._regular_cells(text, self._types(text, requests, spelling))
        if cells is None or may_have_strays(cells):
            return None
        return Rows(typed(cells, requests, self.label, 1, spelling))

    @cached_property
    def _ranges(self) -> list[Range]:
        layout = self._layout
        size = min(int(BATCH_ROWS * layout.row_bytes), PARTITION_BYTES)
        return self.content.ranges(layout.data_offset, size, partial(row_end, layout.separator))

    def _load(self, requests: ColumnRequests, index: int) -> Rows:
        start = self._layout.data_offset
        cells = self._cells(index, self._types(self.content.read(start, start + HEAD_BYTES), requests, self._spelling))
        at_end = index == len(self._ranges) - 1
        strays = stray_rows(self._block(index), at_end=at_end) if may_have_strays(cells) else {}
        return sheet_rows(cells, strays, requests, self._spelling, self.label, partial(self._first_row, index))

    def _types(self, text: bytes, requests: ColumnRequests, spelling: Spelling) -> Types:
        """The columns to read: as numbers where the first rows have plain ones, which is much the quickest."""
        types = _as_text(columns_to_read(self.columns, requests))
        kinds = [(find_column(column, types), kind) for column, kind in requests.values() if kind != "fault"]
        numeric = {name for name, _ in kinds if name} - {n for n, kind in kinds if kind not in ("number", "outcome")}
        if not numeric or len(text) < HEAD_BYTES:
            return types
        end = HEAD_BYTES // 2
        end += row_end(self._layout.separator, text[end:HEAD_BYTES]) or 0
        if (sample := cells_in(text[:end], self._layout, _as_text(filter(numeric.__contains__, types)))) is None:
            return types
        dtype = pl.Float64() if spelling.decimal_point else pl.Int64()
        read = zip(sample, sample.cast(dtype, strict=False), strict=True)
        return types | {cells.name: dtype for cells, values in read if cells.null_count() == values.null_count()}

    def _cells(self, index: int, types: Types) -> pl.DataFrame:
        whole_gzip = self.content.gzipped and self.content.size > _OVERLAP_BYTES and len(self._ranges) == 1
        if whole_gzip and (cells := self._cells_while_unpacking(types)) is not None:
            return cells
        text = self._text(index)
        if (cells := self._regular_cells(text, types)) is not None:
            return cells
        try:
            return irregular_cells(text.decode(), self._layout, types, partial(self._place, index))
        except UnicodeDecodeError as error:
            if error.reason == "unexpected end of data":
                raise InputError(f"{self.label} is cut off in the middle of a letter. Download it again.") from None
            raise self.content.not_utf8() from None

    def _text(self, index: int) -> bytes:
        text = self.content.read(*self._ranges[index])
        padded = text.endswith((b"\n\n", b"\n\r\n", b"\x1a")) and index == len(self._ranges) - 1
        return text.rstrip(b"\r\n\x1a") if padded else text

    def _regular_cells(self, text: bytes, types: Types) -> pl.DataFrame | None:
        cells = cells_in(text, self._layout, types)
        return (
            cells_in(text, self._layout, as_text) if cells is None and (as_text := _as_text(types)) != types else cells
        )

    def _cells_while_unpacking(self, types: Types) -> pl.DataFrame | None:
        """Unpacking takes one core, so parse on another meanwhile. None unless the blocks are regular."""
        parsing: list[Future[pl.DataFrame | None]] = []
        with ThreadPoolExecutor(1) as pool:
            for block in self.content.blocks(self._layout.data_offset):
                if len(parsing) > 1 and parsing[-2].result() is None:
                    return None
                parsing.append(pool.submit(cells_in, block, self._layout, types))
        parts = [part for future in parsing if (part := future.result()) is not None]
        return pl.concat(parts) if parts and len(parts) == len(parsing) else None

    def _block(self, index: int) -> pl.DataFrame:
        return self._cells(index, _as_text(self.columns))

    def _blocks(self) -> Iterator[pl.DataFrame]:
        return map(self._block, range(len(self._ranges)))

    def _first_row(self, index: int) -> int:
        """Rows are counted only when a message needs it, since that means reading all that comes before."""
        for earlier in range(len(self._first_rows) - 1, index):
            height = self._cells(earlier, _as_text(self.columns[:1])).height
            self._first_rows[earlier + 1] = self._first_rows[earlier] + height
        return self._first_rows[index]

    def _place(self, index: int, row: int) -> str:
        return f"{self.label}, row {self._first_row(index) + row}"


def _as_text(columns: Iterable[str]) -> Types:
    return dict.fromkeys(columns, pl.String())
