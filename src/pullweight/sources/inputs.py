"""What every source of rows offers, and the simplest one: a table in memory."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Protocol, Self

import polars as pl

from pullweight.errors import InputError
from pullweight.names import find_column, fold
from pullweight.sources.cells.spelling import Spelling
from pullweight.sources.formats.content import Content
from pullweight.sources.values import typed
from pullweight.table import Needs, Piece, Rows
from pullweight.table.pieces import BATCH_ROWS, slices

# Small files share a piece, up to this many bytes.
GROUP_BYTES = 16 << 20
INPUT_NAME = "input_name"


class Input(Protocol):
    """One file or table, or a provider's view of several. One with a `size` in bytes may share a piece."""

    @property
    def label(self) -> str:
        """What to call it in a message."""

    @property
    def columns(self) -> Sequence[str]: ...

    def pieces(self, needs: Needs) -> list[Piece]:
        """The rows in order, in pieces of bounded size. A needed column that this input lacks is null."""


class FileInput(ABC):
    """A file in a format of which many can be read for the price of one."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.content = Content(path)
        self.label = self.content.label

    @property
    def size(self) -> int:
        return self.content.size

    @property
    @abstractmethod
    def family(self) -> Hashable:
        """Equal for files that can be read together."""

    @abstractmethod
    def load_together(self, files: Sequence[Self], needs: Needs) -> Rows | None:
        """The rows of small files of this family. After None or an error, each is read on its own."""


@dataclass(frozen=True)
class FrameInput:
    frame: pl.DataFrame
    label: str = "the table"

    @property
    def columns(self) -> Sequence[str]:
        return self.frame.columns

    def pieces(self, needs: Needs) -> list[Piece]:
        frame = self.frame
        if frame.height > BATCH_ROWS and self._has_text_to_parse(needs):
            # Spellings are settled by the whole table, which a piece must not have to carry.
            return [partial(Rows, batch) for batch in slices(_typed_rows(frame, needs, self.label, 1).frame)]
        return [
            partial(_typed_rows, batch, needs, self.label, 1 + index * BATCH_ROWS)
            for index, batch in enumerate(slices(frame))
        ]

    def _has_text_to_parse(self, needs: Needs) -> bool:
        parsed = {alias: need for alias, need in needs.items() if need.kind not in ("text", "raw")}
        dtypes = (self.frame[column].dtype for column in needed_columns(self.columns, parsed, at_least_one=False))
        return any(dtype in (pl.String, pl.Categorical, pl.Enum) for dtype in dtypes)


@dataclass(frozen=True)
class NamedInput:
    """An input with its own name as one more column, for when each file or sheet is one game."""

    input: Input

    @property
    def label(self) -> str:
        return self.input.label

    @property
    def columns(self) -> Sequence[str]:
        return [*self.input.columns, INPUT_NAME]

    def pieces(self, needs: Needs) -> list[Piece]:
        named = {alias: need for alias, need in needs.items() if need.column == INPUT_NAME}
        return [partial(self._load, piece, named) for piece in self.input.pieces(needs)]

    def _load(self, piece: Piece, named: Needs) -> Rows:
        rows = piece()
        names = pl.repeat(self.label, rows.frame.height, eager=True).to_frame(INPUT_NAME)
        return Rows(rows.frame.with_columns(typed(names, named, self.label, 1)) if named else rows.frame, rows.left_out)


def _typed_rows(frame: pl.DataFrame, needs: Needs, label: str, first_row: int) -> Rows:
    return Rows(typed(frame, needs, label, first_row, Spelling(lambda: [frame])))


def needed_columns(columns: Sequence[str], needs: Needs, *, at_least_one: bool = True) -> list[str]:
    """Those of the columns that are needed; if none is, the first, which tells how many rows there are."""
    known = dict.fromkeys(columns)
    wanted = {find_column(need.column, known) for need in needs.values()}
    return [column for column in columns if column in wanted] or list(columns[:at_least_one])


def all_columns(inputs: Sequence[Input]) -> list[str]:
    """The columns of any of the inputs. A name that a later input spells in another case counts once."""
    if len(inputs) == 1:
        return list(inputs[0].columns)
    columns: list[str] = []
    for names in dict.fromkeys(tuple(each.columns) for each in inputs):
        known = set(map(fold, columns))
        columns += [name for name in names if fold(name) not in known]
    return columns


def all_pieces(inputs: Sequence[Input], needs: Needs) -> list[Piece]:
    """The pieces of all the inputs, in order."""
    pieces: list[Piece] = []
    for group in _groups(inputs):
        pieces += group[0].pieces(needs) if len(group) == 1 else [partial(_load_group, group, needs)]
    return pieces


def _groups(inputs: Sequence[Input]) -> Iterator[list[Input]]:
    group: list[Input] = []
    total = 0
    for each in inputs:
        size = getattr(each, "size", GROUP_BYTES + 1)
        if group and total + size > GROUP_BYTES:
            yield group
            group, total = [], 0
        group.append(each)
        total += size
    if group:
        yield group


def _load_group(inputs: Sequence[Input], needs: Needs) -> Rows:
    parts = []
    for _, members in groupby(inputs, lambda each: each.family if isinstance(each, FileInput) else id(each)):
        first, *others = family = list(members)
        together = None
        if others and isinstance(first, FileInput):
            with suppress(InputError):
                together = first.load_together(family, needs)  # type: ignore[arg-type]
        parts += [together] if together else [piece() for each in family for piece in each.pieces(needs)]
    return Rows.joined(parts)
