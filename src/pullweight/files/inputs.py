"""What every source of rows offers, and the simplest one: a table in memory."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import accumulate, groupby
from math import ceil
from pathlib import Path
from typing import Any, NoReturn, Self

import numpy as np
import polars as pl

from pullweight.core.errors import InputError
from pullweight.core.names import find_column, fold
from pullweight.files.cells.spelling import Spelling
from pullweight.files.formats.content import Content
from pullweight.files.values import TEXT_KINDS, asks_origin, typed
from pullweight.files.whole_input import WholeInput
from pullweight.table import ColumnRequests, Input, Partition, Rows
from pullweight.table.partitions import BATCH_ROWS, slices

# Small files share a partition, of about this many bytes.
GROUP_BYTES = 24 << 20
INPUT_NAME = "input_name"


@dataclass(frozen=True)
class Stacked:
    """Several inputs as one, each below the one before."""

    inputs: Sequence[Input]

    @property
    def label(self) -> str:
        return self.inputs[0].label if len(self.inputs) == 1 else f"the {len(self.inputs)} inputs"

    @property
    def columns(self) -> Sequence[str]:
        return all_columns(self.inputs)

    @property
    def as_fractions(self) -> Self | None:
        """The same with a workbook's percentages as it holds them, 0.336 for 33.6%; None if there are none."""
        others = [getattr(each, "as_fractions", None) for each in self.inputs]
        inputs = [other or each for other, each in zip(others, self.inputs, strict=True)]
        return replace(self, inputs=inputs) if any(others) else None

    def partitions(self, requests: ColumnRequests) -> list[Partition]:
        return all_partitions(self.inputs, requests)


class FileInput(ABC):
    """A file in a format of which many can be read for the price of one."""

    dialect: Hashable = Spelling.dialect

    def __init__(self, path: Path) -> None:
        self.path = path
        self.content = Content(path)
        self.label = self.content.label

    @property
    def size(self) -> int:
        return self.content.size

    @property
    def reopen(self) -> Callable[[], Self] | Self:
        """What to send to another process in place of this. A pipe cannot be opened again."""
        return self if self.content.is_pipe else partial(type(self), self.content.path)

    @property
    @abstractmethod
    def family(self) -> Hashable:
        """Equal for files that can be read together."""

    @property
    @abstractmethod
    def height(self) -> int:
        """At least as many rows as `load_together` finds in this file."""

    @abstractmethod
    def load_together(self, files: Sequence[Self], requests: ColumnRequests) -> Rows | None:
        """The rows of small files of this family. After None or an error, each is read on its own."""


@dataclass(frozen=True)
class FrameInput:
    frame: pl.DataFrame
    label: str = "the table"
    spelling: Spelling | None = None
    """For a frame that is only some columns of its table."""
    dialect = Spelling.dialect

    @property
    def columns(self) -> Sequence[str]:
        return self.frame.columns

    def partitions(self, requests: ColumnRequests) -> list[Partition]:
        frame = self.frame
        if frame.height > BATCH_ROWS and self._has_text_to_parse(requests):
            # Spellings are settled by the whole table, which a partition must not have to carry.
            return [
                partial(Rows, batch)
                for batch in slices(_typed_rows(frame, requests, self.label, 1, self.spelling).frame)
            ]
        return [
            partial(_typed_rows, batch, requests, self.label, 1 + index * BATCH_ROWS, self.spelling)
            for index, batch in enumerate(slices(frame))
        ]

    def _has_text_to_parse(self, requests: ColumnRequests) -> bool:
        parsed = {alias: request for alias, request in requests.items() if request.kind not in TEXT_KINDS}
        dtypes = (self.frame[column].dtype for column in needed_columns(self.columns, parsed, at_least_one=False))
        return any(dtype in (pl.String, pl.Categorical, pl.Enum) for dtype in dtypes)


@dataclass(frozen=True)
class NamedInput:
    """An input with more columns, that are the same in all its rows. By default one: its own name."""

    input: Input
    given: Mapping[str, str] | None = None

    @property
    def label(self) -> str:
        return self.input.label

    @property
    def dialect(self) -> Hashable:
        return getattr(self.input, "dialect", None)

    @property
    def size(self) -> int:
        return getattr(self.input, "size", GROUP_BYTES + 1)

    @property
    def family(self) -> Hashable:
        return getattr(self.input, "family", id(self))

    @property
    def as_fractions(self) -> "NamedInput | None":
        return replace(self, input=other) if (other := getattr(self.input, "as_fractions", None)) else None

    @cached_property
    def constants(self) -> dict[str, str]:
        """A column of the input's own wins."""
        own = set(map(fold, self.input.columns))
        return {name: text for name, text in (self.given or {INPUT_NAME: self.label}).items() if fold(name) not in own}

    @property
    def columns(self) -> Sequence[str]:
        return [*self.input.columns, *self.constants]

    def partitions(self, requests: ColumnRequests) -> list[Partition]:
        return [partial(self._load, partition, requests) for partition in self.input.partitions(requests)]

    def load_together(self, files: Sequence[Self], requests: ColumnRequests) -> Rows | None:
        inputs: list[Any] = [each.input for each in files]
        if (rows := inputs[0].load_together(inputs, requests)) is None or not self._asked(requests):
            return rows  # type: ignore[no-any-return]
        heights = [each.height for each in inputs]
        alike = all(each.constants.keys() == self.constants.keys() for each in files)
        return (
            self._with_constants(rows, files, heights, requests) if alike and sum(heights) == len(rows.frame) else None
        )

    def _load(self, partition: Partition, requests: ColumnRequests) -> Rows:
        rows = partition()
        return self._with_constants(rows, [self], [len(rows.frame)], requests) if self._asked(requests) else rows

    def _asked(self, requests: ColumnRequests) -> ColumnRequests:
        return {alias: request for alias, request in requests.items() if request.column in self.constants}

    def _with_constants(self, rows: Rows, files: Sequence[Self], heights: list[int], requests: ColumnRequests) -> Rows:
        values = typed(pl.DataFrame([each.constants for each in files]), self._asked(requests), self.label, 1)
        return Rows(rows.frame.with_columns(values[np.repeat(np.arange(len(files)), heights)]), rows.left_out)


def _typed_rows(
    frame: pl.DataFrame, requests: ColumnRequests, label: str, first_row: int, spelling: Spelling | None
) -> Rows:
    return Rows(typed(frame, requests, label, first_row, spelling or Spelling(lambda: [frame])))


def needed_columns(columns: Sequence[str], requests: ColumnRequests, *, at_least_one: bool = True) -> list[str]:
    """Those of the columns that are needed; if none is, the first, which tells how many rows there are."""
    known = dict.fromkeys(columns)
    wanted = {find_column(request.column, known) for request in requests.values() if request.kind != "origin"}
    return [column for column in columns if column in wanted] or list(columns[:at_least_one])


def all_columns(inputs: Sequence[Input]) -> list[str]:
    """The columns of any of the inputs. A name that a later input spells in another case counts once."""
    if len(inputs) == 1:
        return list(inputs[0].columns)
    columns: list[str] = []
    known: set[str] = set()
    for names in dict.fromkeys(tuple(each.columns) for each in inputs):
        columns += (new := [name for name in names if fold(name) not in known])
        known.update(map(fold, new))
    return columns


def all_partitions(inputs: Sequence[Input], requests: ColumnRequests) -> list[Partition]:
    """The partitions of all the inputs, in order. A cell is read the same way whatever that order is."""
    files = [each for each in inputs if getattr(each, "dialect", None)]
    if not files or (len(inputs) == 1 and not hasattr(inputs[0], "reopen")):
        return _partitions(inputs, requests)
    whole = WholeInput(files, _partitions)
    partitions = whole.around(_partitions, inputs, requests)
    return partitions if len(inputs) == len(partitions) == 1 else [partial(whole.around, each) for each in partitions]


def read_apart() -> NoReturn:
    """In place of the blocks of small files that are read together: a question for one file is put to that file."""
    raise InputError("The files must be read one by one.")


def _partitions(inputs: Sequence[Input], requests: ColumnRequests) -> list[Partition]:
    partitions: list[Partition] = []
    for group in _groups(inputs):
        partitions += group[0].partitions(requests) if len(group) == 1 else [partial(_load_group, group, requests)]
    return partitions


def _groups(inputs: Sequence[Input]) -> Iterator[list[Input]]:
    """Runs of small files, cut into groups of one size, and an even number of them so that no core waits."""
    for small, members in groupby(inputs, lambda each: getattr(each, "size", GROUP_BYTES + 1) <= GROUP_BYTES):
        run: list[Any] = list(members)
        if not small or len(run) == 1:
            yield from ([each] for each in run)
            continue
        *starts, total = accumulate((each.size for each in run), initial=0)
        count = 2 * ceil(total / (2 * GROUP_BYTES)) if total > GROUP_BYTES / 8 else 1
        groups = defaultdict(list)
        for start, each in zip(starts, run, strict=True):
            groups[start * count // (total + 1)].append(each)
        yield from groups.values()


def _load_group(inputs: Sequence[Input], requests: ColumnRequests) -> Rows:
    parts = []
    for _, members in groupby(inputs, lambda each: (type(each), getattr(each, "family", id(each)))):
        first, *others = family = list(members)
        together = None
        if others and hasattr(first, "load_together"):
            with suppress(InputError):
                together = first.load_together(family, requests)
        if together and any(kind == "fault" and together.frame[name].count() for name, (_, kind) in requests.items()):
            # Each error must name its own file.
            together = None
        if together and asks_origin(requests):
            asked = {alias: request for alias, request in requests.items() if request.kind == "origin"}
            origins = pl.concat(partition().frame for each in family for partition in each.partitions(asked))
            together = Rows(together.frame.with_columns(origins)) if len(origins) == len(together.frame) else None
        parts += [together] if together else [partition() for each in family for partition in each.partitions(requests)]
    return Rows.joined(parts)
