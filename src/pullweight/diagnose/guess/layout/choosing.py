"""Which table has the players' rows, and how the profile describes the way that it was put together."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from pullweight.core.errors import InputError
from pullweight.core.names import counted, find_column, listed
from pullweight.diagnose.grouping import Grouping, share
from pullweight.diagnose.guess import vocabulary as v
from pullweight.diagnose.guess.columns.schedule import dates
from pullweight.diagnose.guess.deeds import deed_in
from pullweight.diagnose.guess.draft import Draft, Entry, Value
from pullweight.diagnose.guess.layout.attaching import Attached, attach
from pullweight.diagnose.guess.layout.file_names import DATE, PLAYER, SEASON, TEAM, pattern_apart
from pullweight.diagnose.guess.layout.pivots import find_long
from pullweight.diagnose.guess.layout.slots import Slots, derive_from_slots, find_slots
from pullweight.diagnose.guess.layout.tables import Found
from pullweight.diagnose.guess.sheet import Sheet
from pullweight.files.inputs import INPUT_NAME, all_columns
from pullweight.files.layouts.joins import compiled_keys
from pullweight.files.layouts.wide import Unfolded
from pullweight.profile.layout import INPUT_ROW, SLOT
from pullweight.table import Input

_WHO = (*v.PLAYER_NAME, *v.PLAYER_ID[:2], v.LAST_NAME)
_WHEN = (*v.GAME[:3], v.DATE[0], *v.ROUND, *v.OPPONENT)
_ENOUGH_DEEDS = 8


def likeliest(tables: Sequence[Found]) -> list[Found]:
    """The tables that may have a row for each player, best first. Players and seasons are taken from file names."""
    merits, errors = {}, []
    for table in tables:
        try:
            _name_fields(table, alone=len(tables) == 1)
            shaped = replace(table, long=long) if (long := find_long(table.sheet)) else table
            merits[shaped] = _merit(shaped) if len(tables) > 1 else ()
        except InputError as error:
            errors.append(error)
    if not merits:
        raise errors[0]
    best, *others = sorted(merits, key=merits.__getitem__, reverse=True)
    return [best, *(table for table in others if all(merits[table][:2]))]


def _name_fields(table: Found, alone: bool) -> None:
    sheet = table.sheet
    if INPUT_NAME not in sheet.columns:
        return
    fields = [] if sheet.called(v.PERIOD) or (alone and dates(sheet)) else [SEASON]
    fields += [DATE] if alone and not dates(sheet) else []
    who, opponents = sheet.called(_WHO), sheet.called(v.OPPONENT, "text")
    if who and opponents and not sheet.called([*v.TEAM_ID, *v.TEAM_NAME]):
        of_teams = [any(each in name.lower() for each in opponents[0].vocabulary) for name in table.names]
        stay = who[0].groups.agreement(sheet.columns[INPUT_NAME].cells) > 0.3
        fields += [TEAM] if stay and 2 * sum(of_teams) > len(of_teams) else []
    games = [each.cells.fill_null("") for each in sheet.called([*_WHEN, *v.PERIOD]) if each.name != INPUT_NAME]
    if games and not who and not find_slots(sheet):
        one_row_a_game = Grouping(sheet.columns[INPUT_NAME].cells, *games).usual_size == 1
        # A file for each team has one row for each game too, but nothing that names another team as its own.
        fields += (
            [PLAYER] if one_row_a_game and not sheet.called(v.SIDE_TEAM.replace("{side}", v.HOME[0]) + " team") else []
        )
    table.name_fields(*fields)


def _merit(table: Found) -> tuple[int, ...]:
    """Players first, then figures, then single games, then one row for each player in each, and then the most rows."""
    sheet, slots = table.sheet, find_slots(table.sheet)
    names = list(slots.wide.columns) if slots else [each.name for each in sheet if each.kind == "number"]
    figures = [name for name in map(v.words, names) if not v.compiled(f"{v.IDENTIFIER}|{v.CIRCUMSTANCE}").search(name)]
    deeds = sum(deed_in(name) is not None for name in figures)
    has_players = bool(slots or any(not each.mentions(v.NOT_THE_PLAYER) for each in sheet.called(_WHO)))
    # A round without a number, such as the final, may be a whole series.
    when = [
        each
        for each in sheet.called(_WHEN)
        if not each.is_called(v.ROUND[0]) or share(each.cells.str.contains(r"\d")) > 0.7
    ]
    has_games = bool(slots or when or table.keys or len(table.files) > 1)
    game = sheet.called(v.GAME[:3]) or (sheet.called(v.words(INPUT_NAME)) if table.keys else [])
    keys = [*game[:1], *sheet.called(_WHO)[:1]]
    if len(keys) == 2:
        once = Grouping(*(each.cells for each in keys)).usual_size == 1
    else:
        once = not any(len(each.distinct) > 1 for each in sheet.called(v.PART_OF_GAME))
    rows = sheet.input_rows * (len(slots.marks) if slots else 1)
    return has_players, bool(figures), has_games, deeds > 1, once, min(deeds, _ENOUGH_DEEDS), rows, deeds


@dataclass
class Layout:
    """The players' table as a sheet, unfolded if it is wide, with all that the other tables can add."""

    table: Found
    others: Sequence[Found]
    sheet: Sheet
    slots: Slots | None = None
    attached: dict[str, Attached] = field(default_factory=dict)

    @classmethod
    def of(cls, table: Found, tables: Sequence[Found], draft: Draft) -> "Layout":
        sheet = replace(table.sheet, columns=dict(table.sheet.columns))
        if slots := find_slots(sheet):
            sheet = _unfolded(table, slots, draft)
        if table.long:
            # Such as `value_total` beside `value`, which is another figure in each line.
            given = all_columns(table.parts)
            draft.context.update(each.name for each in sheet if each.name in given and each.mentions("value|stat"))
        if table.lookups:
            draft.left_out["objects with a key for each of many things"] = {
                parent: f"{counted(len(names), 'column')}, such as {min(names)}"
                for parent, names in table.lookups.items()
            }
        others = [each for each in tables if each.parts is not table.parts]
        attached = attach(sheet, table, [each for each in others if not _is_the_same(each, table)])
        draft.context.update(name for each in attached.values() if not each.has_stats for name in each.columns)
        return cls(table, others, sheet, slots, attached)

    def describe(self, draft: Draft, inputs: Sequence[Input]) -> None:
        """Write `[rows]`, `[long]`, `[wide]` and `[joins]`, for no more than the profile reads."""
        needed, joins = draft.columns_read(self.sheet.input_columns), {}
        for name, (table, join, columns, *_) in reversed(self.attached.items()):
            if used := [theirs for own, theirs in columns.items() if own in needed]:
                needed |= {each.column for each in compiled_keys(name, join, self.sheet.input_columns)[1].values()}
                keys = [*join.on, *join.either]
                rivals = [
                    each
                    for each in [self.table, *self.others]
                    if each is not table and _has(each, keys, len(keys)) and _has(each, used, len(used) // 2 + 1)
                ]
                entries = _place(table, rivals, keys)
                given: dict[str, Value] = {"on": join.on, "either": join.either, "days": join.days}
                entries |= {key: Entry(value) for key, value in given.items() if value}
                entries["columns"] = Entry(used, f"from {table.label}")
                joins[f"joins.{name}"] = entries | ({"copies": Entry(join.copies)} if join.copies != "agree" else {})
        own = [name for name in needed if name in self.table.columns]
        rivals = [each for each in self.others if _has(each, own, max(len(own) // 2, 2) if joins else 2)]
        # Of a workbook, only the largest sheet and those like it are read unless a profile says otherwise.
        rivals = rivals if any(each is self.table.files[0] for each in inputs) else list(self.others)
        draft.section("rows").update(_place(self.table, rivals, needed))
        if long := self.table.long:
            unturned = {*all_columns(self.table.parts), *long.keys, SEASON, DATE, TEAM, PLAYER, INPUT_NAME}
            stats = [name for name in self.table.columns if name in needed - unturned]
            section = {"name": long.name, "value": long.value, "keys": list(long.keys), "stats": stats}
            draft.section("long").update({key: Entry(value) for key, value in section.items()})
        if self.slots:
            wide = self.slots.wide
            draft.section("wide")["slots"] = Entry(list(wide.slots))
            draft.section("wide.columns").update(
                {name: Entry(wide.columns[name]) for name in wide.columns if name in needed}
            )
        draft.sections.update(reversed(joins.items()))
        joined = [self.table, *(each.table for name, each in self.attached.items() if f"joins.{name}" in joins)]
        read = {id(file) for each in joined for file in each.files}
        if unused := [each.label for each in self.others if not each.keys and id(each.files[0]) not in read]:
            draft.left_out["files that are not needed"] = dict.fromkeys(unused, "")
        stranded = [each for each in self.others if each.label in unused and _has_results(each)]
        if stranded and not {"outcome", "place"} & draft.columns.keys():
            draft.gaps.append(
                f"{stranded[0].label} seems to have results, but could not be joined. Both tables need the game's id, "
                "or its date and teams, spelled alike."
            )
        taken = [each.table for each in self.attached.values() if not each.is_apart]
        apart = [each for each in self.others if each not in taken and not _is_the_same(each, self.table)]
        if rivals := [each for each in apart if self._has_other_figures(each)]:
            draft.doubts.append(
                f"Only the figures in {self.table.label} are scored, and not those in "
                f"{listed(each.label for each in rivals)}. To score those, give `init` that table in its place."
            )

    def _has_other_figures(self, other: Found) -> bool:
        """As a table of bowlers has beside one of batters, or one of keepers beside one of skaters."""
        deeds = [name for name in other.columns if (deed := deed_in(v.words(name))) and (deed.sure or not other.keys)]
        new = [name for name in deeds if not find_column(name, self.table.columns)]
        if not (new and any(v.compiled(each).fullmatch(v.words(name)) for each in _WHO for name in other.columns)):
            return False
        theirs, ours = (each.called(_WHO) for each in (other.sheet, self.sheet))
        if [each.words for each in theirs] == ["name"] and not other.sheet.called([*_WHEN, *v.TEAM_NAME]):
            return False  # a table of teams or heroes
        known = set().union(*(each.vocabulary for each in ours))
        return len(new) > 1 or all(2 * len(each.vocabulary & known) < len(each.vocabulary) for each in theirs)


def _unfolded(table: Found, slots: Slots, draft: Draft) -> Sheet:
    players = slots.wide.sources(slots.player)
    skipped = slots.of_slots.union(*table.lookups.values()) - set(players)
    sheet = Sheet.of([Unfolded(table.inputs, slots.wide)], skipped)
    for name in (*players, SLOT, INPUT_ROW):
        sheet.columns[name] = replace(sheet.columns[name], meaning="of the file")
        draft.context.add(name)
    sheet.is_wide = True
    draft.doubts += filter(None, [derive_from_slots(sheet, slots)])
    return sheet


def _has_results(table: Found) -> bool:
    names = (v.RESULT[0], *(each.replace("{side}", v.HOME[0]) for each in v.SIDE_SCORE))
    return any(v.compiled(pattern).fullmatch(v.words(name)) for pattern in names for name in table.columns)


def _is_the_same(one: Found, main: Found) -> bool:
    """The default reading of the main list's document, a list that it lies within, or a part of it."""
    if not (main.keys and one.shares_files_with(main)):
        return False
    steps = zip((one.keys or "").split("."), main.keys.split("."), strict=False)
    among = all(own == step or own in re.split("[=,}]", step)[1:] for own, step in steps)
    return not one.keys or (among and one.keys.count(".") <= main.keys.count("."))


def _has(table: Found, names: Collection[str], least: int) -> bool:
    return sum(find_column(name, [*table.columns, INPUT_NAME, SEASON]) is not None for name in names) >= least


def _place(table: Found, rivals: Sequence[Found], needed: Collection[str]) -> dict[str, Entry]:
    """Files are named only where their names hold a column, or where others have the same columns."""
    entries = {"list": Entry(table.keys)} if table.keys else {}
    own = set(table.names)
    others = [name for each in rivals if each.keys == table.keys for name in each.names if name not in own]
    if table.pattern and any(f"{{{name}}}" in table.pattern for name in needed):
        return {"files": Entry(table.pattern), **entries}
    if others and all(table.names):
        return {"files": Entry(pattern_apart(table.names, others), "other files have such columns too"), **entries}
    return entries
