"""What a method is: it sums up a sample, solves that for a baseline, and scores rows against the baseline."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import Any, ClassVar, Protocol

import numpy as np
import polars as pl
from msgspec import Struct, structs
from numpy.typing import NDArray

from pullweight.core.arrays import Flags, Floats, Ints
from pullweight.core.errors import ModelError, UsageError
from pullweight.methods.cohorts import Cohorts
from pullweight.methods.summaries import CohortSummary, StatSummary, histogram
from pullweight.profile import Profile, read_section
from pullweight.stats.groups import group_means
from pullweight.table import cohort_columns, stat_column
from pullweight.table.keys import per_game


class Options(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    literal: bool = False
    degree: int | None = None


class NoSettings(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Reason(IntEnum):
    """Why a row has no score. `Method.reason_texts` has the words."""

    NONE = 0
    NO_COHORT = 1
    FEW_STATS = 2
    NO_OUTCOME = 3
    NO_WEIGHT = 4
    TOO_LARGE = 5
    CUT_GAME = 6
    OWN = 7
    """The first of a method's `own_reasons`."""


_REASON_TEXTS = (
    "",
    "its cohort is unknown, too small, or has only one outcome",
    "too few stats",
    "no outcome",
    "none of its stats has any weight in its cohort",
    "its values are too large",
    "its opponents or team-mates are not in the input",
)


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

    @classmethod
    def joined(cls, batches: Sequence["Scores"]) -> "Scores":
        def join(pieces: Sequence[Any]) -> Any:
            if isinstance(pieces[0], dict):
                return {name: join([piece[name] for piece in pieces]) for name in pieces[0]}
            return np.concatenate(pieces, axis=-1)

        return cls(**join([vars(batch) for batch in batches]))


class PartialFit(Protocol):
    """Sums up batches of canonical rows, for one process."""

    def add(self, frame: pl.DataFrame, share: int = 0) -> None:
        """Threads add at the same time, each under its own number."""

    def result(self) -> Any:
        """The summary, which can be pickled."""


class KeptRows:
    """The partial fit of a method that needs the rows themselves. Its summary is a frame."""

    def __init__(self, columns: Collection[str] | None = None) -> None:
        self._columns = columns
        self._shares: dict[int, list[pl.DataFrame]] = {}

    def add(self, frame: pl.DataFrame, share: int = 0) -> None:
        kept = [column for column in frame if self._columns is None or column.name in self._columns]
        self._shares.setdefault(share, []).append(pl.DataFrame(kept))

    def result(self) -> pl.DataFrame:
        return stacked([frame for share in sorted(self._shares) for frame in self._shares[share]])


def stacked(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(frames, how="diagonal_relaxed") if frames else pl.DataFrame()


class Method(ABC):
    """A way to score rows. Everything else in pullweight knows a method only through this class.

    A subclass sets `name`, `title` and `measures`, and writes `solve` and `score`. One that can learn from each
    cohort's means and correlations is shorter still as a `sums.MomentMethod`, and then streams and merges.
    """

    name: ClassVar[str]
    """As in `METHODS`. A profile's section of this name is the method's own."""
    title: ClassVar[str]
    measures: ClassVar[str]
    """One line on what the score means."""
    article: ClassVar[str] = ""
    """What goes before the title in a sentence."""
    author: ClassVar[str] = ""
    caution: ClassVar[str] = ""
    """A sentence that goes with any advice to use it."""
    replaces: ClassVar[str] = ""
    """The method that it was published as being harder to farm than."""
    for_one_game: ClassVar[bool] = False
    """If so, nobody misses it where it does not suit the profile."""

    standing_name: ClassVar[str] = "z"
    """What a stat's standing is."""
    neutral: ClassVar[float] = 0.0
    """The standing of a typical value."""
    typical_score: ClassVar[float] = 0.0
    """That of a row whose every value is typical. Unless it is 0, players need not average it."""
    decimals: ClassVar[int] = 0
    """How precisely to show a score."""
    rounds_rows: ClassVar[bool] = False
    picks_best: ClassVar[bool] = True
    """Whether better stats score higher, so that the highest score may be called the best player of a game."""
    draws_predictions: ClassVar[bool] = False
    """Whether its cohort summaries show the win rate that each stat predicts."""

    weights_are_shares: ClassVar[bool] = False
    """Whether a row's weights add up to 1."""
    bands: ClassVar[tuple[tuple[float, str], ...]] = ()
    """Where each band of scores starts, and the colour that its players know it by."""
    adjustment: ClassVar[str] = ""
    """What to call the rest of the score, if there is more to it than the sum of the `unadjusted_parts`."""
    unadjusted: ClassVar[str] = "The stats together"
    """What to call that sum."""

    settings: ClassVar[type[Struct]] = NoSettings
    """What its section of a profile may hold, beyond the keys of `OwnStats`."""
    options_taken: ClassVar[tuple[str, ...]] = ()
    own_reasons: ClassVar[tuple[str, ...]] = ()
    smallest_sample: ClassVar[int | None] = None
    """The rows of a cohort that it can work from, if that is fewer than the profile's `min_rows`."""
    fewest_players: ClassVar[int] = 1
    """In a sample, for the scores to mean what they say."""
    other_baseline: ClassVar[str] = "a --model that was fitted on more"
    """What to use where the sample is too small."""
    rows_at_once: ClassVar[int | None] = None
    """More rows than this are scored in slices, on all cores. It suits array code, whose tables then stay in cache."""
    degree: int = 1
    """Of the polynomials in the stats."""

    def __init__(self, profile: Profile, options: Options) -> None:
        for option, value in structs.asdict(options).items():
            if value is not getattr(Options(), option) and option not in self.options_taken:
                raise UsageError(f"{self.title} has no option `{option}`.")
        self.whole_profile = profile
        """As it was given, so that a saved model's can serve other methods too."""
        self.profile = profile.for_method(self.name)
        """With this method's stats and section alone. Reading by it works out no column for nothing."""
        if why := self.unsuited(self.profile):
            raise UsageError(why)
        read_section(self.profile, self.name, self.settings)
        self.options = options

    @classmethod
    def unsuited(cls, profile: Profile) -> str | None:
        """Why it cannot score this profile's rows, if it cannot."""
        return None

    @classmethod
    def fewest_rows(cls, profile: Profile) -> int:
        """What a widest cohort needs, to be fitted."""
        return min(profile.min_rows, cls.smallest_sample or profile.min_rows)

    @classmethod
    def in_sentence(cls) -> str:
        return f"{cls.article} {cls.title}".lstrip()

    @classmethod
    def reason_texts(cls) -> tuple[str, ...]:
        """The words for each code of `Scores.reason`."""
        return *_REASON_TEXTS, *cls.own_reasons

    @property
    def stats(self) -> list[str]:
        """The stats that the tables of `Scores` are about."""
        return list(self.profile.stats)

    @cached_property
    def signs(self) -> Floats:
        """[stat]: 1 where the profile says that higher is better, and -1 for lower. Otherwise, or if literal, 0."""
        stated = {} if self.options.literal else self.profile.directions
        return np.array([{"higher": 1.0, "lower": -1.0}.get(stated.get(stat, ""), 0.0) for stat in self.profile.stats])

    def values(self, frame: pl.DataFrame) -> Floats:
        """[stat, row]: the values of `stats` per game. One that is not the profile's is the outcome."""
        return per_game(frame, [stat_column(stat) if stat in self.profile.stats else "outcome" for stat in self.stats])

    def check_table(self, profile: Profile) -> None:  # noqa: B027
        """Raise `ModelError` if rows that were read by another profile, with the same stats, cannot be scored."""

    def partial_fit(self) -> PartialFit:
        return KeptRows()

    def merge(self, summaries: Sequence[Any]) -> Any:
        """One summary from those of several partial fits."""
        return stacked(summaries)

    @abstractmethod
    def solve(self, summary: Any) -> Baseline: ...

    def from_means(self, cohorts: Cohorts, means: Mapping[str, Floats]) -> Baseline:
        """A baseline from published means per game of the stats and `outcome`, if those are all that it needs."""
        raise ModelError(f"holds only means, and {self.in_sentence()} needs more")

    def check(self, baseline: Baseline) -> None:  # noqa: B027
        """Raise `ModelError` unless a loaded baseline is safe to score with."""

    def largest_values(self, baseline: Baseline, summary: Any) -> Floats | None:
        """[the profile's stat]: the largest magnitudes per game in the sample, for a model that has no limits."""
        return None

    def cohort_of(self, baseline: Baseline, frame: pl.DataFrame) -> Ints:
        """Each row's own cohort in the baseline, or else its nearest parent, or else -1."""
        return baseline.cohorts.locate(frame, cohort_columns(self.profile))

    @abstractmethod
    def score(self, baseline: Baseline, frame: pl.DataFrame, *, explain: bool = False) -> Scores:
        """Score canonical rows, each without regard to the others."""

    def weighted_sum(self, cohort: Ints, typical: Floats, standing: Floats, weight: Floats, explain: bool) -> Scores:
        """The scores of a method that adds up standings times weights. Tables are [stat, row], with NaN for gaps."""
        part = standing * weight
        counted = (~np.isnan(part)).sum(axis=0)
        reason = np.select([cohort < 0, counted < self.profile.stats_needed], [Reason.NO_COHORT, Reason.FEW_STATS])
        scores = Scores(cohort, np.where(reason == 0, np.nansum(part, axis=0), np.nan), reason.astype(np.uint8))
        if explain:
            scores.by_stat = {"typical": typical, "standing": standing, "weight": weight, "part": part}
        return scores

    def totals(self, score: Floats, games: Floats) -> dict[str, Floats]:
        """Further columns of a leaderboard, from each player's mean score over so many games."""
        return {}

    def worths(self, baseline: Baseline, cohort: int) -> dict[str, float]:
        """The points for one more of each stat, in its own units, if that is the same at any value."""
        return {}

    def overall_standing(self, means: Mapping[str, Floats]) -> Floats:
        """The standing over several games, from the means of `value` and of the tables of `Scores.by_stat`."""
        return means["standing"]

    def effects(self, tables: Mapping[str, Floats]) -> Floats:
        """What each stat adds beyond what a typical value would, from such tables or means, with `part` as `points`."""
        return (tables["standing"] - self.neutral) * tables["weight"] if self.neutral else tables["points"]

    def unadjusted_parts(self, by_stat: Mapping[str, Floats]) -> Floats:
        """[stat, row]: what each stat adds before any `adjustment`, from the tables of `Scores.by_stat`."""
        return by_stat["part"]

    def describe_terms(self, terms: Mapping[str, float]) -> str:
        """A sentence on the means of `Scores.terms`, which are given in order under their labels."""
        return ", ".join(f"{label} {value:z.2f}" for label, value in terms.items())

    def in_sample(self, baseline: Baseline, frame: pl.DataFrame) -> Flags:
        """Which of the rows that it was given a fit would use."""
        return np.ones(frame.height, bool)

    def cohort_summary(self, baseline: Baseline, cohort: int, rows: pl.DataFrame) -> CohortSummary:
        """What a page shows of a cohort, beside some of its rows. By default, what their explanations say."""
        tables = self.score(baseline, rows, explain=True).by_stat
        typical = group_means(np.zeros(rows.height, np.intp), tables["typical"], rows["games"].to_numpy())[:, 0]
        weights = np.nan_to_num(tables["weight"][:, np.isfinite(tables["weight"]).sum(axis=0).argmax()])
        figures = zip(self.stats, self.values(rows), typical, weights, strict=True)
        return CohortSummary([StatSummary(stat, histogram(values, rows), *rest) for stat, values, *rest in figures])

    def reasons(self, cohort: Ints, values: Sequence[pl.Series]) -> NDArray[np.uint8]:
        """The reasons that all methods share: no cohort, or too few of the stats in `values`."""
        reason = (cohort < 0).view(np.uint8)
        gaps = [column.is_null() for column in values if column.has_nulls()]
        spare = len(values) - self.profile.stats_needed
        if len(gaps) > spare:
            missing = np.sum([gap.to_numpy() for gap in gaps], axis=0, dtype=np.uint8)
            reason[missing > spare] = Reason.FEW_STATS
        return reason
