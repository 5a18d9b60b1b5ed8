"""The lists in JSON documents that are tables, and the keys that lead to each."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from pullweight.diagnose.guess import vocabulary as v
from pullweight.files.formats.nested_lists import objects_in
from pullweight.files.formats.records import Record

_DEEPEST, _MOST_LISTS, _MOST_OBJECTS = 7, 30, 300
_MANY_KEYS = 12
_PLAIN_KEY = re.compile(r"[^.,{}]+")


def lists_in(documents: Sequence[Any]) -> list[str]:
    """The shallowest come first."""
    found = islice(_paths([each for document in documents for each in objects_in(document)], []), 10 * _MOST_LISTS)
    return [".".join(steps) for steps in sorted(found, key=len)[:_MOST_LISTS]]


def _paths(records: Sequence[Record], steps: list[str]) -> Iterator[list[str]]:
    records = records[:: len(records) // _MOST_OBJECTS + 1]
    children: dict[str, list[Record]] = {}
    listed = set()
    for record in records:
        for key, value in record.items():
            if isinstance(key, str) and (objects := objects_in(value)):
                children.setdefault(key, []).extend(objects)
                listed |= set() if isinstance(value, dict) else {key}
    if len(steps) >= _DEEPEST or not children:
        return
    for step, keys in _steps(records[0], children, listed, steps):
        objects = [each for key in keys for each in children[key]]
        # An object with a key for each of many things holds rows only if those say much about each.
        if listed.intersection(keys) or (step.startswith("{") and "=" not in step and len(objects[0]) > 2):
            yield [*steps, step]
        yield from _paths(objects, [*steps, step])


def _steps(
    first: Record, children: dict[str, list[Record]], listed: set[str], before: list[str]
) -> Iterator[tuple[str, list[str]]]:
    """Keys are taken together where they are data: ids, the two sides, or groups of players."""
    shapes = {key: frozenset(name for each in objects[:50] for name in each) for key, objects in children.items()}
    groups: list[list[str]] = []
    for key, shape in shapes.items():
        alike = (
            group for group in groups if 2 * len(shape & shapes[group[0]]) >= min(len(shape), len(shapes[group[0]]))
        )
        group = next((each for each in alike if (each[0] in listed) == (key in listed)), None)
        groups += [[key]] if group is None else []
        (group or []).append(key)
    for keys in groups:
        plain = [key for key in keys if _PLAIN_KEY.fullmatch(key)]
        if len(keys) > _MANY_KEYS or all(re.search(r"\d" if len(keys) > 2 else r"\d{4}", key) for key in keys):
            thing = v.singular(v.words(before[-1])).replace(" ", "_") if before and "{" not in before[-1] else ""
            yield f"{{{thing}_key}}" if thing else f"{{key_{len(before) + 1}}}", keys
            continue
        if sides := _sides(plain):
            yield f"{{side={','.join(sides)}}}", sides
        elif len(plain) > 1 and plain[0] in listed and _hold_different_rows(first, plain):
            yield f"{{group={','.join(plain)}}}", plain
        yield from ((key, [key]) for key in plain if key not in sides)


def _sides(keys: list[str]) -> list[str]:
    for first, second in v.SIDES:
        for key in keys:
            rest = v.compiled(first).sub("", v.words(key), count=1)
            for other in keys if rest != v.words(key) else ():
                if other != key and v.compiled(second).sub("", v.words(other), count=1) == rest != v.words(other):
                    return [key, other]
    return []


def _hold_different_rows(record: Record, keys: list[str]) -> bool:
    """As forwards and defenders do, and unlike the stats of some players and their names."""
    lists = [objects for key in keys if (objects := objects_in(record.get(key)))]
    shared = [name for name in lists[0][0] if all(name in each[0] for each in lists)] if len(lists) > 1 else []
    for name in (
        each for each in shared if len(shared) >= 3 and v.compiled(f"id|{v.NAMING}").search(v.words(str(each)))
    ):
        ids = [str(each.get(name)) for objects in lists for each in objects]
        if len(set(ids)) == len(ids):
            return True
    return False
