"""Adding to a store atomically, and merging its small files."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import polars as pl

from pullweight.core.atomic import replacing
from pullweight.core.documents import write_document
from pullweight.core.errors import InputError, UsageError
from pullweight.store.manifest import (
    FORMAT,
    MANIFEST,
    PART_NAME,
    VERSION,
    Manifest,
    Run,
    StoredFile,
    read_manifest,
    scan,
    spans,
)
from pullweight.store.reading import is_store
from pullweight.store.tables import NICKNAMES, SNAPSHOTS, TABLES, StoredTable

_LOCK_SECONDS = 120
_MARK_STEPS = 8
_GROUPS_IN_PART = 32
_FEWEST_RUNS_TO_MERGE = 4
_OUR_FILES = re.compile(rf"{PART_NAME}|^\.[0-9a-f]+\.part$")


class StoreWriter:
    """Adds to a store, which it creates if need be. Any number of threads and processes may write at once."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder).expanduser().resolve()
        with self._explained():
            self.folder.mkdir(parents=True, exist_ok=True)
            if any(not path.name.startswith(".") for path in self.folder.iterdir()) and not is_store(self.folder):
                raise UsageError(f"{folder} holds other files and is not a store. Choose a new or empty folder.")
            with self._lock("commit"):
                if is_store(self.folder):
                    read_manifest(self.folder)
                else:
                    write_document(self.folder / MANIFEST, Manifest(FORMAT, VERSION))

    def add(self, notes: Mapping[str, dict[str, Any] | None] | None = None, **rows: pl.DataFrame) -> None:
        """Add rows to the tables named, and set notes (None removes one): all of it, or nothing.

        Rows need `seen_at` and their table's subject. Other columns that they lack are null.
        """
        if SNAPSHOTS.name in rows and "nickname" in rows[SNAPSHOTS.name]:
            lowercase = pl.col("nickname").str.to_lowercase()
            rows[NICKNAMES.name] = (
                rows[SNAPSHOTS.name].select("account_id", "seen_at", lowercase=lowercase).drop_nulls()
            )
        tables = {table.name: table for table in TABLES}
        with self._explained(), self._changing() as manifest:
            manifest.commit += 1
            for name, frame in rows.items():
                if frame.height:
                    table = tables[name]
                    given = frame.with_columns(commit=manifest.commit)
                    whole = given.select(
                        (pl.col(column) if column in given else pl.lit(None)).cast(dtype).alias(column)
                        for column, dtype in table.schema.items()
                    )
                    manifest.tables.setdefault(name, []).append([self._write(table, _in_order(table, whole))])
            manifest.notes = {name: note for name, note in {**manifest.notes, **(notes or {})}.items() if note}

    def merge(self, *, quick: bool = False) -> None:
        """Merge small files into large ones, unless another writer is doing so. `quick` leaves the large merges."""
        with self._explained(), ExitStack() as held:
            try:
                held.enter_context(self._lock("merge", 0))
            except TimeoutError:
                return
            for table in TABLES:
                runs = read_manifest(self.folder).tables.get(table.name, [])
                if due := _due(runs, 2 * table.part_rows if quick else float("inf")):
                    self._merge(table, due)

    def _merge(self, table: StoredTable, runs: list[Run]) -> None:
        parts = [part for run in runs for part in run]
        merged = []
        for span in spans(parts, table.part_rows):
            rows = _in_order(table, scan(self.folder, table, parts, span).collect())
            if not table.keeps_repeats:
                changed = pl.any_horizontal(pl.col(name).ne_missing(pl.col(name).shift()) for name in table.columns)
                # A reader who sees this row must see the one that stands for it.
                rows = rows.filter(changed | (pl.col("commit") < pl.col("commit").shift()))
            if rows.height:
                merged.append(self._write(table, rows))
        with self._changing() as manifest:
            first = manifest.tables[table.name].index(runs[0])
            manifest.tables[table.name][first : first + len(runs)] = [merged]
        self._sweep(table)

    def _sweep(self, table: StoredTable) -> None:
        """Delete what was merged, and what killed writers left. With both locks held, no file is on its way in."""
        with self._lock("commit"):
            if os.name == "posix":
                # The new names must be on the disk before the old files leave it.
                for folder in (self.folder / table.name, self.folder):
                    descriptor = os.open(folder, os.O_RDONLY)
                    with suppress(OSError):
                        os.fsync(descriptor)
                    os.close(descriptor)
            listed = {part.file for part in read_manifest(self.folder).parts(table)}
            for path in (self.folder / table.name).iterdir():
                if path.name not in listed and _OUR_FILES.match(path.name):
                    with suppress(OSError):  # Windows keeps a file that is being read, until the next sweep.
                        path.unlink()

    def _write(self, table: StoredTable, rows: pl.DataFrame) -> StoredFile:
        name = f"{os.urandom(8).hex()}.parquet"
        (self.folder / table.name).mkdir(exist_ok=True)
        with replacing(self.folder / table.name / name) as draft:
            rows.write_parquet(draft, row_group_size=table.part_rows // _GROUPS_IN_PART)
        steps = min(_MARK_STEPS, 1 + rows.height * _MARK_STEPS // table.part_rows)
        marks = rows[table.key].gather([step * (rows.height - 1) // steps for step in range(steps + 1)])
        return StoredFile(name, rows.height, tuple(marks))

    def _lock(self, name: str, seconds: float = _LOCK_SECONDS) -> AbstractContextManager[object]:
        from filelock import FileLock  # Slow to import, and readers need none.

        return FileLock(self.folder / f".{name}.lock", timeout=seconds)

    @contextmanager
    def _changing(self) -> Iterator[Manifest]:
        with self._lock("commit"):
            manifest = read_manifest(self.folder)
            yield manifest
            write_document(self.folder / MANIFEST, manifest)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except TimeoutError:
            raise UsageError(f"Another program has kept the store {self.folder} locked for too long.") from None
        except FileExistsError:
            raise UsageError(f"{self.folder} is a file. A store is a folder.") from None
        except OSError as error:
            raise UsageError(f"Cannot write to the store {self.folder}: {error.strerror or error}.") from error
        except pl.exceptions.PolarsError as error:
            raise InputError(f"Cannot update the store {self.folder}: {error}.") from error


def _in_order(table: StoredTable, rows: pl.DataFrame) -> pl.DataFrame:
    return rows.sort(*table.subject, "seen_at", "commit")


def _due(runs: Sequence[Run], most_rows: float) -> list[Run]:
    """The newest runs, back to the oldest that is no larger than all after it.

    Each merge then doubles the run that a row is in, so both the runs and a row's rewrites grow as a logarithm.
    """
    due: list[Run] = []
    newer = 0
    for count, run in enumerate(reversed(runs), 1):
        rows = sum(part.rows for part in run)
        if newer + rows > most_rows:
            break
        if rows <= newer and count >= _FEWEST_RUNS_TO_MERGE:
            due = list(runs[-count:])
        newer += rows
    return due
