"""Names and ids. `NA` is a region and `None` a nickname, so far fewer spellings mean "missing" than in a number."""

import re
from collections.abc import Iterable

import numpy as np
import polars as pl

from pullweight.files.cells.spelling import Spelling, few_distinct, refuse, trimmed
from pullweight.profile.expression import Kind

_NO_TEXT = ["", "-", "--", "---", "NULL", "N/A", "n/a", "#N/A", "<NA>", "\\N"]
# What R, Python and SQL write for a missing value, but what a region or a player can also be called.
_NO_NUMBER = ["NA", "nan", "NaN", "None", "null", "nil", "undefined"]
_ID_COLUMN = re.compile(r"(?:^|[\W_])(?i:u*id|puuid|guid)$|[a-z]I[dD]$|^(?i:player|game|match|user|account)(?i:id)$")
_SUSPECT = pl.Series(_NO_TEXT + _NO_NUMBER).implode()
_INVISIBLE = "\u200b\ufeff"
# Padding, double and no-break spaces, the traces of a float, and accents stored apart from their letters.
_UNTIDY = rf"^\s|\s$|  |\.0+$|[eE]\+|[\xa0\u0300-\u036f\u1160-\u11ff\u3099\u309a{_INVISIBLE}]"
_FEW_CELLS = 128
_ROUNDED = "is an id that lost its last digits on its way through a number. Export the data again with ids as text."


def texts(cells: pl.Series, kind: Kind, spelling: Spelling) -> pl.Series:
    """Trimmed text, in which 17.0 is the id 17."""
    # For a game's worth of cells, each call into Polars costs more than the work.
    if len(cells) <= _FEW_CELLS and not any(_is_odd(cell) for cell in set(cells.to_list()) - {None}):
        return cells
    distinct = few_distinct(cells)
    telling = cells if distinct is None else distinct
    if not _is_plain(telling) and telling.str.contains(_UNTIDY).any():
        cells = cells.str.replace_many([*_INVISIBLE, "\xa0"], ["", "", " "]).str.strip_chars().str.normalize("NFC")
        cells = telling = cells.str.replace_all("  +", " ").str.replace(r"^(-?[0-9]+)\.0+$", "${1}")
        if kind != "raw":
            refuse(cells, cells.str.contains(r"^[0-9](?:[.,][0-9]+)?[eE]\+[0-9]{2}$"), _ROUNDED)
    if not telling.is_in(_SUSPECT).any():
        return cells
    words = set(telling.filter(telling.is_in(_NO_NUMBER)))
    missing = set(_NO_TEXT)
    if words and ((kind == "id" and _ID_COLUMN.search(cells.name)) or _is_numbered(telling, cells, spelling)):
        missing |= words
    elif words and kind == "id":
        missing |= words & spelling.judge_columns(_words_for_missing)
    return cells.replace(list(missing), None)


def _is_numbered(telling: pl.Series, cells: pl.Series, spelling: Spelling) -> bool:
    """Whether the rest of the whole column is digits. One other cell at hand settles that it is not."""
    return _all_match(telling, "^[0-9]+$") is not False and bool(spelling.judge(_only_digits, cells))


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


def _is_odd(cell: str) -> bool:
    return cell in _NO_TEXT or cell in _NO_NUMBER or re.search(_UNTIDY, cell) is not None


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
