"""The ledger file."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from msgspec import Struct

from pullweight.core.documents import Array, Envelope, read_document, write_document
from pullweight.core.errors import ModelError, UsageError
from pullweight.methods import Options

FORMAT = "pullweight ledger"
VERSION = 1
KEYS = {"game": pl.String(), "player": pl.String(), "day": pl.String(), "figures": pl.Int64()}
SCHEMA = pl.Schema({**KEYS, "cohort": pl.String(), "score": pl.Float64()})
_LOCK_SECONDS = 600


@dataclass
class Book:
    """One method's grades."""

    options: Options
    printed: list[str]
    """The stats that `figures` is a hash of."""
    grades: pl.DataFrame
    """The `KEYS`, when each row was `graded`, its `cohort`, its `score` and the parts of that."""


class _StoredBook(Struct):
    options: Options
    printed: list[str]
    grades: Array
    """The bytes of a Parquet file."""


class _LedgerFile(Envelope):
    methods: dict[str, _StoredBook]


def read_ledger(path: str | os.PathLike[str]) -> dict[str, Book]:
    """The book of each method. A ledger that does not exist yet has none."""
    if not Path(path).expanduser().exists():
        return {}
    books = {}
    for name, stored in read_document(path, _LedgerFile, FORMAT, VERSION).methods.items():
        try:
            grades = pl.read_parquet(stored.grades.values().tobytes())
            grades = grades.cast(SCHEMA)
        except (ModelError, pl.exceptions.PolarsError) as error:
            raise ModelError(f"{path} is damaged: {str(error).splitlines()[0].rstrip('.')}.") from None
        books[name] = Book(stored.options, stored.printed, grades)
    return books


def write_ledger(path: str | os.PathLike[str], books: dict[str, Book]) -> None:
    stored = {}
    for name, book in books.items():
        book.grades.write_parquet(parquet := io.BytesIO(), statistics=False)
        stored[name] = _StoredBook(book.options, book.printed, Array.of(np.frombuffer(parquet.getbuffer(), np.uint8)))
    write_document(path, _LedgerFile(FORMAT, VERSION, stored))


@contextmanager
def locked(path: str | os.PathLike[str]) -> Iterator[None]:
    """Without this, a server and a nightly job could each publish a grade for one game. A thread may nest it."""
    from filelock import FileLock  # Slow to import.

    file = Path(path).expanduser().resolve()
    if not file.parent.is_dir():
        raise UsageError(f"Cannot write {path}: there is no folder {Path(path).parent}.")
    try:
        held = FileLock(file.with_name(f".{file.name}.lock"), timeout=_LOCK_SECONDS, is_singleton=True).acquire()
    except TimeoutError:
        raise UsageError(f"Another program has kept the ledger {path} locked for too long.") from None
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror or error}.") from None
    with held:
        yield
