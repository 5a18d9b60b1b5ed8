"""What the providers share: each claims the inputs that are in its format, and leaves the others."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from typing import Any, NamedTuple, TypeVar

import msgspec

from pullweight.core import progress
from pullweight.core.errors import InputError
from pullweight.files.formats.json_input import JsonInput
from pullweight.table import ColumnRequests, Input, Partition
from pullweight.table.partitions import in_threads
from pullweight.table.selection import Moment, Where

Result = TypeVar("Result")


class Claim(NamedTuple):
    view: Input | None
    """The provider's rows, with the columns of a built-in profile."""
    others: Sequence[Input]


class SnapshotInput(ABC):
    """A view of snapshots of players' totals."""

    notes: Sequence[str]
    """What to tell the user on reading it."""

    @abstractmethod
    def fair_sample(self) -> Where | None:
        """The filter for the rows that a baseline should come from, if not from all."""

    @abstractmethod
    def scoped(
        self, where: Mapping[str, Sequence[str]], session: Moment | timedelta | None, until: Moment | None
    ) -> Input:
        """The view for a session and the players that the filters may pass; itself if that is everything."""


class StoreInput:
    """A store. It has no columns until a provider reads it."""

    columns: Sequence[str] = ()

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        from pullweight.store import Store

        self.label = str(folder)
        self.store = Store(folder)
        self.is_empty = not (self.store.has_snapshots or self.store.has_matches)

    def partitions(self, requests: ColumnRequests) -> list[Partition]:
        return []


def is_table(source: Input) -> bool:
    """Whether an input is rows and columns for certain, as a store or a JSON document is not."""
    return not isinstance(source, JsonInput | StoreInput)


def decode_each(
    inputs: Sequence[Input], shape: Any, depths: str, digest: Callable[[Any, str], Result]
) -> tuple[list[Result], list[Input]]:
    """`digest(document, label)` of each JSON input that has this msgspec `shape`, and the inputs that do not.

    `depths` is a pattern for the paths that only this format has. A fault there means damage, not another format.
    """

    def decode(source: Input) -> Result | None:
        try:
            return digest(source.decoded(shape), source.label) if isinstance(source, JsonInput) else None
        except msgspec.ValidationError as error:
            if re.search(depths, str(error)):
                raise InputError(f"{source.label} is damaged: {error}.") from None
            return None

    if not any(isinstance(source, JsonInput) for source in inputs):
        return [], list(inputs)
    digests, others = [], []
    with progress.track("Reading JSON", len(inputs)) as advance:
        for source, result in zip(inputs, in_threads(decode, inputs), strict=True):
            if result is None:
                others.append(source)
            else:
                digests.append(result)
            advance(1)
    return digests, others
