"""Paths and tables in memory into inputs."""

import glob
import gzip
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import polars as pl

from pullweight.errors import InputError
from pullweight.names import find_column
from pullweight.sources.inputs import FrameInput, Input
from pullweight.sources.json_input import JsonInput
from pullweight.sources.values import typed
from pullweight.table import Needs, Piece, Rows

_SUFFIXES = (".csv", ".csv.gz", ".parquet", ".json", ".json.gz", ".jsonl")


def open_inputs(source: Any) -> list[Input]:
    """The inputs in a file, folder or glob, or in a Polars, pandas or Arrow table."""
    if isinstance(source, str | os.PathLike):
        return [JsonInput(path) if ".json" in path.name else FileInput(path) for path in _expand(Path(source))]
    if isinstance(source, dict | list):
        return [JsonInput(None, source)]
    return [FrameInput(source.collect() if isinstance(source, pl.LazyFrame) else pl.DataFrame(source))]


def _expand(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    if path.is_dir():
        found = [each for each in path.rglob("*") if each.name.lower().endswith(_SUFFIXES)]
    else:
        found = [Path(each) for each in glob.glob(str(path), recursive=True)]  # noqa: PTH207
    if not found:
        raise InputError(f"There is no data file at {path}.")
    return sorted(found)


@dataclass(frozen=True)
class FileInput:
    path: Path

    @property
    def label(self) -> str:
        return str(self.path)

    @cached_property
    def columns(self) -> Sequence[str]:
        if self.path.suffix == ".parquet":
            return list(pl.read_parquet_schema(self.path))
        with gzip.open(self.path) if self.path.suffix == ".gz" else self.path.open("rb") as file:
            header = file.readline()
        if not header.strip():
            raise InputError(f"{self.path} is empty.")
        return pl.read_csv(header).columns

    def pieces(self, needs: Needs) -> list[Piece]:
        return [partial(self._load, needs)]

    def _load(self, needs: Needs) -> Rows:
        found = {find_column(need.column, self.columns) for need in needs.values()}
        columns = [column for column in self.columns if column in found]
        if self.path.suffix == ".parquet":
            return Rows(typed(pl.read_parquet(self.path, columns=columns), needs, self.label, 1))
        return Rows(typed(pl.read_csv(self.path, columns=columns, infer_schema=False), needs, self.label, 2))
