"""Finding the rows that a newer snapshot has replaced, without holding all the rows."""

import operator
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pullweight.core import progress
from pullweight.core.arrays import Ints, has_repeats
from pullweight.kernels.hashing import scrambled
from pullweight.providers.blitz.fields import ACCOUNT, CORE_TOTALS, EMPTY, WITHOUT_STATS
from pullweight.stats.groups import group_codes
from pullweight.table import Partition
from pullweight.table.buckets import bucketed
from pullweight.table.layout import ROW
from pullweight.table.partitions import in_threads

SORTING = "Sorting the snapshots"
_KEY = operator.itemgetter("key")

Bits = NDArray[np.uint8]
"""A packed flag for each row of a partition."""


def replaced(frame: pl.DataFrame) -> pl.Series | None:
    """For a frame with all the rows of its accounts: which are not the newest. None if no tank is there twice."""
    if not has_repeats(_keys(frame)):
        return None
    flags = np.zeros(frame.height, bool)
    flags[_older(_ranks(frame, 0))] = True
    return pl.Series(flags)


def replaced_across(partitions: Sequence[Partition], ids: Sequence[Partition]) -> Sequence[Bits | None]:
    """`replaced` for rows in many partitions. `ids` are the same with the ids alone, which are quick to read."""
    if _apart(ids) or not _any_repeat(ids):
        return [None] * len(partitions)
    starts = [0]

    def numbered(frame: pl.DataFrame) -> pl.DataFrame:
        # Each partition starts on a byte of its own.
        starts.append(starts[-1] + -(-frame.height // 8))
        return _ranks(frame, 8 * starts[-2])

    buckets = bucketed(partitions, _KEY, SORTING, prepare=numbered)
    bits = np.zeros(starts[-1], np.uint8)
    for older in in_threads(lambda bucket: _older(bucket().frame), buckets):
        np.bitwise_or.at(bits, older >> 3, (128 >> (older & 7)).astype(np.uint8))
    return [bits[start:end] for start, end in pairwise(starts)]


def _keys(frame: pl.DataFrame) -> Ints:
    """A number for each account and tank. Scrambled ids lie too far apart for a tank's id to bridge."""
    keys: Ints = scrambled(frame.get_column(ACCOUNT).to_numpy()) + frame.get_column("tank_id").fill_null(-1).to_numpy()
    return keys


def _any_repeat(ids: Sequence[Partition]) -> bool:
    buckets = bucketed(ids, _KEY, SORTING, prepare=lambda frame: pl.DataFrame({"key": _keys(frame)}))
    return any(in_threads(lambda bucket: has_repeats(_KEY(bucket().frame).to_numpy()), buckets))


def _ranks(frame: pl.DataFrame, first_row: int) -> pl.DataFrame:
    """The rows that hold real figures, with what says which of them is newest."""
    ranks = frame.select_seq(
        pl.int_range(first_row, first_row + frame.height).alias(ROW),
        key=pl.Series(_keys(frame)),
        time=pl.coalesce("seen_at", "last_battle_time").dt.epoch().fill_null(0),
        # Totals only grow. Battles count first, and the others share the digits after the point.
        totals=pl.col("battles") + pl.sum_horizontal(pl.col(CORE_TOTALS).cast(pl.Float64)) / 2**32,
        usable=~(EMPTY | WITHOUT_STATS.fill_null(False)),
    )
    return ranks.filter("usable").drop("usable")


def _older(ranks: pl.DataFrame) -> Ints:
    """The rows that are not the newest of their key. Ties in time go to the larger totals, then to the later row."""
    rows, keys, times, totals = (column.to_numpy() for column in ranks.get_columns())
    codes, firsts = group_codes(keys, in_key_order=False)
    newest = np.arange(len(rows))
    for measure in (times, totals, rows):
        if len(newest) > len(firsts):
            values, groups, best = measure[newest], codes[newest], np.zeros(len(firsts), measure.dtype)
            best[groups] = values
            np.maximum.at(best, groups, values)
            newest = newest[values == best[groups]]
    return np.delete(rows, newest)


class _Extent(NamedTuple):
    """The lowest and highest account in a partition, and the keys of those two, which may go on in another."""

    low: int
    high: int
    edges: Ints


def _apart(ids: Sequence[Partition]) -> bool:
    """Whether each partition has its own range of accounts and no tank is there twice, which needs no disk to tell."""

    def survey(partition: Partition) -> _Extent | None:
        frame = partition().frame
        accounts, keys = frame.get_column(ACCOUNT).to_numpy(), _keys(frame)
        if not frame.height:
            return _Extent(0, 0, keys)
        low, high = accounts.min(), accounts.max()
        return None if has_repeats(keys) else _Extent(low, high, keys[(accounts == low) | (accounts == high)])

    extents: list[_Extent] = []
    with progress.track("Finding the newest snapshots", len(ids)) as advance:
        for extent in in_threads(survey, ids):
            if extent is None or any(extent.low < other.high and other.low < extent.high for other in extents):
                return False
            extents.append(extent)
            advance(1)
    return not has_repeats(np.concatenate([extent.edges for extent in extents]))
