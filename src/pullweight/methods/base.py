"""What a method is: it sums up a sample, solves that for a baseline, and scores rows against the baseline."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import Any, ClassVar, Protocol

import numpy as np
import polars as pl
from msgspec import Struct, structs
from numpy.typing import NDArray

from pullweight.core.arrays import Floats, Ints
from pullweight.core.errors import ModelError, UsageError
from pullweight.methods.cohorts import Cohorts
from pullweight.profile import Profile
from pullweight.table import stat_column
from pullweight.table.keys import per_game


class Options(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    literal: bool = False
    degree: int | None = None


class Reason(IntEnum):
    """Why a row has no score."""

    NONE = 0
    NO_COHORT = 1
    FEW_STATS = 2
    NO_OUTCOME = 3
    NO_WEIGHT = 4
    DIVISOR_NOT_POSITIVE = 5
    TOO_LARGE = 6

    def __str__(self) -> str:
        return (
            "",
            "its cohort is unknown, too small, or has only one outcome",
            "too few stats",
            "no outcome",
            "none of its stats has any weight in its cohort",
            "the correlations with winning in its cohort do not sum to more than 0",
            "its values are too large",
        )[self]


@dataclass
class Baseline:
    """What a method has learnt. All of it goes into the model file."""

    cohorts: Cohorts
    arrays: dict[str, NDArray[Any]]
    labels: dict[str, list[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    prepared: Any = None
    """Whatever the method works out from the arrays to score faster. It is not saved."""

    def expect(self, **shapes: tuple[int, ...]) -> None:
        """Refuse arrays of other shapes: compiled loops do not check their bounds."""
        for name, shape in shapes.items():
            array = self.arrays.get(name)
            if array is None or array.shape != shape or array.dtype != np.float64:
                raise ModelError(f"its table {name!r} is missing or has the wrong shape")


@dataclass
class Scores:
    """A batch of scored rows. Tables by stat are [stat, row], with NaN where a stat did not count."""

    cohort: Ints
    """The index in the baseline's cohorts, or -1."""
    score: Floats
    """Unrounded; NaN without a score."""
    reason: NDArray[np.uint8]
    extras: dict[str, Floats] = field(default_factory=dict)
    """Further output columns, which are averaged like the score."""
    by_stat: dict[str, NDArray[Any]] = field(default_factory=dict)
    """On request: `typical`, `standing`, `weight` and `part`, then anything else that explains a stat."""
    terms: dict[str, Floats] = field(default_factory=dict)
    """On request: figures that explain the row as a whole."""


class PartialFit(Protocol):
    """Sums up the batches of one thread or worker."""

    def add(self, frame: pl.DataFrame) -> None: ...

    def result(self) -> Any:
        """The summary, which can be pickled."""


class Method(ABC):
    name: ClassVar[str]
    title: ClassVar[str]
    measures: ClassVar[str]
    """One line on what the score means."""
    standing: ClassVar[str]
    """What a stat's standing is."""
    options_taken: ClassVar[tuple[str, ...]] = ()
    decimals: ClassVar[int] = 0
    """How precisely to show a score."""
    neutral: ClassVar[float] = 0.0
    """The standing of a typical value."""
    rounds_rows: ClassVar[bool] = False
    picks_best: ClassVar[bool] = True
    """Whether the highest score may be called the best player of a game or series."""
    degree: int = 1
    """Of the polynomials in the stats."""

    def __init__(self, profile: Profile, options: Options) -> None:
        for option, value in structs.asdict(options).items():
            if value is not getattr(Options(), option) and option not in self.options_taken:
                raise UsageError(f"{self.title} has no option `{option}`.")
        self.profile = profile
        self.options = options

    @property
    def stats(self) -> list[str]:
        """The stats that the tables of `Scores` are about."""
        return list(self.profile.stats)

    @cached_property
    def input_profile(self) -> Profile:
        """The profile without other methods' sections, whose columns would be worked out for nothing."""
        own = {name: section for name, section in self.profile.sections.items() if name == self.name}
        return self.profile if own == self.profile.sections else structs.replace(self.profile, sections=own)

    def values(self, frame: pl.DataFrame) -> Floats:
        """[stat, row]: the values of `stats` per game. One that is not the profile's is the outcome."""
        return per_game(frame, [stat_column(stat) if stat in self.profile.stats else "outcome" for stat in self.stats])

    def check_table(self, profile: Profile) -> None:  # noqa: B027
        """Raise `ModelError` if rows that were read by another profile, with the same stats, cannot be scored."""

    @abstractmethod
    def partial_fit(self) -> PartialFit: ...

    @abstractmethod
    def merge(self, summaries: Sequence[Any]) -> Any:
        """One summary from those of several gatherers."""

    @abstractmethod
    def solve(self, summary: Any) -> Baseline: ...

    @abstractmethod
    def check(self, baseline: Baseline) -> None:
        """Raise `ModelError` unless a loaded baseline is safe to score with."""

    @abstractmethod
    def score(self, baseline: Baseline, frame: pl.DataFrame, *, explain: bool = False) -> Scores:
        """Score canonical rows, each without regard to the others."""

    def reasons(self, cohort: Ints, values: Sequence[pl.Series]) -> NDArray[np.uint8]:
        """The reasons that all methods share: no cohort, or too few of the stats in `values`."""
        reason = (cohort < 0).view(np.uint8)
        gaps = [column.is_null() for column in values if column.has_nulls()]
        spare = len(values) - self.profile.stats_needed
        if len(gaps) > spare:
            missing = np.sum([gap.to_numpy() for gap in gaps], axis=0, dtype=np.uint8)
            reason[missing > spare] = Reason.FEW_STATS
        return reason
