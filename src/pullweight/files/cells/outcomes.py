"""Outcomes: `W`, `Victory`, `TRUE`, `L 88-92`, or a number."""

import re
from functools import partial

import polars as pl

from pullweight.files.cells.numbers import numbers
from pullweight.files.cells.spelling import BadCell, BadValue, Spelling

_WORDS = {
    word: value
    for value, words in {
        1.0: "w win won winner victory v true yes y otw sow",
        0.5: "d draw drew drawn t tie tied",
        0.0: "l loss lose lost loser defeat fail false f no n otl sol",
    }.items()
    for word in words.split()
}
# A word may be followed by the score or margin, and by a mark for overtime.
_WORD = re.compile(
    r"([a-z]+)(?: match| game| by [0-9]+ ?[a-z]*)?[.!]?"
    r"(?:[ ,(]+[-+]?[0-9]+(?: ?[-:\u2013] ?[0-9]+)?\)?)?(?:[ ,(/-]+(?:[0-9]?ot|so)\)?)?"
)


def outcomes(cells: pl.Series, spelling: Spelling) -> pl.Series:
    """Text cells as 1 for a win, 0.5 for a draw and 0 for a loss."""
    try:
        return numbers(cells, spelling, partial(_outcome, cells.name, spelling))
    except BadCell as cell:
        cell.fault = BadValue("is not an outcome. Use W, L and D, win and loss, true and false, or 1 and 0.")
        raise


def _outcome(column: str, spelling: Spelling, text: str) -> float | None:
    word = match[1] if (match := _WORD.fullmatch(text)) else ""
    # Beside F, T is true and no tie. Beside V, D is a defeat, and N or E a draw.
    if word in ("t", "d", "n", "e"):
        other_sense = {"f": {"t": 1.0}, "v": {"d": 0.0, "n": 0.5, "e": 0.5}}
        return other_sense.get(spelling.settle(column, _telling_letter) or "", {}).get(word, _WORDS.get(word))
    return _WORDS.get(word)


def _telling_letter(cells: pl.Series) -> dict[str, int]:
    letters = set(cells.str.to_lowercase().str.extract(r"^([a-z])\b"))
    shown = {"w": 4, "l": 4, "f": 3, "v": 2, "y": 1}
    return {letter.replace("l", "w"): strength for letter, strength in shown.items() if letter in letters}
