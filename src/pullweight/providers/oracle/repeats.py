"""Rows of Oracle's Elixir that stand twice, as when a year was downloaded again."""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import timedelta

import polars as pl

from pullweight.core.errors import InputError
from pullweight.providers.base import ORIGIN
from pullweight.table import Rows
from pullweight.table.copies import differing, disagreement, merged_copies

_PLAYERS_A_SIDE = 5
_SIDE = ("gameid", pl.coalesce("side", "teamname", pl.col("result").cast(pl.String)).alias("key:side"))
_KEY = (*_SIDE, pl.coalesce("role", "playername").alias("key:role"))


def without_repeats(rows: Rows, compared: Sequence[str], with_origins: Callable[[], pl.DataFrame]) -> Rows:
    """Merge the copies of a player's row. Copies that disagree are an error, as nothing says which is the newer."""
    frame = _merged(rows.frame, compared)
    if _clashing(frame).height:
        located = with_origins()
        clashes = _clashing(_merged(located, compared))
        first = clashes.sort(*_KEY).filter(pl.struct(_KEY).rle_id() == 0)
        who = " ".join(filter(None, (*first.select("side", "role").row(0), f"in game {first['gameid'][0]}")))
        games = clashes["gameid"].n_unique()
        others = f" In all, {games:,} games differ. Of two downloads, keep only the newer." if games > 1 else ""
        raise InputError(disagreement(who, differing(first, compared), first[ORIGIN].to_list()) + others)
    return Rows(frame, rows.left_out + Counter({"repeated rows": rows.frame.height - frame.height}))


def _merged(frame: pl.DataFrame, compared: Sequence[str]) -> pl.DataFrame:
    # Another length on another day is another game, under an id that was given out twice.
    date, length = pl.col("date"), pl.col("gamelength")
    reused = ((date.max() - date.min() > timedelta(days=1)) & (length.min() != length.max())).over("gameid")
    dated = pl.concat_str("gameid", pl.format("({})", date.dt.date()), separator=" ", ignore_nulls=True)
    return merged_copies(frame.with_columns(gameid=pl.when(reused).then(dated).otherwise("gameid")), _KEY, compared)


def _clashing(frame: pl.DataFrame) -> pl.DataFrame:
    """The rows that cannot all be right. Two of a side's five players may share a position by a slip."""
    crowded = pl.len().over(_SIDE) > _PLAYERS_A_SIDE
    one_player = pl.col("playername").drop_nulls().n_unique().over(_KEY) < pl.len().over(_KEY)
    return frame.filter(pl.struct(_KEY).is_duplicated() & (crowded | one_player))
