"""Amounts with units, such as `12.5%`, `1.2m` and `1h 30m`, and the one unit that a column is read in."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import polars as pl

# Any length of time that is written in several units, or as a clock, is in minutes.
_CLOCK_TIME = "mm:ss"
_SECONDS = {"ms": 0.001, "s": 1, "min": 60, _CLOCK_TIME: 60, "h": 3600, "d": 86400}
_TIMES = {
    name: unit
    for unit, names in {
        "ms": "ms",
        "s": "s sec secs second seconds",
        "min": "m min mins minute minutes",
        "h": "h hr hrs hour hours",
        "d": "d day days",
    }.items()
    for name in names.split()
}
_SCALES = {"k": 1e3, "K": 1e3, "b": 1e9, "B": 1e9, "bn": 1e9}
_SCALED = "k"
_MILLION_OR_MINUTE = {"m", "M"}
_CURRENCIES = {"$", "€", "£"}
_MEASURES = {"%", "x", "pt", "kg", "lb", "cm", "km", "mi", "ft", "yd", "mph", "km/h", *_CURRENCIES}

_AMOUNT = re.compile(r"([$€£]?) ?([0-9.,](?:[0-9.,' ]*[0-9])?\.?(?:[eE][-+]?[0-9]+)?) ?([a-zA-Z%$€£/]*)")
_CLOCK = re.compile(r"(?:([0-9]+):(?=[0-5]?[0-9]:))?([0-9]+):([0-5][0-9](?:[.,][0-9]+)?)")
_SPAN = re.compile(r"([0-9][0-9.,]*) ?([a-z]+) ?")
_PUNCTUATION = str.maketrans("\u2212\u2013\u2019", "--'")
_LONGEST = 60
_SAMPLE_CELLS = 200


class Amount(NamedTuple):
    value: float
    unit: str = ""


class Clash(NamedTuple):
    """Two cells of a column that are not in one unit."""

    one: str
    other: str


def amount_in(text: str, read: Callable[[str], float]) -> Amount | None:
    """The amount that a cell spells, if it does. `read` turns digits and marks into a number."""
    sign, text = _signed(text.translate(_PUNCTUATION).removesuffix("*"))
    if len(text) > _LONGEST:
        return None
    if parts := _AMOUNT.fullmatch(text):
        currency, digits, suffix = parts.groups()
        if scale := _SCALES.get(suffix, 1e6 if currency and suffix in _MILLION_OR_MINUTE else None):
            return Amount(sign * read(digits) * scale, currency or _SCALED)
        if not suffix or suffix in _MILLION_OR_MINUTE:
            return Amount(sign * read(digits), currency or suffix)
        if (measure := suffix.lower().removesuffix("s")) in _MEASURES:
            return Amount(sign * read(digits), measure)
        if suffix.lower() in _TIMES:
            return Amount(sign * read(digits), _TIMES[suffix.lower()])
    if clock := _CLOCK.fullmatch(text):
        hours, minutes, seconds = (float(part.replace(",", ".")) for part in clock.groups("0"))
        return Amount(sign * (3600 * hours + 60 * minutes + seconds) / 60, _CLOCK_TIME)
    spans = text.removeprefix("PT").lower()
    if not spans or _SPAN.sub("", spans) or any(unit not in _TIMES for _, unit in _SPAN.findall(spans)):
        return None
    return Amount(
        sign * sum(read(digits) * _SECONDS[_TIMES[unit]] for digits, unit in _SPAN.findall(spans)) / 60, _CLOCK_TIME
    )


def _signed(text: str) -> tuple[int, str]:
    if text.startswith("(") and text.endswith(")"):
        return -1, text[1:-1]
    if text.startswith(("-", "+")):
        return (-1 if text[0] == "-" else 1), text[1:].lstrip()
    return (-1, text[:-1]) if text.endswith("-") else (1, text)


def unit_factors(cells: pl.Series) -> dict[str, float] | Clash:
    """What to multiply an amount in each unit by, given a column's distinct cells."""
    amounts = _sampled_amounts(cells)
    bare = {text: amount.value for text, amount in amounts.items() if not amount.unit and amount.value}
    examples = {amount.unit: text for text, amount in amounts.items() if amount.unit}

    def typical(factors: dict[str, float]) -> tuple[float, float] | None:
        """The size of the bare numbers and of the others, if there are both."""
        sizes = [abs(value) * factors[unit] for value, unit in amounts.values() if unit and value]
        return (float(np.median(np.abs([*bare.values()]))), float(np.median(sizes))) if bare and sizes else None

    sizes = typical(dict.fromkeys(examples, 1))
    in_millions = examples.keys().isdisjoint(_SECONDS) and bool(
        examples.keys() & {"M", _SCALED, *_CURRENCIES} or (sizes and sizes[0] > 1000 * sizes[1])
    )
    units = {unit: (_SCALED if in_millions else "min") if unit in _MILLION_OR_MINUTE else unit for unit in examples}
    kinds = {"time" if meant in _SECONDS else meant: examples[unit] for unit, meant in units.items()}
    if kinds.keys().isdisjoint({"time", "%"}):
        kinds.pop(_SCALED, None)
    if len(kinds) > 1:
        return Clash(*sorted(kinds.values())[:2])
    if "time" in kinds:
        lengths = {_SECONDS[meant] for meant in units.values()}
        shared = lengths.pop() if len(lengths) == 1 else 60
        factors = {unit: _SECONDS[meant] / shared for unit, meant in units.items()}
    else:
        factors = {unit: 1e6 if unit in _MILLION_OR_MINUTE else 1 for unit in units}
    if (sizes := typical(factors)) and _seem_in_another_unit(*sizes, next(iter(kinds), "")):
        return Clash(min(kinds.values()), min(bare, key=lambda text: abs(abs(bare[text]) - sizes[0])))
    return factors


def _seem_in_another_unit(bare: float, marked: float, kind: str) -> bool:
    """Whether bare numbers have the size of fractions among percentages, or of seconds or days among minutes."""
    if kind == "%":
        return bare <= 2 and bare < marked / 10
    return kind == "time" and not marked / 100 < bare < marked * 8


def _sampled_amounts(cells: pl.Series) -> dict[str, Amount]:
    """Some cells of each shape, chosen whatever their order."""
    cells = cells.str.normalize("NFKC").sort()
    shapes = pl.DataFrame({"cell": cells, "shape": cells.str.replace_all("[0-9][0-9.,' ]*", "0")})
    step = pl.len() // _SAMPLE_CELLS + 1
    amounts = {}
    for text in shapes.filter((pl.int_range(pl.len()) % step == 0).over("shape"))["cell"]:
        with suppress(ValueError):
            if amount := amount_in(text, _roughly):
                amounts[text] = amount
    return amounts


def _roughly(digits: str) -> float:
    """A number whose marks may not be settled yet, well enough for its size."""
    return float(re.sub(r"[ ']|[.,](?=.*[.,])|(?<!^0),(?=[0-9]{3}$)", "", digits).replace(",", "."))
