"""Rows in partitions that load on their own, and the threads that work through them."""

import operator
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from itertools import accumulate
from threading import Event
from typing import Any, NamedTuple, Protocol, TypeVar

import polars as pl

from pullweight.profile.expression import Kind
from pullweight.table.extremes import Limits, widest

# Large enough to spread the cost of each step, small enough for every thread to hold a few.
BATCH_ROWS = 1 << 19
_LONG_CHUNK = 60_000

_cores_are_full = ContextVar("cores_are_full", default=False)

Item = TypeVar("Item")
Result = TypeVar("Result")


class ColumnRequest(NamedTuple):
    """An input column, and the kind of value to read from it.

    `number` and `outcome` give floats or integers, null where missing and never NaN or infinite; `date` gives
    microsecond datetimes in UTC, without a zone; `text` gives trimmed text or integers; `raw` is `text` before a
    provider has corrected it. `origin` ignores the column, and says where each row stands: `games.csv, row 17`.
    `id` is `text` that names a person: in it `NA` is missing if the input uses that word so, and otherwise a nickname.
    `verbatim` is the cell as written.
    """

    column: str
    kind: Kind


ColumnRequests = Mapping[str, ColumnRequest]
"""What to read, by the name that each column gets in the result."""


class Slip(NamedTuple):
    """A value that counts as missing, and the requested or canonical column that held it."""

    column: str
    value: object


@dataclass(frozen=True)
class Findings:
    """What building some rows brought to light."""

    slips: Counter[Slip] = field(default_factory=Counter)
    limits: Limits = field(default_factory=dict)
    prints: Sequence[pl.DataFrame] = ()
    """Fingerprints of some players' rows, to see whether files overlap."""

    def __add__(self, other: "Findings") -> "Findings":
        limits = self.limits if self.limits == other.limits else widest([self.limits, other.limits])
        return Findings(self.slips + other.slips, limits, [*self.prints, *other.prints])


@dataclass
class Rows:
    """A frame, with a count by reason of the rows that were left out on the way to it."""

    frame: pl.DataFrame
    left_out: Counter[str] = field(default_factory=Counter)
    findings: Findings = field(default_factory=Findings)

    def without(self, faults: Mapping[str, pl.Expr]) -> "Rows":
        """Leave out the rows that have a fault, each counted under its first one."""
        flags = self.frame.select_seq(**faults)
        left_out, dropped = self.left_out.copy(), None
        for flag in flags:
            if flag.any():
                flag = flag.fill_null(False)
                left_out[flag.name] += int((flag if dropped is None else flag & ~dropped).sum())
                dropped = flag if dropped is None else flag | dropped
        return self if dropped is None else Rows(self.frame.filter(~dropped), +left_out)

    @staticmethod
    def joined(parts: Sequence["Rows"]) -> "Rows":
        if len(parts) == 1:
            return parts[0]
        frame = pl.concat([part.frame for part in parts], how="vertical_relaxed", rechunk=True)
        return Rows(frame, sum((part.left_out for part in parts), Counter()))


Partition = Callable[[], Rows]
"""Loads some rows. It can be called again, from any thread, and pickled for a worker."""


class Input(Protocol):
    """One file or table, or a provider's view of several. One with a `size` in bytes may share a partition."""

    @property
    def label(self) -> str:
        """What to call it in a message."""

    @property
    def columns(self) -> Sequence[str]: ...

    def partitions(self, requests: ColumnRequests) -> list[Partition]:
        """The rows in order, in partitions of bounded size. A needed column that this input lacks is null."""


def slices(frame: pl.DataFrame) -> list[pl.DataFrame]:
    """A frame in batches, without copying. An empty frame is one batch."""
    return list(frame.iter_slices(BATCH_ROWS)) if frame.height > BATCH_ROWS else [frame]


def batches(frame: pl.DataFrame) -> list[pl.DataFrame]:
    """A frame in batches that are not empty. Cut where its memory is, if that spares copying it together."""
    lengths = max((column.chunk_lengths() for column in frame), key=len) if frame.height > _LONG_CHUNK else []
    if len(lengths) < 2 or frame.height < _LONG_CHUNK * len(lengths):
        return slices(frame) if frame.height else []
    chunks = (frame.slice(end - length, length) for length, end in zip(lengths, accumulate(lengths), strict=True))
    return [batch for chunk in chunks if chunk.height for batch in slices(chunk)]


def in_threads(
    work: Callable[[Item], Result], items: Sequence[Item], stop: Event | None = None, *, uneven: bool = False
) -> Iterator[Result]:
    """`work` of each item, in order, on all cores, with few results waiting at any time.

    `stop` is set on an error or Ctrl-C, for work that takes long enough to look at it. `uneven` is for jobs of
    very different lengths with small results: all are queued at once, and if they are enough to keep the cores busy,
    they start no threads of their own, which would only wait for the interpreter lock.
    """
    threads = 1 if _cores_are_full.get() else min(pl.thread_pool_size(), len(items))
    if threads <= 1:
        yield from map(work, items)
        return
    pool = ThreadPoolExecutor(threads)
    waiting: deque[Future[Result]] = deque()
    try:
        for item in items:
            context = copy_context()
            context.run(_cores_are_full.set, uneven and len(items) >= 2 * threads)
            waiting.append(pool.submit(context.run, work, item))
            if len(waiting) > threads and not uneven:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        if stop:
            stop.set()
        pool.shutdown(cancel_futures=True)


parallel_map: ContextVar[Callable[..., Iterator[Any]]] = ContextVar("parallel_map", default=in_threads)


def in_parallel(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """`in_threads`, or on the cluster if one is in use. The work and the items must pickle."""
    return parallel_map.get()(work, items)


def load_all(partitions: Iterable[Partition]) -> Rows:
    """Every partition, as one frame."""
    return Rows.joined(list(in_threads(operator.call, list(partitions))))
