"""Fingerprints of a few of a model's rows, by which `merge` sees that two models were fitted on the same ones.

Each is a hash of a whole row, figures and all, and names no player.
"""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from pullweight.core.arrays import Ints
from pullweight.kernels.hashing import scrambled
from pullweight.profile import Profile
from pullweight.table import cohort_columns, stat_columns
from pullweight.table.keys import id_numbers

_KEPT = 256
_FIGURES = 3
# Any two rows may be alike by chance.
_FEWEST_SHARED = 3
# Together, what every JSON reader holds exactly.
_FIGURE_BITS, _ID_BITS = 25, 28


def prints_of(profile: Profile, rows: pl.DataFrame) -> list[int]:
    """The lowest prints, which another model of these rows keeps too. Games that nothing tells apart have none."""
    if not (profile.columns.game or profile.columns.games or profile.columns.date):
        return []
    labels = ["player", *(["game"] if "game" in rows else cohort_columns(profile)[-1:])]
    figures = ["games", *stat_columns(profile)[:_FIGURES], *(["date"] if "date" in rows else [])]
    # The figures give the high bits, so only the few rows that can be lowest need their ids hashed.
    high = hashed(rows[name].to_physical().cast(pl.Float64).fill_null(-1).to_numpy().view(np.int64) for name in figures)
    high >>= 64 - _FIGURE_BITS
    last = min(_KEPT, len(high)) - 1
    some = np.flatnonzero(high <= np.partition(high, last)[last])
    low = hashed([high[some], *(id_numbers(rows[name].gather(some)).to_numpy() for name in labels)])
    return lowest([np.sort(high[some] << _ID_BITS | low & (1 << _ID_BITS) - 1)[:_KEPT].tolist()])


def hashed(columns: Iterable[Ints]) -> Ints:
    """A hash of each row of some columns. Stored files hold these, so it can never change."""
    hashes: Ints = np.zeros(1, np.int64)
    for column in columns:
        hashes = scrambled(hashes ^ column)
        hashes ^= (hashes >> 32) & 0xFFFFFFFF
    return hashes


def lowest(prints: Iterable[Sequence[int]]) -> list[int]:
    return sorted(set().union(*prints))[:_KEPT]


def share_rows(prints: Sequence[int], others: set[int]) -> bool:
    return len(others.intersection(prints)) >= _FEWEST_SHARED
