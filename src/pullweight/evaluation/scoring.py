"""Scores of games that the model has not seen."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import TypeVar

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

Job = TypeVar("Job")
Result = TypeVar("Result")

TOO_FEW_TO_FIT = "It scores too few rows: once the test games are set aside, its cohorts are too small or lack stats."


def in_steps(description: str, work: Callable[[Job], Result], jobs: Sequence[Job]) -> list[Result]:
    """`work` of each job, on all cores. There are many fits, and each would repeat the same notes."""
    results = []
    with progress.track(description, len(jobs)) as advance, progress.silenced():
        for result in in_threads(work, jobs, uneven=True):
            results.append(result)
            advance(1)
    return results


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


def held_out(dataset: Dataset, methods: Sequence[Method], measured: Measurements) -> HeldOut:
    folds = np.unique(dataset.fold[dataset.tested]).tolist()
    scores = {method.name: np.full(len(dataset), np.nan) for method in methods}
    scorers: dict[str, list[Scorer | str]] = {method.name: [] for method in methods}
    splits = [(dataset[dataset.fold != fold], dataset[(dataset.fold == fold) & dataset.tested]) for fold in folds]

    def score(job: tuple[Method, tuple[Dataset, Dataset]]) -> Scorer | str:
        method, (training, test) = job
        scorer = fitted(method, training.frame)
        scores[method.name][test.place] = scored(scorer, test.frame)
        return scorer

    jobs = list(product(methods, splits))
    for (method, _), scorer in zip(jobs, in_steps("Scoring held-out games", score, jobs), strict=True):
        scorers[method.name].append(scorer)
    names, table, common = comparable(scores | {WIN_RATE: np.where(dataset.tested, dataset.win_rate, np.nan)})
    for name in scores:
        if name not in names:
            faults = (each for each in scorers[name] if isinstance(each, str))
            measured.omit([None], next(faults, TOO_FEW_TO_FIT), name)
    return HeldOut(names, dataset[common], table[:, common], folds, {name: scorers[name] for name in names[:-1]})
