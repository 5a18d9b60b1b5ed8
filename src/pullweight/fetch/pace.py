"""Staying inside rate limits as the server counts them."""

import asyncio
import time
from collections.abc import Mapping

from pyrate_limiter import Limiter, Rate

from pullweight.core.progress import log

# The most requests allowed, by the window's length in seconds.
Limits = Mapping[int, int]
EVERY_METHOD = ""

# The network can bring two requests closer together than they were sent.
_MARGIN_MILLISECONDS = 40
_PATIENCE_SECONDS = 5


class _Window:
    """One limit, as a sliding window: a leaky bucket would allow a burst on top of the full rate.

    A request passes it twice: to open a connection, and to be sent on it. Without the second, a slow connection would
    carry a request into the next window; without the first, connections would time out while they wait.
    """

    def __init__(self, seconds: int, most: int, used: int) -> None:
        self.most = most
        rate = Rate(most, seconds * 1000 + _MARGIN_MILLISECONDS)
        self.opening, self.sending = Limiter(rate, buffer_ms=0), Limiter(rate, buffer_ms=0)
        for limiter in (self.opening, self.sending):
            limiter.try_acquire(weight=min(used, most), blocking=False)

    def close(self) -> None:
        self.opening.close()
        self.sending.close()


class Pace:
    """The limits on one key: some on all its requests, and some on one method's."""

    def __init__(self, limits: Limits) -> None:
        self._windows: dict[str, dict[int, _Window]] = {}
        self._paused_until = self._last_news = 0.0
        self.limit(EVERY_METHOD, limits, {})

    def limit(self, method: str, limits: Limits, used: Limits) -> None:
        """Set the limits of a method. A new one starts with `used` requests in it, perhaps from an earlier run."""
        before = self._windows.get(method, {})
        self._windows[method] = {
            seconds: before.pop(seconds)
            if seconds in before and before[seconds].most == most
            else _Window(seconds, most, used.get(seconds, 0))
            for seconds, most in sorted(limits.items(), reverse=True)
        }
        for window in before.values():
            window.close()

    def pause(self, seconds: float) -> None:
        self._paused_until = max(self._paused_until, time.monotonic() + seconds)

    async def wait_to_open(self, method: str) -> None:
        waiting = asyncio.get_running_loop().call_later(_PATIENCE_SECONDS, self._note_waiting, time.monotonic())
        try:
            await self._wait_out_pause()
            for window in self._windows_of(method):
                await window.opening.try_acquire_async()
            await self._wait_out_pause()
        finally:
            waiting.cancel()
        self._last_news = time.monotonic()

    async def wait_to_send(self, method: str) -> None:
        for window in self._windows_of(method):
            await window.sending.try_acquire_async()

    def close(self) -> None:
        for method in self._windows:
            self.limit(method, {}, {})

    def _note_waiting(self, since: float) -> None:
        """Say once that nothing is moving, as when a limit of two minutes is used up."""
        if self._last_news < since + _PATIENCE_SECONDS / 2:
            self._last_news = time.monotonic()
            log.info("Waiting for the key's rate limit.")

    def _windows_of(self, method: str) -> list[_Window]:
        return [window for scope in (method, EVERY_METHOD) for window in self._windows.get(scope, {}).values()]

    async def _wait_out_pause(self) -> None:
        while (left := self._paused_until - time.monotonic()) > 0:
            await asyncio.sleep(left)
