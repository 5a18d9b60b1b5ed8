"""Choosing rows by value and by date."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time

import polars as pl

from pullweight.core.errors import UsageError
from pullweight.core.names import fold, listed, suggestion
from pullweight.profile import Profile
from pullweight.table.layout import TEXT_COLUMNS, cohort_columns, input_column

Where = Mapping[str, object]
Moment = str | date | datetime

_NAMED_BY = {"player": "name", "team": "team_name"}


def moment(value: Moment, *, end_of_day: bool = False) -> datetime:
    """A date or time as a datetime in UTC, without a zone. A plain date stands for its whole day."""
    try:
        read = value
        if isinstance(read, str):
            text = read.strip().replace("/", "-")
            read = date.fromisoformat(text) if len(text) <= len("2023-01-31") else datetime.fromisoformat(text)
        if not isinstance(read, datetime):
            return datetime.combine(read, time.max if end_of_day else time.min)
        return read.astimezone(UTC).replace(tzinfo=None) if read.tzinfo else read
    except (ValueError, OverflowError, TypeError):
        raise UsageError(f"{value!r} is not a date. Write year, month and day, as in 2023-01-31.") from None


def _comparable(text: pl.Series) -> pl.Series:
    return text.cast(pl.String).str.strip_chars().str.to_lowercase().str.replace(r"^(-?\d+)\.0$", "$1")


def _is_among(column: pl.Series, values: Sequence[str]) -> pl.Series:
    distinct = column.unique()
    wanted = _comparable(distinct).is_in(_comparable(pl.Series(values, dtype=pl.String)).implode())
    return column.is_in(distinct.filter(wanted).implode())


@dataclass(frozen=True)
class Selection:
    """Any of a column's values, in all of the columns, between two dates."""

    where: Mapping[str, tuple[str, ...]]
    since: datetime | None
    until: datetime | None
    condition: pl.Expr | None = None
    """It is not part of `applied`, since it must see all the rows at once."""

    @classmethod
    def of(cls, where: Where | pl.Expr | None, since: Moment | None, until: Moment | None) -> "Selection":
        condition, where = (where, None) if isinstance(where, pl.Expr) else (None, where)
        if not isinstance(where, Mapping | None):
            raise UsageError(f"A filter is a dict of columns and values, or a Polars expression, not {where!r:.60}.")
        values = {
            column: tuple(map(str, value if isinstance(value, Iterable) and not isinstance(value, str) else [value]))
            for column, value in (where or {}).items()
        }
        dates = moment(since) if since else None, moment(until, end_of_day=True) if until else None
        return cls(values, *dates, condition)

    def check(self, profile: Profile, columns: Sequence[str]) -> None:
        """Refuse filters on what the table does not have."""
        for name in self.where:
            _holders(name, profile, columns)
        if (self.since or self.until) and not profile.columns.date:
            raise UsageError("Choosing rows by date needs `date` in the profile's [columns].")

    def applied(self, profile: Profile, columns: Sequence[str], frame: pl.DataFrame) -> pl.DataFrame:
        """The chosen rows of a canonical table that carries the input columns of `where`."""
        tests = [pl.lit(True)]
        for name, values in self.where.items():
            holders = _holders(name, profile, columns)
            # A number is an id, though somebody else may go by it.
            names = _NAMED_BY.get(fold(name))
            is_source = names is not None and fold(getattr(profile.columns, names) or "") == fold(name)
            asked = {} if is_source else {names: [value for value in values if not value.strip().isdecimal()]}
            held = (frame.get_column(holder) for holder in holders if holder in frame)
            tests.append(pl.any_horizontal(_is_among(column, asked.get(column.name, values)) for column in held))
        if self.since:
            tests.append(pl.col("date") >= self.since)
        if self.until:
            tests.append(pl.col("date") <= self.until)
        return frame.filter(tests)

    def is_answered_by(self, frame: pl.DataFrame, profile: Profile, name: str) -> bool:
        """Whether a canonical column that comes from the input column `name` has every value asked of it."""
        keys = [key for key in TEXT_COLUMNS if fold(getattr(profile.columns, key) or "") == fold(name)]
        wanted = _comparable(pl.Series(self.where.get(name, ()), dtype=pl.String))
        return any(wanted.is_in(_comparable(frame.get_column(key).unique()).implode()).all() for key in keys)

    def why_empty(self, profile: Profile, columns: Sequence[str], frame: pl.DataFrame) -> str:
        """Say which filter matches none of the rows in `frame`."""
        for name, values in self.where.items():
            if Selection({name: values}, None, None).applied(profile, columns, frame).is_empty():
                held = pl.concat(
                    frame[holder].cast(pl.String) for holder in _holders(name, profile, columns) if holder in frame
                )
                hint = suggestion(values[0], held.drop_nulls().unique().sort().head(20_000)) if values else ""
                return f"No row has {name} = {' or '.join(map(repr, values))}.{hint}"
        if self.condition is not None:
            return f"No row passes the filter {self.condition}."
        dated = "date" in frame and frame["date"].count()
        span = f" The data runs from {frame['date'].min()!s:.10} to {frame['date'].max()!s:.10}." if dated else ""
        return f"No row passes all the filters.{span}"


def _holders(name: str, profile: Profile, input_columns: Sequence[str]) -> list[str]:
    """The input column called `name`, and the canonical ones that are called so or come from it.

    Tables show players and teams by name, so `player` and `team` match names as well as ids.
    """
    holders = [input_column(name)] if fold(name) in map(fold, input_columns) else []
    for key in TEXT_COLUMNS:
        source = getattr(profile.columns, key)
        if source and fold(name) in (fold(key), fold(source)):
            holders.append(key)
    if (names := _NAMED_BY.get(fold(name))) and getattr(profile.columns, names):
        holders.append(names)
    cohorts = dict(zip(profile.cohort, cohort_columns(profile), strict=True))
    holders = holders or [held for source, held in cohorts.items() if fold(source) == fold(name)]
    if not holders:
        keys = [key for key in TEXT_COLUMNS if getattr(profile.columns, key)]
        known = dict.fromkeys([*keys, *filter(str.isidentifier, cohorts)])
        hint = suggestion(name, {*input_columns, *known}) if input_columns else f" These rows have {listed(known, 20)}."
        raise UsageError(f"There is no column {name!r} to filter on.{hint}")
    return holders
