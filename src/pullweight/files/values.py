"""Columns of any type into the kinds of value that a profile needs."""

from collections.abc import Callable
from functools import partial
from math import isfinite

import polars as pl

from pullweight.core.names import find_column
from pullweight.files.cells.dates import MOMENT, counted_dates, dates
from pullweight.files.cells.numbers import numbers
from pullweight.files.cells.outcomes import outcomes
from pullweight.files.cells.spelling import (
    AmbiguousValue,
    BadCell,
    Spelling,
    has_few_distinct,
    refuse,
    through_distinct,
)
from pullweight.files.cells.text import float_texts, texts
from pullweight.profile.expression import Kind
from pullweight.table import ColumnRequests

TEXT_KINDS = ("text", "id", "raw", "verbatim", "origin", "fault")
_PARSERS: dict[Kind, Callable[..., pl.Series]] = {"number": numbers, "outcome": outcomes, "date": dates}
_MINUTE_NANOSECONDS = 60e9
_GLANCE_ROWS = 100
_MOST_FAULTS = 5_000


def typed(
    frame: pl.DataFrame,
    requests: ColumnRequests,
    label: str,
    first_row: int | Callable[[], int],
    spelling: Spelling | None = None,
    kept: pl.Series | None = None,
) -> pl.DataFrame:
    """The requested columns of `frame`, each as its kind. A bad cell is an error that says where it is.

    `first_row` may be a function, where it takes work to know. Only the rows that `kept` marks are read.
    Where a column is also requested as a `fault`, its bad cells are null, and that request gives their errors.
    """
    spelling = spelling or Spelling(lambda: [frame], english_marks=".,")

    def origins() -> pl.Series:
        start = first_row() if callable(first_row) else first_row
        rows = pl.int_range(frame.height, eager=True) if kept is None else kept.arg_true().cast(pl.Int64)
        return f"{label}, row " + (rows + start).cast(pl.String)

    chosen = frame if kept is None else frame.filter(kept)
    columns = {cells.name: cells for cells in chosen.get_columns()}
    tolerated = {request.column: alias for alias, request in requests.items() if request.kind == "fault"}
    faults = dict.fromkeys(tolerated, _nulls(chosen.height, "fault")) if tolerated else {}
    result = []
    for alias, (name, kind) in requests.items():
        if kind == "fault":
            continue
        if kind == "origin":
            values = origins()
        elif (found := find_column(name, columns)) is None:
            values = _nulls(chosen.height, kind)
        else:
            try:
                values = _as_kind(columns[found], kind, spelling)
            except BadCell as cell:
                if name not in tolerated or kind in TEXT_KINDS:
                    raise cell.located(origins()[cell.index]) from None
                values, faults[name] = _around_faults(columns[found], kind, spelling, origins())
        result.append(values.alias(alias))
    return pl.DataFrame([*result, *(faults[name].alias(alias) for name, alias in tolerated.items())])


def bad_cells(cells: pl.Series, kind: Kind, spelling: Spelling, most: int) -> list[BadCell]:
    """One for each different cell that cannot be read, until there are more than `most`."""
    found: list[BadCell] = []
    distinct = cells.drop_nulls().unique(maintain_order=True)
    pending = [distinct]
    while pending and len(found) <= most:
        some = pending.pop()
        try:
            _as_kind(some, kind, spelling)
        except BadCell as cell:
            found.append(BadCell(some, cell.index, cell.fault))
            # Halved, so that no long run is parsed again for each of many faults.
            rest = pl.concat([some[: cell.index], some[cell.index + 1 :]])
            pending += [half for half in (rest[len(rest) // 2 :], rest[: len(rest) // 2]) if len(half)]
    return found


def _around_faults(cells: pl.Series, kind: Kind, spelling: Spelling, origins: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The values that can be read, and the error of each other cell. An ambiguous one is no slip, and is raised."""
    found = bad_cells(cells, kind, spelling, _MOST_FAULTS)
    for cell in found:
        if len(found) > _MOST_FAULTS or isinstance(cell.fault, AmbiguousValue) or cells.dtype.is_nested():
            raise cell.located(origins[cells.index_of(cell.cells[cell.index]) or 0])
    texts = [cell.cells[cell.index] for cell in found]
    errors = origins + cells.replace_strict(texts, [str(cell.located("")) for cell in found], default=None)
    try:
        return _as_kind(cells.set(errors.is_not_null(), None), kind, spelling), errors
    except BadCell as cell:
        raise cell.located(origins[cell.index]) from None


def asks_origin(requests: ColumnRequests) -> bool:
    return any(request.kind == "origin" for request in requests.values())


def kind_of(cells: pl.Series) -> Kind:
    """The first of `number`, `outcome` and `date` that every cell can be read as, or else `text`."""
    spelling = Spelling(lambda: [cells.to_frame()], english_marks=".,")
    kinds: tuple[Kind, ...] = ("number", "outcome", "date")
    for kind in kinds:
        try:
            _as_kind(cells.head(_GLANCE_ROWS), kind, spelling)
            _as_kind(cells, kind, spelling)
        except BadCell as cell:
            if not isinstance(cell.fault, AmbiguousValue):
                continue
        return kind
    return "text"


def _nulls(count: int, kind: Kind) -> pl.Series:
    dtype = {"fault": pl.Null(), "date": MOMENT}.get(kind, pl.String() if kind in TEXT_KINDS else pl.Float64())
    # `clear` has a fixed cost that a few posted rows would notice.
    return pl.Series("", [None] * count, dtype) if count <= _GLANCE_ROWS else pl.Series(dtype=dtype).clear(count)


def _as_kind(cells: pl.Series, kind: Kind, spelling: Spelling) -> pl.Series:
    dtype = cells.dtype
    if dtype.is_integer():
        return counted_dates(cells) if kind == "date" else cells
    if cells.null_count() == len(cells):
        return _nulls(len(cells), kind)
    if dtype.is_float():
        if kind in TEXT_KINDS:
            return float_texts(cells, are_ids=kind in ("text", "id"))
        return counted_dates(cells) if kind == "date" else _finite(cells)
    if isinstance(dtype, pl.Datetime | pl.Date) and kind == "date":
        # Polars holds moments in UTC, whatever zone it shows them in.
        return (
            cells.cast(MOMENT).dt.replace_time_zone(None) if getattr(dtype, "time_zone", None) else cells.cast(MOMENT)
        )
    if isinstance(dtype, pl.Duration | pl.Time):
        if kind == "date":
            refuse(cells, cells.is_not_null(), "is a time, without a date.")
        return _as_kind(cells.cast(pl.Duration("ns")).to_physical() / _MINUTE_NANOSECONDS, kind, spelling)
    if isinstance(dtype, pl.Boolean | pl.Decimal) and kind in ("number", "outcome"):
        return cells.cast(pl.Float64)
    cells = _as_text(cells, kind)
    if kind in TEXT_KINDS:
        return cells if kind == "verbatim" else texts(cells, kind, spelling)
    parse = partial(_PARSERS[kind], spelling=spelling)
    values = through_distinct(cells, parse) if has_few_distinct(cells) else parse(cells)
    return values if kind == "date" else _finite(values)


def _as_text(cells: pl.Series, kind: Kind) -> pl.Series:
    if cells.dtype.is_nested() and kind not in ("raw", "verbatim"):
        refuse(cells, cells.is_not_null(), "is several values, not one.")
    if not cells.dtype.is_nested() and cells.dtype not in (pl.Object, pl.Binary):
        return cells.cast(pl.String)
    return pl.Series(cells.name, map(_object_text, cells.to_list()), pl.String)


def _object_text(value: object) -> str | None:
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return None if value is None else str(value)


def _finite(values: pl.Series) -> pl.Series:
    # A sum is the cheapest look at every value.
    return values if isfinite(values.sum()) else values.set(~values.is_finite().fill_null(True), None)
