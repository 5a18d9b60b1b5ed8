"""Regrouping more rows than memory holds, by way of buckets on disk."""

import operator
import pickle
import shutil
import weakref
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import polars as pl

from pullweight.core import progress
from pullweight.core.atomic import no_temporary_room
from pullweight.table.partitions import Partition, Rows, in_threads

_PARTITIONS_A_BUCKET = 2
_MOST_BUCKETS = 512
_BUCKET = "bucket:number"


def bucketed(
    partitions: Sequence[Partition],
    key: Callable[[pl.DataFrame], pl.Series],
    description: str,
    *,
    prepare: Callable[[pl.DataFrame], pl.DataFrame] = lambda frame: frame,
    below: int | None = None,
    count: int | None = None,
) -> list[Partition]:
    """The same rows in new partitions, each with all the rows of its values of `key`.

    `prepare` is first called on each frame, in order. If the keys are integers from 0 to `below`, each partition has a
    range of them, and the partitions are in order. `count` is how many to make, by default half as many.
    """
    count = min(count or -(-len(partitions) // _PARTITIONS_A_BUCKET), _MOST_BUCKETS)
    left_out: Counter[str] = Counter()
    used: set[int] = set()
    try:
        folder = _Folder()
        with progress.track(description, len(partitions)) as advance:
            for rows in in_threads(operator.call, partitions):
                frame, left_out = prepare(rows.frame), left_out + rows.left_out
                bucket = key(frame).hash() % count if below is None else key(frame) * count // max(below, 1)
                parts = frame.with_columns(bucket.alias(_BUCKET)).partition_by(_BUCKET, as_dict=True, include_key=False)
                for (number,), part in parts.items():
                    used.add(number)
                    with (folder.path / str(number)).open("ab") as file:
                        pickle.dump(part.write_ipc_stream(None, compression="lz4").getvalue(), file)
                advance(1)
    except OSError as error:
        raise no_temporary_room("the rows to be sorted", error) from None
    if not used:
        return [partial(Rows, frame, left_out)]
    return [_Bucket(folder, number, left_out if number == min(used) else Counter()) for number in sorted(used)]


class _Folder:
    """A temporary folder that lasts as long as this object."""

    def __init__(self) -> None:
        self.path = Path(mkdtemp(prefix="pullweight-"))
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)


@dataclass(frozen=True)
class _Bucket:
    folder: _Folder
    number: int
    left_out: Counter[str]

    def __call__(self) -> Rows:
        parts = []
        with (self.folder.path / str(self.number)).open("rb") as file:
            while file.peek(1):
                parts.append(pl.read_ipc_stream(pickle.load(file)))
        return Rows(pl.concat(parts, how="vertical_relaxed", rechunk=True), self.left_out)

    def __reduce__(self) -> tuple[Any, ...]:
        # A cluster's workers cannot see this machine's temporary folder, so they get the rows.
        return partial, (Rows, self().frame, self.left_out)
