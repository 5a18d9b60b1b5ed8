"""What all the files of one input say together, for the cells that one file cannot settle."""

import os
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from threading import Lock
from typing import Any

import polars as pl

from pullweight.files.cells.spelling import Answer, all_files, text_columns, trimmed
from pullweight.table import ColumnRequest, ColumnRequests, Input, Partition

# Evidence is plain long before this many different cells, which would be more than is worth holding.
_MOST_DISTINCT = 1_000_000


class WholeInput:
    """Reads a column of every file again, once, if a cell raises a question about it. Most inputs raise none."""

    def __init__(
        self, inputs: Sequence[Input], partitions: Callable[[Sequence[Input], ColumnRequests], list[Partition]]
    ) -> None:
        self._inputs: Sequence[Any] = inputs
        self._partitions = partitions
        self._token = os.urandom(16)

    def __getstate__(self) -> dict[str, Any]:
        """Every partition carries this to its worker, so files travel as little more than their paths."""
        return vars(self) | {"_inputs": [getattr(each, "reopen", each) for each in self._inputs]}

    def around(self, work: Callable[..., Answer], *arguments: Any) -> Answer:
        """Do some reading that may ask this for evidence."""
        token = all_files.set(self)
        try:
            return work(*arguments)
        finally:
            all_files.reset(token)

    def judge(self, question: Callable[[pl.Series], Answer], column: str, dialect: Hashable = None) -> Answer:
        return self._once((question, column, dialect), lambda: question(self._distinct(column, dialect)))

    def judge_columns(self, question: Callable[[Iterable[pl.Series]], Answer]) -> Answer:
        def judged() -> Answer:
            names = {name for each in self._opened() for name in each.columns}
            return question(text_columns(self._frames({name: ColumnRequest(name, "verbatim") for name in names})))

        return self._once(question, judged)

    def origin(self, column: str, text: str) -> str | None:
        frames = self._frames({"cell": ColumnRequest(column, "verbatim"), "at": ColumnRequest("", "origin")})
        holds = pl.col("cell").cast(pl.String).str.strip_chars() == text
        return next((origin for frame in frames for origin in frame.filter(holds)["at"].head(1)), None)

    def _distinct(self, column: str, dialect: Hashable) -> pl.Series:
        cells = pl.Series(column, dtype=pl.String)
        for frame in self._frames({column: ColumnRequest(column, "verbatim")}, dialect):
            if len(cells := pl.concat([cells, trimmed(frame.to_series())]).unique()) > _MOST_DISTINCT:
                break
        return cells

    def _frames(self, requests: ColumnRequests, dialect: Hashable = None) -> Iterator[pl.DataFrame]:
        inputs = [each for each in self._opened() if dialect in (None, each.dialect)]
        return (partition().frame for partition in self._partitions(inputs, requests))

    def _opened(self) -> Sequence[Any]:
        self._inputs = [each() if callable(each) else each for each in self._inputs]
        return self._inputs

    def _once(self, key: Hashable, work: Callable[[], Answer]) -> Answer:
        lock, answers = _memory(self._token)
        with lock:
            if key not in answers:
                answers[key] = work()
        answer: Answer = answers[key]
        return answer


@lru_cache(maxsize=16)
def _memory(token: bytes) -> tuple[Any, dict[Hashable, Any]]:
    """An input's answers, shared by all of its partitions in this process, however they got here."""
    return Lock(), {}
