"""Lesta runs the region `ru` and numbers its accounts apart from Wargaming, so one id can be two people."""

import operator
from collections.abc import Sequence

import polars as pl

from pullweight.table import Partition
from pullweight.table.keys import id_numbers
from pullweight.table.partitions import in_threads

LESTA_PREFIX = "ru:"
GIVEN_ID = "account:given"
_LESTAS = pl.col("region").cast(pl.String).str.to_lowercase().is_in(["ru", "lesta"])


def shared_ids(accounts: Sequence[Partition]) -> pl.Series:
    """The ids that both companies have given out, from partitions with `account_id` and `region`."""
    lestas, any_others = [pl.Series(dtype=pl.Int64)], False
    for rows in in_threads(operator.call, accounts):
        lestas.append(_ids(rows.frame, _LESTAS))
        any_others |= rows.frame.select(pl.col("region").unique()).select((~_LESTAS).any()).item()
    known = pl.concat(lestas).unique()
    if not (len(known) and any_others):
        return known.clear()
    others = in_threads(lambda partition: _ids(partition().frame, ~_LESTAS), accounts)
    return pl.concat(ids.filter(ids.is_in(known.implode())) for ids in others).unique()


def _ids(frame: pl.DataFrame, chosen: pl.Expr) -> pl.Series:
    regions = frame.select(pl.col("region").unique()).filter(chosen).to_series()
    return id_numbers(
        frame.get_column("account_id").filter(frame.get_column("region").is_in(regions.implode()))
    ).unique()


def told_apart(frame: pl.DataFrame, shared: pl.Series) -> pl.DataFrame:
    """Put `ru:` before those of Lesta's ids that are `shared`. `GIVEN_ID` keeps each id as it was."""
    given = pl.col("account_id").cast(pl.String)
    clashes = _LESTAS & id_numbers(frame.get_column("account_id")).is_in(shared.implode())
    return frame.with_columns(
        given.alias(GIVEN_ID), account_id=pl.when(clashes).then(LESTA_PREFIX + given).otherwise(given)
    )
