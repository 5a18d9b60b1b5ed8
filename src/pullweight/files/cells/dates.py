"""Dates and times, into UTC. A time without a zone is taken to be in UTC already."""

import re
from datetime import date, datetime
from functools import partial

import polars as pl

from pullweight.files.cells.spelling import AmbiguousValue, BadCell, BadValue, Spelling, parse_each, refuse, unread

MOMENT = pl.Datetime("us")

_NOT_A_DATE = "is not a date. Write it like 2024-01-31 or 2024-01-31 18:30."
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:([ T])\d\d:\d\d:\d\d(?:\.(\d{3}|\d{6}|\d{9}))?(Z| UTC|\+00:00|))?")
_MONTHS = "january february march april may june july august september october november december"
_MONTH = {name[:length]: number for number, name in enumerate(_MONTHS.split(), 1) for length in (3, 4, None)}
_FILLER = re.compile(r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|st|nd|rd|th|of|at|t")
_ZONE_HOURS = {"z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "kst": 9, "jst": 9}
_ZONE_HOURS |= {"est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_TIME = (
    r"^(?<day>.*?)(?:(?:t|\b)(?<hour>[0-9]{1,2}):(?<minute>[0-5][0-9])(?::(?<second>[0-5][0-9](?:[.,][0-9]+)?))?"
    rf"\s*(?:(?<half>[ap])\.?m\.?)?\s*(?<zone>{'|'.join(_ZONE_HOURS)})?"
    r"\s*(?:(?<sign>[-+])(?<zone_hours>[01]?[0-9]):?(?<zone_minutes>[0-5][0-9])?)?(?<year>\s[0-9]{4})?)?$"
)
_UNIX_SECONDS = (10**8, 5 * 10**9)
_DAY_SECONDS = 86_400
_EXCEL_1970 = 25_569


def dates(cells: pl.Series, spelling: Spelling) -> pl.Series:
    """Text cells as moments."""
    values = _in_iso_format(cells)
    if (rest := unread(cells, values)) is None:
        return values
    counts = rest.str.strip_chars().cast(pl.Float64, strict=False)
    if counts.count():
        values = values.fill_null(counted_dates(counts))
    rest = unread(rest, counts)
    return values if rest is None else values.fill_null(_spelled(rest, spelling))


def counted_dates(cells: pl.Series) -> pl.Series:
    """Number cells as moments. Zero means never."""
    if cells.dtype.is_integer():
        seconds = cells.cast(pl.Int64, strict=False).replace(0, None)
        if seconds.is_between(*_UNIX_SECONDS).all():
            return (seconds * 1_000_000).cast(MOMENT)
    values = _counted(cells.cast(pl.Float64))
    refuse(cells, values.is_null() & cells.cast(pl.Float64).is_finite() & (cells != 0), _NOT_A_DATE)
    return values


def _in_iso_format(cells: pl.Series) -> pl.Series:
    """The quick way, for the cells that are spelled as the first one is."""
    first = str(cells.first(ignore_nulls=True))
    if not (iso := _ISO.fullmatch(first)):
        return cells.clear(len(cells)).cast(MOMENT)
    gap, fraction, zone = iso.groups()
    time = f"{gap}%H:%M:%S{f'%.{len(fraction)}f' if fraction else ''}{zone}" if gap else ""
    values = cells.str.to_datetime(f"%Y-%m-%d{time}", strict=False, time_unit="us")
    # The parser would take 01-02-03 for the year 1.
    shorter = cells.str.len_bytes() != len(first)
    return values.set(shorter.fill_null(False), None) if shorter.any() else values


def _counted(numbers: pl.Series) -> pl.Series:
    """Years, spreadsheet day numbers, YYYYMMDD and Unix times, told apart by their size."""
    number = pl.col("number")
    digits = number.cast(pl.Int64, strict=False).cast(pl.String)
    seconds = pl.when(number.is_between(10_000, 80_000)).then(((number - _EXCEL_1970) * _DAY_SECONDS).round())
    micros = pl.coalesce(
        seconds * 1e6,
        *(
            pl.when((number / scale).is_between(*_UNIX_SECONDS)).then(number * (1e6 / scale))
            for scale in (1, 1e3, 1e6, 1e9)
        ),
    )
    day = (
        pl.when(number.is_between(1800, 2200) & (number == number.floor()))
        .then(digits + "0101")
        .when(number.is_between(1800_00_00, 2200_00_00))
        .then(digits)
    )
    moment = pl.coalesce(micros.round().cast(pl.Int64).cast(MOMENT), day.str.to_datetime("%Y%m%d", strict=False))
    return numbers.to_frame("number").select(moment.cast(MOMENT)).to_series()


def _spelled(cells: pl.Series, spelling: Spelling) -> pl.Series:
    """Times are read all at once. Days are few, and are read one by one."""
    parts = cells.str.normalize("NFKC").str.strip_chars().str.to_lowercase().str.extract_groups(_TIME).struct.unnest()
    refuse(
        cells,
        cells.is_not_null() & (parts["day"].is_null() | (parts["day"] == "") & parts["hour"].is_not_null()),
        _NOT_A_DATE,
    )
    day_texts = (parts["day"] + parts["year"].fill_null("")).alias(cells.name)
    try:
        days = parse_each(day_texts, partial(_day, cells.name, spelling), pl.Date())
    except BadCell as cell:
        raise BadCell(cells, cell.index, cell.fault) from None

    def part(name: str) -> pl.Expr:
        return pl.col(name).str.replace(",", ".", literal=True).cast(pl.Float64).fill_null(0)

    half = pl.col("half")
    hour = pl.when(half.is_null()).then(part("hour")).otherwise(part("hour") % 12 + 12 * (half == "p"))
    offset = (60 * part("zone_hours") + part("zone_minutes")) * pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    offset += 60 * pl.col("zone").replace_strict(_ZONE_HOURS, default=0)
    seconds = 60 * (60 * hour + part("minute") - offset) + part("second")
    times = parts.select(micros=(seconds * 1e6).round().cast(pl.Int64), too_late=part("hour") > 24)
    refuse(cells, times["too_late"], _NOT_A_DATE)
    return days.cast(MOMENT) + times["micros"].cast(pl.Duration("us"))


def _day(column: str, spelling: Spelling, text: str) -> date:
    words = [word for word in re.findall(r"[0-9]+|[^\s0-9,./年月日-]+", text) if not _FILLER.fullmatch(word)]
    digits = [word for word in words if re.fullmatch("[0-9]{1,4}", word)]
    months = [_MONTH[word] for word in words if word in _MONTH]
    if len(words) != 3 or len(digits) + len(months) != 3 or len(months) > 1:
        raise BadValue(_NOT_A_DATE)
    year_first = len(digits[0]) == 4
    if not (year_first or months) and len(digits[-1]) == 2 and spelling.settle(column, _seems_year_first):
        raise AmbiguousValue("could start or end with its year. Write the years with four digits.")
    year = digits.pop(0 if year_first else -1)
    first, second = [*months, *map(int, digits)]
    try:
        whole_year = datetime.strptime(year, "%y" if len(year) == 2 else "%Y").year
        if months or year_first or first == second:
            return date(whole_year, first, second)
        date(whole_year, *sorted((first, second)))
    except ValueError:
        raise BadValue(_NOT_A_DATE) from None
    day_first = spelling.settle(column, _shown_day_first, ask_others=True)
    if day_first is None and "." not in text and max(first, second) <= 12:
        one, other = date(whole_year, second, first), date(whole_year, first, second)
        raise AmbiguousValue(
            f"could be {one} or {other}, and no other date in the data tells which. Write the dates year first."
        )
    if day_first is None:
        day_first = second <= 12
    month, day = (second, first) if day_first else (first, second)
    if month > 12:
        raise BadValue(f"has the day {'second' if day_first else 'first'}, unlike other dates. Write all year first.")
    return date(whole_year, month, day)


def _seems_year_first(cells: pl.Series) -> dict[bool, int]:
    """In dates like 24-10-13, years vary less than days do."""
    parts = cells.str.extract_groups(r"^([0-9]{2})[-./][0-9]{2}[-./]([0-9]{2})\b").struct.unnest()
    first, last = parts.drop_nulls().get_columns()
    return {bool((first > "12").all() and first.n_unique() < last.n_unique()): len(first)}


def _shown_day_first(cells: pl.Series) -> dict[bool, float]:
    day, month, year = "(?:1[3-9]|2[0-9]|3[01])", "(?:0?[1-9]|1[0-2])", r"(?:[0-9]{2}){1,2}(?:\s|,|T|$)"
    return {
        day_first: int(cells.str.contains(rf"^(?:[A-Za-z]+,? )?{first}[-./] ?{second}[-./] ?{year}").sum())
        for day_first, first, second in ((False, month, day), (True, day, month))
    }
