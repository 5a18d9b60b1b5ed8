"""Streaming game rows. Repeats and context are settled within a game, so each must be built in one partition."""

import operator
import pickle
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from pullweight.core import progress
from pullweight.core.arrays import has_repeats
from pullweight.table.layout import ROW
from pullweight.table.partitions import Partition, Rows, in_threads
from pullweight.table.plan import Plan
from pullweight.table.spill import Spill

_PARTITIONS_A_BUCKET = 2


def game_partitions(plan: Plan, partitions: Sequence[Partition]) -> list[Partition]:
    """Canonical partitions, in input order. This reads the input once, to see where its games are."""
    heads = _heads_to_pass_back(plan, partitions)
    if heads is None:
        return _regrouped(plan, partitions)
    none = heads[0].clear()
    return [
        partial(_built, plan, partition, own.height, following)
        for partition, own, following in zip(partitions, heads, [*heads[1:], none], strict=True)
    ]


def _built(plan: Plan, partition: Partition, skipped: int, following: pl.DataFrame) -> Rows:
    rows = partition()
    return plan.build(Rows(pl.concat([rows.frame[skipped:], following], how="vertical_relaxed"), rows.left_out))


def _game_hashes(plan: Plan, frame: pl.DataFrame) -> pl.Series:
    return plan.game_ids(frame).cast(pl.String).hash()


def _heads_to_pass_back(plan: Plan, partitions: Sequence[Partition]) -> list[pl.DataFrame] | None:
    """For each partition, its first rows if they end a game of the one before. None if games are spread further."""

    def survey(partition: Partition) -> tuple[pl.Series, pl.DataFrame]:
        frame = partition().frame
        hashes = _game_hashes(plan, frame)
        length = hashes.rle().struct.field("len").head(1).sum()
        # Copied, because a slice would keep the whole partition in memory.
        return hashes, pickle.loads(pickle.dumps(frame.head(int(length))))

    games = []
    heads, last = [], None
    with progress.track("Finding the games", len(partitions)) as advance:
        for hashes, head in in_threads(survey, partitions):
            continues = head.height < len(hashes) and hashes[0] == last
            heads.append(head if continues else head.clear())
            games.append(hashes[heads[-1].height :].unique().to_numpy())
            last = hashes[-1] if len(hashes) else None
            # Looking now and then stops early on shuffled rows, at little cost in all.
            look = len(games).bit_count() == 1 or len(games) == len(partitions)
            if look and has_repeats(np.concatenate(games)):
                return None
            advance(1)
    return heads


def _regrouped(plan: Plan, partitions: Sequence[Partition]) -> list[Partition]:
    """Sort the rows into buckets of whole games on disk, build those, and sort the result back into input order."""
    by_game, by_position = Spill(), Spill()
    left_out: Counter[str] = Counter()
    position = 0
    with progress.track("Sorting the games", 2 * len(partitions)) as advance:
        buckets = -(-len(partitions) // _PARTITIONS_A_BUCKET)
        for rows in in_threads(operator.call, partitions):
            frame = rows.frame.with_columns(pl.int_range(position, position + rows.frame.height).alias(ROW))
            by_game.add(frame, _game_hashes(plan, frame) % buckets)
            left_out, position = left_out + rows.left_out, position + frame.height
            advance(1)
        for rows in in_threads(lambda bucket: plan.build(Rows(by_game.bucket(bucket))), sorted(by_game.buckets)):
            by_position.add(rows.frame, rows.frame[ROW] * buckets // position)
            left_out += rows.left_out
            advance(_PARTITIONS_A_BUCKET)
    nothing = partial(Rows, rows.frame.clear().drop(ROW), left_out)
    return [*(_SpilledPartition(by_position, bucket) for bucket in sorted(by_position.buckets)), nothing]


@dataclass(frozen=True)
class _SpilledPartition:
    spill: Spill
    bucket: int

    def __call__(self) -> Rows:
        return Rows(self.spill.bucket(self.bucket).sort(ROW).drop(ROW))

    def __reduce__(self) -> tuple[Any, ...]:
        # A cluster's workers cannot see this machine's temporary folder, so they get the rows.
        return partial, (Rows, self().frame)
