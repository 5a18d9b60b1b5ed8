"""Tables into files and pipes."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import BinaryIO

import polars as pl

from pullweight.atomic import replacing
from pullweight.errors import UsageError

Batches = Iterable[pl.DataFrame]
Writer = Callable[[Batches, BinaryIO], None]


def write_csv(batches: Batches, file: BinaryIO) -> None:
    for index, batch in enumerate(batches):
        batch.write_csv(file, include_header=index == 0, datetime_format="%Y-%m-%d %H:%M:%S")


def _write_json(batches: Batches, file: BinaryIO) -> None:
    file.write(pl.concat(batches).write_json().encode())


def _write_parquet(batches: Batches, file: BinaryIO) -> None:
    pl.concat(batches).write_parquet(file)


def _write_xlsx(batches: Batches, file: BinaryIO) -> None:
    pl.concat(batches).write_excel(file)


_WRITERS: dict[str, Writer] = {
    ".csv": write_csv,
    ".json": _write_json,
    ".parquet": _write_parquet,
    ".xlsx": _write_xlsx,
}


def writer_for(path: str | os.PathLike[str]) -> Writer:
    suffix = Path(path).suffix.lower()
    if suffix not in _WRITERS:
        raise UsageError(f"Cannot tell a format from {path}. End the name with one of {', '.join(_WRITERS)}.")
    return _WRITERS[suffix]


def export(batches: Batches, path: str | os.PathLike[str]) -> None:
    """Write one table, given in batches, in the format of the path's extension."""
    write = writer_for(path)
    with replacing(path) as draft, draft.open("wb") as file:
        write(batches, file)
