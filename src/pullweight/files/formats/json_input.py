"""JSON and JSON Lines, and the same shapes in memory."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

import msgspec
import polars as pl

from pullweight.core.errors import InputError
from pullweight.core.names import fold
from pullweight.files.cells.spelling import Spelling
from pullweight.files.formats.content import Content, Range
from pullweight.files.formats.nested_lists import list_at
from pullweight.files.formats.records import Records, column_of, table_of
from pullweight.files.inputs import FrameInput, needed_columns, read_apart
from pullweight.files.values import asks_origin, typed
from pullweight.table import ColumnRequests, Partition, Rows

# As Python objects, lines take ten times their bytes.
PARTITION_BYTES = 16 << 20
_LINES_SUFFIXES = {".jsonl", ".ndjson"}
_VISIBLE = re.compile(r"\S")


class JsonInput:
    """A JSON file, or a dict or list in memory. It need not be a table: a provider may know its shape."""

    dialect = Spelling.dialect

    def __init__(self, path: Path | None, document: Any = None, keys: str | None = None) -> None:
        self.path = path
        self.label = str(path or "the data") + (f", list {keys!r}" if keys else "")
        self._keys = keys
        self._document = document
        self._content = Content(path) if path else None
        self._in_lines = bool(path and _LINES_SUFFIXES.intersection(map(str.lower, path.suffixes)))
        self._spelling = Spelling(self._blocks)
        self._first_rows = {0: 1}
        if self._content and not self._content.is_pipe:
            self.reopen: Callable[[], JsonInput] = partial(JsonInput, self._content.path, None, keys)

    @property
    def size(self) -> int:
        return self._content.size if self._content else 0

    @property
    def document(self) -> Any:
        """The parsed document; for JSON Lines, the list of its lines. A file is parsed again on each use."""
        return self._parsed(0, None)

    @property
    def first_part(self) -> Any:
        """The document; of a long JSON Lines file, its first lines."""
        return self._parsed(*self._ranges[0])

    def decoded(self, shape: Any) -> Any:
        """The document as a msgspec type, of which JSON Lines gives a list. May raise `msgspec.ValidationError`."""
        if self._content:
            decoder = msgspec.json.Decoder(shape, strict=False)
            try:
                return (decoder.decode_lines if self._in_lines else decoder.decode)(self._content.read())
            except msgspec.ValidationError:
                raise
            except (ValueError, RecursionError):
                pass
        return msgspec.convert(self.document, list[shape] if self._in_lines else shape, strict=False)

    @cached_property
    def columns(self) -> Sequence[str]:
        """Of a long JSON Lines file, those in its first and last partitions."""
        if len(self._ranges) == 1:
            return list(self.records.columns)
        return list({**self._records(0).columns, **self._records(-1).columns})

    @property
    def family(self) -> Hashable:
        """Small documents are read together."""
        return JsonInput if self._content and len(self._ranges) == 1 else id(self)

    @property
    def height(self) -> int:
        return self.records.height

    def lists(self, paths: Sequence[str]) -> dict[str, "JsonInput"]:
        """The tables that these keys lead to, for the price of parsing once."""
        document = self.document if len(self._ranges) == 1 else None
        path = self.path if hasattr(self, "reopen") else None
        found = {keys: JsonInput(path, None if path else document, keys) for keys in paths}
        for keys, table in found.items() if document is not None else ():
            table.records = list_at(document, keys)
        # Rows that are posted flat have no such list.
        return {keys: table for keys, table in found.items() if table.records.height}

    def load_together(self, files: Sequence[Self], requests: ColumnRequests) -> Rows | None:
        tables = [file.records for file in files]
        known = list(dict.fromkeys(name for table in tables for name in table.columns))
        if len(set(map(fold, known))) < len(known):
            return None
        names = needed_columns(known, requests)
        cells = (column_of(name, [cell for table in tables for cell in table.cells(name)]) for name in names)
        return Rows(typed(pl.DataFrame(list(cells)), requests, self.label, 1, Spelling(read_apart)))

    def partitions(self, requests: ColumnRequests) -> list[Partition]:
        if len(self._ranges) == 1:
            return FrameInput(_frame(self.records, requests), self.label, self._spelling).partitions(requests)
        if asks_origin(requests):
            self._first_row(len(self._ranges) - 1)
        return [partial(self._load, requests, index) for index in range(len(self._ranges))]

    @cached_property
    def records(self) -> Records:
        """The table; of a long JSON Lines file, its first partition."""
        return self._records(0)

    @cached_property
    def _ranges(self) -> list[Range]:
        if not (self._content and self._in_lines):
            return [(0, None)]
        return self._content.ranges(0, PARTITION_BYTES, lambda window: window.find(b"\n") + 1 or None)

    def _records(self, index: int) -> Records:
        document = self._parsed(*self._ranges[index])
        return list_at(document, self._keys) if self._keys else table_of(document)

    def _blocks(self) -> Iterator[pl.DataFrame]:
        parts = [self.records] if len(self._ranges) == 1 else map(self._records, range(len(self._ranges)))
        return (part.frame(list(part.columns)) for part in parts)

    def _load(self, requests: ColumnRequests, index: int) -> Rows:
        cells = _frame(self._records(index), requests)
        return Rows(typed(cells, requests, self.label, partial(self._first_row, index), self._spelling))

    def _first_row(self, index: int) -> int:
        for earlier in range(len(self._first_rows) - 1, index):
            self._first_rows[earlier + 1] = self._first_rows[earlier] + self._records(earlier).height
        return self._first_rows[index]

    def _parsed(self, start: int, stop: int | None) -> Any:
        if self._content is None:
            return self._document
        data = self._content.read(start, stop).removeprefix(BOM_UTF8)
        try:
            values = msgspec.json.Decoder().decode_lines(data) if self._in_lines else [msgspec.json.decode(data)]
        except (ValueError, RecursionError):
            values = []
        values = values or self._leniently_parsed(self._content, data, start)
        # Whatever its name says, a file can hold one document or one on each line.
        return values[0] if len(values) == 1 and (not self._in_lines or isinstance(values[0], list)) else values

    def _leniently_parsed(self, content: Content, data: bytes, start: int) -> list[Any]:
        """The slow way, which takes the NaN that Python writes, and can say where a fault is."""
        content.text_head()
        try:
            text = data.decode().rstrip()
            values, position, decoder = [], 0, json.JSONDecoder()
            while value_start := _VISIBLE.search(text, position):
                value, position = decoder.raw_decode(text, value_start.start())
                values.append(value)
        except UnicodeDecodeError:
            raise content.not_utf8() from None
        except json.JSONDecodeError as error:
            line = error.lineno + sum(content.read(*part).count(b"\n") for part in self._ranges if part[0] < start)
            cut_off = error.pos >= len(text) or error.msg.startswith("Unterminated")
            fault = "is cut off" if cut_off else "is not valid JSON"
            raise InputError(f"{self.label} {fault}: line {line}, column {error.colno}: {error.msg}.") from None
        except (ValueError, RecursionError):
            raise InputError(f"{self.label} has a number too long, or values nested too deep, to read.") from None
        return values


def _frame(records: Records, requests: ColumnRequests) -> pl.DataFrame:
    return records.frame(needed_columns(list(records.columns), requests))
