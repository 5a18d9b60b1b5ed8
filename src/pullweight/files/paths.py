"""Paths and tables in memory into inputs."""

import glob
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pullweight.core.errors import InputError
from pullweight.core.names import suggestion
from pullweight.files.formats.csv_input import CsvInput
from pullweight.files.formats.frames import open_frame
from pullweight.files.formats.json_input import JsonInput
from pullweight.files.formats.parquet_input import ParquetInput
from pullweight.table import Input

_TEXT = (".csv", ".tsv", ".tab")
_JSON = (".json", ".jsonl", ".ndjson")
_PARQUET = (".parquet", ".pq")
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
_DATA = (*_TEXT, *_JSON, *_PARQUET, *_WORKBOOKS)
# Hidden files, Office's lock files, and what macOS and Spark leave beside data.
_CLUTTER = (".", "~$", "__MACOSX", "_temporary", "_delta_log")


def open_inputs(source: Any) -> list[Input]:
    """The inputs in a file, folder or glob, in Python dicts and lists, or in a Polars, pandas or Arrow table."""
    if isinstance(source, str | os.PathLike):
        return [each for path in data_files(source) for each in _open_file(path)]
    return [JsonInput(None, source) if isinstance(source, dict | list | tuple) else open_frame(source)]


def data_files(source: str | os.PathLike[str]) -> list[Path]:
    """The file that is named, or the data files in a folder or glob, in order of their names."""
    name = os.path.expanduser(source)  # noqa: PTH111 - Path's version fails on a name such as ~$book.xlsx
    if "://" in name:
        raise InputError(f"{name} is an address. Download the file, then give its path.")
    if os.path.isdir(name):  # noqa: PTH112 - Path's version fails on a name that is too long
        found = list(_in_folder(name))
    elif os.path.exists(name):  # noqa: PTH110
        return [Path(name)]
    else:
        found = list(_matching(name))
    if not found:
        raise InputError(f"There is no data file at {source}.{_nearest(Path(name))}")
    return [Path(each) for each in sorted(set(found))]


def _suffix(name: str) -> str:
    return "." + name.lower().removesuffix(".gz").rpartition(".")[2]


def _in_folder(folder: str) -> Iterator[str]:
    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.")

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(_CLUTTER)]
        for name in names:
            if _suffix(name) in _DATA and not name.startswith(_CLUTTER):
                yield f"{parent}{os.sep}{name}"


def _matching(pattern: str) -> Iterator[str]:
    """A pattern that spells out an extension, such as *.txt, is taken at its word."""
    for match in glob.glob(pattern, recursive=True) if glob.has_magic(pattern) else ():  # noqa: PTH207
        if (path := Path(match)).name.startswith(_CLUTTER):
            continue
        if path.is_dir():
            yield from _in_folder(str(path))
        elif _suffix(match) in (*_DATA, _suffix(pattern)):
            yield str(path)


def _nearest(path: Path) -> str:
    try:
        names = [each.name for each in path.parent.iterdir() if _suffix(each.name) in _DATA]
    except (OSError, ValueError):
        return ""
    return suggestion(path.name, names[:1000])


def _open_file(path: Path) -> list[Input]:
    suffix = _suffix(path.name)
    if suffix in _WORKBOOKS:
        from pullweight.files.formats.workbook import open_workbook

        return [*open_workbook(path)]
    if suffix in _JSON:
        return [JsonInput(path)]
    return [ParquetInput(path) if suffix in _PARQUET else CsvInput(path)]
