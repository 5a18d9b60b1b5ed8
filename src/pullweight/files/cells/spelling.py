"""What the parsers of cells share: how a file spells things, and how a bad cell is reported."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

import polars as pl

from pullweight.core.errors import InputError
from pullweight.table.keys import distinct

Answer = TypeVar("Answer")
Evidence = Callable[[pl.Series], Mapping[Answer, float]]
"""How strongly some trimmed cells speak for each answer."""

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


class UnreadableCell(InputError):
    """A bad value, worded with its file and row."""

    column: str

    @classmethod
    def of(cls, column: str, message: str) -> "UnreadableCell":
        error = cls(message)
        error.column = column
        return error


@dataclass
class BadCell(Exception):
    """A bad value, with its place in a frame. Whoever knows the frame's place in its file words the error."""

    cells: pl.Series
    index: int
    fault: BadValue

    def located(self, row: str) -> UnreadableCell:
        value = str(self.cells.slice(self.index, 1).to_list()[0])
        return UnreadableCell.of(self.cells.name, f"{row}, column {self.cells.name!r}: {value[:80]!r} {self.fault}")


class AllFiles(Protocol):
    """Every file of the input that is being read."""

    def judge(self, question: Callable[[pl.Series], Answer], column: str, dialect: Hashable = None) -> Answer:
        """What `question` makes of the column's distinct cells, in all files or in those of one dialect."""

    def judge_columns(self, question: Callable[[Iterable[pl.Series]], Answer]) -> Answer:
        """What `question` makes of all the columns of text, a partition at a time."""

    def origin(self, column: str, text: str) -> str | None:
        """Where the column first holds this text."""


all_files: ContextVar[AllFiles | None] = ContextVar("all_files", default=None)


@dataclass
class Spelling:
    """Settles what a cell alone cannot, such as 01/02/2024, from its file and the files that are read with it.

    No answer depends on the partition that asks, or on the order of the files.
    """

    blocks: Callable[[], Iterable[pl.DataFrame]]
    english_marks: str = "."
    """The marks that have their English meaning in a number if nothing in the file says otherwise."""
    decimal_point: bool | None = False
    """Whether the file is known to use decimal points, so that no column need be looked at. None: part of it is."""
    dialect: Hashable = "typed"
    """Files of one dialect are taken to come from one country, unless they show otherwise."""
    _answers: dict[Hashable, Any] = field(default_factory=dict)

    def settle(self, column: str, evidence: Evidence[Answer], *, ask_others: bool = False) -> Answer | None:
        """The column's evidence in all like files, if it agrees; else in this one; else that of most other columns."""
        if (files := all_files.get()) and len(shown := _shown(files.judge(evidence, column, self.dialect))) == 1:
            return shown[0]
        if (column, evidence) not in self._answers:
            answers = (self._answer(*each, column, evidence, ask_others) for each in enumerate(self.blocks()))
            self._answers[column, evidence] = next((each for each in answers if each is not None), None)
        answer: Answer | None = self._answers[column, evidence]
        return answer

    def _answer(
        self, index: int, block: pl.DataFrame, column: str, evidence: Evidence[Answer], ask_others: bool
    ) -> Answer | None:
        if column in block and (own := _votes(block[column].to_frame(), evidence)):
            return own[0]
        if not ask_others:
            return None
        if (index, evidence) not in self._answers:
            self._answers[index, evidence] = _votes(block, evidence)
        votes: list[Answer] = self._answers[index, evidence]
        return next((vote for vote in votes if 2 * votes.count(vote) > len(votes)), None)

    def judge(self, question: Callable[[pl.Series], Answer], cells: pl.Series) -> Answer:
        """What `question` makes of the distinct cells of a whole column. `cells` are those at hand."""
        files = all_files.get()
        return files.judge(question, cells.name) if files else question(trimmed(cells))

    def judge_columns(self, question: Callable[[Iterable[pl.Series]], Answer]) -> Answer:
        """What `question` makes of all the columns of text."""
        files = all_files.get()
        return files.judge_columns(question) if files else question(text_columns(self.blocks()))


def trimmed(cells: pl.Series) -> pl.Series:
    """The distinct cells, without their padding."""
    return cells.drop_nulls().unique(maintain_order=True).cast(pl.String).str.strip_chars()


def text_columns(blocks: Iterable[pl.DataFrame]) -> Iterator[pl.Series]:
    return (cells for block in blocks for cells in block if cells.dtype in (pl.String, pl.Categorical, pl.Enum))


def _shown(strengths: Mapping[Answer, float]) -> list[Answer]:
    """The answers that have any evidence, strongest first."""
    return sorted(filter(strengths.get, strengths), key=lambda answer: -strengths[answer])


def _votes(block: pl.DataFrame, evidence: Evidence[Answer]) -> list[Answer]:
    """The strongest answer of each column that has one."""
    return [vote for cells in text_columns([block]) for vote in _shown(evidence(trimmed(cells)))[:1]]


def has_few_distinct(cells: pl.Series) -> bool:
    """Whether a sample shows a long column to repeat itself. Work on its distinct cells is then nearly free."""
    if len(cells) < 4 * _SAMPLE_CELLS:
        return False
    sample = cells.gather_every(len(cells) // _SAMPLE_CELLS)
    return sample.n_unique() <= 0.8 * len(sample)


def distinct_in_order(cells: pl.Series) -> pl.Series:
    found = distinct(cells)
    return found.drop_nulls() if found.has_nulls() else found


def through_distinct(cells: pl.Series, parse: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """`parse` of the cells, by way of their distinct values."""
    texts = distinct_in_order(cells)
    try:
        values = parse(texts)
    except BadCell as cell:
        raise BadCell(cells, (cells == texts[cell.index]).arg_true()[0], cell.fault) from None
    return values.gather(cells.cast(pl.Enum(texts)).to_physical())


def parse_each(cells: pl.Series, parse: Callable[[str], Any], dtype: pl.DataType) -> pl.Series:
    """`parse` of each cell's trimmed text, called once for each distinct text. Missing cells are null."""

    def parse_all(written: pl.Series) -> pl.Series:
        texts = written.str.normalize("NFKC").str.strip_chars()
        values: list[Any] = []
        try:
            for text, missing in zip(texts.to_list(), texts.str.contains(MISSING).to_list(), strict=True):
                values.append(None if missing else parse(text))
        except BadValue as fault:
            raise BadCell(written, len(values), fault) from None
        return pl.Series(values, dtype=dtype)

    return through_distinct(cells, parse_all)


def refuse(cells: pl.Series, bad: pl.Series, complaint: str) -> None:
    """Report the first of the cells that `bad` marks."""
    if bad.any():
        raise BadCell(cells, bad.arg_true()[0], BadValue(complaint))


def unread(cells: pl.Series, values: pl.Series) -> pl.Series | None:
    """The cells that have no value yet, with the others null; None if there are none."""
    return cells.set(values.is_not_null(), None) if values.null_count() > cells.null_count() else None
