"""`fit`: one pass over the rows, shared among threads or a cluster's workers."""

import threading
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from pullweight.core import progress
from pullweight.core.errors import InputError, UsageError
from pullweight.methods import Baseline, Method, Options, Reason, method_for
from pullweight.methods.sums import Sums
from pullweight.model.cluster import Cluster, connected
from pullweight.model.group_sample import GroupSample
from pullweight.model.model import Model
from pullweight.model.scorer import unscored
from pullweight.profile import ProfileLike, load_profile
from pullweight.providers.reading import as_table
from pullweight.stats.groups import group_codes
from pullweight.stats.shrinkage import Population, fit_population
from pullweight.table import Partition, Table
from pullweight.table.keys import key_hashes
from pullweight.table.partitions import batches, in_threads, slices
from pullweight.table.table import Tally

# Enough to place a player to within about one percentile.
SAMPLED_PLAYERS = 4_000
SAMPLED_ROWS = 200_000


def fit(
    table: Any,
    method: str = "wss",
    *,
    literal: bool = False,
    degree: int | None = None,
    profile: ProfileLike | None = None,
    cluster: Any = None,
) -> Model:
    """Fit a model to a table, or to anything that `read` takes (then with its `profile`).

    `method` is `wss`, `kitscore`, `sheep` or `wn8`. `literal` follows the printed formula of WSS or KitScore, and
    `degree` is that of KitScore's polynomials. Each figure is fitted on all the rows that have the values it needs.
    `cluster` is a Dask client or a scheduler's address; its workers must see the input files at the same paths.
    """
    if isinstance(table, Table) and profile is not None and load_profile(profile) != table.profile:
        raise UsageError("This table was read with another profile. Pass `profile` to `read`.")
    table = as_table(table, profile)
    table = table.for_fitting()
    chosen = method_for(method, table.profile, Options(bool(literal), degree))
    with nullcontext() if cluster is None else connected(cluster) as workers:
        gathered = _gather_on_cluster(chosen, table, workers) if workers else _gather_in_threads(chosen, table)
        table.record(gathered.tally)
        baseline = solved(chosen, gathered.summary)
    population = _population(chosen, baseline, gathered.sample.rows())
    return Model(chosen, baseline, population, gathered.summary if isinstance(gathered.summary, Sums) else None)


def solved(method: Method, summary: Any) -> Baseline:
    baseline = method.solve(summary)
    if not len(baseline.cohorts):
        smaller = " WSS and the Sheep score can work from 10." if method.name not in ("wss", "sheep") else ""
        fewest = method.profile.min_rows if smaller else min(method.profile.min_rows, 10)
        raise InputError(
            f"No cohort can be fitted by {method.title}: it needs {fewest} rows of one cohort, with both wins and "
            f"losses.{smaller} Use more rows or a wider first cohort column, or a --model that was fitted on more."
        )
    for note in baseline.notes:
        progress.log.info("%s", note)
    return baseline


@dataclass
class Gathered:
    """What a pass over some partitions leaves."""

    summary: Any
    sample: GroupSample
    tally: Tally


def gather(method: Method, partitions: Sequence[Partition], carry_on: Callable[[], bool] = lambda: True) -> Gathered:
    """Sum up some partitions in one thread. `carry_on` is asked after each."""
    partial_fit, sample, tally = method.partial_fit(), GroupSample("player", SAMPLED_PLAYERS, SAMPLED_ROWS), Tally()
    for partition in partitions:
        rows = partition()
        tally += Tally.of(rows)
        for batch in batches(rows.frame):
            partial_fit.add(batch)
            sample.add(batch)
        if not carry_on():
            break
    return Gathered(partial_fit.result(), sample, tally)


def combine(method: Method, parts: Sequence[Gathered]) -> Gathered:
    sample = GroupSample("player", SAMPLED_PLAYERS, SAMPLED_ROWS)
    for part in parts:
        sample.absorb(part.sample)
    return Gathered(method.merge([part.summary for part in parts]), sample, sum((p.tally for p in parts), Tally()))


def _gather_in_threads(method: Method, table: Table) -> Gathered:
    threads = min(pl.thread_pool_size(), len(table.partitions))
    stop = threading.Event()
    with progress.track("Fitting", len(table.partitions)) as advance:

        def carry_on() -> bool:
            advance(1)
            return not stop.is_set()

        def work(thread: int) -> Gathered:
            # A fixed share for each thread keeps even the rounding the same from run to run.
            return gather(method, table.partitions[thread::threads], carry_on)

        return combine(method, list(in_threads(work, range(threads), stop)))


def _gather_on_cluster(method: Method, table: Table, workers: Cluster) -> Gathered:
    shares = workers.shares(table.partitions)
    parts: list[Gathered] = []
    with progress.track("Fitting", len(shares)) as advance:
        for part in workers.map(partial(gather, method), shares):
            parts = [combine(method, [*parts, part])]
            parts[0].sample.trim()
            advance(1)
    return parts[0]


def _population(method: Method, baseline: Baseline, sample: pl.DataFrame) -> Population:
    results = list(in_threads(lambda batch: method.score(baseline, batch), slices(sample)))
    score, reason = (
        np.concatenate([each.score for each in results]),
        np.concatenate([each.reason for each in results]),
    )
    scored = reason == Reason.NONE
    if not scored.any():
        # Rows may still be worth a look for their reasons; no player will be ranked.
        progress.log.info("No row gets a score: %s.", unscored(reason).most_common(1)[0][0])
        return Population(1, 0.0, 1.0, 1.0, [0.0])
    players = group_codes(key_hashes([sample["player"]])[scored], in_key_order=False).codes
    return fit_population(players, sample["games"].to_numpy()[scored], score[scored])
