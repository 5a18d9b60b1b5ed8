"""Rows' scores into a folder of Parquet files, each written where it was scored."""

import os
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from pullweight.core import progress
from pullweight.core.atomic import replacing, replacing_folder
from pullweight.model.cluster import connected
from pullweight.model.scorer import Scorer
from pullweight.table import Partition, Table
from pullweight.table.partitions import batches, in_parallel
from pullweight.table.table import Tally

_PARTS = "part-*.parquet"


def write_partitions(scorer: Scorer, table: Table, folder: str | os.PathLike[str], parts: bool, cluster: Any) -> None:
    score = partial(scorer.rows, parts=parts, profile=table.profile)
    tally, any_cohort = Tally(), False
    with replacing_folder(folder, _PARTS) as draft, nullcontext() if cluster is None else connected(cluster) as workers:
        shares = workers.shares(table.partitions) if workers else [[partition] for partition in table.partitions]
        with progress.track("Scoring", len(shares)) as advance:
            for written, located in in_parallel(partial(_write, score, draft), list(enumerate(shares))):
                tally, any_cohort = tally + written, any_cohort or located
                advance(1)
        table.record(tally)
        if not any_cohort:
            raise scorer.misfit()


def _write(
    score: Callable[[pl.DataFrame], pl.DataFrame], folder: Path, share: tuple[int, Sequence[Partition]]
) -> tuple[Tally, bool]:
    number, partitions = share
    tally, located = Tally(), False
    for position, partition in enumerate(partitions):
        rows = partition()
        tally += Tally.of(rows)
        if rows.frame.height:
            scores = pl.concat(map(score, batches(rows.frame)), how="vertical_relaxed")
            located |= scores["cohort"].count() > 0
            with replacing(folder / _PARTS.replace("*", f"{number:06}-{position:02}")) as draft:
                scores.write_parquet(draft)
    return tally, located
