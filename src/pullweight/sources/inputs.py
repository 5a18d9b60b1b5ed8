"""What every source of rows offers, and the simplest one: a table in memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import polars as pl

from pullweight.sources.values import typed
from pullweight.table import Needs, Piece, Rows
from pullweight.table.pieces import slices


class Input(Protocol):
    """One file or table, or a provider's view of several."""

    @property
    def label(self) -> str:
        """What to call it in a message."""

    @property
    def columns(self) -> Sequence[str]: ...

    def pieces(self, needs: Needs) -> list[Piece]:
        """The rows in order, in pieces of bounded size. A needed column that this input lacks is null."""


def all_columns(inputs: Sequence[Input]) -> list[str]:
    return list(dict.fromkeys(column for each in inputs for column in each.columns))


def all_pieces(inputs: Sequence[Input], needs: Needs) -> list[Piece]:
    return [piece for each in inputs for piece in each.pieces(needs)]


@dataclass(frozen=True)
class FrameInput:
    frame: pl.DataFrame
    label: str = "the table"

    @property
    def columns(self) -> Sequence[str]:
        return self.frame.columns

    def pieces(self, needs: Needs) -> list[Piece]:
        pieces: list[Piece] = []
        first_row = 1
        for batch in slices(self.frame):
            pieces.append(partial(_typed_rows, batch, needs, self.label, first_row))
            first_row += batch.height
        return pieces


def _typed_rows(frame: pl.DataFrame, needs: Needs, label: str, first_row: int) -> Rows:
    return Rows(typed(frame, needs, label, first_row))
