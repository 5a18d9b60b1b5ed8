"""Names and ids. `NA` is a region and `None` a nickname, so far fewer spellings mean "missing" than in a number."""

import re
from collections.abc import Iterable

import numpy as np
import polars as pl

from pullweight.files.cells.spelling import Spelling, distinct_in_order, has_few_distinct, refuse, trimmed
from pullweight.profile.expression import Kind

_NO_TEXT = ["", "-", "--", "---", "NULL", "N/A", "n/a", "#N/A", "<NA>", "\\N"]
# What R, Python and SQL write for a missing value, but what a region or a player can also be called.
_NO_NUMBER = ["NA", "nan", "NaN", "None", "null", "nil", "undefined"]
_ID_COLUMN = re.compile(r"(?:^|[\W_])(?i:u*id|puuid|guid)$|[a-z]I[dD]$|^(?i:player|game|match|user|account)(?i:id)$")
_SUSPECT = _NO_TEXT + _NO_NUMBER
_INVISIBLE = "\u200b\ufeff"
# Padding, double and no-break spaces, the traces of a float, and accents stored apart from their letters.
_UNTIDY = rf"^\s|\s$|  |\.0+$|[eE]\+|[\xa0\u0300-\u036f\u1160-\u11ff\u3099\u309a{_INVISIBLE}]"
_ODD = f"{_UNTIDY}|^(?:{'|'.join(map(re.escape, _SUSPECT))})$"
_FEW_CELLS = 128
_MANY_CELLS = 50_000
_ROUNDED = "is an id that lost its last digits on its way through a number. Export the data again with ids as text."


def texts(cells: pl.Series, kind: Kind, spelling: Spelling) -> pl.Series:
    """Trimmed text, in which 17.0 is the id 17."""
    # For a game's worth of cells, each call into Polars costs more than the work.
    if len(cells) <= _FEW_CELLS and not any(re.search(_ODD, cell) for cell in set(cells.to_list()) - {None}):
        return cells
    telling = distinct_in_order(cells) if len(cells) < _MANY_CELLS or has_few_distinct(cells) else cells
    is_odd = (
        telling.is_in(_SUSPECT) if len(telling) >= _MANY_CELLS and _is_plain(telling) else telling.str.contains(_ODD)
    )
    if not is_odd.any():
        return cells
    odd = telling.filter(is_odd).unique()
    tidy = odd.str.replace_many([*_INVISIBLE, "\xa0"], ["", "", " "]).str.strip_chars().str.normalize("NFC")
    tidy = tidy.str.replace_all("  +", " ").str.replace(r"^(-?[0-9]+)\.0+$", "${1}")
    if kind != "raw" and (rounded := tidy.str.contains(r"^[0-9](?:[.,][0-9]+)?[eE]\+[0-9]{2}$")).any():
        refuse(cells, cells.is_in(odd.filter(rounded).implode()), _ROUNDED)
    words = set(tidy.filter(tidy.is_in(_NO_NUMBER)))
    if words and not ((kind == "id" and _ID_COLUMN.search(cells.name)) or _is_numbered(telling, spelling)):
        words &= spelling.judge_columns(_words_for_missing) if kind == "id" else set()
    return cells.replace(odd, tidy.replace([*_NO_TEXT, *words], None))


def _is_numbered(cells: pl.Series, spelling: Spelling) -> bool:
    """Whether the rest of the whole column is digits. One other cell at hand settles that it is not."""
    return _only_digits(cells.str.strip_chars()) is not False and bool(spelling.judge(_only_digits, cells))


def _only_digits(cells: pl.Series) -> bool | None:
    return _all_match(cells, r"^[0-9]+(?:\.0+)?$")


def _words_for_missing(columns: Iterable[pl.Series]) -> set[str]:
    """The words that stand among numbers, dates or ids, where they can be no one's name."""
    words: set[str] = set()
    for cells in map(trimmed, columns):
        found = set(cells.filter(cells.is_in(_NO_NUMBER))) - words
        if found and (_ID_COLUMN.search(cells.name) or _all_match(cells, r"^\W?[0-9]|^(?i:true|false)$")):
            words |= found
    return words


def _all_match(cells: pl.Series, pattern: str) -> bool | None:
    """Whether the cells that are no word for missing all match; None if there are none."""
    others = cells.filter(~cells.is_in(_SUSPECT))
    return others.str.contains(pattern).all() if len(others) else None


def _is_plain(cells: pl.Series) -> bool:
    """A look at the bytes of all the cells at once, which clears most columns at a third of the pattern's cost."""
    joined: bytes = cells.str.join("\0").cast(pl.Binary).item()
    if not joined.isascii() or any(byte in joined for byte in b"+\t\n\r\v\f"):
        return False
    if b"." in joined and cells.str.contains(".0", literal=True).any():
        return False
    if b" " not in joined:
        return True
    data = np.frombuffer(joined, np.uint8)
    spaces, ends = data == ord(" "), data == 0
    gaps = spaces | ends
    return not (spaces[0] or spaces[-1] or (spaces[1:] & gaps[:-1]).any() or (spaces[:-1] & ends[1:]).any())


def float_texts(cells: pl.Series, *, are_ids: bool) -> pl.Series:
    """Floats as text. Whole-number ids become floats wherever a column of them has a gap."""
    cells = cells.fill_nan(None)
    if are_ids:
        refuse(cells, cells.abs() > 2 ** (24 if cells.dtype == pl.Float32 else 53), _ROUNDED)
    return cells.cast(pl.String).str.strip_suffix(".0")
