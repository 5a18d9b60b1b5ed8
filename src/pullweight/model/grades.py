"""Rows' scores and all their parts as columns, and back again in place of newer scores."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pullweight.core.arrays import Ints
from pullweight.methods import Baseline, Reason, Scores
from pullweight.model.row_prints import hashed
from pullweight.table import stat_column
from pullweight.table.keys import key_hashes, numbers


def figure_prints(rows: pl.DataFrame, stats: Sequence[str]) -> Ints:
    """A hash of each row's result and stats. It is the same in every release, whatever the last digits' rounding."""
    columns = (numbers(rows.get_column(name)).astype(np.float32) for name in ("outcome", *map(stat_column, stats)))
    return hashed((np.nan_to_num(each, nan=np.inf) + 0).view(np.int32).astype(np.int64) for each in columns)


def named_figures(scores: Scores, stats: Sequence[str]) -> Iterator[tuple[str, NDArray[Any]]]:
    """Each figure that the scores hold for every row. The arrays are views."""
    yield "score", scores.score
    yield from ((f"extra:{name}", values) for name, values in scores.extras.items())
    yield from ((f"term:{name}", values) for name, values in scores.terms.items())
    for name, table in scores.by_stat.items():
        yield from ((f"{name}:{stat}", line) for stat, line in zip(stats, table, strict=True))


def row_keys(rows: pl.DataFrame, figures: Ints) -> Ints:
    """With its `figure_prints` in it, so that a posted row that only borrows a game's id is scored as what it is."""
    ids = [rows.get_column(name).cast(pl.String) for name in ("game", "player")]
    return key_hashes([*ids, pl.Series(figures)])


@dataclass(frozen=True, eq=False)
class Published:
    """The grades that some rows were given earlier."""

    keys: Ints
    """The rows' `row_keys`, in order."""
    grades: pl.DataFrame
    """For each key, the `cohort` and the `named_figures`."""
    printed: Sequence[str]

    def put_into(self, scores: Scores, rows: pl.DataFrame, baseline: Baseline, stats: Sequence[str]) -> None:
        if "game" not in rows or not len(self.keys):
            return
        keys = row_keys(rows, figure_prints(rows, self.printed))
        places = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        known = np.flatnonzero(self.keys[places] == keys)
        places = places[known]
        # A method may repeat one array, or hand out a view of its baseline.
        scores.score, scores.reason, scores.cohort = scores.score.copy(), scores.reason.copy(), scores.cohort.copy()
        for figures in (scores.extras, scores.terms, scores.by_stat):
            figures.update({name: np.array(values) for name, values in figures.items()})
        for name, values in named_figures(scores, stats):
            gap = np.nan if values.dtype.kind == "f" else None
            values[known] = self.grades.get_column(name)[places].to_numpy() if name in self.grades else gap
        scores.reason[known] = Reason.NONE
        # A cohort that the new model lacks gives way to the row's present one.
        labels = baseline.cohorts.labels.to_frame().with_row_index("number").unique("cohort", keep="first")
        then = self.grades.get_column("cohort")[places].replace_strict(labels["cohort"], labels["number"], default=None)
        scores.cohort[known] = np.where(then.is_null(), scores.cohort[known], then.fill_null(0))
