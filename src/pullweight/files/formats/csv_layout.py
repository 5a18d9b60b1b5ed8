"""What the first lines of a delimited file tell about the rest."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from pullweight.core.errors import InputError
from pullweight.files.formats.content import HEAD_BYTES, Content
from pullweight.files.formats.sheets import SAMPLE_ROWS, column_names, find_header

# From the likeliest to appear within cells to the least likely, which wins a tie.
_SEPARATORS = ",|;\t"
_GLANCE_STEP = 3
_SHOWS_POINT = re.compile(rb'[;\t|\n][ "+-]*(?:0\.[0-9]+|[0-9]+\.(?:[0-9]{1,2}|[0-9]{4,}))[ "%]*[;\t|\r\n]').search
_COMMA_IN_NUMBER = re.compile(rb",(?<=[0-9],)[0-9]").search
_QUOTED_COMMA_IN_NUMBER = re.compile(rb'"[^",\n0-9]{0,4}[0-9][^",\na-zA-Z]*,[0-9][^"\n]{0,20}"').search
_GROUPING_POINTS = re.compile(rb"0\.000\.000(?!0)").search
_DIGITS_AS_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)


@dataclass(frozen=True)
class Layout:
    separator: str
    columns: tuple[str, ...]
    data_offset: int
    first_row: int
    """The number that a spreadsheet shows beside the first row of data."""
    row_bytes: float
    ragged: bool
    """Whether rows leave off their empty last cells."""
    decimal_point: bool
    """Whether a glance shows that numbers have decimal points."""


def layout_of(content: Content) -> Layout:
    head = content.text_head()
    lines = head.splitlines(keepends=True)
    if len(head) == HEAD_BYTES:
        lines.pop()
        if not lines:
            raise InputError(f"{content.label} is not a table: its first line is over {HEAD_BYTES >> 10} KB long.")
    lines = lines[: 2 * SAMPLE_ROWS]
    row_bytes = sum(map(len, lines)) / len(lines)
    marks = _SEPARATORS
    if even := _even_separators(lines):
        # Most files are plain, and splitting all their first rows would take longer than reading a small one.
        marks, lines = even, lines[:3]
    try:
        texts = [line.decode("utf-8-sig" if index == 0 else "utf-8") for index, line in enumerate(lines)]
        sample = "".join(texts)
        readings = {mark: _first_rows(texts, mark) for mark in marks if mark in sample}
    except UnicodeDecodeError:
        raise content.not_utf8() from None
    if re.match(r'\s*(\{\s*"|\[\s*[{\[])', sample):
        raise InputError(f"{content.label} holds JSON. End its name with .json.")
    if not readings:
        raise InputError(f"{content.label} is not a table: no commas, semicolons or tabs separate its columns.")
    separator = max(readings, key=lambda mark: (_even_rows(readings[mark][0]), _SEPARATORS.index(mark)))
    rows, line_ends = readings[separator]
    header, first = find_header(rows)
    names = rows[header]
    while len(names) > 1 and not names[-1].strip() and all(len(row) < len(names) for row in rows[first:]):
        names.pop()
    if not names:
        raise InputError(f"{content.label} is not a table: it has no header.")
    widths = [len(row) for row in rows[first:-1] if len(row) > 1]
    return Layout(
        separator,
        _names(tuple(names)),
        data_offset=sum(map(len, lines[: line_ends[first - 1]])),
        first_row=first + 1,
        row_bytes=row_bytes,
        ragged=sum(width < len(names) for width in widths) > 1 and not any(_ends_empty(row) for row in rows[first:]),
        decimal_point=_uses_decimal_points(head, separator),
    )


def _even_separators(lines: list[bytes]) -> str:
    """Those that every line has equally many of, with a name of its own between each two in the first line."""
    header = lines[0]
    return "".join(
        mark
        for mark, byte in zip(_SEPARATORS, _SEPARATORS.encode(), strict=True)
        if (count := header.count(byte))
        and len(set(header.rstrip(b"\r\n").split(bytes([byte]))) - {b""}) >= max(count, 0.9 * (count + 1))
        and all(line.count(byte) == count and not line.count(b'"') % 2 for line in lines[::_GLANCE_STEP] + lines[-1:])
    )


def _uses_decimal_points(head: bytes, separator: str) -> bool:
    """Whether a glance shows it. Files with commas between cells come from where points are decimal."""
    if _GROUPING_POINTS(head.translate(_DIGITS_AS_ZEROS)):
        return False
    if separator == ",":
        return not _QUOTED_COMMA_IN_NUMBER(head)
    return not _COMMA_IN_NUMBER(head) and bool(_SHOWS_POINT(head))


@lru_cache(maxsize=16)
def _names(header: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(column_names(header))


def _ends_empty(row: list[str]) -> bool:
    return any(row) and not row[-1]


def _first_rows(lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """Some rows, and how many lines have been used by the end of each."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, line_ends = [], []
    for row in islice(reader, SAMPLE_ROWS):
        rows.append(row)
        line_ends.append(reader.line_num)
    return rows, line_ends


def _even_rows(rows: list[list[str]]) -> int:
    """The right separator splits the most rows, the header among them, into the same number of cells."""
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
