"""The tables in some input: files and sheets of one kind, and the lists in JSON documents."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from pullweight.core.names import fold
from pullweight.diagnose.guess import vocabulary as v
from pullweight.diagnose.guess.layout.file_names import common_name, pattern_with_fields
from pullweight.diagnose.guess.layout.lists import lists_in
from pullweight.diagnose.guess.layout.lookups import lookup_columns
from pullweight.diagnose.guess.sheet import Sheet
from pullweight.files.formats.json_input import JsonInput
from pullweight.files.inputs import INPUT_NAME, NamedInput, all_columns
from pullweight.files.layouts.long import Pivoted
from pullweight.files.layouts.places import every_table, fields_in, table_name
from pullweight.profile.layout import Long
from pullweight.table import Input

_DOCUMENTS_LOOKED_AT = 8
# Every list of these documents is made into a table, which takes a second for each megabyte or two.
_MOST_DOCUMENT_BYTES = 5 << 20
_MOST_KINDS = 60
_NARROW = 5
# With one of these more or less, a table has another kind of row.
_GRAIN = (*v.PLAYER_ID[:2], *v.PLAYER_NAME[:2], *v.GAME[:3], v.DATE[0], *v.ROUND, v.PART_OF_GAME, *v.GAME_OF_SERIES[:2])


@dataclass(eq=False)
class Found:
    """A table, in all the files that hold it."""

    files: list[Input]
    parts: list[Input]
    """The files themselves, or a list in each."""
    keys: str | None = None
    """The keys that lead to that list."""
    pattern: str | None = None
    """For file names that hold columns."""
    long: Long | None = None

    @cached_property
    def names(self) -> list[str]:
        return list(map(table_name, self.files))

    @cached_property
    def words(self) -> str:
        """What it is called."""
        steps = [step for step in (self.keys or "").split(".") if step and not step.startswith("{")]
        # `playerStats.player` is the players' stats.
        repeats = len(steps) > 1 and v.words(steps[-2]).startswith(v.words(steps[-1]))
        return v.words(steps[-1 - repeats] if steps else common_name(self.names))

    def shares_files_with(self, other: "Found") -> bool:
        return not set(map(id, self.files)).isdisjoint(map(id, other.files))

    @property
    def label(self) -> str:
        more = f" and {len(self.parts) - 1} more" if len(self.parts) > 1 else ""
        return re.sub(r"^[^,]*[/\\]", "", self.parts[0].label) + more

    @property
    def inputs(self) -> Sequence[Input]:
        """The parts, with the columns that their names hold, and with a column for each stat."""
        return [Pivoted(self._named, self.long, refuses_conflicts=False)] if self.long else self._named

    @property
    def _named(self) -> Sequence[Input]:
        if len(self.files) == 1 and not self.pattern:
            return self.parts
        fields = fields_in(self.names, self.pattern or "*")
        return [
            NamedInput(part, {INPUT_NAME: file.label, **(own or {})})
            for file, part, own in zip(self.files, self.parts, fields, strict=True)
        ]

    @cached_property
    def columns(self) -> Sequence[str]:
        return all_columns(self.inputs if self.long else self.parts)

    @cached_property
    def lookups(self) -> dict[str, set[str]]:
        return lookup_columns(self.parts)

    @cached_property
    def sheet(self) -> Sheet:
        """A sample, to be looked at and left as it is."""
        return Sheet.of(self.inputs, set().union(*self.lookups.values()))

    def name_fields(self, *fields: str) -> None:
        """Take those of these columns from the file names that they hold."""
        if pattern := pattern_with_fields(self.names, fields):
            self.pattern = pattern
            vars(self).pop("sheet", None)


def tables_in(inputs: Sequence[Input]) -> list[Found]:
    """Every table. What a JSON document is read as by default comes before its lists."""
    tables = []
    for files in _kinds(every_table(inputs))[:_MOST_KINDS]:
        tables.append(Found(files, files))
        if documents := [each for each in files if isinstance(each, JsonInput)]:
            tables += _lists(documents)
    return [table for table in tables if table.columns] or tables[:1]


def _lists(documents: list[JsonInput]) -> Iterator[Found]:
    step = -(-len(documents) // _DOCUMENTS_LOOKED_AT)
    if not (paths := lists_in([each.first_part for each in documents[::step]])):
        return
    some = documents[:: sum(each.size for each in documents) // _MOST_DOCUMENT_BYTES + 1]
    lists = [each.lists(paths) for each in some]
    for keys in paths:
        having = [(file, found[keys]) for file, found in zip(some, lists, strict=True) if keys in found]
        if having:
            yield Found([file for file, _ in having], [part for _, part in having], keys)


def _kinds(inputs: Sequence[Input]) -> list[list[Input]]:
    """Files that hold the same kind of row. Each kind is judged by its first file."""
    kinds: list[tuple[frozenset[str], str, list[Input]]] = []
    known: dict[tuple[tuple[str, ...], str], list[Input]] = {}
    for source in inputs:
        header = _outline(source) if isinstance(source, JsonInput) else tuple(source.columns)
        stem = re.sub(r"[\W\d_]+", " ", table_name(source).rpartition("/")[2]).strip().lower()
        if (header, stem) not in known:
            own = frozenset(header)
            kind = next((files for columns, name, files in kinds if _alike(own, columns, stem == name)), None)
            if kind is None:
                kinds.append((own, stem, kind := []))
            known[header, stem] = kind
        known[header, stem].append(source)
    return [files for _, _, files in kinds]


def _outline(source: JsonInput) -> tuple[str, ...]:
    """The outermost keys. Those within, and any that are ids, differ from file to file."""
    document = source.first_part
    keys = document if isinstance(document, dict) else (name.partition(".")[0] for name in source.columns)
    return tuple(dict.fromkeys(re.sub(r"\d+", "", str(key)) for key in keys))


def _alike(one: frozenset[str], other: frozenset[str], same_name: bool) -> bool:
    if one == other:
        # Players and teams may both be `id, name`.
        return same_name or len(one) > _NARROW or not any(fold(name) == "id" for name in one)
    ones, others = ({fold(name): v.words(name) for name in each} for each in (one, other))
    shared = len(ones.keys() & others.keys()) / max(min(len(ones), len(others)), 1)
    grains = [
        {pattern for pattern in _GRAIN if any(map(v.compiled(pattern).fullmatch, each.values()))}
        for each in (ones, others)
    ]
    similar = len(ones.keys() & others.keys()) > 0.6 * max(len(ones), len(others))
    return shared > 0.6 if same_name else similar and grains[0] == grains[1]
