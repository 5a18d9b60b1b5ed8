"""Streaming game rows. Copies and context are settled within a game, so each must be in one partition."""

import pickle
from collections.abc import Sequence
from functools import partial

import numpy as np
import polars as pl

from pullweight.core import progress
from pullweight.core.arrays import has_repeats
from pullweight.table.buckets import bucketed
from pullweight.table.extremes import Limits
from pullweight.table.layout import ROW
from pullweight.table.partitions import Findings, Partition, Rows, in_threads
from pullweight.table.plan import Plan
from pullweight.table.survey import Corrections, Survey, without_copies


def game_partitions(plan: Plan, partitions: Sequence[Partition], given: Limits) -> tuple[list[Partition], Corrections]:
    """Canonical partitions, in input order. This reads the input once, to survey it and see where its games are."""
    identified = [partial(_identified, plan, partition) for partition in partitions]
    in_order = _in_order(plan, identified)
    whole, survey, rows = (*in_order, 0) if in_order else _regrouped(plan, identified)
    distinct = [partial(_distinct, plan, partition) for partition in whole]
    corrections = Corrections.of(plan, survey, partial(in_threads, lambda load: load().frame, distinct), given)
    canonical: list[Partition] = [partial(_corrected, corrections, partition) for partition in distinct]
    return canonical if in_order else _back_in_order(canonical, rows), corrections


def _identified(plan: Plan, partition: Partition) -> Rows:
    return plan.identified(partition())


def _distinct(plan: Plan, partition: Partition) -> Rows:
    return without_copies(plan, partition())


def _corrected(corrections: Corrections, partition: Partition) -> Rows:
    return corrections.applied(partition())


def _surveyed(plan: Plan, frame: pl.DataFrame) -> Survey:
    return Survey.of(plan, without_copies(plan, Rows(frame)).frame)


def _games(frame: pl.DataFrame) -> pl.Series:
    return frame.get_column("game").cast(pl.String).hash()


def _in_order(plan: Plan, partitions: Sequence[Partition]) -> tuple[list[Partition], Survey] | None:
    """A partition passes its first rows back if they end a game of the one before. None if games are spread further."""

    def look(partition: Partition) -> tuple[pl.Series, pl.DataFrame, pl.DataFrame, Survey]:
        frame = partition().frame
        games = _games(frame)
        first, last = (games == games[end] if len(games) else games.is_null() for end in (0, -1))
        # Copied, because a filter may be a view that keeps the whole partition in memory.
        head, tail = pickle.loads(pickle.dumps((frame.filter(first), frame.filter(last & ~first))))
        return games, head, tail, _surveyed(plan, frame.filter(~(first | last)))

    seen, heads, edges, survey, last = [], [], [], Survey(), None
    with progress.track("Finding the games", len(partitions)) as advance:
        for games, head, tail, middle in in_threads(look, partitions):
            continues = head.height < len(games) and games[0] == last
            heads.append(head if continues else head.clear())
            seen.append((games.filter(games != last) if continues else games).unique().to_numpy())
            last = games[-1] if len(games) else None
            # Looking now and then stops early on shuffled rows, at little cost in all.
            if (len(seen).bit_count() == 1 or len(seen) == len(partitions)) and has_repeats(np.concatenate(seen)):
                return None
            edges += [head, tail]
            survey.add(middle)
            advance(1)
    survey.add(_surveyed(plan, pl.concat(edges, how="vertical_relaxed")))
    following = [*heads[1:], heads[0].clear()]
    joined = zip(partitions, heads, following, strict=True)
    return [partial(_shifted, partition, own.height > 0, rest) for partition, own, rest in joined], survey


def _shifted(partition: Partition, passes_back: bool, following: pl.DataFrame) -> Rows:
    rows = partition()
    own = rows.frame.filter(pl.col("game") != pl.col("game").first()) if passes_back else rows.frame
    return Rows(pl.concat([own, following], how="vertical_relaxed"), rows.left_out)


def _regrouped(plan: Plan, partitions: Sequence[Partition]) -> tuple[list[Partition], Survey, int]:
    """The rows in buckets of whole games on disk, each with its position, and how many there are."""
    count, survey = 0, Survey()

    def numbered(frame: pl.DataFrame) -> pl.DataFrame:
        nonlocal count
        count += frame.height
        return frame.with_columns(pl.int_range(count - frame.height, count).alias(ROW))

    buckets = bucketed(partitions, _games, "Sorting the games", prepare=numbered)
    for each in in_threads(lambda bucket: _surveyed(plan, bucket().frame), buckets):
        survey.add(each)
    return buckets, survey, count


def _back_in_order(partitions: Sequence[Partition], rows: int) -> list[Partition]:
    findings = []

    def load(partition: Partition) -> Rows:
        findings.append((loaded := partition()).findings)
        return loaded

    loads: list[Partition] = [partial(load, partition) for partition in partitions]
    buckets = bucketed(loads, lambda frame: frame[ROW], "Putting the rows in order", below=rows, count=len(loads))
    total = sum(findings, Findings())
    return [partial(_sorted, bucket, Findings() if index else total) for index, bucket in enumerate(buckets)]


def _sorted(bucket: Partition, findings: Findings) -> Rows:
    rows = bucket()
    return Rows(rows.frame.sort(ROW).drop(ROW), rows.left_out, findings)
