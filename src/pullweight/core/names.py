"""Matching the names that people type to the names in their data."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache

from pullweight.core.errors import InputError

_SPACING = re.compile(r"[\s_]+")


@lru_cache(maxsize=1 << 14)
def fold(name: str) -> str:
    """The form in which names are compared: without case, spaces or underscores."""
    return _SPACING.sub("", name).casefold()


def find_column(name: str, columns: Collection[str]) -> str | None:
    """The column called `name`. An exact match wins over one that differs in case or spacing."""
    if name in columns:
        return name
    wanted = fold(name)
    matches = [column for column in columns if fold(column) == wanted]
    if len(matches) > 1:
        raise InputError(f"{name!r} could be any of the columns {listed(matches)}. Spell it as the data does.")
    return matches[0] if matches else None


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known names, with a leading space; empty if none is near."""
    from difflib import get_close_matches

    spellings = {fold(candidate): candidate for candidate in known}
    wanted = fold(name)
    # People shorten a name to one of its words, as in G2.
    near = sorted((each for each, spelled in spellings.items() if wanted in spelled.casefold().split()), key=len)[:2]
    near += [each for each in get_close_matches(wanted, spellings, n=3, cutoff=0.65) if each not in near]
    near += [folded for folded in spellings if len(wanted) > 2 and wanted in folded and folded not in near]
    return f" Did you mean {' or '.join(repr(spellings[folded]) for folded in near[:4])}?" if near else ""


def listed(names: Iterable[object], most: int = 8) -> str:
    """Quote some names for a message."""
    quoted = [repr(name) for name in names]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def plural(noun: str) -> str:
    if re.search("[^aeiou]y$", noun):
        return noun[:-1] + "ies"
    return noun if noun == "series" else noun + ("es" if re.search("(?:s|x|ch|sh|hero)$", noun) else "s")


def counted(count: float, noun: str) -> str:
    """`1 match`, `1,200 matches`."""
    return f"{count:,.0f} {noun if count == 1 else plural(noun)}"
