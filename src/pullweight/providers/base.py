"""What a provider is: something that detects input in its own format, and gives a corrected view of it."""

import os
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from pullweight.core.arrays import Floats
from pullweight.core.errors import UsageError
from pullweight.files.formats.json_input import JsonInput
from pullweight.table import ColumnRequest, ColumnRequests, Input, Partition
from pullweight.table.selection import Moment, Where

ORIGIN = "row:origin"


class View(ABC):
    """A provider's rows as one `Input`, with the columns that its profile needs."""

    label: str
    """What to call it in a message."""
    notes: Sequence[str] = ()
    """What to tell the user on reading it."""
    own_names: Mapping[str, str] = MappingProxyType({})
    """The user's own name for each column that the view renames."""
    baseline_columns: Sequence[str] = ()
    """The columns that `baseline_filter` may use. They are read with the others, which saves a second reading."""

    @property
    @abstractmethod
    def columns(self) -> Sequence[str]: ...

    @abstractmethod
    def partitions(self, requests: ColumnRequests) -> list[Partition]:
        """The rows, as `Input.partitions` gives them. An `origin` must name a place in the user's own data."""

    def baseline_filter(self, filtered: Collection[str]) -> Where | None:
        """Which rows a fit should use, if others would bias it. The user has already `filtered` on some columns."""
        return None

    def narrowed(self, where: Mapping[str, Sequence[str]]) -> "View":
        """A view that skips rows which cannot pass these filters, where that is quicker than reading them."""
        return self

    def session(self, start: Moment | timedelta, until: Moment | None) -> "View":
        """A view of what was played in a period, for data that holds snapshots of totals."""
        raise no_sessions()


class Detected(NamedTuple):
    view: View
    others: Sequence[Input]
    """The inputs that are left for other providers. A store is always left, as it can hold several games."""


class Averages(NamedTuple):
    """Expected values that a provider publishes, which stand in for a model."""

    profile: str | Path
    method: str
    """The name of the method that they are published for."""
    cohorts: list[tuple[str, ...]]
    rows: list[int]
    """How many players are behind each cohort."""
    means: dict[str, Floats]
    """Each cohort's mean per game, by stat and for `outcome`. NaN where the file lacks one."""


class Provider(ABC):
    """A format that needs no `--profile`. `detection.PROVIDERS` lists them all.

    Every input is shown to `detect`, so it should import little, and read little, until it sees its own format.
    """

    profile: str | Path
    """A built-in profile's name, or a TOML file. The views of providers with one profile are read together."""

    @abstractmethod
    def detect(self, inputs: Sequence[Input]) -> Detected | None:
        """A view of those of the inputs that are in this format, if any are."""

    def own_columns(self) -> list[ColumnRequest]:
        """What users' rows hold, if the profile reads columns that only the view can work out."""
        return []

    def lacking(self, columns: Sequence[str]) -> list[str]:
        """Which of its `own_columns` would have made `detect` take rows with these."""
        return []

    def averages(self, path: Path) -> Averages | None:
        """The expected values in a file that was given as a model, if it is this provider's."""
        return None


class StoreInput:
    """A store. It has no columns until a provider reads it."""

    columns: Sequence[str] = ()

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        from pullweight.store import Store

        self.label = str(folder)
        self.store = Store(folder)

    def partitions(self, requests: ColumnRequests) -> list[Partition]:
        return []


def is_table(source: Input) -> bool:
    """Whether an input is rows and columns for certain, as a store or a JSON document is not."""
    return not isinstance(source, JsonInput | StoreInput)


def with_own_origins(requests: ColumnRequests) -> ColumnRequests:
    """The requests for a frame that a provider has made, and whose column `ORIGIN` says where its rows are from."""
    return {alias: ColumnRequest(ORIGIN, "raw") if each.kind == "origin" else each for alias, each in requests.items()}


def no_sessions() -> UsageError:
    return UsageError(
        "A session is the difference between snapshots of players' totals, which this input does not hold. "
        "Choose games by date with `since`."
    )
