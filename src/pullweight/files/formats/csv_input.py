"""CSV, TSV and their kin, gzipped or not."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Self

import polars as pl

from pullweight.core.errors import InputError
from pullweight.core.names import find_column
from pullweight.files.cells.spelling import Spelling
from pullweight.files.formats.content import HEAD_BYTES, Range
from pullweight.files.formats.csv_layout import Layout, layout_of, uses_decimal_points
from pullweight.files.formats.csv_rows import is_regular, regularised, row_end
from pullweight.files.formats.sheets import columns_to_read, may_have_strays, sheet_rows, stray_rows
from pullweight.files.inputs import FileInput
from pullweight.files.values import asks_origin
from pullweight.table import ColumnRequests, Partition, Rows
from pullweight.table.partitions import BATCH_ROWS

# Larger buffers are not reused by the allocator, and cost more to map than to fill.
PARTITION_BYTES = 30 << 20
_OVERLAP_BYTES = 4 << 20

Parse = Callable[[bytes], pl.DataFrame]


class CsvInput(FileInput):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._layout = layout_of(self.content)
        self._first_rows = {0: self._layout.first_row}

    @property
    def columns(self) -> Sequence[str]:
        return self._layout.columns

    @property
    def family(self) -> Hashable:
        return self._layout.separator, self._layout.columns

    def partitions(self, requests: ColumnRequests) -> list[Partition]:
        if asks_origin(requests):
            self._first_row(len(self._ranges) - 1)
        return [partial(self._load, requests, index) for index in range(len(self._ranges))]

    def load_together(self, files: Sequence[Self], requests: ColumnRequests) -> Rows | None:
        layout = self._layout
        bodies = (file.content.read(file._layout.data_offset).rstrip(b"\r\n") for file in files)
        text = b"\n".join(filter(None, bodies))
        spelling = _spelling(layout, text, lambda: [_parsed(text, layout, layout.columns, {})])
        cells = _if_regular(text, layout, _CellReader(layout, requests, spelling))
        if cells is None or may_have_strays(cells):
            return None
        return sheet_rows(cells, {}, requests, spelling, self.label, 1)

    @cached_property
    def _ranges(self) -> list[Range]:
        layout = self._layout
        size = min(int(BATCH_ROWS * layout.row_bytes), PARTITION_BYTES)
        return self.content.ranges(layout.data_offset, size, partial(row_end, layout.separator))

    @cached_property
    def _spelling(self) -> Spelling:
        start = self._layout.data_offset
        return _spelling(self._layout, self.content.read(start, start + HEAD_BYTES), self._blocks)

    def _load(self, requests: ColumnRequests, index: int) -> Rows:
        cells = self._read(index, _CellReader(self._layout, requests, self._spelling))
        at_end = index == len(self._ranges) - 1
        strays = stray_rows(self._block(index), at_end=at_end) if may_have_strays(cells) else {}
        return sheet_rows(cells, strays, requests, self._spelling, self.label, partial(self._first_row, index))

    def _read(self, index: int, parse: Parse) -> pl.DataFrame:
        whole_gzip = self.content.gzipped and self.content.size > _OVERLAP_BYTES and len(self._ranges) == 1
        if whole_gzip and (cells := self._read_while_unpacking(parse)) is not None:
            return cells
        layout, text = self._layout, self.content.read(*self._ranges[index])
        if text.endswith((b"\n\n", b"\n\r\n", b"\x1a")) and index == len(self._ranges) - 1:
            text = text.rstrip(b"\r\n\x1a")
        if (cells := _if_regular(text, layout, parse)) is not None:
            return cells
        place = partial(self._place, index)
        try:
            return parse(regularised(text.decode(), layout.separator, len(layout.columns), place, ragged=layout.ragged))
        except UnicodeDecodeError as error:
            if error.reason == "unexpected end of data":
                raise InputError(f"{self.label} is cut off in the middle of a letter. Download it again.") from None
            raise self.content.not_utf8() from None

    def _read_while_unpacking(self, parse: Parse) -> pl.DataFrame | None:
        """Unpacking takes one core, so parse on another meanwhile. None unless the blocks are regular and alike."""
        parsing: list[Future[pl.DataFrame | None]] = []
        with ThreadPoolExecutor(1) as pool:
            for block in self.content.blocks(self._layout.data_offset):
                if len(parsing) > 1 and parsing[-2].result() is None:
                    return None
                parsing.append(pool.submit(_if_regular, block, self._layout, parse))
        parts = [part for future in parsing if (part := future.result()) is not None]
        alike = parts and len(parts) == len(parsing) and all(part.dtypes == parts[0].dtypes for part in parts)
        return pl.concat(parts) if alike else None

    def _block(self, index: int) -> pl.DataFrame:
        return self._read(index, partial(_parsed, layout=self._layout, columns=self.columns, dtypes={}))

    def _blocks(self) -> Iterator[pl.DataFrame]:
        return map(self._block, range(len(self._ranges)))

    def _first_row(self, index: int) -> int:
        """Rows are counted only when a message needs it, since that means reading all that comes before."""
        parse = partial(_parsed, layout=self._layout, columns=self.columns[:1], dtypes={})
        for earlier in range(len(self._first_rows) - 1, index):
            self._first_rows[earlier + 1] = self._first_rows[earlier] + self._read(earlier, parse).height
        return self._first_rows[index]

    def _place(self, index: int, row: int) -> str:
        return f"{self.label}, row {self._first_row(index) + row}"


def _spelling(layout: Layout, head: bytes, blocks: Callable[[], Iterable[pl.DataFrame]]) -> Spelling:
    english_marks = ".," if layout.separator == "," else ""
    return Spelling(blocks, english_marks, uses_decimal_points(head, layout.separator))


def _if_regular(text: bytes, layout: Layout, parse: Parse) -> pl.DataFrame | None:
    try:
        cells = parse(text)
    except pl.exceptions.PolarsError:
        return None
    return cells if is_regular(text, layout.separator, cells.height, len(layout.columns)) else None


@dataclass
class _CellReader:
    """Parses the columns to read: as numbers where they are plain ones, which is much the quickest, else as text."""

    layout: Layout
    requests: ColumnRequests
    spelling: Spelling
    _dtypes: Mapping[str, pl.DataType] | None = None

    def __call__(self, text: bytes) -> pl.DataFrame:
        layout, columns = self.layout, columns_to_read(self.layout.columns, self.requests)
        with suppress(pl.exceptions.PolarsError):
            if self._dtypes is None and len(text) > HEAD_BYTES:
                end = HEAD_BYTES // 2
                end += row_end(layout.separator, text[end:HEAD_BYTES]) or 0
                self._dtypes = _plain_numbers(_parsed(text[:end], layout, columns, {}), self.requests, self.spelling)
            if self._dtypes:
                return _parsed(text, layout, columns, self._dtypes)
        self._dtypes = {}
        return _parsed(text, layout, columns, {})


def _plain_numbers(sample: pl.DataFrame, requests: ColumnRequests, spelling: Spelling) -> dict[str, pl.DataType]:
    dtype = pl.Float64() if spelling.decimal_point else pl.Int64()
    kinds = [(find_column(request.column, sample.columns), request.kind) for request in requests.values()]
    as_text = {column for column, kind in kinds if kind not in ("number", "outcome")}
    return {
        column: dtype
        for column, _ in kinds
        if column
        and column not in as_text
        and sample[column].cast(dtype, strict=False).null_count() == sample[column].null_count()
    }


def _parsed(text: bytes, layout: Layout, columns: Sequence[str], dtypes: Mapping[str, pl.DataType]) -> pl.DataFrame:
    if not text:
        return pl.DataFrame(schema=dict.fromkeys(columns, pl.String))
    as_text = pl.String()
    schema = {name: dtypes.get(name, as_text) for name in layout.columns}
    positions = [index for index, name in enumerate(layout.columns) if name in columns]
    return pl.read_csv(text, has_header=False, separator=layout.separator, schema=schema, columns=positions)
