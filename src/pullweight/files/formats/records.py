"""Python values, from JSON or from a caller, as a table."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import partial
from itertools import chain
from typing import Any

import polars as pl

from pullweight.core.names import fold
from pullweight.files.formats.sheets import column_names

Record = Mapping[Any, Any]

# A list under one of these keys holds rows. Other lists, such as a player's items, belong to their row.
_ROW_LISTS = ("players", "participants", "teams", "games", "matches")
_DEEPEST = 6
_NONE = type(None)


@dataclass(frozen=True)
class Records:
    """A table whose columns are gathered only when asked for, since objects can have thousands of keys."""

    height: int = 0
    columns: Mapping[str, Callable[[], Any]] = field(default_factory=dict)
    counts: Mapping[str, int] = field(default_factory=dict)
    """How many rows have each column, for those that some lack."""

    def __len__(self) -> int:
        return self.height

    def cells(self, name: str) -> Iterable[Any]:
        """A column's values, which are all missing if there is no such column."""
        return self.columns[name]() if name in self.columns else [None] * self.height

    def frame(self, names: Sequence[str]) -> pl.DataFrame:
        return pl.DataFrame([column_of(name, self.columns[name]()) for name in names])


def table_of(document: Any, depth: int = 0) -> Records:
    """The table in a document; one without columns if there is none."""
    if isinstance(document, list | tuple) and document:
        if all(isinstance(row, dict) for row in document):
            return _from_records(document)
        if all(isinstance(row, list | tuple) for row in document):
            return _from_rows(document[0], document[1:])
    if not isinstance(document, dict) or not document or depth > _DEEPEST:
        return Records()
    values = list(document.values())
    for header, rows in (("columns", "data"), ("headers", "rowSet"), ("columns", "rows")):
        if isinstance(document.get(header), list) and isinstance(document.get(rows), list):
            return _from_rows(document[header], document[rows])
    if _row_list(document) or len(_sides(document)) > 1:
        return _from_records([document])
    if all(_is_column(value) for value in values) and len(set(map(len, values))) == 1:
        return _from_columns(list(document), values)
    if lists := [value for value in values if _is_records(value)]:
        longest = max(lists, key=len)
        return table_of(longest[0], depth + 1) if "rowSet" in longest[0] else _from_records(longest)
    if all(isinstance(value, dict) and value for value in values) and len(values) > 1:
        if all(str(key).isdecimal() for key in values[0]):
            numbers = list(dict.fromkeys(chain.from_iterable(values)))
            return table_of({name: list(map(cells.get, numbers)) for name, cells in document.items()}, depth + 1)
        if values[0].keys() & values[-1].keys():
            return _from_records([{"key": key} | record for key, record in document.items()])
    inner = (table_of(value, depth + 1) for value in values if isinstance(value, dict))
    table = max(inner, key=len, default=Records())
    return table if table.height > 1 else _from_records([document])


def column_of(name: str, values: Any) -> pl.Series:
    """A typed column if the values agree on a type that holds them all exactly, and else their text."""
    if not isinstance(values, list | tuple):
        return (
            pl.Series(name, values)
            if str(getattr(values, "dtype", "object")) != "object"
            else column_of(name, list(values))
        )
    types = set(map(type, values)) - {_NONE}
    try:
        if types == {int}:
            return pl.Series(name, values, pl.Int64)
        if types == {float}:
            return pl.Series(name, values, pl.Float64)
        if types == {int, float}:
            numbers = pl.Series(name, values, pl.Float64, strict=False)
            if not (numbers.drop_nans().abs() >= 2**53).any():
                return numbers
        elif types in ({str}, {bool}, {date}, {timedelta}):
            return pl.Series(name, values)
    except (TypeError, ValueError, OverflowError):
        pass
    return pl.Series(name, list(map(_text, values)), pl.String)


def _text(value: Any) -> str | None:
    if value is None or (isinstance(value, float) and value != value):
        return None
    return str(value).encode(errors="replace").decode()


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(each, dict) for each in value)


def _is_column(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return not any(isinstance(cell, dict | list) for cell in value[:1])
    return isinstance(value, range | pl.Series) or getattr(value, "ndim", 0) == 1


def _from_columns(header: Sequence[Any], columns: Sequence[Any]) -> Records:
    getters = (partial(columns.__getitem__, index) for index in range(len(columns)))
    return Records(max(map(len, columns), default=0), dict(zip(_names(header), getters, strict=True)))


def _from_rows(header: Sequence[Any], rows: Sequence[Any]) -> Records:
    if _is_records(rows):
        return _from_records(rows)
    if not all(isinstance(row, list | tuple) and len(row) == len(header) for row in rows):
        return Records()
    return _from_columns(header, list(zip(*rows, strict=True)) or [()] * len(header))


def _from_records(records: Sequence[Record]) -> Records:
    if not {dict, list}.isdisjoint(map(type, chain.from_iterable(map(dict.values, records)))):  # type: ignore[arg-type]
        records = [row for record in records for row in _rows_in(record, "", 0)]
    return from_flat_records(records)


def from_flat_records(records: Sequence[Record]) -> Records:
    counts = Counter(chain.from_iterable(records))
    spellings = _spellings(records, counts)
    keys_of = dict(zip(_names([keys[0] for keys in spellings]), spellings, strict=True))
    return Records(
        len(records),
        {name: partial(_values, records, *keys) for name, keys in keys_of.items()},
        {name: sum(map(counts.__getitem__, keys)) for name, keys in keys_of.items()},
    )


def _values(records: Sequence[Record], key: Any, *other_spellings: Any) -> list[Any]:
    values = [record.get(key) for record in records]
    for other in other_spellings:
        values = [record.get(other, value) for record, value in zip(records, values, strict=True)]
    return values


def _names(header: Sequence[Any]) -> list[str]:
    return column_names(_text(name) or "" for name in header)


def _spellings(records: Sequence[Record], keys_in_use: Iterable[Any]) -> list[list[Any]]:
    """The keys of each column. Keys that differ only in case or spacing are one column, unless a record has both."""
    alike: dict[str, list[Any]] = {}
    for key in keys_in_use:
        alike.setdefault(fold(str(key)), []).append(key)
    columns = []
    for keys in alike.values():
        apart = len(keys) > 1 and any(sum(key in record for key in keys) > 1 for record in records)
        columns += [[key] for key in keys] if apart else [keys]
    return columns


def _rows_in(record: Record, origin: str, depth: int) -> Iterator[Record]:
    """A record's own row, or those of the players that it lists, each with the record's values too."""
    listed, sides = _row_list(record), _sides(record)
    if depth >= _DEEPEST or not (listed or sides):
        yield dict(flattened(record, "", 0))
        return
    children = record[listed] if listed else [{"side": key, **record[key]} for key in sides]
    own = list(flattened({key: value for key, value in record.items() if listed or key not in sides}, "", 0))
    for child in children:
        for row in _rows_in(child, listed or "team", depth + 1):
            yield {**{f"{origin or 'parent'}.{key}" if key in row else key: value for key, value in own}, **row}


def _row_list(record: Record) -> str | None:
    return next((key for key in _ROW_LISTS if key in record and _is_records(record[key])), None)


def _sides(record: Record) -> list[Any]:
    """The keys, such as `home` and `away`, of objects that each list their players."""
    return [key for key, value in record.items() if isinstance(value, dict) and _is_records(value.get("players"))]


def flattened(record: Record, prefix: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            if depth < _DEEPEST:
                yield from flattened(value, f"{prefix}{key}.", depth + 1)
        elif not isinstance(value, list):
            yield f"{prefix}{key}", value
