"""Numbers: `39,693`, `1.234,5`, `12.5%`, `(7)`, `2,105h`, `34:12`."""

import re
from collections.abc import Callable
from functools import cache, partial
from math import isfinite

import polars as pl

from pullweight.core.errors import InputError
from pullweight.files.cells.spelling import AmbiguousValue, BadValue, Spelling, all_files, parse_each, unread
from pullweight.files.cells.units import Clash, amount_in, unit_factors

_FLAGS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}

_DIGITS = {
    ".": r"(?:[0-9]+|[1-9][0-9]{0,2}(?:[, '][0-9]{2,3})*[, '][0-9]{3})(?:\.[0-9]*)?|\.[0-9]+",
    ",": r"(?:[0-9]+|[1-9][0-9]{0,2}(?:[. '][0-9]{3})+)(?:,[0-9]*)?|,[0-9]+",
}
_GROUPING = {".": ", '", ",": ". '"}
_IS_DIGITS = {mark: re.compile(rf"(?:{digits})(?:[eE][-+]?[0-9]+)?").fullmatch for mark, digits in _DIGITS.items()}
_EITHER_WAY = re.compile(r"[1-9][0-9]{0,2}([.,])[0-9]{3}")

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
        read, factors = partial(_digits, cells.name, spelling), cache(partial(_factors, cells, spelling))
        values = values.fill_null(parse_each(rest, partial(_number, read, factors, word), pl.Float64()))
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
    if mark == "," and spelling.decimal_point is None:
        raise InputError("The files differ in their decimal mark.")
    return mark or ("." if seen in spelling.english_marks else None)


def _shown_mark(cells: pl.Series) -> dict[str, float]:
    shown = {mark: float(cells.str.contains(_pattern(_SHOWS_DECIMAL, mark)).sum()) for mark in ".,"}
    # Whoever writes 1,200 for 1.2 pads with zeros, and so would never write a bare 336. It is the weaker evidence.
    if cells.str.contains(_pattern("[0-9]{2,3}", ".")).any():
        for mark in shown:
            shown[mark] += 0.1 * cells.str.contains(_pattern("[0-9]{1,3}[G][0-9]{2}0", mark)).any()
    return shown


def _number(
    read: Callable[[str], float],
    factors: Callable[[], dict[str, float]],
    word: Callable[[str], float | None],
    text: str,
) -> float | None:
    if (value := word(text.lower())) is not None:
        return value
    if (amount := amount_in(text, read)) is None:
        raise BadValue("is not a number. Correct it, or empty the cell if the value is unknown.")
    if amount.unit and amount.unit not in factors():
        raise BadValue("is not in the same unit as the rest of its column. Use one unit.")
    value = amount.value * factors()[amount.unit] if amount.unit else amount.value
    return value if isfinite(value) else None


def _factors(cells: pl.Series, spelling: Spelling) -> dict[str, float]:
    factors = spelling.judge(unit_factors, cells)
    if not isinstance(factors, Clash):
        return factors
    files = all_files.get()
    one, other = (
        f"{text!r} ({origin})" if (origin := files and files.origin(cells.name, text)) else repr(text)
        for text in factors
    )
    raise AmbiguousValue(f"is in a column where {one} and {other} do not seem to be in the same unit. Use one unit.")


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
