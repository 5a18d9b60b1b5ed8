"""Parquet files, with the columns that folders such as `league=LEC` stand for."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Self

import polars as pl

from pullweight.files.cells.spelling import Spelling
from pullweight.files.formats import row_groups
from pullweight.files.inputs import FileInput, needed_columns, read_apart
from pullweight.files.values import typed
from pullweight.table import ColumnRequests, Partition, Rows
from pullweight.table.partitions import BATCH_ROWS

PARTITION_ROWS = BATCH_ROWS
_MANY_COLUMNS = 20


class ParquetInput(FileInput):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._partitioned = "=" in str(path.parent)
        with self._explained():
            # One scan serves every partition, so that the file's footer is parsed once.
            self._scan = self._scan_of(self.content.source())
            self._schema = self._scan.collect_schema()
        self._spelling = Spelling(self._blocks)
        self._copy: Path | None = None

    @property
    def columns(self) -> Sequence[str]:
        return self._schema.names()

    @property
    def family(self) -> Hashable:
        return self if self._partitioned or self.content.gzipped else tuple(self._schema.items())

    @property
    def size(self) -> int:
        # Counting a small file's rows would cost as much as reading them.
        return 8 * self.height * len(self._schema) if self.content.size > 1 << 19 else 4 * self.content.size

    def partitions(self, requests: ColumnRequests) -> list[Partition]:
        heights = row_groups.group_heights(self.content)
        if heights and self.content.size > len(heights) * row_groups.LARGEST_GROUP_BYTES:
            self._copy, heights = self._copy or row_groups.regrouped(self.content), None
        columns = needed_columns(self.columns, requests)
        rows = PARTITION_ROWS if len(columns) <= _MANY_COLUMNS else PARTITION_ROWS // 4
        return [
            partial(self._load, requests, columns, *span) for span in row_groups.spans(heights or [self.height], rows)
        ]

    def load_together(self, files: Sequence[Self], requests: ColumnRequests) -> Rows | None:
        with suppress(pl.exceptions.PolarsError, OSError):
            scan = pl.scan_parquet([file.content.path for file in files], glob=False, hive_partitioning=False)
            cells = scan.select(needed_columns(self.columns, requests)).collect()
            return Rows(typed(cells, requests, self.label, 1, Spelling(read_apart)))
        return None

    @cached_property
    def height(self) -> int:
        with self._explained():
            return int(self._scan.select(pl.len()).collect().item())

    def _load(self, requests: ColumnRequests, columns: Sequence[str], start: int, rows: int) -> Rows:
        return Rows(typed(self._read(columns, start, rows), requests, self.label, start + 1, self._spelling))

    def _read(self, columns: Sequence[str], start: int, rows: int) -> pl.DataFrame:
        self.content.check_unchanged()
        with self._explained():
            # A worker on another machine has no copy, and reads the original.
            scan = self._scan_of(self._copy) if self._copy and self._copy.exists() else self._scan
            return scan.select(columns).slice(start, rows).collect()

    def _scan_of(self, source: Path | bytes) -> pl.LazyFrame:
        return pl.scan_parquet(source, glob=False, hive_partitioning=self._partitioned and isinstance(source, Path))

    def _blocks(self) -> Iterator[pl.DataFrame]:
        texts = [name for name, dtype in self._schema.items() if not dtype.is_numeric()]
        return (self._read(texts, start, BATCH_ROWS) for start in range(0, self.height, BATCH_ROWS))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
            raise self.content.unreadable("Parquet") from None
