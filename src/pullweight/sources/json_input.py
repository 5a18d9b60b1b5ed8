"""JSON documents as inputs."""

import gzip
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from pullweight.errors import InputError
from pullweight.sources.inputs import FrameInput
from pullweight.table import Needs, Piece


class JsonInput:
    """A JSON file, or a dict or list in memory. It need not be a table: a provider may know its shape."""

    def __init__(self, path: Path | None, document: Any = None) -> None:
        self.path = path
        self.label = str(path or "the data")
        self._document = document

    @property
    def document(self) -> Any:
        """The parsed document; for JSON Lines, the list of its lines. A file is parsed again on each use."""
        if self.path is None:
            return self._document
        content = self.path.read_bytes()
        content = gzip.decompress(content) if self.path.suffix == ".gz" else content
        try:
            if ".jsonl" in self.path.suffixes:
                return msgspec.json.Decoder().decode_lines(content)
            return msgspec.json.decode(content)
        except msgspec.DecodeError as error:
            raise InputError(f"{self.label} is not valid JSON: {error}.") from None

    @cached_property
    def _table(self) -> FrameInput:
        try:
            return FrameInput(pl.DataFrame(self.document, strict=False), self.label)
        except (TypeError, ValueError, pl.exceptions.PolarsError):
            return FrameInput(pl.DataFrame(), self.label)

    @property
    def columns(self) -> Sequence[str]:
        return self._table.columns

    def pieces(self, needs: Needs) -> list[Piece]:
        return self._table.pieces(needs)
