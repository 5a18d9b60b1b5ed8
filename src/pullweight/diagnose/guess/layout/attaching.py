"""Adding to the players' rows what the related tables can give them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import polars as pl

from pullweight.core.errors import InputError
from pullweight.core.names import find_column
from pullweight.core.progress import silenced
from pullweight.diagnose.guess import vocabulary as v
from pullweight.diagnose.guess.columns.roles import is_formation
from pullweight.diagnose.guess.deeds import deed_in
from pullweight.diagnose.guess.layout.links import Link, best_link, may_be_key, thing_in
from pullweight.diagnose.guess.layout.tables import Found
from pullweight.diagnose.guess.sheet import Column, Sheet
from pullweight.files.inputs import INPUT_NAME, FrameInput, Stacked
from pullweight.files.layouts.joins import Joined
from pullweight.profile.layout import MAX_JOINS, Join

# A larger table is one of events, and would not be held in memory.
_MOST_BYTES = 400 << 20
_OF_A_PLAYER = (*v.PLAYER_NAME, v.FIRST_NAME, v.LAST_NAME, *v.ROLE, v.GENDER)
_OF_A_GAME = (*v.DATE, *v.PERIOD, *v.LEAGUE, *v.ROUND, *v.MODE, *v.SIDE, *v.RESULT, *v.GAME, *v.SERIES, *v.GAME_LENGTH)
_RECORD = (*v.WINS, *v.LOSSES, *v.WIN_RATE)
_SPELLED = {"w": "wins", "l": "losses"}


class Attached(NamedTuple):
    table: Found
    join: Join
    columns: dict[str, str]
    """The table's column for each that was added to the sheet."""
    has_stats: bool
    is_apart: bool
    """Whether it has games of only some of the players, as a table of keepers or bowlers does."""


def attach(sheet: Sheet, main: Found, tables: Sequence[Found]) -> dict[str, Attached]:
    """Add the columns of each table that has a key in the sheet, or in a table that was added before it."""
    attached: dict[str, Attached] = {}
    known = {table: _values_around(table, main) for table in tables}
    waiting = {table: keys for table in tables if (keys := _key_columns(table, known[table]))}
    while len(attached) < MAX_JOINS:
        links = {table: link for table, keys in waiting.items() if (link := best_link(sheet, keys))}
        if not links:
            break
        # Games come first: a team that is named there is the team of that day.
        for table in sorted(links, key=lambda each: ("game" not in links[each].things, -round(links[each].found, 1))):
            del waiting[table]
            name = re.sub("[^a-z]+", "_", table.words).strip("_") or "table"
            name += "_" * next(extra for extra in range(len(tables)) if name + "_" * extra not in attached)
            link = _for_roles(links[table], table.sheet)
            if len(attached) < MAX_JOINS and (added := _add(sheet, name, table, link, known[table])):
                attached[name] = added
    return attached


def _values_around(table: Found, main: Found) -> set[str]:
    """What two lists in the same documents both have from the objects around them, but for the game's id."""
    if not (table.keys and main.keys and table.shares_files_with(main)):
        return set()
    shared = [each for each in table.sheet.columns.values() if each.name in main.columns]
    files = table.sheet.columns.get(INPUT_NAME)
    around = (each for each in shared if not files or (files.groups.distinct(each.cells) <= 1).all())
    return {each.name for each in around if (files or "." in each.name) and not each.is_called(v.GAME[0])}


def _key_columns(table: Found, known: set[str]) -> Sheet | None:
    """All the rows of the columns that may be keys. `id` in a table of players is taken for `player id`."""
    if sum(getattr(each, "size", 0) for each in table.files) > _MOST_BYTES:
        return None
    try:
        keys = {name for name, column in table.sheet.columns.items() if name not in known and may_be_key(column)}
        sheet = (
            Sheet.of(table.inputs, table.sheet.columns.keys() - keys, whole=True)
            if table.sheet.sampled
            else table.sheet
        )
    except InputError:
        return None
    nouns = [v.singular(word) for word in reversed(table.words.split())]
    named = (noun for noun in nouns if noun and thing_in(Column(f"{noun} id", pl.Series())))
    thing = next(named, "") or _thing_described(table.sheet) or v.singular(table.words)
    columns = {
        name: replace(column, meaning=f"{thing} {column.words}")
        if v.compiled(v.OF_ANYTHING).fullmatch(column.words)
        else column
        for name, column in sheet.columns.items()
        if name in keys
    }
    return Sheet(columns, sheet.height)


def _thing_described(sheet: Sheet) -> str:
    """What a table is about, by its other columns."""
    if sheet.called([v.SIDE_TEAM.replace("{side}", v.HOME[0]), v.RESULT[0]]):
        return "game"
    return "player" if sheet.called([*v.PLAYER_NAME[:2], v.LAST_NAME]) else ""


def _has_players(sheet: Sheet) -> bool:
    named = sheet.called([*v.PLAYER_NAME[:2], v.PLAYER_ID[0]])
    named = named or ([] if _thing_described(sheet) or sheet.called(v.OWN_SCORE[0]) else sheet.called("name"))
    return any(not each.mentions(v.NOT_THE_PLAYER) and len(each.distinct) > 2 for each in named)


def _for_roles(link: Link, table: Sheet) -> Link:
    """Line-ups give no role to substitutes, so each player gets their usual one."""
    roles = [each for each in table if is_formation(each) or each.is_called(v.ROLE[0])]
    has_stats = any(deed_in(each.words) for each in table if each.kind == "number")
    if link.things >= {"game", "player"} and roles and not has_stats and link.found * roles[0].filled < 0.9:
        return Link(tuple(pair for pair in link.pairs if pair.thing == "player"), link.found, unique=False)
    return link


def _add(sheet: Sheet, name: str, table: Found, link: Link, known: set[str]) -> Attached | None:
    keys = [column.name for pair in link.pairs for column in pair.theirs if len(pair.theirs) == 1]
    offered = (each for each in table.sheet if each.name not in {*keys, *known, INPUT_NAME})
    meanings, columns = {}, {}
    for column, meaning in _of_use(offered, link, sheet, table):
        taken = find_column(column.name, sheet.columns) is not None
        if not taken or meaning != column.name:
            own = f"{name}.{column.name}" if taken else column.name
            meanings[own], columns[own] = meaning, column.name
    on, either = (
        {theirs.name: pair.formula for pair in link.pairs for theirs in pair.theirs if len(pair.theirs) == count}
        for count in (1, 2)
    )
    days = tuple(pair.theirs[0].name for pair in link.pairs if pair.by_day)
    copies: Literal["agree", "commonest"] = "agree" if link.unique else "commonest"
    join = Join(on=on, either=either, days=days, columns=tuple(columns.values()), copies=copies)
    rows = pl.DataFrame({name: sheet.columns[name].cells for name in sheet.input_columns})
    joined = Joined([FrameInput(rows)], name, join, Stacked(table.inputs), refuses_conflicts=False)
    columns = {own: theirs for own, theirs in columns.items() if own in joined.added}
    if not columns:
        return None
    with silenced():
        added = Sheet.of([joined], set(joined.columns) - columns.keys(), whole=True)
    for own, column in added.columns.items():
        sheet.columns[own] = replace(column, meaning=meanings[own])
    of_players = link.things >= {"game", "player"}
    return Attached(table, join, columns, of_players and link.found > 0.8, of_players and link.found <= 0.8)


def _of_use(columns: Iterator[Column], link: Link, sheet: Sheet, table: Found) -> Iterator[tuple[Column, str]]:
    """The columns worth adding, each with what it means beside the players' own."""
    things, general = link.things, v.compiled(v.OF_ANYTHING).fullmatch
    if not link.pairs[0].thing and _thing_described(table.sheet) == "game":
        things = {"game"}
    if "game" in things and "player" not in things and _has_players(table.sheet):
        # A team's one keeper or kicker has a row for each game, but those figures are not the team's.
        return
    of_team = "team" in things and all(len(pair.theirs) == 1 for pair in link.pairs)
    for column in columns:
        if of_team and "game" not in things and column.kind == "number" and any(map(column.is_called, _RECORD)):
            yield column, f"team {column.words}" if len(column.words) > 1 else f"team {_SPELLED[column.words]}"
        elif "game" in things and not link.unique and "player" not in things:
            # Of a table with a row for each map, only what holds for the whole match.
            if table.sheet.columns[link.pairs[0].theirs[0].name].groups.shares(column.cells):
                yield column, column.name
        elif "game" in things and "player" in things:
            if link.found > 0.8 or column.kind == "text":
                yield column, column.name
        elif "game" in things:
            figure = column.kind == "number" and not any(map(column.is_called, _OF_A_GAME))
            plain = not column.mentions(f"{v.TEAM}|{v.OF_ONE_SIDE}")
            owner = (
                "team"
                if of_team and plain and (figure or general(column.words))
                else "game"
                if general(column.words)
                else ""
            )
            yield column, f"{owner} {column.words}" if owner else column.name
        elif "player" in things:
            # A player's present club is of use only if nothing says whom they played for.
            club = thing_in(column) == "team" and not any(
                each.mentions(v.TEAM) and not each.mentions(v.OF_ONE_SIDE) for each in sheet
            )
            if club or is_formation(column) or any(map(column.is_called, _OF_A_PLAYER)):
                yield column, f"player {column.words}" if general(column.words) else column.name
        elif column.kind == "text" and (
            column.mentions("name|nome?|nombre|title") or general(column.words) or thing_in(column)
        ):
            # The name of a team, a hero or a position, in place of its id.
            thing = next((each for each in things if each not in ("season", "league")), next(iter(things)))
            noun = {"pick": v.singular(table.words), "": v.singular(table.words)}.get(thing, thing)
            noun = "hero" if thing == "pick" and not v.compiled(v.PICKS).fullmatch(noun) else noun
            if thing_in(column) in (thing, "league"):
                yield column, column.name
            elif not thing_in(column) and (general(column.words) or column.words.endswith(" name")):
                yield column, f"{noun} {column.words if general(column.words) else 'name'}"
