"""Finding the rows that a newer snapshot has replaced, in memory that does not grow with the rows."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pullweight import progress
from pullweight.sources.blitz.fields import ACCOUNT, EMPTY, HOLLOW, KEY, key_numbers
from pullweight.stats.arrays import Ints
from pullweight.table import Piece
from pullweight.table.layout import ROW
from pullweight.table.pieces import in_threads

_PIECES_A_HEAP = 4
_MOST_HEAPS = 128

Bits = NDArray[np.uint8]
"""A packed flag for each row of a piece."""


def replaced(frame: pl.DataFrame) -> pl.Series | None:
    """For a frame with all the rows of its accounts: which are not the newest. None if no tank is there twice."""
    if not _repeats(key_numbers(frame)):
        return None
    flags = np.zeros(frame.height, bool)
    flags[_older(_ranks(frame, 0))] = True
    return pl.Series(flags)


def replaced_across(pieces: Sequence[Piece], keys: Sequence[Piece]) -> list[Bits] | None:
    """`replaced` for rows in many pieces. `keys` are the same pieces with the ids alone, which are quick to read."""
    if _apart(keys) or not any(_repeats(heap["key"].to_numpy()) for heap in by_account(keys, _key_alone)()):
        return None
    starts = [0]

    def numbered(frame: pl.DataFrame) -> pl.DataFrame:
        # Each piece starts on a byte of its own.
        starts.append(starts[-1] + -(-frame.height // 8))
        return _ranks(frame, 8 * starts[-2])

    heaps = by_account(pieces, numbered)
    bits = np.zeros(starts[-1], np.uint8)
    for older in map(_older, heaps()):
        np.bitwise_or.at(bits, older >> 3, (128 >> (older & 7)).astype(np.uint8))
    return [bits[start:end] for start, end in pairwise(starts)]


def by_account(
    pieces: Sequence[Piece], prepare: Callable[[pl.DataFrame], pl.DataFrame]
) -> Callable[[], Iterator[pl.DataFrame]]:
    """Sort what `prepare` makes of each piece, in order, into heaps on disk. Each heap has its accounts whole."""
    from pullweight.table.whole_games import Spill

    spill, count = Spill(), min(-(-len(pieces) // _PIECES_A_HEAP), _MOST_HEAPS)
    with progress.track("Sorting the snapshots", len(pieces)) as advance:
        for rows in in_threads(lambda piece: piece(), pieces):
            frame = prepare(rows.frame)
            spill.add(frame, frame.get_column(ACCOUNT if ACCOUNT in frame else "key").hash() % count)
            advance(1)
    return partial(in_threads, spill.heap, sorted(spill.heaps))


def _key_alone(frame: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame({"key": key_numbers(frame)})


def _repeats(numbers: Ints) -> bool:
    ordered = np.sort(numbers)
    return bool(np.any(ordered[1:] == ordered[:-1]))


def _ranks(frame: pl.DataFrame, first_row: int) -> pl.DataFrame:
    """The rows that hold real figures, with what says which of them is newest."""
    row = pl.int_range(first_row, first_row + frame.height).alias(ROW)
    usable = ~(EMPTY | HOLLOW.fill_null(False))
    time = pl.coalesce("seen_at", "last_battle_time").alias("time")
    return frame.select_seq(*KEY, time, "battles", row, usable.alias("usable")).filter("usable").drop("usable")


def _older(ranks: pl.DataFrame) -> Ints:
    newest_last = ranks.sort("time", "battles", ROW)
    return newest_last.filter(~pl.struct(KEY).is_last_distinct()).get_column(ROW).to_numpy()


class _Extent(NamedTuple):
    """The lowest and highest account in a piece, and the keys of those two, which may go on in another piece."""

    low: int
    high: int
    edges: Ints


def _apart(keys: Sequence[Piece]) -> bool:
    """Whether each piece has its own range of accounts and no tank is there twice, as in most large files."""

    def survey(piece: Piece) -> _Extent | None:
        frame = piece().frame
        accounts, numbers = frame.get_column(ACCOUNT).to_numpy(), key_numbers(frame)
        if not frame.height:
            return _Extent(0, 0, numbers)
        low, high = accounts.min(), accounts.max()
        return None if _repeats(numbers) else _Extent(low, high, numbers[(accounts == low) | (accounts == high)])

    extents: list[_Extent] = []
    with progress.track("Finding the newest snapshots", len(keys)) as advance:
        for extent in in_threads(survey, keys):
            if extent is None or any(extent.low < other.high and other.low < extent.high for other in extents):
                return False
            extents.append(extent)
            advance(1)
    return not _repeats(np.concatenate([extent.edges for extent in extents]))
