"""Patterns for the names of files: to tell a table's files from others, and to take columns from them."""

import re
from collections.abc import Collection, Mapping, Sequence

from pullweight.files.layouts.places import fields_in

PLAYER, TEAM, SEASON, DATE = "player", "team", "season", "date"
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?:[-_](?:19|20)?\d\d)?(?![-_]?\d)")
_SPELLED = {DATE: re.compile(r"(?<!\d)(?:19|20)\d\d-?[01]\d-?[0-3]\d(?!\d)"), SEASON: _YEAR}
_TOKEN = re.compile(r"\{\w+\}|[^\W_]+|.")
_DEEPEST = 4


def common_name(names: Sequence[str]) -> str:
    """The words that the files' names share, or else their folder's."""
    shared = (re.sub(r"[\W\d_]+", " ", _general(level, "*")).strip() for level in _levels(names)[:2])
    return next(filter(None, shared), "")


def pattern_with_fields(names: Sequence[str], fields: Collection[str]) -> str | None:
    """A pattern that takes from each name its date or season, and its player or team; None if the names hold none."""
    wanted, parts, depth = set(fields), [], 0
    for level in _levels(names):
        for field, spelled in _SPELLED.items():
            found = [spelled.findall(text) for text in level]
            if all(len(each) == 1 for each in found) and len({each[0] for each in found}) > 1:
                level = [spelled.sub(f"{{{field}}}" if field in wanted else "*", text) for text in level]
        part = _general(level, next((f"{{{field}}}" for field in (PLAYER, TEAM) if field in wanted), "*"))
        parts.append(part)
        if taken := {field for field in wanted if f"{{{field}}}" in part}:
            wanted, depth = wanted - taken, len(parts)
    pattern = "/".join(reversed(parts[:depth]))
    return pattern if depth and all(map(_is_well_spelled, fields_in(names, pattern))) else None


def _is_well_spelled(fields: Mapping[str, str] | None) -> bool:
    return bool(fields) and all(
        _SPELLED[name].fullmatch(text) for name, text in (fields or {}).items() if name in _SPELLED
    )


def pattern_apart(names: Sequence[str], others: Sequence[str]) -> str | list[str]:
    """A pattern for all of these names and none of the others. Failing that, the names themselves."""
    levels = _levels(names)
    for spare_years in (True, False):
        parts = [_general([_YEAR.sub("*", text) if spare_years else text for text in level], "*") for level in levels]
        for depth in range(1, len(parts) + 1):
            pattern = "/".join(reversed(parts[:depth]))
            if all(each is None for each in fields_in(others, pattern)):
                return pattern
    return sorted(set(levels[0]))


def _levels(names: Sequence[str]) -> Sequence[Sequence[str]]:
    """The files' own names, then their folders', and so on."""
    return list(zip(*(reversed(name.split("/")) for name in names), strict=False))[:_DEEPEST]


def _general(texts: Sequence[str], middle: str) -> str:
    """What the texts start and end with, in whole words, and `middle` for the rest."""
    if len(set(texts)) == 1:
        return texts[0]
    start, end = shared_ends([_TOKEN.findall(text) for text in texts])
    return start + middle + end


def shared_ends(tokens: Sequence[Sequence[str]]) -> tuple[str, str]:
    """The text that all lists of tokens start with, and end with. Each has at least one token between."""
    room = min(map(len, tokens)) - 1
    first = next((at for at in range(room) if len({each[at] for each in tokens}) > 1), room)
    last = next((at for at in range(room - first) if len({each[-1 - at] for each in tokens}) > 1), room - first)
    return "".join(tokens[0][:first]), "".join(tokens[0][len(tokens[0]) - last :])
