"""Scores beside the rows that they belong to."""

import weakref
from collections import Counter
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pullweight.core.errors import ModelError
from pullweight.core.names import listed
from pullweight.methods import Baseline, Method, Reason, Scores
from pullweight.model.grades import Published
from pullweight.model.picks import with_pick_names
from pullweight.profile import Profile
from pullweight.table.layout import TEXT_COLUMNS, incomplete_column
from pullweight.table.partitions import in_threads

_LARGEST_SCORE = 1e15
_ROW_COLUMNS = {*TEXT_COLUMNS, "date", "games", "cohort", "score", "expected", "reason"}


def column(name: str, values: NDArray[Any]) -> pl.Series:
    """An array as a column, with null for NaN."""
    if values.dtype.kind in "OU":
        return pl.Series(name, values.tolist(), pl.String)
    return pl.Series(name, values, nan_to_null=bool(np.isnan(values).any()))


def identity(frame: pl.DataFrame, *others: str) -> list[pl.Series]:
    """`player` and `name` as text, and those of `others` that the table has. `team` is the team's name if known."""
    player = frame.get_column("player").cast(pl.String)
    name = frame.get_column("name", default=player).cast(pl.String).alias("name")
    name = name.fill_null(player) if name.has_nulls() else name
    sources = {key: "team_name" if key == "team" and "team_name" in frame else key for key in others}
    found = [frame.get_column(source).alias(key) for key, source in sources.items() if source in frame]
    return [player, name, *(each if each.name == "date" else each.cast(pl.String) for each in found)]


def whole_games(games: pl.Series) -> pl.Series:
    """Games as integers, unless the input counts fractions of them."""
    exact = games.to_numpy()
    with np.errstate(invalid="ignore"):
        whole = exact.astype(np.int64)
    return pl.Series(games.name, whole) if np.array_equal(whole, exact) else games


@cache
def _reasons(texts: tuple[str, ...]) -> pl.Series:
    return pl.Series("reason", [text or None for text in texts])


class ScoredSample:
    """The scores that a fit gave its sample, while those rows are in use. Most fits go on to score the same rows."""

    def __init__(self, frame: pl.DataFrame | None = None, scores: Scores | None = None) -> None:
        self._frame, self._scores = None if frame is None else weakref.ref(frame), scores

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return ScoredSample, ()

    def scores_of(self, frame: pl.DataFrame) -> Scores | None:
        return deepcopy(self._scores) if self._frame and self._frame() is frame else None


@dataclass(frozen=True)
class Scorer:
    """A method with its baseline."""

    method: Method
    baseline: Baseline
    sample: ScoredSample = field(default_factory=ScoredSample)
    published: Published | None = None
    """Earlier grades, which take the place of its own."""

    def scores(self, frame: pl.DataFrame, *, explain: bool = False) -> Scores:
        scores = (None if explain else self.sample.scores_of(frame)) or self._own_scores(frame, explain)
        if self.published:
            self.published.put_into(scores, frame, self.baseline, self.method.stats)
        return scores

    def _own_scores(self, frame: pl.DataFrame, explain: bool) -> Scores:
        score, most = partial(self.method.score, self.baseline, explain=explain), self.method.rows_at_once
        slices = list(frame.iter_slices(most)) if most and frame.height > most else []
        scores = Scores.joined(list(in_threads(score, slices))) if slices else score(frame)
        if frame.height and not max(np.fmax.reduce(scores.score), -np.fmin.reduce(scores.score)) < _LARGEST_SCORE:
            absurd = ~(np.abs(scores.score) < _LARGEST_SCORE) & (scores.reason == Reason.NONE.value)
            scores.reason[absurd], scores.score[absurd] = Reason.TOO_LARGE, np.nan
        for name in (incomplete_column(), incomplete_column(self.method.name)):
            if name in frame and (cut := frame.get_column(name)).any():
                rows = cut.arg_true().to_numpy()
                scores.reason[rows] = Reason.CUT_GAME
                for figures in (scores.score, *scores.extras.values()):
                    figures[rows] = np.nan
        if explain:
            lacking = scores.reason != Reason.NONE
            for table in scores.by_stat.values():
                table[:, lacking] = np.nan if table.dtype.kind == "f" else None
        return scores

    def unscored(self, reason: NDArray[np.uint8]) -> Counter[str]:
        """How many rows have no score, by reason."""
        counts, texts = np.bincount(reason[reason > 0]) if reason.any() else (), self.method.reason_texts()
        return Counter({texts[code]: int(count) for code, count in enumerate(counts) if count})

    def rows(self, frame: pl.DataFrame, parts: bool = False, profile: Profile | None = None) -> pl.DataFrame:
        """The `per="row"` table for one batch, which was read by the model's profile or the given one."""
        named = (profile or self.method.profile).columns
        scores = self.scores(frame, explain=parts)
        score = column("score", scores.score)
        columns = identity(frame, "game", "date", "team", "role", "league")
        if pick := named.pick:
            frame = with_pick_names(frame, self.method.profile, self.baseline.cohorts.names)
            name = pick if pick.isidentifier() and pick not in _ROW_COLUMNS else "pick"
            columns.append(
                frame.get_column("pick", default=pl.repeat(None, frame.height, eager=True)).cast(pl.String).alias(name)
            )
        if named.games:
            columns.append(whole_games(frame.get_column("games")))
        columns += [
            self.baseline.cohorts.named(scores.cohort, frame.get_column("pick", default=None)),
            self.as_shown(score),
            *(column(name, values) for name, values in scores.extras.items()),
            _reasons(self.method.reason_texts())[scores.reason],
            *self.parts(scores),
        ]
        return pl.DataFrame(columns)

    def misfit(self) -> ModelError:
        """The error for a table in which no row has a cohort that the model knows."""
        known = listed(self.baseline.cohorts.labels[:-1])
        return ModelError(f"No row gets a score from this model. Its cohorts are {known}.")

    def as_shown(self, score: pl.Series) -> pl.Series:
        """Rows' scores, rounded if the method says so."""
        return score.round().cast(pl.Int64, strict=False) if self.method.rounds_rows else score

    def parts(self, scores: Scores) -> list[pl.Series]:
        """Each stat's standing and the points that it adds, if the scores were explained."""
        return [
            column(f"{stat}_{figure}", scores.by_stat[figure][index])
            for index, stat in enumerate(self.method.stats if scores.by_stat else ())
            for figure in ("standing", "part")
        ]
