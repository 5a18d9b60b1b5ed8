"""Staying inside rate limits as the server counts them."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from math import inf

from pullweight.core.progress import log

# The most requests allowed, by the window's length in seconds.
Limits = Mapping[int, int]
EVERY_METHOD = ""

# The network can bring two requests closer together than they were sent.
_MARGIN_SECONDS = 0.04
_PATIENCE_SECONDS = 5


class _Window:
    """One limit, as a sliding window: a request holds one of `most` slots until `seconds` after it left.

    A leaky bucket would allow a burst on top of the full rate.
    """

    def __init__(self, seconds: int, most: int, used: int) -> None:
        self.most, self._seconds = most, seconds
        self.slots = asyncio.Semaphore(max(most - used, 0))
        for _ in range(min(used, most)):
            self.release(time.monotonic())

    def release(self, sent: float) -> None:
        delay = sent + self._seconds + _MARGIN_SECONDS - time.monotonic()
        asyncio.get_running_loop().call_later(delay, self.slots.release)


class Pace:
    """The limits on one key: some on all its requests, and some on one method's."""

    def __init__(self, limits: Limits) -> None:
        self._windows: dict[str, dict[int, _Window]] = {}
        self._paused_until = self._last_news = 0.0
        self._quickest: dict[str, float] = {}
        self.limit(EVERY_METHOD, limits, {})

    def limit(self, method: str, limits: Limits, used: Limits) -> None:
        """Set the limits of a method. A new one starts with `used` requests in it, perhaps from an earlier run."""
        before = self._windows.get(method, {})
        self._windows[method] = {
            seconds: before[seconds]
            if seconds in before and before[seconds].most == most
            else _Window(seconds, most, used.get(seconds, 0))
            for seconds, most in sorted(limits.items(), reverse=True)
        }

    def pause(self, seconds: float) -> None:
        self._paused_until = max(self._paused_until, time.monotonic() + seconds)

    @asynccontextmanager
    async def turn(self, method: str) -> AsyncIterator[Callable[[bool], None]]:
        """Wait until a request may be made. When its reply begins, call the result with whether its connection is old.

        A request counts from the latest that it can have left. On a new connection, which may have been slow to open,
        that is its reply. On an old one it is its start, unless the reply is so late that something held it up.
        """
        held: list[_Window] = []
        started, sent = time.monotonic(), None

        def answered(on_old_connection: bool) -> None:
            nonlocal sent
            sent = time.monotonic()
            if on_old_connection:
                quickest = self._quickest.get(method, min(self._quickest.values(), default=0))
                self._quickest[method] = min(self._quickest.get(method, inf), sent - started)
                sent = max(started, sent - 2 * quickest - _MARGIN_SECONDS)

        waiting = asyncio.get_running_loop().call_later(_PATIENCE_SECONDS, self._note_waiting, started)
        try:
            await self._wait_out_pause()
            for scope in (method, EVERY_METHOD):
                for window in list(self._windows.get(scope, {}).values()):
                    await window.slots.acquire()
                    held.append(window)
            await self._wait_out_pause()
            waiting.cancel()
            started = self._last_news = time.monotonic()
            yield answered
        finally:
            waiting.cancel()
            for window in held:
                window.release(sent or time.monotonic())

    def _note_waiting(self, since: float) -> None:
        """Say once that nothing is moving, as when a limit of two minutes is used up."""
        if self._last_news < since + _PATIENCE_SECONDS / 2:
            self._last_news = time.monotonic()
            log.info("Waiting for the key's rate limit.")

    async def _wait_out_pause(self) -> None:
        while (left := self._paused_until - time.monotonic()) > 0:
            await asyncio.sleep(left)
