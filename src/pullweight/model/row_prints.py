"""Fingerprints of a few of a model's rows, by which `merge` sees that two models were fitted on the same ones.

Each is a hash of a whole row, figures and all, and names no player.
"""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from pullweight.kernels.hashing import scrambled
from pullweight.profile import Profile
from pullweight.table import cohort_columns, stat_columns
from pullweight.table.keys import id_numbers

_KEPT = 256
_FIGURES = 3
# Any two rows may be alike by chance.
_FEWEST_SHARED = 3
# What every JSON reader holds exactly.
_BITS = 53


def prints_of(profile: Profile, rows: pl.DataFrame) -> list[int]:
    """The lowest prints, which another model with these rows keeps too. None for games that nothing tells apart."""
    if not (profile.columns.game or profile.columns.games or profile.columns.date):
        return []
    labels = ["player", *(["game"] if "game" in rows else cohort_columns(profile)[-1:])]
    figures = ["games", *stat_columns(profile)[:_FIGURES], *(["date"] if "date" in rows else [])]
    parts = [id_numbers(rows[name]).to_numpy() for name in labels]
    parts += [rows[name].to_physical().cast(pl.Float64).fill_null(-1).to_numpy().view(np.int64) for name in figures]
    prints = np.zeros(rows.height, np.int64)
    for part in parts:
        prints = scrambled(prints ^ part)
        prints ^= (prints >> 32) & 0xFFFFFFFF
    prints >>= 64 - _BITS
    return lowest([np.partition(prints, min(_KEPT, len(prints)) - 1)[:_KEPT].tolist()])


def lowest(prints: Iterable[Sequence[int]]) -> list[int]:
    return sorted(set().union(*prints))[:_KEPT]


def share_rows(prints: Sequence[int], others: set[int]) -> bool:
    return len(others.intersection(prints)) >= _FEWEST_SHARED
