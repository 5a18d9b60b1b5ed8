"""Tables into files and pipes."""

import os
from collections.abc import Callable, Iterable, Iterator
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import polars as pl

from pullweight.core.atomic import replacing
from pullweight.core.errors import UsageError

Batches = Iterable[pl.DataFrame]
Writer = Callable[[Batches, BinaryIO], None]

# A spreadsheet runs text that starts like this, unless it is just a number.
_FORMULA = r"^\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|^[\t\r]"
_NUMBER = r"^[-+]?[0-9]+(?:\.[0-9]+)?$"


def csv_text(batches: Batches) -> Iterator[bytes]:
    """CSV in which text that a spreadsheet would run as a formula starts with an apostrophe."""
    for index, batch in enumerate(batches):
        text = BytesIO()
        if index == 0:
            header = _inert(pl.Series(batch.columns, dtype=pl.String))
            header.to_frame().transpose().write_csv(text, include_header=False)
        safe = pl.DataFrame([_inert(column) for column in batch])
        safe.write_csv(text, include_header=False, datetime_format="%Y-%m-%d %H:%M:%S")
        yield text.getvalue()


def _write_csv(batches: Batches, file: BinaryIO) -> None:
    file.writelines(csv_text(batches))


def _inert(cells: pl.Series) -> pl.Series:
    if cells.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return cells
    cells = cells.cast(pl.String)
    risky = cells.str.contains(_FORMULA)
    if not risky.any():
        return cells
    return ("'" + cells).zip_with((risky & ~cells.str.contains(_NUMBER)).fill_null(False), cells).alias(cells.name)


def _write_json(batches: Batches, file: BinaryIO) -> None:
    """One array, with a row on each line."""
    separator = b"\n"
    file.write(b"[")
    for batch in batches:
        if batch.height:
            batch.write_ndjson(lines := BytesIO())
            file.writelines([separator, lines.getvalue().rstrip().replace(b"\n", b",\n")])
            separator = b",\n"
    file.write(b"\n]\n")


def _write_json_lines(batches: Batches, file: BinaryIO) -> None:
    for batch in batches:
        batch.write_ndjson(file)


def _write_parquet(batches: Batches, file: BinaryIO) -> None:
    rest = iter(batches)
    first = next(rest)
    if (second := next(rest, None)) is None:
        first.write_parquet(whole := BytesIO())
        file.write(whole.getbuffer())
        return
    # Polars cannot add to a file, and PyArrow is not worth importing for one batch.
    from pyarrow import parquet

    with parquet.ParquetWriter(file, first[:0].to_arrow().schema, compression="zstd", write_statistics=False) as writer:
        for batch in chain([first, second], rest):
            writer.write_table(batch.cast(first.schema).to_arrow())


def _write_xlsx(batches: Batches, file: BinaryIO) -> None:
    from pullweight.files.formats.workbook_output import write_workbook

    write_workbook(batches, file)


_WRITERS: dict[str, Writer] = {
    ".csv": _write_csv,
    ".json": _write_json,
    ".jsonl": _write_json_lines,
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
