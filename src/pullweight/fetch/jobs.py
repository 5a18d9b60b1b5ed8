"""Running many requests at once, and storing what they bring as it arrives."""

import asyncio
import os
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterable, Awaitable, Callable, Coroutine, Iterable
from contextlib import aclosing
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any, Generic, Self, TypeVar

from pullweight.fetch.errors import FetchError, Unavailable
from pullweight.fetch.http import CONCURRENCY, Http
from pullweight.store import Store, StoreWriter

Item = TypeVar("Item")
Result = TypeVar("Result")
Id = TypeVar("Id")

_LOOKAHEAD = 8
_SECONDS_BETWEEN_SAVES = 1.0
_FAILURES_IN_A_ROW = 10


@dataclass
class Fetched(Generic[Id]):
    """What a fetch did.

    Attributes
    ----------
    ids : list of int or str
        The accounts or matches that it stored, in the order asked for.
    earlier : int
        How many more an earlier fetch had stored.
    missed : list of str
        A message for each that could not be had.
    hidden : list of int
        The accounts among `ids` that hide their statistics. The store holds their last public ones, if any.
    completed : list of str
        The stored matches that lacked their timelines, and now have them.

    Examples
    --------
    >>> Fetched(ids=[7], missed=["There is no player 'Nobody' in eu."]).hidden
    []
    """

    ids: list[Id] = field(default_factory=list)
    earlier: int = 0
    missed: list[str] = field(default_factory=list)
    hidden: list[int] = field(default_factory=list)
    completed: list[str] = field(default_factory=list)

    def unless_empty(self) -> Self:
        """Raise the reasons if everything was missed."""
        if self.missed and not (self.ids or self.earlier or self.completed):
            raise FetchError(self.summary_of_missed())
        return self

    def summary_of_missed(self, most: int = 5) -> str:
        rest = f" And {len(self.missed) - most:,} more." if len(self.missed) > most else ""
        return " ".join(self.missed[:most]) + rest


class Client:
    """What both clients share: a store, and connections that `async with` or `close` releases."""

    _http: Http

    def __init__(self, store: str | os.PathLike[str]) -> None:
        self._writer = StoreWriter(store)
        self._failures = 0
        self._merging: asyncio.Future[None] | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Close the connections, and wait for the store's files to be merged."""
        await self._http.close()
        await self._finish_merging()

    async def _open_store(self) -> Store:
        return await asyncio.to_thread(Store, self._writer.folder)

    async def _attempt(self, work: Awaitable[Result]) -> Result | Unavailable:
        """The result, or the reason for its failure. One failure must not stop the others, but many in a row do."""
        try:
            result = await work
        except Unavailable as error:
            self._failures += 1
            if self._failures >= _FAILURES_IN_A_ROW:
                raise
            return error
        self._failures = 0
        return result

    async def _run(
        self,
        items: AsyncIterable[Item],
        work: Callable[[Item], Awaitable[Result]],
        save: Callable[[list[tuple[Item, Result | Unavailable]]], None],
        *,
        backlog: int,
        bulk: bool,
    ) -> None:
        """Work on the items, and `save` the results in order, in a thread. Only a `bulk` job starts large merges."""
        async with aclosing(_batches(items, lambda item: self._attempt(work(item)), backlog)) as batches:
            async for batch in batches:
                await asyncio.to_thread(save, batch)
                if self._merging is None or self._merging.done():
                    await self._finish_merging()
                    merge = partial(self._writer.merge, quick=not bulk)
                    self._merging = asyncio.get_running_loop().run_in_executor(None, merge)

    async def _finish_merging(self) -> None:
        merging, self._merging = self._merging, None
        if merging:
            await merging


async def ahead(
    items: Iterable[Item], work: Callable[[Item], Coroutine[Any, Any, Result]]
) -> AsyncGenerator[Result, None]:
    """Each item's result in order, with the next few already under way. Close it after use."""
    rest = iter(items)
    running: deque[asyncio.Task[Result]] = deque()
    try:
        while True:
            running.extend(asyncio.create_task(work(item)) for item in islice(rest, _LOOKAHEAD - len(running)))
            if not running:
                return
            yield await running.popleft()
    finally:
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)


async def all_of(items: Iterable[Item], work: Callable[[Item], Coroutine[Any, Any, Result]]) -> list[Result]:
    return [result async for result in ahead(items, work)]


async def _batches(
    items: AsyncIterable[Item], work: Callable[[Item], Awaitable[Result]], backlog: int
) -> AsyncGenerator[list[tuple[Item, Result]], None]:
    """About once a second, the results that are next in order. At most `backlog` wait behind a slow one."""
    started: deque[tuple[Item, asyncio.Task[Result]]] = deque()
    workers, room = asyncio.Semaphore(CONCURRENCY), asyncio.Semaphore(backlog)

    async def occupy(item: Item) -> Result:
        try:
            return await work(item)
        finally:
            workers.release()

    async def start_all() -> BaseException | None:
        try:
            async with asyncio.TaskGroup() as group:
                async for item in items:
                    await room.acquire()
                    await workers.acquire()
                    started.append((item, group.create_task(occupy(item))))
        except ExceptionGroup as errors:
            return errors.exceptions[0]
        return None

    starter = asyncio.create_task(start_all())
    try:
        finished = False
        while not finished:
            await asyncio.wait([starter], timeout=_SECONDS_BETWEEN_SAVES)
            finished, batch = starter.done(), []
            while started and (task := started[0][1]).done() and not task.cancelled() and not task.exception():
                batch.append((started.popleft()[0], task.result()))
                room.release()
            if batch:
                yield batch
        if error := starter.result():
            raise error
    finally:
        starter.cancel()
        await asyncio.wait([starter])
