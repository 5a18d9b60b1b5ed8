"""The stretch of time that some rows cover."""

from datetime import datetime
from typing import Literal, NamedTuple

import polars as pl

from pullweight.profile import Profile
from pullweight.table import Table
from pullweight.table.layout import SESSION_COLUMNS, input_column


class TimeSpan(NamedTuple):
    kind: Literal["games", "totals", "career", "session"]
    first: datetime | None
    last: datetime | None


def time_spans(rows: pl.DataFrame, profile: Profile, by: str | None = None) -> dict[object, TimeSpan]:
    """The span of each value of a column or, under None, of all the rows. A session needs its `SESSION_COLUMNS`."""
    start, end = map(input_column, SESSION_COLUMNS)
    kind: Literal["games", "totals", "career", "session"] = "games"
    first = last = pl.col("date") if "date" in rows else pl.lit(None)
    if profile.columns.games and start in rows and end in rows:
        kind, first, last = "session", *(pl.col(name).str.to_datetime(strict=False) for name in (start, end))
    elif profile.columns.games:
        kind = "totals" if profile.columns.period else "career"
    spans = rows.with_columns(first=first, last=last).group_by(group=pl.col(by) if by else pl.lit(None))
    return {key: TimeSpan(kind, *dates) for key, *dates in spans.agg(pl.min("first"), pl.max("last")).iter_rows()}


def whole_span(table: Table) -> TimeSpan:
    """That of a table, which may not fit in memory."""
    found = table.map(lambda rows: time_spans(rows, table.profile).values(), "Reading")
    spans = [span for some in found for span in some]
    firsts, lasts = [span.first for span in spans if span.first], [span.last for span in spans if span.last]
    return TimeSpan(spans[0].kind, min(firsts, default=None), max(lasts, default=None))
