"""Tables as people lay them out: titles above the header, and totals and notes among the rows."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from operator import and_, or_

import polars as pl

from pullweight.files.cells.spelling import Spelling
from pullweight.files.inputs import needed_columns
from pullweight.files.values import typed
from pullweight.table import ColumnRequests, Rows

SAMPLE_ROWS = 60
# A title or a row of column groups names fewer things than this share of what the header does.
_HEADER_SHARE = 0.8
# Polars takes * and ^a$ for patterns.
_NO_NAME = re.compile(r"|\*|\^.*\$")
_WORDY = re.compile(r"[^\W\d]|[%#]").search
_DIGIT = re.compile("[0-9]").search
_UNIT = re.compile(r"[(\[].*[)\]]|[-=: ]*|[%#]|units?|count|number|text|min(ute)?s?|s|sec(ond)?s?|h|mm:ss", re.I)


def _spellings(labels: Iterable[str]) -> list[str]:
    cased = {case(label) for label in labels for case in (str.lower, str.upper, str.title, str.capitalize)}
    return [label + end for label in cased for end in ("", ":", " ")]


_SURE_LABELS = ("totals", "grand total", "subtotal", "team total", "team totals", "league average", "averages")
_SURELY_TOTALS = _spellings(_SURE_LABELS)
_MAYBE_TOTALS = _spellings([*_SURE_LABELS, "total", "sum", "average", "mean", "gesamt", "summe"])
_FOOTER_ROWS = 3


def find_header(rows: Sequence[Sequence[str]]) -> tuple[int, int]:
    """Where, in the first rows of a sheet, the header is and the data starts."""

    def names(row: Sequence[str]) -> set[str]:
        return set(map(str.strip, row)) - {""}

    def is_comment(row: Sequence[str]) -> bool:
        return bool(row) and row[0].startswith("# ") and len(row) != len(rows[len(rows) // 2])

    header = 0
    if len(names(rows[0])) <= _HEADER_SHARE * max(map(len, rows)) or is_comment(rows[0]):
        named = [set() if is_comment(row) else names(row) for row in rows]
        most = max(sum(1 for name in each if _WORDY(name)) for each in named)
        header = next((index for index, each in enumerate(named) if len(each) > _HEADER_SHARE * most), 0)
    below = rows[header + 1] if header + 1 < len(rows) else []
    return header, header + (2 if _is_units(below) else 1)


def _is_units(row: Sequence[str]) -> bool:
    return any(row) and not _DIGIT("".join(row)) and all(_UNIT.fullmatch(cell.strip()) for cell in row)


def column_names(header: Iterable[str]) -> list[str]:
    """A distinct name for each column: `column 1` where there is none, and `Yds (2)` for a second `Yds`."""
    names: dict[str, None] = {}
    seen: dict[str, int] = {}
    for number, cell in enumerate(header, 1):
        plain = " ".join(cell.split())
        name = plain = f"column {number}" if _NO_NAME.fullmatch(plain) else plain
        while name in names:
            seen[plain] = seen.get(plain, 1) + 1
            name = f"{plain} ({seen[plain]})"
        names[name] = None
    return list(names)


def columns_to_read(columns: Sequence[str], requests: ColumnRequests) -> list[str]:
    """The needed columns, and the first, where the label of a totals row usually is."""
    return list(dict.fromkeys([columns[0], *needed_columns(columns, requests)]))


def may_have_strays(cells: pl.DataFrame) -> bool:
    """A quick look at the `columns_to_read` for rows that are not data."""
    columns = cells.get_columns()
    rest = columns[1:] or columns
    if all(column.has_nulls() for column in rest) and _all_null(rest).any():
        return True
    texts = [column for column in columns if column.dtype == pl.String]
    if len(texts) == len(columns) and cells.select(_repeats_name(texts[-1]).any()).item():
        return True
    return any(found.any() for found in _labelled(texts, _MAYBE_TOTALS))


def sheet_rows(
    cells: pl.DataFrame,
    strays: Mapping[str, pl.Series],
    requests: ColumnRequests,
    spelling: Spelling,
    label: str,
    first_row: int | Callable[[], int],
) -> Rows:
    """The needed values of the rows that are not `strays`."""
    kept, left_out = None, Counter[str]()
    for reason, rows in strays.items():
        left_out[reason] = int((rows if kept is None else rows & kept).sum())
        kept = ~rows if kept is None else kept & ~rows
    return Rows(typed(cells, requests, label, first_row, spelling, kept), +left_out)


def stray_rows(sheet: pl.DataFrame, *, at_end: bool) -> dict[str, pl.Series]:
    """The rows that are not data, by reason, judged on all their cells. `at_end` if no more rows follow."""
    columns = sheet.get_columns()
    texts = [column for column in columns if column.dtype == pl.String]
    nowhere = pl.repeat(False, sheet.height, eager=True)
    empty = _all_null(columns[1:] if sheet.width > 2 else columns)
    repeats = sheet.select(pl.sum_horizontal(map(_repeats_name, texts))).to_series() if texts else nowhere.cast(int)
    headers = 2 * repeats > sheet.width
    labelled, totals = (reduce(or_, _labelled(texts, labels), nowhere) for labels in (_MAYBE_TOTALS, _SURELY_TOTALS))
    data = ~(labelled | empty | headers)
    if labelled.any() and data.any():
        # `Total` could be a nickname, so its row must also lack a cell that all others have, or stand at the foot.
        full = (column for column in columns if not (column.is_null() & data).any())
        totals |= labelled & reduce(or_, (column.is_null() for column in full), nowhere)
        foot = pl.int_range(sheet.height, eager=True) > data.arg_true()[-1]
        if at_end and not (labelled & ~totals & ~foot).any() and (labelled & foot).sum() <= _FOOTER_ROWS:
            totals |= labelled & foot
    return {"empty rows or notes": empty, "repeated headers": headers, "totals rows": totals}


def _labelled(texts: Sequence[pl.Series], labels: list[str]) -> Iterator[pl.Series]:
    """Where each column has one of the labels. A column that says `Totals` in most rows describes the data."""
    for column in texts if texts and pl.concat(texts).is_in(labels).any() else ():
        found = column.is_in(labels)
        if found.any() and 2 * int(found.sum()) <= len(column):
            yield found.fill_null(False)


def _all_null(columns: Sequence[pl.Series]) -> pl.Series:
    return reduce(and_, (column.is_null() for column in columns))


def _repeats_name(column: pl.Series) -> pl.Expr:
    name = column.name
    return pl.col(name).is_in([name, f" {name}", f"{name} ", name.partition(" (")[0]]).fill_null(False)
