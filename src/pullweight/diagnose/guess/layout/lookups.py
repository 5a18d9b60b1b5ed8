"""JSON objects whose keys are data, such as the damage dealt to each of a thousand units."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from pullweight.core.limits import MAX_STATS
from pullweight.files.formats.json_input import JsonInput
from pullweight.table import Input

_RARE_SHARE = 0.25
_MOST_RARE_KEYS = 50


def lookup_columns(inputs: Sequence[Input]) -> dict[str, set[str]]:
    """The columns that are not worth reading, by their object: its many rare keys, or all if it has too many others."""
    counts, rows = Counter[str](), 0
    for each in inputs:
        if isinstance(each, JsonInput):
            counts.update(each.records.counts)
            rows += each.records.height
    objects = defaultdict(set)
    for name in counts:
        steps = name.split(".")
        for depth in range(1, len(steps)):
            objects[".".join(steps[:depth])].add(name)
    lookups: dict[str, set[str]] = {}
    taken: set[str] = set()
    for parent in sorted(objects, key=lambda parent: -parent.count(".")):
        names = objects[parent] - taken
        rare = {name for name in names if counts[name] < _RARE_SHARE * rows}
        keys = {name[len(parent) + 1 :].partition(".")[0] for name in names - rare}
        if len(keys) > MAX_STATS or len(rare) > _MOST_RARE_KEYS:
            lookups[parent] = names if len(keys) > MAX_STATS else rare
            taken |= lookups[parent]
    return lookups
