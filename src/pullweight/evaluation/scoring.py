"""Scores of games that the model has not seen."""

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
import polars as pl

from pullweight.core import progress
from pullweight.core.arrays import Flags, Floats
from pullweight.core.errors import InputError
from pullweight.evaluation.dataset import Dataset
from pullweight.evaluation.measurements import Measurements
from pullweight.evaluation.measures import WIN_RATE
from pullweight.methods import Method, Reason
from pullweight.model.scorer import Scorer
from pullweight.table.partitions import in_threads, slices

Job = Callable[[], None]

TOO_FEW_TO_FIT = "It scores too few rows: once the test games are set aside, its cohorts are too small or lack stats."


def work_through(description: str, jobs: Sequence[Job]) -> None:
    """Do the jobs on all cores. There are many fits, and each would repeat the same notes."""
    with progress.track(description, len(jobs)) as advance, progress.silenced():
        for _ in in_threads(operator.call, jobs, uneven=True):
            advance(1)


def fitted(method: Method, frame: pl.DataFrame) -> Scorer | str:
    """The method fitted on these rows, or why it cannot be."""
    if frame.is_empty():
        return TOO_FEW_TO_FIT
    if method.fewest_players > 1 and frame["player"].n_unique() < method.fewest_players:
        return f"It needs {method.fewest_players} players to fit on, once those that it is tested on are set aside."
    partial_fit = method.partial_fit()
    try:
        for batch in slices(frame):
            partial_fit.add(batch)
        baseline = method.solve(partial_fit.result())
    except InputError as error:
        return str(error)
    return Scorer(method, baseline) if len(baseline.cohorts) else TOO_FEW_TO_FIT


def scored(scorer: Scorer | str, frame: pl.DataFrame) -> Floats:
    """Each row's unrounded score, or NaN."""
    if isinstance(scorer, str) or frame.is_empty():
        return np.full(frame.height, np.nan)
    batches = [scorer.scores(batch) for batch in slices(frame)]
    return np.concatenate([np.where(each.reason == Reason.NONE, each.score, np.nan) for each in batches])


def comparable(values: Mapping[str, Floats]) -> tuple[list[str], Floats, Flags]:
    """The methods that can be compared, their values, and where all of them have one.

    A method that has under half as many values as another is left out, lest it take the others' away.
    """
    counts = {name: int(np.isfinite(each).sum()) for name, each in values.items()}
    most = max((count for name, count in counts.items() if name != WIN_RATE), default=0)
    names = [name for name, count in counts.items() if name == WIN_RATE or 2 * count > most]
    table = np.array([values[name] for name in names])
    return names, table, np.isfinite(table).all(axis=0)


@dataclass(frozen=True)
class HeldOut:
    """The tested rows that every method scores, each by a fit to the other folds."""

    methods: list[str]
    rows: Dataset
    scores: Floats
    """[method, row]"""
    folds: list[int]
    scorers: dict[str, list[Scorer | str]]
    """For each method, the fit that did not see each of the folds."""


class CrossValidation:
    """Once its `jobs` are done, each method has scored each fold by a fit to the others."""

    def __init__(self, dataset: Dataset, methods: Sequence[Method]) -> None:
        self._dataset, self._folds = dataset, np.unique(dataset.fold[dataset.tested]).tolist()
        self._scores = {method.name: np.full(len(dataset), np.nan) for method in methods}
        self._scorers: dict[tuple[str, int], Scorer | str] = {}
        self._splits = {
            fold: (dataset[dataset.fold != fold], dataset[(dataset.fold == fold) & dataset.tested])
            for fold in self._folds
        }
        self.jobs: list[Job] = [partial(self._score, *each) for each in product(methods, self._folds)]

    def _score(self, method: Method, fold: int) -> None:
        training, test = self._splits[fold]
        scorer = self._scorers[method.name, fold] = fitted(method, training.frame)
        self._scores[method.name][test.place] = scored(scorer, test.frame)

    def held_out(self, measured: Measurements) -> HeldOut:
        dataset = self._dataset
        self._splits.clear()
        scorers = {name: [self._scorers[name, fold] for fold in self._folds] for name in self._scores}
        names, table, common = comparable(self._scores | {WIN_RATE: np.where(dataset.tested, dataset.win_rate, np.nan)})
        for name in scorers:
            if name not in names:
                faults = (each for each in scorers[name] if isinstance(each, str))
                measured.omit([None], next(faults, TOO_FEW_TO_FIT), name)
        return HeldOut(names, dataset[common], table[:, common], self._folds, {n: scorers[n] for n in names[:-1]})
