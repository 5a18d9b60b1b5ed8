"""`min_games` and `sort`, for any table of results."""

from collections.abc import Sequence

import polars as pl

from pullweight.core.errors import UsageError
from pullweight.core.names import counted, find_column, listed, suggestion

_ORDERS = {"asc": False, "desc": True}


def with_enough_games(results: pl.DataFrame, fewest: float | None, ranked_within: Sequence[str] = ()) -> pl.DataFrame:
    """The rows with at least this many `games`. As on any list with a qualifying mark, ranks close up."""
    if not fewest:
        return results
    if "games" not in results:
        raise UsageError("These rows are single games, so there is no number of games to ask for.")
    kept = results.filter(pl.col("games") >= fewest)
    if kept.is_empty() and results.height:
        most = counted(results["games"].sort().item(-1), "game")
        raise UsageError(f"Nobody has {counted(fewest, 'game')}: the most is {most}.")
    if "rank" not in kept:
        return kept
    rank, within = pl.col("rank").rank("min").cast(kept["rank"].dtype), [key for key in ranked_within if key in kept]
    return kept.with_columns(rank.over(within) if within else rank)


def sorted_by(results: pl.DataFrame, column: str | None) -> pl.DataFrame:
    """The rows by a column: highest first, but ranks, dates and text in their own order. Gaps come last.

    `COLUMN:asc` and `COLUMN:desc` say which way.
    """
    if not column:
        return results
    asked, _, order = column.rpartition(":")
    if order.lower() not in _ORDERS or column in results:
        asked = column
    if (name := find_column(asked, results.columns)) is None:
        hint = suggestion(asked, results.columns) or f" The columns are {listed(results.columns, 30)}."
        raise UsageError(f"There is no column {asked[:200]!r} to sort by.{hint}")
    kind = results.schema[name]
    highest_first = (kind.is_numeric() or kind == pl.Boolean) and not name.endswith("rank")
    key = pl.col(name).str.to_lowercase() if kind == pl.String else pl.col(name)
    descending = highest_first if asked == column else _ORDERS[order.lower()]
    return results.sort(key, descending=descending, nulls_last=True, maintain_order=True)
