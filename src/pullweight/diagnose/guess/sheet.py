"""A sample of an unknown input, and the questions that can be asked of its structure."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from pullweight.core.arrays import Floats, Ints
from pullweight.core.errors import InputError, ProfileError
from pullweight.diagnose.grouping import Grouping, share
from pullweight.diagnose.guess.vocabulary import PLAYER_NAME, compiled, shorter_names, words
from pullweight.files.cells.spelling import Spelling
from pullweight.files.inputs import all_columns, all_partitions
from pullweight.files.values import bad_cells, kind_of, typed
from pullweight.profile.expression import Formula, Kind, Node, parse
from pullweight.table import ColumnRequest, Input, context
from pullweight.table.formulas import Compiler
from pullweight.table.partitions import load_all

if TYPE_CHECKING:
    from pullweight.diagnose.guess.columns.sides import Sides

_MOST_CELLS = 5_000_000
_MOST_ROWS = 80_000
_MOST_PARTITIONS = 4
# A sample is runs of neighbouring rows, because a game's rows are mostly neighbours.
_RUN_ROWS = 1_000
# A column is still one of numbers, outcomes or dates with this many slips.
_MOST_STRAYS, _STRAY_SHARE = 20, 0.05


def literal(text: str) -> str:
    """Text as an expression writes it."""
    return "'" + text.replace("'", "''") + "'"


def literals(texts: Iterable[str]) -> str:
    return "(" + ", ".join(map(literal, sorted(texts))) + ")"


@dataclass(eq=False)
class Column:
    """An input column, as text."""

    name: str
    cells: pl.Series
    formula: str = ""
    """Set for what is worked out from an input column."""
    meaning: str = ""
    """What to take such a column to be called, if its name is its formula."""
    spelling: Spelling | None = None
    """How the input as a whole writes its numbers and dates."""
    sources: tuple["Column", ...] = ()
    """The columns in its formula."""

    @cached_property
    def words(self) -> str:
        return words(self.meaning or self.name)

    @cached_property
    def shorter_names(self) -> list[str]:
        return shorter_names(self.meaning or self.name)

    @cached_property
    def quoted(self) -> str:
        """The column as an expression writes it."""
        if self.formula:
            return f"({self.formula})" if parse(self.formula).op == "||" else self.formula
        try:
            bare = parse(self.name) == Node("column", self.name)
        except ProfileError:
            bare = False
        return self.name if bare else '"' + self.name.replace('"', '""') + '"'

    @property
    def caseless(self) -> str:
        """The column as a part of an id."""
        return f"LOWER({self.quoted})" if len(self.vocabulary) < len(self.distinct) else self.quoted

    @cached_property
    def distinct(self) -> pl.Series:
        return self.cells.unique(maintain_order=True).drop_nulls()

    @cached_property
    def lowered(self) -> pl.Series:
        return self.cells.str.to_lowercase()

    @cached_property
    def vocabulary(self) -> set[str]:
        """The distinct values, in lower case."""
        return set(self.distinct.str.to_lowercase())

    @cached_property
    def groups(self) -> Grouping:
        return Grouping(self.cells)

    @cached_property
    def kind(self) -> str:
        if (kind := kind_of(self.distinct)) != "text":
            return kind
        if share(self.cells.str.contains(r"^\W?\d|\d{4}")) > 1 - 2 * _STRAY_SHARE:
            return next((each for each in ("number", "date") if self._nearly(each)), "text")
        few = len(self.distinct) <= _MOST_STRAYS and kind_of(self.cells.drop_nulls().mode().sort().head(1)) != "text"
        return "outcome" if few and self._nearly("outcome") else "text"

    def _nearly(self, kind: Kind) -> bool:
        """Whether all but a few cells can be read so."""
        spelling = self.spelling or Spelling(lambda: [self.cells.to_frame()], english_marks=".,")
        if len(bad_cells(self.cells.gather_every(len(self.cells) // 20 + 1), kind, spelling, 3)) > 3:
            return False
        found = bad_cells(self.distinct, kind, spelling, _MOST_STRAYS)
        strays = self.cells.is_in([cell.cells[cell.index] for cell in found])
        return len(found) <= _MOST_STRAYS and share(strays) <= _STRAY_SHARE

    @cached_property
    def numbers(self) -> Floats:
        """NaN where missing."""
        return self.read("number").cast(pl.Float64).to_numpy()

    @property
    def filled(self) -> float:
        return self.cells.count() / len(self.cells)

    def only(self, rows: pl.Series) -> "Column":
        """Some of the rows. Text may turn out to be numbers without the others."""
        column = replace(self, cells=self.cells.filter(rows))
        if self.kind != "text":
            column.kind = self.kind
        return column

    def plain(self, formula: str) -> str:
        """A formula as a profile shows it best: this column alone needs no quotes."""
        return self.name if formula == self.quoted and not self.formula else formula

    def read(self, kind: Kind) -> pl.Series:
        """The cells as this kind of value, or an `InputError`. In a column of that kind, slips are missing."""
        if kind == "text":
            return self.cells
        requests = {"value": ColumnRequest(self.name, kind)}
        if self.kind != "text" and (kind == self.kind or (kind, self.kind) == ("outcome", "number")):
            requests["fault"] = ColumnRequest(self.name, "fault")
        frame = typed(self.distinct.to_frame(self.name), requests, "the input", 1, self.spelling)
        return self.cells.replace_strict(self.distinct, frame["value"], default=None)

    def reads_as(self, kind: Kind) -> bool:
        try:
            return self.read(kind).count() > 0
        except InputError:
            return False

    def is_called(self, pattern: str) -> bool:
        return any(map(compiled(pattern).fullmatch, (self.words, *self.shorter_names)))

    def mentions(self, pattern: str) -> bool:
        return bool(compiled(pattern).search(self.words))


@dataclass(eq=False)
class Sheet:
    """Rows of the input. The groupings are filled in as they become known."""

    columns: dict[str, Column]
    height: int
    sampled: bool = False
    games: Grouping | None = None
    teams: Grouping | None = None
    """The rows of one team in one game."""
    series: Grouping | None = None
    input_rows: int = 0
    """About how many rows the whole input has."""
    sides: "Sides | None" = None
    """In a wide file, which slots are on the first side."""
    lineups: Sequence[Sequence[str]] = ()
    """In a wide file, the columns with each side's players."""
    sides_are_stated: bool = True
    is_wide: bool = False

    @classmethod
    def of(cls, inputs: Sequence[Input], skipped: Collection[str] = (), *, whole: bool = False) -> "Sheet":
        """A sample of the inputs, unless the `whole` is asked for."""
        names = [name for name in all_columns(inputs) if name.strip() and name not in skipped]
        partitions = all_partitions(
            inputs, {f"{index}": ColumnRequest(name, _kind_to_read(name)) for index, name in enumerate(names)}
        )
        chosen = _spread(len(partitions), len(partitions) if whole else _MOST_PARTITIONS)
        frame = load_all(partitions[index] for index in chosen).frame if names and partitions else pl.DataFrame()
        if frame.is_empty():
            raise InputError(f"{inputs[0].label} has no rows.")
        runs, rows = -(-frame.height // _RUN_ROWS), frame.height * len(partitions) // len(chosen)
        kept = _spread(runs, runs if whole else max(min(_MOST_CELLS // len(names), _MOST_ROWS) // _RUN_ROWS, 1))
        frame = pl.concat([frame.slice(run * _RUN_ROWS, _RUN_ROWS) for run in kept]) if len(kept) < runs else frame
        frame = pl.DataFrame({name: frame[f"{index}"].cast(pl.String).rechunk() for index, name in enumerate(names)})
        spelling = Spelling(lambda: [frame], english_marks=".,")
        columns = {cells.name: Column(cells.name, cells, spelling=spelling) for cells in frame}
        return cls(columns, frame.height, len(chosen) < len(partitions) or len(kept) < runs, input_rows=rows)

    @property
    def input_columns(self) -> list[str]:
        return [name for name, column in self.columns.items() if not column.formula]

    def __iter__(self) -> Iterator[Column]:
        """The columns that hold anything."""
        return iter([column for column in self.columns.values() if len(column.distinct)])

    def called(self, patterns: str | Sequence[str], kind: str | None = None) -> list[Column]:
        """The columns with one of these names, in the order of the patterns."""
        patterns = [patterns] if isinstance(patterns, str) else patterns
        found: dict[Column, None] = {}
        for pattern in patterns:
            named = [each for each in self if each.is_called(pattern)]
            found |= dict.fromkeys(sorted(named, key=lambda each: not compiled(pattern).fullmatch(each.words)))
        return [column for column in found if kind in (None, column.kind)]

    def value(self, text: str, kind: Kind) -> pl.Series:
        """What a formula gives for each row, just as it will when a profile holds it."""
        compiler = Compiler(self.columns)
        expression = compiler.compile(Formula(text, kind))
        needed = {
            alias: self.columns[request.column].read(request.kind) for alias, request in compiler.requests.items()
        }
        around = {context.GAME: self.games, context.TEAM: self.teams}
        groups = {name: grouping.codes for name, grouping in around.items() if grouping}
        frame = pl.DataFrame({"row": np.arange(self.height), **needed, **groups})
        for name, lookup in compiler.lookups.items():
            frame = frame.with_columns(lookup.alias(name))
        return frame.with_columns(value=expression)["value"]

    def derive(self, meaning: str, formula: str, *sources: Column) -> Column:
        """Add a column of text that is worked out from others."""
        cells = self.value(formula, "text").alias(formula)
        self.columns[formula] = Column(formula, cells, formula, meaning, sources=sources)
        return self.columns[formula]

    def numbers(self, text: str, kind: Kind = "number") -> Floats:
        return self.value(text, kind).cast(pl.Float64).to_numpy()

    def keep(self, rows: pl.Series) -> None:
        """Drop the other rows."""
        self.columns = {name: column.only(rows) for name, column in self.columns.items()}
        self.height = int(rows.sum())
        self.games, self.teams, self.series = (
            each and Grouping(each.codes.filter(rows)) for each in (self.games, self.teams, self.series)
        )

    def per_game(self, column: Column) -> bool:
        """Whether everyone in a game has the same value; taken to be so if there is no telling."""
        return self.games is None or self.games.shares(column.lowered) is not False

    def per_team(self, column: Column) -> bool | None:
        """Whether team-mates in a game have the same value; None if there is no telling."""
        return self.teams.shares(column.lowered) if self.teams else None

    def opponents(self) -> tuple[Ints, Ints]:
        """The two rows of some pairs of players who faced each other."""
        if not (self.games and self.teams):
            return np.zeros(0, int), np.zeros(0, int)
        first, second = self.games.pairs
        opposed = (self.teams.codes.gather(first) != self.teams.codes.gather(second)).fill_null(False).to_numpy()
        return first[opposed], second[opposed]


def _kind_to_read(name: str) -> Kind:
    """`NA` among names is missing or not just as it will be under the profile."""
    return "id" if any(compiled(pattern).fullmatch(words(name)) for pattern in PLAYER_NAME) else "raw"


def _spread(count: int, most: int) -> list[int]:
    return [round(each) for each in np.linspace(0, count - 1, min(count, most))]
