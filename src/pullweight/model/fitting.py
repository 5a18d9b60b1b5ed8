"""`fit`: one pass over the rows, shared among threads or a cluster's workers."""

import threading
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import polars as pl

from pullweight.core import progress
from pullweight.core.errors import InputError, UsageError
from pullweight.core.names import counted
from pullweight.methods import METHODS, Baseline, Method, Options, method_class, method_for
from pullweight.methods.base import PartialFit
from pullweight.methods.partial_sums import Sums
from pullweight.model.cluster import Cluster, connected
from pullweight.model.group_sample import GroupSample
from pullweight.model.model import Model
from pullweight.model.population import population_of
from pullweight.model.row_prints import prints_of
from pullweight.model.scorer import ScoredSample, Scorer
from pullweight.profile import ProfileLike, load_profile
from pullweight.providers.reading import Data, as_table
from pullweight.table import Partition, Table
from pullweight.table.partitions import batches, in_threads
from pullweight.table.table import Tally

if TYPE_CHECKING:
    from distributed import Client

# Enough to place a player to within about one percentile.
SAMPLED_PLAYERS = 4_000
SAMPLED_ROWS = 200_000


def fit(
    table: Table | Data,
    method: str | None = None,
    *,
    literal: bool = False,
    degree: int | None = None,
    profile: ProfileLike | None = None,
    cluster: "Client | str | None" = None,
) -> Model:
    """Learn what is typical in each cohort, and how players differ.

    Each figure is fitted on all the rows that have the values it needs. A missing value is never taken for 0.

    Parameters
    ----------
    table : Table, or anything that `read` takes
        The sample to compare players with.
    method : str, optional
        A name in `pullweight.methods.METHODS`, in any letter case. The default is the profile's `method`, or else
        `DEFAULT_METHOD`.
    literal : bool
        Follow the method's printed formula, without our changes, if it has such a mode.
    degree : int, optional
        The degree of the method's polynomials, if it has any.
    profile : str, path, mapping or Profile, optional
        How to read `table`, if it is not a `Table` already.
    cluster : distributed.Client or str, optional
        A Dask client, or a scheduler's address. Its workers must see the input files at the same paths.

    Returns
    -------
    Model

    Raises
    ------
    InputError
        If the sample is too small for the method.
    UsageError
        If the method is unknown, does not suit the profile, or lacks one of the given options.

    Examples
    --------
    >>> import pullweight as pw
    >>> table = pw.read(pw.simulate.league(games=60).rows)
    >>> model = pw.fit(table.filter({"role": "mid"}))
    >>> model.baseline.cohorts.keys[0]
    ('mid',)
    """
    if isinstance(table, Table) and profile is not None and load_profile(profile) != table.profile:
        raise UsageError("This table was read with another profile. Pass `profile` to `read`.")
    table = as_table(table, profile).for_fitting()
    chosen = method_for(method, table.profile, Options(bool(literal), degree))
    with nullcontext() if cluster is None else connected(cluster) as workers:
        gathered = _gather_on_cluster(chosen, table, workers) if workers else _gather_in_threads(chosen, table)
        table.record(gathered.tally)
        sample = gathered.sample.rows()
        _check_players(chosen, sample)
        baseline = solved(chosen, gathered.summary)
    sums = gathered.summary if isinstance(gathered.summary, Sums) else None
    scorer = Scorer(chosen, baseline)
    scores = scorer.scores(sample)
    population = population_of(scorer, sample, scores)
    prints = prints_of(table.profile, sample) if sums else []
    return Model(chosen, baseline, population, sums, table.limits, prints, scored_sample=ScoredSample(sample, scores))


def _check_players(method: Method, sample: pl.DataFrame) -> None:
    if method.fewest_players > 1 and (players := sample["player"].n_unique()) < method.fewest_players:
        raise InputError(
            f"A baseline of {counted(players, 'player')} is too small for {method.in_sentence()} to mean anything: it "
            f"needs {method.fewest_players}. Use more players, or {method.other_baseline}."
        )


def solved(method: Method, summary: Any) -> Baseline:
    baseline = method.solve(summary)
    if not len(baseline.cohorts):
        profile, fewest = method.profile, method.fewest_rows(method.profile)
        others = [each for each in map(method_class, METHODS) if not each.unsuited(profile)]
        least = min(each.fewest_rows(profile) for each in (type(method), *others))
        names = " and ".join(each.in_sentence() for each in others if each.fewest_rows(profile) == least)
        smaller = f" {names[0].upper()}{names[1:]} can work from {least}." if least < fewest else ""
        raise InputError(
            f"No cohort can be fitted by {method.title}: it needs {fewest} rows of one cohort, with both wins and "
            f"losses.{smaller} Use more rows or a wider first cohort column, or {method.other_baseline}."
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


def _add(
    partial_fit: PartialFit,
    sample: GroupSample,
    share: int,
    partitions: Sequence[Partition],
    carry_on: Callable[[], bool] = lambda: True,
) -> Gathered:
    """Add some partitions to a partial fit and a sample, in one thread. `carry_on` is asked after each."""
    gathered = Gathered(None, sample, Tally())
    for partition in partitions:
        rows = partition()
        gathered.tally += Tally.of(rows)
        for batch in batches(rows.frame):
            partial_fit.add(batch, share)
            gathered.sample.add(batch)
        if not carry_on():
            break
    return gathered


def _empty_sample() -> GroupSample:
    return GroupSample("player", SAMPLED_PLAYERS, SAMPLED_ROWS)


def _combined(summary: Any, sample: GroupSample, shares: Sequence[Gathered]) -> Gathered:
    for share in shares:
        sample.absorb(share.sample)
    return Gathered(summary, sample, sum((share.tally for share in shares), Tally()))


def _gather_in_threads(method: Method, table: Table) -> Gathered:
    threads = min(pl.thread_pool_size(), len(table.partitions))
    partial_fit, sample, stop = method.partial_fit(), _empty_sample(), threading.Event()
    with progress.track("Fitting", len(table.partitions)) as advance:

        def carry_on() -> bool:
            advance(1)
            return not stop.is_set()

        def work(thread: int) -> Gathered:
            # A fixed share for each thread keeps even the rounding the same from run to run.
            return _add(partial_fit, sample.for_thread(), thread, table.partitions[thread::threads], carry_on)

        shares = list(in_threads(work, range(threads), stop))
    return _combined(partial_fit.result(), sample, shares)


def _gather_on_worker(method: Method, partitions: Sequence[Partition]) -> Gathered:
    partial_fit = method.partial_fit()
    gathered = _add(partial_fit, _empty_sample(), 0, partitions)
    gathered.summary = partial_fit.result()
    return gathered


def _gather_on_cluster(method: Method, table: Table, workers: Cluster) -> Gathered:
    shares = workers.shares(table.partitions)
    so_far: list[Gathered] = []
    with progress.track("Fitting", len(shares)) as advance:
        for share in workers.map(partial(_gather_on_worker, method), shares):
            both = [*so_far, share]
            so_far = [_combined(method.merge([each.summary for each in both]), _empty_sample(), both)]
            so_far[0].sample.trim()
            advance(1)
    return so_far[0]
