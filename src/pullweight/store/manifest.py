"""The one file that says what a store holds, and reading the parts that it lists."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import msgspec
import polars as pl

from pullweight.core.documents import Envelope, read_document
from pullweight.core.errors import ModelError
from pullweight.store.tables import TABLES, StoredTable

MANIFEST = "pullweight-store.json"
FORMAT = "pullweight store"
VERSION = 1
PART_NAME = r"^[0-9a-f]{16}\.parquet$"


class StoredFile(msgspec.Struct, frozen=True):
    """A Parquet file that never changes."""

    file: Annotated[str, msgspec.Meta(pattern=PART_NAME)]
    rows: int
    marks: Annotated[tuple[int | str, ...], msgspec.Meta(min_length=2)]
    """Keys at even steps through the file, from its first to its last."""


# Parts in order of key, with no key in two of them.
Run = list[StoredFile]


class Manifest(Envelope):
    commit: int = 0
    tables: dict[str, list[Run]] = {}  # noqa: RUF012
    """Each table's runs, oldest first."""
    notes: dict[str, dict[str, Any]] = {}  # noqa: RUF012
    """What fetches remember between runs. No reader needs them."""

    def parts(self, table: StoredTable) -> list[StoredFile]:
        return [part for run in self.tables.get(table.name, []) for part in run]


def read_manifest(folder: Path) -> Manifest:
    manifest = read_document(folder / MANIFEST, Manifest, FORMAT, VERSION)
    for table in TABLES:
        key_type = str if table.columns[table.key] == pl.String else int
        if not all(isinstance(mark, key_type) for part in manifest.parts(table) for mark in part.marks):
            raise ModelError(f"{folder / MANIFEST} is damaged: the keys of {table.name} are of the wrong type.")
    return manifest


@dataclass(frozen=True)
class Span:
    """The keys above `after`, up to and including `through`. None leaves that end open."""

    after: Any = None
    through: Any = None


Keys = Span | Collection[int] | Collection[str]
EVERYTHING = Span()


def spans(parts: Iterable[StoredFile], rows: int) -> list[Span]:
    """Cut all keys into spans that each hold about `rows` rows of these parts."""
    steps = sorted((mark, part.rows / (len(part.marks) - 1)) for part in parts for mark in part.marks[1:])
    cuts: list[int | str] = []
    held = 0.0
    for mark, step in steps:
        held += step
        if held >= rows and mark != steps[-1][0] and mark not in cuts[-1:]:
            cuts.append(mark)
            held = 0
    return [Span(*ends) for ends in zip([None, *cuts], [*cuts, None], strict=True)]


def scan(folder: Path, table: StoredTable, parts: Sequence[StoredFile], keys: Keys) -> pl.LazyFrame:
    """The rows of `parts` that have one of `keys`. Only files that may hold some are opened."""
    key = pl.col(table.key)
    wanted = []
    if isinstance(keys, Span):
        if keys.after is not None:
            parts = [part for part in parts if part.marks[-1] > keys.after]
            wanted.append(key > keys.after)
        if keys.through is not None:
            parts = [part for part in parts if part.marks[0] <= keys.through]
            wanted.append(key <= keys.through)
    else:
        ordered: list[Any] = sorted(keys)
        parts = [
            part
            for part in parts
            if (place := bisect_left(ordered, part.marks[0])) < len(ordered) and ordered[place] <= part.marks[-1]
        ]
        wanted.append(key.is_in(ordered))
    if not parts:
        return pl.LazyFrame(schema=table.schema)
    files = [folder / table.name / part.file for part in parts]
    return pl.scan_parquet(files, glob=False, hive_partitioning=False, schema=table.schema).filter(True, *wanted)
