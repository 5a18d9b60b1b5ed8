"""A profile that starts from a built-in one."""

from collections.abc import Callable, Collection, Mapping
from typing import Any


def extended(base: Mapping[str, Any], changes: Mapping[str, Any], spelling: Callable[[object], str]) -> dict[str, Any]:
    """The keys of `base` with the `changes`. Tables are merged, and `false` removes a key, however it is spelt."""
    merged = _merged(base, changes, spelling)
    gone = _stats_in(base) - _stats_in(merged)
    if not gone:
        return merged
    # The base's directions, weights and labels for those stats go with them.
    pruned = {key: value if key in ("columns", "stats") else _without(value, gone) for key, value in base.items()}
    return _merged(pruned | {"optional": base.get("optional", [])}, changes, spelling)


def _merged(base: Mapping[str, Any], changes: Mapping[str, Any], spelling: Callable[[object], str]) -> dict[str, Any]:
    merged, known = dict(base), {spelling(key): key for key in base}
    for written, value in changes.items():
        key = known.get(spelling(written), written)
        if value is False and key in merged:
            del merged[key]
        elif isinstance(value, Mapping) and isinstance(merged.get(key), Mapping):
            merged[key] = _merged(merged[key], value, spelling)
        else:
            merged[key] = value
    return merged


def _stats_in(keys: Mapping[str, Any]) -> set[str]:
    """Those that are scored, by every method or by one."""
    tables = [keys, *(value for key, value in keys.items() if key != "show" and isinstance(value, Mapping))]
    return {stat for table in tables if isinstance(table.get("stats"), Mapping) for stat in table["stats"]}


def _without(value: Any, stats: Collection[str]) -> Any:
    if isinstance(value, Mapping):
        return {
            key: each if key == "stats" else _without(each, stats) for key, each in value.items() if key not in stats
        }
    return [each for each in value if each not in list(stats)] if isinstance(value, list) else value
