"""Records that hold a figure under a name that the profile does not know, such as `pts` for `points`.

Each record names its own fields, so one can go astray while the column is there in the others. It would be scored as if
the stat were missing. An export's other fields are no such case: they stand beside the stat, and not in its place.
"""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache

from pullweight.core.errors import InputError
from pullweight.core.names import find_column, fold
from pullweight.files.formats.json_input import JsonInput
from pullweight.files.formats.records import Records
from pullweight.files.inputs import all_columns
from pullweight.profile import Profile
from pullweight.providers.base import View
from pullweight.table import Input
from pullweight.table.plan import plan_for

_ALIKE = 0.8
_NUMBER = re.compile(r"\s*[-+]?[\d.,:]+%?\s*")


@lru_cache(maxsize=1 << 14)
def is_spelling_of(name: str, column: str) -> bool:
    """Whether a name is a column's with a slip in it, or either is short for the other."""
    short, long = sorted((fold(name), fold(column)), key=len)
    if not short or re.findall(r"\d+", short) != re.findall(r"\d+", long):
        return False
    letters = iter(long)
    # `gold_spent` is not `gold`, though `reb` is `rebounds`.
    longer_name = len(re.findall(r"[A-Z]?[a-z]+", name)) != len(re.findall(r"[A-Z]?[a-z]+", column))
    if longer_name and short in long:
        return False
    abbreviated = short[0] == long[0] and all(letter in letters for letter in short)
    return abbreviated or SequenceMatcher(None, short, long).ratio() >= _ALIKE


def refuse_stray_fields(inputs: Sequence[Input], read_as: Sequence[Input], profile: Profile) -> None:
    """`read_as` are the same inputs as the profile sees them. Only rows passed as values are looked at."""
    given = [each for each in inputs if isinstance(each, JsonInput) and each.path is None]
    # A provider's own documents are its to judge.
    given = [each for each in given if _is_rows(each.document)]
    if not given:
        return
    own_names = {name: own for each in read_as if isinstance(each, View) for name, own in each.own_names.items()}
    requests = plan_for(profile, all_columns(read_as)).requests.values()
    known = tuple(own_names.get(request.column, request.column) for request in requests)
    figures = tuple(name for name, request in zip(known, requests, strict=True) if request.kind == "number")
    for source in given:
        for row, unknown, column in _strays(source.records, figures, (*known, *own_names.values())):
            raise InputError(
                f"{source.label}, row {row + 1} has the unknown field {unknown!r}, and no {column!r}. Rename it or, "
                f"if {column!r} is really missing there, send that as null."
            )


def _is_rows(document: object) -> bool:
    rows = document.get("rows", [document]) if isinstance(document, dict) else document
    first = rows[0] if isinstance(rows, list | tuple) and rows else None
    return isinstance(first, dict) and {dict, list}.isdisjoint(map(type, first.values()))


def _strays(records: Records, figures: tuple[str, ...], known: tuple[str, ...]) -> Iterator[tuple[int, str, str]]:
    columns, unknown = _sorted_out(tuple(records.columns), figures, known)
    # A column that every record names is there, even as null.
    lacking = [
        name
        for name in columns
        if records.counts.get(name, records.height * (name in records.columns)) < records.height
    ]
    if not (lacking and unknown):
        return
    gaps = {name: _rows_without(records, name) for name in lacking}
    in_place_of: dict[str, list[str]] = {}
    for name in unknown:
        held = {row for row, value in enumerate(records.columns[name]()) if _is_figure(value)}
        for column in (column for column in lacking if held and held <= gaps[column]):
            if is_spelling_of(name, column):
                yield min(held), name, column
            elif column in records.columns and held == gaps[column]:
                in_place_of.setdefault(name, []).append(column)
    # A name that is not alike is taken for the stat only where it swaps one for one. A keeper's stats stand in the
    # place of several others, and the minutes of one who did not play in the place of all.
    for name, (column, *others) in in_place_of.items():
        if not others and list(in_place_of.values()).count([column]) == 1:
            yield min(gaps[column]), name, column


@lru_cache(maxsize=64)
def _sorted_out(
    fields: tuple[str, ...], figures: tuple[str, ...], known: tuple[str, ...]
) -> tuple[list[str], list[str]]:
    """The figures as the records spell them, and the fields that nothing reads."""
    read = set(map(fold, known))
    columns = dict.fromkeys(find_column(name, fields) or name for name in figures)
    return list(columns), [name for name in fields if fold(name) not in read]


def _rows_without(records: Records, name: str) -> set[int]:
    values = records.columns[name]() if name in records.columns else [None] * records.height
    return {row for row, value in enumerate(values) if value is None}


def _is_figure(value: object) -> bool:
    return bool(_NUMBER.fullmatch(value)) if isinstance(value, str) else type(value) in (int, float)
