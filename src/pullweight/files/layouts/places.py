"""Finding a table by the names of its files, and the columns that those names hold."""

import re
from collections.abc import Sequence

import polars as pl

from pullweight.core.errors import ProfileError
from pullweight.files.formats.json_input import JsonInput
from pullweight.files.inputs import INPUT_NAME, NamedInput
from pullweight.profile.layout import Place
from pullweight.table import Input

_MATCHES = {"*": "[^/]*", "{date}": r"(\d[\d._-]{6,8}\d|\d{8})"}
_PART = re.compile(r"(\*|\{\w+\})")
_EXTENSION = re.compile(r"(\.[A-Za-z]\w{1,6})?(\.gz)?$", re.I)


def every_table(inputs: Sequence[Input]) -> list[Input]:
    """The inputs, and the sheets of other kinds that their workbooks have."""
    return [each for first in inputs for each in (first, *getattr(first, "beside", ()))]


def table_name(source: Input) -> str:
    """The whole path without its extension, and then any sheet: `/data/2024/book/Games`."""
    path = getattr(source, "path", None)
    name = _EXTENSION.sub("", path.absolute().as_posix(), count=1) if path else ""
    return f"{name}/{sheet}" if (sheet := getattr(source, "sheet", None)) else name


def fields_in(names: Sequence[str], pattern: str) -> list[dict[str, str] | None]:
    """For each name, the text of the pattern's fields; None if the end of the name does not match."""
    parts = _PART.split(_EXTENSION.sub("", pattern, count=1) if _has_extension(pattern) else pattern)
    fields = [part[1:-1] for part in parts[1::2] if part != "*"]
    body = "".join(
        pl.escape_regex(part) if index % 2 == 0 else _MATCHES.get(part, "([^/]+)") for index, part in enumerate(parts)
    )
    try:
        found = pl.Series(names, dtype=pl.String).str.extract_groups(f"(?i)(?:^|/)({body})$").struct.unnest()
    except pl.exceptions.ComputeError:
        raise ProfileError(f"files = {pattern[:80]!r} is too complex.") from None
    return [None if whole is None else dict(zip(fields, texts, strict=True)) for whole, *texts in found.rows()]


def _has_extension(pattern: str) -> bool:
    return bool(re.search(r"\.(csv|tsv|tab|jsonl?|ndjson|parquet|pq)(\.gz)?$", pattern, re.I))


def at_places(inputs: Sequence[Input], places: Sequence[Place]) -> list[list[tuple[Input, NamedInput]]]:
    """For each place, the inputs that may be there, each with its table. If no name matches, any input may be."""
    names = list(map(table_name, inputs))
    paths = list(dict.fromkeys(place.list for place in places if place.list))
    lists = [each.lists(paths) if paths and isinstance(each, JsonInput) else {} for each in inputs]
    found = []
    for place in places:
        patterns = [place.files] if isinstance(place.files, str) else place.files
        matches = zip(*(fields_in(names, pattern) for pattern in patterns), [None] * len(names), strict=True)
        fields = [next((each for each in own if each is not None), None) for own in matches]
        anywhere = all(each is None for each in fields)
        found.append(
            [
                (source, NamedInput(listed.get(place.list or "", source), {INPUT_NAME: source.label, **(own or {})}))
                for source, name, listed, own in zip(inputs, names, lists, fields, strict=True)
                if own is not None or anywhere or not name
            ]
        )
    return found
