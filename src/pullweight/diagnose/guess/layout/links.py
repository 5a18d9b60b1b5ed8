"""The keys by which a related table attaches to the players' rows. Names suggest them, and values decide."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
import polars as pl

from pullweight.core.names import fold
from pullweight.diagnose.grouping import share
from pullweight.diagnose.guess import vocabulary as v
from pullweight.diagnose.guess.columns.schedule import dates
from pullweight.diagnose.guess.columns.sides import Sides
from pullweight.diagnose.guess.deeds import deed_in
from pullweight.diagnose.guess.sheet import Column, Sheet, literal
from pullweight.files.inputs import INPUT_NAME
from pullweight.files.layouts.joins import as_key

_THINGS = {
    "game": (*v.GAME[:3], INPUT_NAME.replace("_", " ")),
    "player": (*v.PLAYER_ID[:2], *v.PLAYER_NAME[:2]),
    "team": (*v.TEAM_ID, *v.TEAM_NAME),
    "date": v.DATE[:1],
    "round": v.ROUND,
    "season": v.PERIOD[1:],
    "pick": v.CHARACTER,
    "role": v.ROLE,
    "league": v.LEAGUE[:2],
}
_TOLD_OF = {
    "player": (*v.PLAYER_NAME, v.LAST_NAME),
    "team": v.TEAM_NAME,
    "game": ("((match|series|game) )?winner( team| name| id)?",),
}
_OF_A_GAME = {"game", "date", "round"}
_MOST_PAIRS, _MOST_KEYS, _MOST_RESPELLINGS = 9, 4, 12
_UNIQUE, _FEWEST_FOUND, _DAYS_FOUND = 0.97, 0.3, 0.9


class Pair(NamedTuple):
    """A column of the rows, and the related table's that equals it: one, or either of two."""

    own: Column
    theirs: tuple[Column, ...]
    thing: str
    formula: str
    by_day: bool = False


class Link(NamedTuple):
    pairs: tuple[Pair, ...]
    found: float
    """The share of the rows that have a partner."""
    unique: bool

    @property
    def things(self) -> set[str]:
        return {"game" if pair.thing in _OF_A_GAME else pair.thing for pair in self.pairs}


def thing_in(column: Column) -> str:
    """What a column identifies, by its name; empty if that does not tell."""
    if column.mentions(v.NOT_THE_GAMES_DATE):
        return ""
    return next((thing for thing, patterns in _THINGS.items() if any(map(column.is_called, patterns))), "")


def may_be_key(column: Column) -> bool:
    if thing_in(column) or column.mentions(v.IDENTIFIER):
        return True
    return not deed_in(column.words) and not column.distinct.head(200).str.contains(r"^-?\d*\.\d*[1-9]").any()


def best_link(sheet: Sheet, table: Sheet) -> Link | None:
    """The fewest keys under which the table has one row for most of the sheet's."""
    pairs, links = _pairs(sheet, table)[:_MOST_PAIRS], list[Link]()
    for count in range(1, _MOST_KEYS + 1):
        for chosen in combinations(pairs, count):
            columns = [column for pair in chosen for column in (pair.own, *pair.theirs)]
            if len(set(columns)) < len(columns) or sum(len(pair.theirs) for pair in chosen) > count + 1:
                continue
            if any(link.unique and set(link.pairs) < set(chosen) for link in links):
                continue
            own, theirs = _keys(chosen)
            distinct = theirs.unique()
            link = Link(chosen, _found(own, distinct), distinct.height > _UNIQUE * theirs.height)
            # Where few days match, the time zones differ, and a day's game would be taken for the next day's.
            least = _DAYS_FOUND if any(pair.by_day for pair in chosen) else _FEWEST_FOUND
            if link.found > least and (link.unique or _names_things(link, table)):
                links.append(link)

    def merit(link: Link) -> tuple[bool, float, bool, int]:
        return "game" in link.things and link.found > 0.8, round(link.found * 30), link.unique, -len(link.pairs)

    best = max(links, key=merit, default=None)
    return best and _respelled(best)


def _pairs(sheet: Sheet, table: Sheet) -> list[Pair]:
    """Those with shared values, and with names or values that make it no accident. The likeliest come first."""
    values = cache(lambda column: set(_key(column.distinct)))
    sided = [(a, b) for pair in v.SIDES for a, b in Sides(*pair, "").pairs(table, v.SIDE_TEAM)]
    pairs = list(_pairs_of_days(sheet, table))
    # Without the player's team, the opponent tells which of a day's games it was.
    rivals = sheet.called(v.OPPONENT) if sided and not sheet.called(_THINGS["team"]) else []
    for own in sheet:
        if not may_be_key(own) or (own.mentions(v.OF_ONE_SIDE) and own not in rivals) or own.formula:
            continue
        thing = "team" if own in rivals else thing_in(own)
        for theirs in [*((each,) for each in table if not any(each in pair for pair in sided)), *sided]:
            known = set().union(*map(values, theirs))
            if len(values(own) & known) < _FEWEST_FOUND * len(values(own)):
                continue
            other = "team" if len(theirs) > 1 else thing_in(theirs[0])
            names = [{fold(name) for name in (each.words, *each.shorter_names)} for each in (own, theirs[0])]
            named = bool(thing and thing == other) or bool(names[0] & names[1] - {"id", "name"})
            named |= any(f"{name}id" in names[1] for name in names[0])
            if named or (not (thing and other) and thing != "date" and _is_telling(values(own), known, theirs)):
                pairs.append(Pair(own, theirs, thing or other, own.plain(own.quoted)))
    return sorted(pairs, key=lambda pair: (not pair.thing, pair.own.name == INPUT_NAME, not pair.own.mentions("id")))


def _pairs_of_days(sheet: Sheet, table: Sheet) -> Iterator[Pair]:
    """Dates that the two tables write differently."""
    for own, theirs in zip(dates(sheet)[:1], dates(table), strict=False):
        if len(own.vocabulary & theirs.vocabulary) < _DAYS_FOUND * len(own.vocabulary):
            ours, others = (replace(each, cells=each.read("date").dt.date().cast(pl.String)) for each in (own, theirs))
            if len(ours.vocabulary & others.vocabulary) > len(own.vocabulary & theirs.vocabulary):
                yield Pair(ours, (others,), "date", own.plain(own.quoted), by_day=True)


def _is_telling(own: set[str], known: set[str], theirs: Sequence[Column]) -> bool:
    """Whether the values alone show a key. Small numbers are in any column of ids."""
    if len(theirs) == 1 and len(known) < _UNIQUE * len(theirs[0].cells):
        return False
    if len(own & known) < max(4, 0.8 * len(own)):
        return False
    if not all(each.isdecimal() and len(each) < 19 for each in known):
        return True
    numbers = np.array(sorted(map(int, own & known)))
    return bool(numbers[0] > 3 * len(known) or np.median(numbers) > 10 * len(known))


def _key(cells: pl.Series) -> pl.Series:
    return pl.select(as_key(pl.lit(cells))).to_series()


def _keys(pairs: Sequence[Pair]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The keys of the rows, and of the table. With two columns to choose from, a row of it stands twice."""
    own = pl.DataFrame({f"{at}": _key(pair.own.cells) for at, pair in enumerate(pairs)})
    ways = (
        pl.DataFrame({f"{at}": _key(pair.theirs[way].cells) for at, pair in enumerate(pairs)})
        for way in ((0, -1) if any(len(pair.theirs) > 1 for pair in pairs) else (0,))
    )
    return own.drop_nulls(), pl.concat(ways).drop_nulls()


def _found(own: pl.DataFrame, theirs: pl.DataFrame) -> float:
    return own.join(theirs, on=own.columns, how="semi").height / max(own.height, 1)


def _names_things(link: Link, table: Sheet) -> bool:
    """Whether a table with several rows for a player or team still gives each one name, or for a match one winner."""
    (pair, *others) = link.pairs
    if others or len(pair.theirs) > 1 or pair.thing not in _TOLD_OF:
        return False
    told = table.called(_TOLD_OF[pair.thing], None if pair.thing == "game" else "text")
    told = [each for each in told if each is not pair.theirs[0]]
    return any(share(pair.theirs[0].groups.distinct(each.cells) == 1) > 0.9 for each in told)


def _respelled(link: Link) -> Link:
    """With the values that the two tables spell differently, as `QF` and `Qualifying Final`, if the other keys tell."""
    if len(link.pairs) < 2 or link.found == 1:
        return link
    own, theirs = (each.unique() for each in _keys(link.pairs))
    pairs = list(link.pairs)
    for at, pair in enumerate(pairs):
        if pair.by_day:
            continue
        if branches := list(_respellings(pair, own, theirs, f"{at}"))[:_MOST_RESPELLINGS]:
            cases = " ".join(f"WHEN {literal(old)} THEN {literal(new)}" for old, new in branches)
            pairs[at] = pair._replace(formula=f"CASE {pair.own.quoted} {cases} ELSE {pair.own.quoted} END")
    return link._replace(pairs=tuple(pairs))


def _respellings(pair: Pair, own: pl.DataFrame, theirs: pl.DataFrame, key: str) -> Iterator[tuple[str, str]]:
    """A value that only the rows have is one that only the table has, if both go with the same other keys."""
    rest = [name for name in own.columns if name != key]
    own = own.join(theirs, on=rest, how="semi")
    ours, others = own.join(theirs, on=key, how="anti"), theirs.join(own, on=key, how="anti")
    if not 0 < ours[key].n_unique() <= 3 * _MOST_RESPELLINGS or others[key].n_unique() > 10 * _MOST_RESPELLINGS:
        return
    spelled = {
        each: cell
        for column in (pair.own, *pair.theirs)
        for each, cell in zip(_key(column.distinct), column.distinct, strict=True)
    }
    places = {
        value: set(rows.rows()) for (value,), rows in others.partition_by(key, as_dict=True, include_key=False).items()
    }
    for (value,), rows in sorted(ours.partition_by(key, as_dict=True, include_key=False).items()):
        mine = set(rows.rows())
        fits = sorted(((len(mine & each) / len(mine | each), other) for other, each in places.items()), reverse=True)
        if fits and len(mine) > 2 and fits[0][0] > 0.6 and (len(fits) == 1 or fits[1][0] < fits[0][0] - 0.2):
            yield spelled[value], spelled[fits[0][1]]
