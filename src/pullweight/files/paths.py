"""Paths and tables in memory into inputs."""

import glob
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import filterfalse
from pathlib import Path
from typing import Any

from pullweight.core.documents import format_of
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


def open_inputs(*sources: Any) -> list[Input]:
    """The inputs in files, folders and globs, in Python dicts and lists, and in Polars, pandas and Arrow tables.

    They come in the order given. A file or table that is reached twice, by whatever route, is there once.
    """
    found = (each for source in sources for each in (data_files(source) if _is_path(source) else [source]))
    return [opened for each in _each_once(found) for opened in _opened(each)]


def _is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def _each_once(sources: Iterable[Any]) -> Iterable[Any]:
    distinct: dict[Any, Any] = {}
    for source in sources:
        identity: object = id(source)
        if _is_path(source):
            # What cannot be looked at is reported when it is opened. Some network drives give every file the number 0.
            with suppress(OSError):
                status = source.stat()
                identity = (status.st_dev, status.st_ino) if status.st_ino else source.resolve()
        distinct.setdefault(identity, source)
    return distinct.values()


def _opened(source: Any) -> Sequence[Input]:
    if _is_path(source):
        return _open_file(source)
    return [JsonInput(None, source) if isinstance(source, dict | list | tuple) else open_frame(source)]


def data_files(source: str | os.PathLike[str]) -> list[Path]:
    """The file that is named, or the data files in a folder or glob, in order of their names."""
    name = os.path.expanduser(source)  # noqa: PTH111 - Path's version fails on a name such as ~$book.xlsx
    if "://" in name:
        raise InputError(f"{name} is an address. Download the file, then give its path.")
    if os.path.isdir(name):  # noqa: PTH112 - Path's version fails on a name that is too long
        found = list(filterfalse(_is_our_own, _in_folder(name)))
    elif os.path.exists(name):  # noqa: PTH110
        return [Path(name)]
    else:
        found = list(filterfalse(_is_our_own, _matching(name)))
    if not found:
        raise InputError(f"There is no data file at {source}.{_nearest(Path(name))}")
    return [Path(each) for each in sorted(set(found))]


def _is_data(name: str) -> bool:
    return _suffix(name) in _DATA


def _is_our_own(path: str) -> bool:
    """People keep their models, rating states and ledgers beside their data."""
    return path.endswith(".json") and format_of(path) not in (None, "pullweight store")


def _suffix(name: str) -> str:
    return "." + name.lower().removesuffix(".gz").rpartition(".")[2]


def _in_folder(folder: str) -> Iterator[str]:
    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.")

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(_CLUTTER)]
        for name in names:
            if _is_data(name) and not name.startswith(_CLUTTER):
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
        names = [each.name for each in path.parent.iterdir() if _is_data(each.name)]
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
