"""The table that some keys lead to in a JSON document, such as `games.teams.players`."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from pullweight.files.formats.records import Record, Records, flattened, from_flat_records

# `{side}` is every key of an object, and `{side=home,away}` is some of them. The key becomes the column `side`.
_SEVERAL = re.compile(r"\{(\w+)(?:=(.*))?\}")
_ID = re.compile(r"\d.*|.*\d{3}.*")
_DEEPEST = 4


def list_at(document: Any, keys: str) -> Records:
    """A row for each object at the end of the keys. It also has the values around it, each named by its whole path."""
    found = list(_walk(document, keys.split("."), "", {}))
    own = from_flat_records([row for rows, _ in found for row in rows])
    counts = Counter[str]()
    for rows, around in found:
        counts.update(dict.fromkeys(around, len(rows)))
    names = {f"parent.{key}" if key in own.columns else key: key for key in counts}
    return Records(
        own.height,
        {**own.columns, **{name: partial(_repeated, found, key) for name, key in names.items()}},
        {**own.counts, **{name: counts[key] for name, key in names.items()}},
    )


def objects_in(value: Any) -> list[Record]:
    """An object itself, or those in a list."""
    if isinstance(value, list | tuple):
        return [each for each in value if isinstance(each, dict)]
    return [value] if isinstance(value, dict) else []


def _walk(value: Any, steps: Sequence[str], path: str, around: Record) -> Iterator[tuple[Sequence[Record], Record]]:
    if not steps:
        if rows := [dict(flattened(each)) for each in objects_in(value)]:
            yield rows, around
        return
    several = _SEVERAL.fullmatch(steps[0])
    step, chosen = (several[1], several[2] and several[2].split(",")) if several else (steps[0], steps[:1])
    for record in objects_in(value):
        keys = dict.fromkeys(key for key in chosen or record if _leads_on(record.get(key), steps[1:]))
        others = {key: each for key, each in record.items() if key not in keys}
        own = {**around, **dict(_values_around(others, path))} if keys else {}
        for key in keys:
            yield from _walk(record[key], steps[1:], f"{path}{step}.", {**own, step: key} if several else own)


def _values_around(record: Record, path: str, depth: int = 0) -> Iterator[tuple[str, Any]]:
    """An object of objects under ids or numbers is a table of its own, as a list is."""
    for key, value in record.items():
        if not isinstance(value, dict | list):
            yield f"{path}{key}", value
        elif isinstance(value, dict) and depth < _DEEPEST and not _is_keyed_by_id(value):
            yield from _values_around(value, f"{path}{key}.", depth + 1)


def _is_keyed_by_id(record: Record) -> bool:
    key, value = next(iter(record.items()), ("", None))
    return isinstance(value, dict) and bool(_ID.fullmatch(str(key)))


def _leads_on(value: Any, steps: Sequence[str]) -> bool:
    return any(not steps or steps[0] in each or steps[0].startswith("{") for each in objects_in(value))


def _repeated(found: Sequence[tuple[Sequence[Record], Record]], key: str) -> list[Any]:
    return [cell for rows, around in found for cell in [around.get(key)] * len(rows)]
