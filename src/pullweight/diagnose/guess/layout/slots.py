"""Wide files: a row for each game, with a group of columns for each player."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations
from math import prod
from typing import NamedTuple

from pullweight.core.names import find_column
from pullweight.diagnose.guess import vocabulary as v
from pullweight.diagnose.guess.columns.sides import Sides
from pullweight.diagnose.guess.layout.file_names import shared_ends
from pullweight.diagnose.guess.sheet import Column, Sheet, literal, literals
from pullweight.profile.layout import SLOT, Wide

_TOKEN = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+|.")
_LANES = "top|jungle|jng|jg|mid|middle|adc|bot|bottom|carry|support|sup|supp"
_SIDE_WORDS = "|".join(side for pair in v.SIDES for side in pair)
_FOR_PLAYER, _FOR_TEAM = f"p|pl|slot|{v.PERSON}s?", f"t|side|{v.TEAM}s?"


class _Mark(NamedTuple):
    """Words in a name that say whose column it is."""

    kind: str
    """`side`, `number` or `lane`."""
    value: str
    """A side is its first letter, since `winner_name` stands beside `w_aces`."""


Slot = tuple[_Mark, ...]


class Slots(NamedTuple):
    wide: Wide
    marks: list[Slot]
    player: str
    """The column that names or numbers the player."""

    @property
    def of_slots(self) -> set[str]:
        """The input's columns that belong to one slot."""
        return {source for name in self.wide.columns for source in self.wide.sources(name)}


def find_slots(sheet: Sheet) -> Slots | None:
    """The largest set of slots for which the same columns recur, one of which is a player."""
    grid: dict[tuple[str, tuple[str, ...]], dict[Slot, Column]] = {}
    of_people = set()
    for column in sheet.columns.values():
        for stem, slot, of_person in _readings(column.name):
            grid.setdefault(key := (stem, tuple(mark.kind for mark in slot)), {})[slot] = column
            of_people |= {key} if of_person else set()
    players = [
        key for key, found in grid.items() if _is_whole(list(found)) and _is_player(key[0], found, key in of_people)
    ]
    if not players:
        return None
    # A name is better to show than an id.
    key = max(players, key=lambda key: (len(grid[key]), all(each.kind == "text" for each in grid[key].values())))
    marks = sorted(grid[key], key=list(grid[key]).index)
    stems = {stem: found for (stem, kinds), found in grid.items() if kinds == key[1] and found.keys() >= set(marks)}
    taken = {found[slot] for found in stems.values() for slot in marks}
    if any(
        each not in taken
        for each in sheet.called([*v.PLAYER_NAME[:2], v.PLAYER_ID[0]])
        if not any(_readings(each.name))
    ):
        return None
    others = [name for name, column in sheet.columns.items() if column not in taken]
    sources = {_name(stem, others): [found[slot].name for slot in marks] for stem, found in stems.items()}
    return Slots(_wide(sources), marks, _name(key[0], others))


def _readings(name: str) -> Iterator[tuple[str, Slot, bool]]:
    """Each way to take one or two marks out of a name: the rest, the marks, and whether they speak of a player."""
    words = [token.lower() for token in _TOKEN.findall(name) if token.isalnum()]
    marks: list[tuple[range, _Mark, bool]] = []
    for at, word in enumerate(words):
        before = words[at - 1] if at else ""
        of_player, of_team = (bool(v.compiled(each).fullmatch(before)) for each in (_FOR_PLAYER, _FOR_TEAM))
        span = range(at - (of_player or of_team), at + 1)
        if word.isdecimal() and (len(word) <= 2 or word in ("100", "200")):
            marks.append((span, _Mark("side" if of_team else "number", str(int(word))), of_player))
        elif v.compiled(_SIDE_WORDS).fullmatch(word):
            span = range(span.start, at + 2) if words[at + 1 : at + 2] == ["team"] and words[at + 2 :] else span
            marks.append(
                (span, _Mark("side", word[0]), of_player or bool(v.compiled("|".join(v.WINNERS)).fullmatch(word)))
            )
        elif v.compiled(_LANES).fullmatch(word):
            marks.append((range(at, at + 1), _Mark("lane", word[:2]), True))
    for chosen in [*combinations(marks, 1), *combinations(marks, 2)]:
        if len({mark.kind for _, mark, _ in chosen}) == len(chosen):
            rest = (word for at, word in enumerate(words) if not any(at in span for span, _, _ in chosen))
            slot = tuple(sorted((mark for _, mark, _ in chosen), reverse=True))
            yield "_".join(rest), slot, any(of_person for _, _, of_person in chosen)


def _is_whole(slots: list[Slot]) -> bool:
    """Whether there are two sides if any, and every side has the same players."""
    values = [set(marks) for marks in zip(*slots, strict=True)]
    sides = all(len(marks) == 2 for marks in values if next(iter(marks)).kind == "side")
    return sides and min(map(len, values)) > 1 and len(slots) == prod(map(len, values))


def _is_player(stem: str, columns: dict[Slot, Column], of_person: bool) -> bool:
    probe = Column(stem, next(iter(columns.values())).cells)
    if len(probe.distinct) < 3:
        return False
    if not stem or probe.is_called(v.OF_ANYTHING):
        return of_person or (bool(stem) and len(columns) > 2)
    return any(map(probe.is_called, [*v.PLAYER_NAME, *v.PLAYER_ID])) and not probe.mentions(v.NOT_THE_PLAYER)


def _name(stem: str, others: Sequence[str]) -> str:
    general = not stem or v.compiled(v.OF_ANYTHING).fullmatch(v.words(stem)) or find_column(stem, [*others, SLOT])
    return f"player_{stem}".rstrip("_") if general else stem


def _wide(sources: dict[str, list[str]]) -> Wide:
    """Slots are called by what differs between their columns, so that most can be written with a `*`."""
    ends = {name: shared_ends([_TOKEN.findall(each) for each in names]) for name, names in sources.items()}
    middles = {
        name: tuple(each.removeprefix(ends[name][0]).removesuffix(ends[name][1]) for each in names)
        for name, names in sources.items()
    }
    ((slots, _),) = Counter(middles.values()).most_common(1)
    starred = {name: "*".join(ends[name]) for name in sources if middles[name] == slots and "*" not in sources[name][0]}
    return Wide(slots, {name: starred.get(name) or tuple(names) for name, names in sources.items()})


def derive_from_slots(sheet: Sheet, slots: Slots) -> str | None:
    """Tell the sheet which slots are on which side, and add their team and role. Returns any doubt about that."""
    labels, players = slots.wide.slots, slots.wide.sources(slots.player)
    if slots.marks[0][-1].kind == "lane" and len(slots.marks[0]) == 2:
        sheet.derive("role", f"LOWER(REGEXP_REPLACE({SLOT}, {literal(f'(?i)^.*?({_LANES}).*$')}, '$1'))")
    firsts = [slot[0].value for slot in slots.marks]
    by_name = len(set(firsts)) == 2
    if not by_name and (len(labels) % 2 or sheet.called([*v.SIDE[:1], *v.TEAM_NAME, *v.TEAM_ID])):
        return None
    first, second = _pair(sheet, set(firsts) if by_name else set())
    on_first = (
        [_starts(first, mark) for mark in firsts] if by_name else [2 * at < len(labels) for at in range(len(labels))]
    )
    if len(set(on_first)) == 1:
        on_first = [mark == firsts[0] for mark in firsts]
    sheet.sides = Sides(
        first, second, f"{SLOT} IN {literals(each for each, on in zip(labels, on_first, strict=True) if on)}"
    )
    sheet.lineups = [[each for each, on in zip(players, on_first, strict=True) if on == side] for side in (True, False)]
    sheet.sides_are_stated = by_name
    return None if by_name else f"Nothing says who played together, so the first {len(labels) // 2} slots are one team."


def _pair(sheet: Sheet, marks: set[str]) -> tuple[str, str]:
    """The sides that these marks stand for; without any, the first pair of sides that some column speaks of."""
    for pair in v.SIDES:
        patterns = [each.replace("{side}", pair[0]) for each in (v.SIDE_WIN, *v.SIDE_SCORE, v.SIDE_TEAM)]
        if all(any(_starts(side, mark) for mark in marks) for side in pair) if marks else sheet.called(patterns):
            return pair
    return v.NUMBERED


def _starts(side: str, mark: str) -> bool:
    return any(word == mark or (word[0] == mark and word.isalpha()) for word in side.split("|")[:5])
