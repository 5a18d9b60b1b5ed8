"""Rows set aside on disk."""

import pickle
import shutil
import weakref
from pathlib import Path
from tempfile import mkdtemp

import polars as pl


class Spill:
    """Numbered buckets of rows in a temporary folder, which lasts as long as this object."""

    def __init__(self) -> None:
        self._folder = Path(mkdtemp(prefix="pullweight-"))
        weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        self.buckets: set[int] = set()

    def add(self, frame: pl.DataFrame, bucket: pl.Series) -> None:
        buckets = frame.with_columns(bucket.alias("bucket")).partition_by("bucket", as_dict=True, include_key=False)
        for (number,), rows in buckets.items():
            self.buckets.add(number)
            with (self._folder / str(number)).open("ab") as file:
                pickle.dump(rows.write_ipc_stream(None, compression="lz4").getvalue(), file)

    def bucket(self, number: int) -> pl.DataFrame:
        with (self._folder / str(number)).open("rb") as file:
            parts = []
            while file.peek(1):
                parts.append(pl.read_ipc_stream(pickle.load(file)))
        return pl.concat(parts, how="vertical_relaxed", rechunk=True)
