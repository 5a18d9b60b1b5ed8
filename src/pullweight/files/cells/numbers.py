"""Numbers: `39,693`, `1.234,5`, `12.5%`, `(7)`, `2,105h`, `34:12`."""

import re
from collections.abc import Callable
from functools import partial
from math import isfinite

import polars as pl

from pullweight.files.cells.spelling import MISSING, AmbiguousValue, BadValue, Spelling, parse_each, unread

_FLAGS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_SCALES = {"": 1.0, "%": 1.0, "k": 1e3, "K": 1e3, "M": 1e6}
_SECONDS = {
    name: seconds
    for seconds, names in {
        0.001: "ms",
        1: "s sec secs second seconds",
        60: "m min mins minute minutes",
        3600: "h hr hrs hour hours",
        86400: "d day days",
    }.items()
    for name in names.split()
}
_MEASURES = {"x", "pt", "pts", "kg", "lb", "lbs", "cm", "km", "mi", "ft", "yd", "yds", "mph", "km/h", "$", "€", "£"}

_DIGITS = {
    ".": r"(?:[0-9]+|[1-9][0-9]{0,2}(?:[, '][0-9]{2,3})*[, '][0-9]{3})(?:\.[0-9]*)?|\.[0-9]+",
    ",": r"(?:[0-9]+|[1-9][0-9]{0,2}(?:[. '][0-9]{3})+)(?:,[0-9]*)?|,[0-9]+",
}
_GROUPING = {".": ", '", ",": ". '"}
_IS_DIGITS = {mark: re.compile(rf"(?:{digits})(?:[eE][-+]?[0-9]+)?").fullmatch for mark, digits in _DIGITS.items()}
_EITHER_WAY = re.compile(r"[1-9][0-9]{0,2}([.,])[0-9]{3}")
_AMOUNT = re.compile(r"[$€£]? ?([0-9.,](?:[0-9.,' ]*[0-9])?\.?(?:[eE][-+]?[0-9]+)?) ?([a-zA-Z%$€£/]*)")
_CLOCK = re.compile(r"(?:([0-9]+):(?=[0-5]?[0-9]:))?([0-9]+):([0-5][0-9](?:[.,][0-9]+)?)")
_SPAN = re.compile(r"([0-9][0-9.,]*) ?([a-z]+) ?")
_PUNCTUATION = str.maketrans("\u2212\u2013\u2019", "--'")
_LONGEST = 60

# What shows a mark to be the decimal one: digits that it cannot be grouping, or the other mark grouping them.
_SHOWS_DECIMAL = (
    r"(?:[0-9]*D(?:[0-9]{1,2}|[0-9]{4,})|(?:0?|[0-9]{4,}|[0-9]{1,3}(?:[G '][0-9]{3})+)D[0-9]+"
    r"|[0-9]{1,3}(?:[G][0-9]{3}){2,})"
)


def _pattern(body: str, mark: str) -> str:
    """A whole cell, with any sign and unit. In `body`, D is the decimal mark and G the grouping one."""
    body = body.replace("D", f"[{mark}]").replace("G", _GROUPING[mark][0])
    return rf"^[-+(\u2212$€£]*{body}\s?(?:[%)$€£-]|[a-zA-Z]{{1,7}})?$"


def numbers(cells: pl.Series, spelling: Spelling, word: Callable[[str], float | None] = _FLAGS.get) -> pl.Series:
    """Text cells as floats. `word` gives the value of lower-case text that is no number, if it has one."""
    values = cells.cast(pl.Float64, strict=False)
    if not spelling.decimal_point:
        pointed = cells.str.contains(".", literal=True)
        if pointed.any() and _decimal_mark(cells.name, spelling, ".") != ".":
            values = values.set(pointed.fill_null(False), None)
    rest = unread(cells, values)
    if rest is not None and rest.str.contains(",", literal=True).any():
        values = values.fill_null(_with_marks(rest, _decimal_mark(cells.name, spelling, ",")))
        rest = unread(cells, values)
    if rest is not None:
        values = values.fill_null(parse_each(rest, partial(_number, cells.name, spelling, word), pl.Float64()))
    return values


def _with_marks(cells: pl.Series, mark: str | None) -> pl.Series:
    """Read, all at once, the cells that hold only digits and marks. Such columns can have millions of values."""
    if mark is None:
        return cells.clear(len(cells)).cast(pl.Float64)
    plain = cells.str.replace_many([*_GROUPING[mark], mark], ["", "", "", "."]).cast(pl.Float64, strict=False)
    return plain.set(~cells.str.contains(f"^[-+]?(?:{_DIGITS[mark]})$").fill_null(False), None)


def _decimal_mark(column: str, spelling: Spelling, seen: str) -> str | None:
    """The column's decimal mark, asked on seeing the mark `seen` in it. None if the file does not tell."""
    if spelling.decimal_point:
        return "."
    mark = spelling.settle(column, _shown_mark, ask_others=True)
    return mark or ("." if seen in spelling.english_marks else None)


def _shown_mark(cells: pl.Series) -> str | None:
    shown = {mark: cells.str.contains(_pattern(_SHOWS_DECIMAL, mark)).sum() for mark in ".,"}
    if any(shown.values()):
        return max(shown, key=shown.__getitem__)
    # Whoever writes 1,200 for 1.2 pads with zeros, and so would never write a bare 336.
    if cells.str.contains(_pattern("[0-9]{2,3}", ".")).any():
        for mark in ".,":
            if cells.str.contains(_pattern("[0-9]{1,3}[G][0-9]{2}0", mark)).any():
                return mark
    return None


def _number(column: str, spelling: Spelling, word: Callable[[str], float | None], text: str) -> float | None:
    if (value := word(text.lower())) is not None:
        return value
    sign, body = _signed(text.translate(_PUNCTUATION).removesuffix("*"))
    value = _amount(column, spelling, body) if len(body) <= _LONGEST else None
    if value is None:
        raise BadValue("is not a number. Correct it, or empty the cell if the value is unknown.")
    return sign * value if isfinite(value) else None


def _signed(text: str) -> tuple[int, str]:
    if text.startswith("(") and text.endswith(")"):
        return -1, text[1:-1]
    if text.startswith(("-", "+")):
        return (-1 if text[0] == "-" else 1), text[1:].lstrip()
    return (-1, text[:-1]) if text.endswith("-") else (1, text)


def _amount(column: str, spelling: Spelling, text: str) -> float | None:
    """A number with or without a unit. Times come in the column's one unit, or else in minutes."""
    read = partial(_digits, column, spelling)
    if amount := _AMOUNT.fullmatch(text):
        digits, unit = amount.groups()
        if unit in _SCALES:
            return read(digits) * _SCALES[unit]
        if unit.lower() in _MEASURES:
            if spelling.settle(column, _shown_unit) != unit.lower():
                raise BadValue("is not in the same unit as the rest of its column. Use one unit.")
            return read(digits)
    if clock := _CLOCK.fullmatch(text):
        hours, minutes, seconds = (float(part.replace(",", ".")) for part in clock.groups("0"))
        total = 3600 * hours + 60 * minutes + seconds
    else:
        spans = text.removeprefix("PT").lower()
        if not spans or _SPAN.sub("", spans) or any(unit not in _SECONDS for _, unit in _SPAN.findall(spans)):
            return None
        total = sum(read(digits) * _SECONDS[unit] for digits, unit in _SPAN.findall(spans))
    return total / _SECONDS.get(spelling.settle(column, _shown_unit) or "", 60)


def _shown_unit(cells: pl.Series) -> str | None:
    """The unit that the cells share; empty if they have several, or show a clock."""
    suffixes = cells.filter(~cells.str.contains(MISSING)).str.extract(r"[0-9] ?([:a-zA-Z$€£].*)$").drop_nulls()
    units = {unit.lower() for unit in suffixes.unique() if unit not in _SCALES}
    if len({_SECONDS.get(unit, unit) for unit in units}) > 1:
        return ""
    return min(units, default=None)


def _digits(column: str, spelling: Spelling, digits: str) -> float:
    seen = next((mark for mark in ",." if mark in digits), None)
    mark = _decimal_mark(column, spelling, seen) if seen else "."
    if mark is None and _EITHER_WAY.fullmatch(digits):
        whole, decimal = re.sub("[.,]", "", digits), digits.replace(",", ".")
        raise AmbiguousValue(
            f"could be {whole} or the fraction {decimal}, and nothing else in the data tells which. "
            f"Save the column without thousands separators, or with another number of decimals ({digits}0)."
        )
    for candidate in mark or ".,":
        if _IS_DIGITS[candidate](digits):
            return float(digits.translate(str.maketrans(candidate, ".", _GROUPING[candidate])))
    raise BadValue(f"is not a number with the decimal mark {mark or '.'!r}, which the other values use. Correct it.")
