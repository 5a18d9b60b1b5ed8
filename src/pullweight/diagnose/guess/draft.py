"""A guessed profile with its reasons, and how it is written as TOML."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pullweight.core.names import listed
from pullweight.diagnose.grouping import Grouping
from pullweight.diagnose.guess.sheet import Column, Sheet
from pullweight.profile import Columns
from pullweight.profile.expression import Formula
from pullweight.table.formulas import Compiler

_WIDTH = 110
_COMMENT_COLUMN = 44
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_FORMULAS = ("keep", "final_score", "length")
_REQUIRED = ("player", "outcome")
_LAYOUT = {
    "rows": "Where the players' rows are.",
    "long": "Each line holds one stat. Lines with the same keys become one row, with a column for each stat.",
    "wide": "Each line has a group of columns for each player, and becomes a row for each. `*` is the slot.",
    "joins": "",
}
# The tables after [stats], in order, with what to say above each.
_SECTIONS = {
    "directions": "Which way each stat is better, by its name unless a note says otherwise. No method goes against "
    "these. If you delete a stat, delete it here too.",
    "impact": "",
    "impact.stats": "For Impact only, which can weigh rare deeds and stats that overlap.",
    "sheep.weights": "For the Sheep score only, where other stats weigh 1. The main deeds weigh more. Mistakes that "
    "grow with playing time weigh less, or they would favour the bench. If you delete a stat, delete it here too.",
    "show": "What pages, cards and `score --show` display. It changes no score.",
    "show.stats": "",
    "show.labels": "",
    "show.nouns": "",
}


Value = str | float | Sequence[str] | Mapping[str, str]


class Entry(NamedTuple):
    value: Value
    why: str = ""


@dataclass
class Draft:
    """What has been settled so far."""

    settings: dict[str, Entry] = field(default_factory=dict)
    columns: dict[str, Entry] = field(default_factory=dict)
    stats: dict[str, Entry] = field(default_factory=dict)
    sections: dict[str, dict[str, Entry]] = field(default_factory=dict)
    lenient: dict[str, str] = field(default_factory=dict)
    """The input columns with cells that cannot be read, and the error of one."""
    used: set[str] = field(default_factory=set)
    """The input columns that have a job other than being a stat."""
    context: set[str] = field(default_factory=set)
    """The columns that describe the row from outside, such as a related table's. They are never stats."""
    left_out: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each reason, the input columns and any detail."""
    unsure_players: list[Column] = field(default_factory=list)
    """The candidates, if the player was chosen by values alone."""
    doubts: list[str] = field(default_factory=list)
    """What a person should look at."""
    gaps: list[str] = field(default_factory=list)
    """What a person must settle before the profile works."""

    def take(self, key: str, column: Column | None, why: str = "") -> None:
        """Set a key of [columns] to a column, if there is one."""
        if column:
            self.write(key, column.name, why, column)

    def write(self, key: str, formula: str | list[str], why: str, *sources: Column) -> None:
        """Set a key of [columns] to a formula over the columns `sources`."""
        self.columns[key] = Entry(formula, why)
        self.used.update(each.name for column in sources for each in (column, *column.sources))

    def formula(self, key: str) -> str:
        """The formula for a key of [columns]; empty if it has none."""
        return str(self.columns[key].value) if key in self.columns else ""

    def players_in(self, sheet: Sheet) -> Grouping:
        """The rows by player, as the formula and the rows now stand."""
        return Grouping(sheet.value(self.formula("player"), "text"))

    def section(self, name: str) -> dict[str, Entry]:
        return self.sections.setdefault(name, {})

    def keep(self, condition: str, why: str) -> None:
        if earlier := self.settings.get("keep"):
            condition, why = f"{earlier.value} AND {condition}", f"{earlier.why}, and {why}"
        self.settings["keep"] = Entry(condition, why if earlier else f"leaves out {why}")

    def leave_out(self, column: Column, reason: str, detail: str = "") -> None:
        self.left_out.setdefault(reason, {})[column.name] = detail

    def bring_back(self, column: Column) -> None:
        for names in self.left_out.values():
            names.pop(column.name, None)
        self.left_out = {reason: names for reason, names in self.left_out.items() if names}

    def cannot_tell(self, what: str, candidates: list[Column], advice: str) -> None:
        named = f" Candidates: {listed(column.name for column in candidates)}." if candidates else ""
        self.gaps.append(f"Cannot tell {what}.{named} {advice}")

    def columns_read(self, columns: Sequence[str]) -> set[str]:
        """Those of the columns that any formula uses."""
        entries = [*self.columns.values(), *self.stats.values()]
        entries += [*self.section("impact.stats").values(), *self.section("show.stats").values()]
        entries += [each for key, each in (self.settings | self.section("show")).items() if key in _FORMULAS]
        compiler = Compiler(dict.fromkeys(columns))
        for value, _ in entries:
            for text in value if isinstance(value, list) else [str(value)]:
                compiler.compile(Formula(text, "text"))
        return {request.column for request in compiler.requests.values()}

    def toml(self, heading: str = "") -> str:
        return "\n".join(self._lines(heading)) + "\n"

    def _sections(self, names: Iterable[str]) -> Iterator[str]:
        for name in names:
            if entries := self.sections.get(name):
                yield from ("", *comment((_LAYOUT | _SECTIONS).get(name, "")), f"[{name}]", *_table(entries))

    def _lines(self, heading: str) -> Iterator[str]:
        yield from comment(heading)
        for label, notes in (("TO DO", self.gaps), ("CHECK", self.doubts)):
            for note in notes:
                yield from ("#", *comment(f"{label}: {note}"))
        lenient = {"lenient": Entry(list(self.lenient), "a cell that cannot be read counts as missing")}
        if settings := self.settings | (lenient if self.lenient else {}):
            yield from ("", *_table(settings))
        yield from self._sections(name for name in self.sections if name.startswith(tuple(_LAYOUT)))
        settled = {*self.columns, *(["outcome"] if "place" in self.columns else [])}
        yield from ("", "[columns]", *(f'# {key} = ""' for key in _REQUIRED if key not in settled))
        yield from _table({key: self.columns[key] for key in Columns.__struct_fields__ if key in self.columns})
        yield from ("", "[stats]", *_table(self.stats))
        yield from self._sections(_SECTIONS)
        if self.left_out:
            yield from ("", '# Left out. To use one after all, add a line such as  name = "column"  under [stats].')
        for reason, names in self.left_out.items():
            yield from ("#", *comment(f"{reason[0].upper()}{reason[1:]}:"))
            yield from comment(", ".join(name for name, detail in names.items() if not detail), "#     ")
            for name in filter(names.get, names):
                yield from comment(f"{name}: {names[name]}", "#     ")


def comment(text: str, lead: str = "# ") -> list[str]:
    return textwrap.wrap(_escaped(text), _WIDTH, initial_indent=lead, subsequent_indent=lead, break_on_hyphens=False)


def _table(entries: Mapping[str, Entry]) -> Iterator[str]:
    for key, (value, why) in entries.items():
        line = f"{_key(key)} = {_value(value)}"
        remarked = f"{line:<{_COMMENT_COLUMN}}  # {_escaped(why)}"
        yield from [line] if not why else [remarked] if len(remarked) <= _WIDTH else [*comment(why), line]


def _key(key: str) -> str:
    return key if re.fullmatch("[A-Za-z0-9_]+", key) else _value(key)


def _value(value: Value) -> str:
    if isinstance(value, Mapping):
        return f"{{ {', '.join(f'{_key(key)} = {_value(each)}' for key, each in value.items())} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_value, value))}]"
    if not isinstance(value, str):
        return str(value).lower()
    if '"' in value and "''" not in value and not _UNPRINTABLE.search(value):
        quote = "'''" if "'" in value else "'"
        return quote + value + quote
    return '"' + _escaped(value.replace("\\", "\\\\").replace('"', '\\"')) + '"'


def _escaped(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04X}", text)
