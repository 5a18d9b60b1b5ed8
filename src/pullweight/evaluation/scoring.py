"""Scores of games that the model has not seen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from pullweight.core import progress
from pullweight.core.arrays import Flags, Floats
from pullweight.core.errors import InputError
from pullweight.evaluation.findings import Findings
from pullweight.evaluation.measures import WIN_RATE
from pullweight.evaluation.sample import Sample
from pullweight.methods import Method, Reason
from pullweight.model.scorer import Scorer
from pullweight.table.partitions import slices

TOO_FEW_TO_FIT = "It scores too few rows: once the test games are set aside, its cohorts are too small or lack stats."


def fitted(method: Method, frame: pl.DataFrame) -> Scorer | str:
    """The method fitted on these rows, or why it cannot be."""
    if frame.is_empty():
        return TOO_FEW_TO_FIT
    partial_fit = method.partial_fit()
    try:
        for batch in slices(frame):
            partial_fit.add(batch)
        with progress.silenced():
            baseline = method.solve(method.merge([partial_fit.result()]))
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
    rows: Sample
    scores: Floats
    """[method, row]"""
    folds: list[int]
    scorers: dict[str, list[Scorer | str]]
    """For each method, the fit that did not see each of the folds."""


def held_out(sample: Sample, methods: Sequence[Method], findings: Findings) -> HeldOut:
    folds = np.unique(sample.fold[sample.tested]).tolist()
    scores = {method.name: np.full(sample.frame.height, np.nan) for method in methods}
    scorers: dict[str, list[Scorer | str]] = {method.name: [] for method in methods}
    with progress.track("Scoring held-out games", len(folds)) as advance:
        for fold in folds:
            wanted = (sample.fold == fold) & sample.tested
            training, test = sample.frame.filter(sample.fold != fold), sample.frame.filter(wanted)
            for method in methods:
                scorers[method.name].append(fitted(method, training))
                scores[method.name][wanted] = scored(scorers[method.name][-1], test)
            advance(1)
    names, table, common = comparable(scores | {WIN_RATE: np.where(sample.tested, sample.win_rate, np.nan)})
    for name in scores:
        if name not in names:
            faults = (each for each in scorers[name] if isinstance(each, str))
            findings.omit([None], next(faults, TOO_FEW_TO_FIT), name)
    return HeldOut(names, sample[common], table[:, common], folds, {name: scorers[name] for name in names[:-1]})
