"""Cells that cannot be read, and yet stop nothing: those in rows that `keep` drops, and in `lenient` columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import polars as pl

from pullweight.core.names import fold
from pullweight.core.progress import log
from pullweight.files.cells.spelling import UnreadableCell
from pullweight.files.inputs import Stacked
from pullweight.files.values import TEXT_KINDS
from pullweight.profile import Profile
from pullweight.profile.expression import Formula
from pullweight.table import ColumnRequest, ColumnRequests, Input, Partition, Rows
from pullweight.table.formulas import Compiler

_FAULT = "fault:"
# More than this is no slip, but another way of writing the column.
_MOST_SHARE, _FEW_CELLS = 0.1, 30
_CELLS_NAMED = 5


def tolerated(inputs: Sequence[Input], profile: Profile) -> Sequence[Input]:
    """The inputs, read with as much tolerance as the profile gives."""
    # A related table may have rows that no player's row asks for.
    needed = profile.keep or profile.lenient or profile.has_layout
    return [Tolerant(inputs, profile.keep, profile.lenient)] if needed else inputs


@dataclass(frozen=True)
class Tolerant(Stacked):
    keep: str | None
    lenient: Sequence[str]
    _named: set[str] = field(default_factory=set)

    def partitions(self, requests: ColumnRequests) -> list[Partition]:
        parsed = (request.column for request in requests.values() if request.kind not in TEXT_KINDS)
        faults = {_FAULT + column: ColumnRequest(column, "fault") for column in parsed}
        judge = _Judge(self.keep, self.lenient, requests, self._named)
        return [partial(judge.load, partition) for partition in super().partitions({**requests, **faults})]


@dataclass(frozen=True)
class _Judge:
    keep: str | None
    lenient: Sequence[str]
    requests: ColumnRequests
    named: set[str]

    def load(self, partition: Partition) -> Rows:
        rows = partition()
        columns = rows.frame.get_columns()
        faults = [each for each in columns if each.name not in self.requests]
        for each in faults:
            if each.null_count() < len(each):
                self._settle(each.name.removeprefix(_FAULT), each, rows.frame)
        return Rows(pl.DataFrame([each for each in columns if each.name in self.requests]), rows.left_out)

    def _settle(self, column: str, faults: pl.Series, frame: pl.DataFrame) -> None:
        if self.keep:
            compiler = Compiler([request.column for request in self.requests.values()])
            kept = compiler.compile(Formula(self.keep, "condition")).fill_null(False)
            # A row that is dropped for want of this very cell would be lost to a slip.
            if all(request.column != column for request in compiler.requests.values()):
                faults = faults.filter(frame.with_columns(kept.alias(_FAULT))[_FAULT])
        messages = faults.drop_nulls().unique(maintain_order=True)
        few = faults.count() <= max(_FEW_CELLS, _MOST_SHARE * len(faults))
        if len(messages) and not (few and fold(column) in map(fold, self.lenient)):
            raise UnreadableCell.of(column, messages[0])
        for message in messages.head(_CELLS_NAMED):
            if len(self.named) < _CELLS_NAMED and message not in self.named:
                self.named.add(message)
                log.info("%s It counts as missing, since the column is `lenient`.", message)
