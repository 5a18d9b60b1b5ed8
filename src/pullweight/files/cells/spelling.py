"""What the parsers of cells share: how a file spells things, and how a bad cell is reported."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import polars as pl

from pullweight.core.errors import InputError

Answer = TypeVar("Answer")

# Ways to say that there is no number, date or outcome. A player who did not play has none of them.
MISSING = (
    r"(?i)^(?:|[-\u2010-\u2015\u2212_=]+|\.|\?|n\.?/?a\.?|#n/a|<na>|-?nan|nat|null|none|nil|undefined|\\N"
    r"|[-+]?(?:inf|infinity|\u221e)|#div/0!"
    r"|(?:dnp|t?dnb|dnd|nwt|did not (?:play|dress|bat))\b.*|not with team|inactive|absent|(?:player )?suspended)$"
)
_SAMPLE_CELLS = 1024


class BadValue(Exception):
    """A cell's text cannot be read. The message continues a sentence that starts with the text."""


class AmbiguousValue(BadValue):
    """A cell's text can be read in two ways."""


@dataclass
class BadCell(Exception):
    """A bad value, with its place in a frame. Whoever knows the frame's place in its file words the error."""

    cells: pl.Series
    index: int
    fault: BadValue

    def located(self, row: str) -> InputError:
        value = str(self.cells.slice(self.index, 1).to_list()[0])
        return InputError(f"{row}, column {self.cells.name!r}: {value[:80]!r} {self.fault}")


@dataclass
class Spelling:
    """Settles what a cell alone cannot, such as 01/02/2024, from the first evidence in the whole file.

    Every partition of a file looks at the same blocks in the same order, so all of them get the same answer.
    """

    blocks: Callable[[], Iterable[pl.DataFrame]]
    english_marks: str = "."
    """The marks that have their English meaning in a number if nothing in the file says otherwise."""
    decimal_point: bool = False
    """Whether the file is known to use decimal points, so that no column need be looked at."""
    _answers: dict[tuple[str, Any], Any] = field(default_factory=dict)

    def settle(
        self, column: str, evidence: Callable[[pl.Series], Answer | None], *, ask_others: bool = False
    ) -> Answer | None:
        """The column's own evidence; failing that, if `ask_others`, what most other columns say."""
        if (column, evidence) not in self._answers:
            answers = (_answer(block, column, evidence, ask_others) for block in self.blocks())
            self._answers[column, evidence] = next((each for each in answers if each is not None), None)
        answer: Answer | None = self._answers[column, evidence]
        return answer


def _answer(
    block: pl.DataFrame, column: str, evidence: Callable[[pl.Series], Answer | None], ask_others: bool
) -> Answer | None:
    texts = {cells.name: cells for cells in block if cells.dtype in (pl.String, pl.Categorical, pl.Enum)}

    def ask(name: str) -> Answer | None:
        return evidence(texts[name].drop_nulls().cast(pl.String).str.strip_chars())

    own = ask(column) if column in texts else None
    if own is not None or not ask_others:
        return own
    votes = [vote for name in texts if name != column and (vote := ask(name)) is not None]
    return next((vote for vote in votes if 2 * votes.count(vote) > len(votes)), None)


def few_distinct(cells: pl.Series) -> pl.Series | None:
    """The distinct cells of a long column in order, if a sample shows them to be few. Work on those is nearly free."""
    if len(cells) < 4 * _SAMPLE_CELLS:
        return None
    sample = cells.gather_every(len(cells) // _SAMPLE_CELLS)
    if sample.n_unique() > 0.8 * len(sample):
        return None
    return cells.gather(cells.hash().arg_unique()).drop_nulls()


def through_distinct(cells: pl.Series, distinct: pl.Series, parse: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """`parse` of the cells, by way of their distinct values."""
    try:
        values = parse(distinct)
    except BadCell as cell:
        raise BadCell(cells, (cells == distinct[cell.index]).arg_true()[0], cell.fault) from None
    return values.gather(cells.cast(pl.Enum(distinct)).to_physical())


def parse_each(cells: pl.Series, parse: Callable[[str], Any], dtype: pl.DataType) -> pl.Series:
    """`parse` of each cell's trimmed text, called once for each distinct text. Missing cells are null."""

    def parse_all(distinct: pl.Series) -> pl.Series:
        trimmed = distinct.str.normalize("NFKC").str.strip_chars()
        values: list[Any] = []
        try:
            for text, missing in zip(trimmed.to_list(), trimmed.str.contains(MISSING).to_list(), strict=True):
                values.append(None if missing else parse(text))
        except BadValue as fault:
            raise BadCell(distinct, len(values), fault) from None
        return pl.Series(values, dtype=dtype)

    return through_distinct(cells, cells.drop_nulls().unique(maintain_order=True), parse_all)


def refuse(cells: pl.Series, bad: pl.Series, complaint: str) -> None:
    """Report the first of the cells that `bad` marks."""
    if bad.any():
        raise BadCell(cells, bad.arg_true()[0], BadValue(complaint))


def unread(cells: pl.Series, values: pl.Series) -> pl.Series | None:
    """The cells that have no value yet, with the others null; None if there are none."""
    return cells.set(values.is_not_null(), None) if values.null_count() > cells.null_count() else None
