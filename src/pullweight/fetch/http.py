"""The one HTTP layer: paced, retried, timed out, and silent about the key."""

import asyncio
import logging
import os
import random
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar
from urllib.parse import quote, quote_plus
from weakref import WeakSet

import httpx
import msgspec
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type

from pullweight.core.errors import UsageError
from pullweight.fetch.errors import FetchError, Throttled, Unavailable
from pullweight.fetch.pace import Pace

Data = TypeVar("Data")

CONCURRENCY = 32
_ATTEMPTS = 6
# Another program may be using the key, and then waiting is the cure.
_ATTEMPTS_WHEN_THROTTLED = 12
_FIRST_BACKOFF_SECONDS = 0.25
_LONGEST_BACKOFF_SECONDS = 20
_LONGEST_RETRY_AFTER_SECONDS = 900
_CONNECT_SECONDS = 10
_REPLY_SECONDS = 30
_MAX_REPLY_BYTES = 64 << 20
# These log each URL, each reply's headers, and the text of errors.
_LIBRARY_LOGGERS = ("httpx", "httpcore.http11", "httpcore.proxy")


class Key(logging.Filter):
    """An API key, which takes itself out of text and of log records."""

    def __init__(self, given: str | None, variable: str, issuer: str) -> None:
        super().__init__()
        self.source = variable if given is None else "`key`"
        self.secret = (os.environ.get(variable, "") if given is None else given).strip().strip("\"'")
        if not self.secret:
            raise UsageError(f"Set {variable} to your key, from {issuer}.")
        if not re.fullmatch(r"[!-~]+", self.secret):
            raise UsageError(f"{self.source} holds a space or another character that no key has. Copy the key again.")

    def removed_from(self, text: str) -> str:
        for spelling in (self.secret, quote(self.secret, safe=""), quote_plus(self.secret)):
            text = text.replace(spelling, "[key]")
        return text

    def filter(self, record: logging.LogRecord) -> bool:
        record.msg, record.args = self.removed_from(record.getMessage()), ()
        return True


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str] = field(repr=False)
    body: bytes = field(repr=False)


def checked_url(base_url: str) -> str:
    """An address that paths can be added to."""
    try:
        url = httpx.URL(base_url)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or url.query or url.fragment or (url.port or 0) > 65535:
        raise UsageError("The base URL must be an address with no query, like https://example.com or http://host:8000.")
    return base_url.rstrip("/")


class Http:
    """Requests made with one key, which goes in the query as `parameter` or in `header`."""

    def __init__(
        self,
        key: Key,
        pace: Pace,
        *,
        parameter: str | None = None,
        header: str | None = None,
        observe: Callable[[str, Reply], None] = lambda method, reply: None,
    ) -> None:
        self._key, self._pace, self._observe = key, pace, observe
        self._connections = asyncio.Semaphore(3 * CONCURRENCY)
        self._used: WeakSet[object] = WeakSet()
        self._client = httpx.AsyncClient(
            params={parameter: key.secret} if parameter else None,
            headers={header: key.secret} if header else None,
            timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS),
            limits=httpx.Limits(max_connections=None),
        )
        for name in _LIBRARY_LOGGERS:
            logging.getLogger(name).addFilter(key)

    async def get(self, method: str, url: str, query: Mapping[str, Any], read: Callable[[Reply], Data]) -> Data:
        """Request `url` until `read` makes something of the reply. `method` names it, for its limits and in messages.

        Raises `Unavailable` when the attempts run out. `read` may raise that to have another made.
        """
        attempts = AsyncRetrying(
            retry=retry_if_exception_type(Unavailable), stop=_out_of_attempts, wait=self._backoff, reraise=True
        )
        try:
            data: Data = await attempts(self._attempt, method, url, query, read)
        except Unavailable as error:
            reason = str(error)
        else:
            return data
        raise Unavailable(f"{httpx.URL(url).host} kept failing to answer {method} ({reason}).")

    async def close(self) -> None:
        await self._client.aclose()
        for name in _LIBRARY_LOGGERS:
            logging.getLogger(name).removeFilter(self._key)

    async def _attempt(self, method: str, url: str, query: Mapping[str, Any], read: Callable[[Reply], Data]) -> Data:
        try:
            async with self._connections, self._pace.turn(method) as answered:
                reply = await self._send(url, query, answered)
            self._observe(method, reply)
            if reply.status == httpx.codes.TOO_MANY_REQUESTS:
                raise Throttled("HTTP 429, too many requests", _retry_after(reply))
            if reply.status >= httpx.codes.INTERNAL_SERVER_ERROR or reply.status == httpx.codes.REQUEST_TIMEOUT:
                raise Unavailable(f"HTTP {reply.status}")
            return read(reply)
        except (TimeoutError, httpx.TimeoutException):
            reason = "timed out"
        except httpx.ConnectError as error:
            reason = f"no connection: {self._key.removed_from(str(error))}"
        except (httpx.HTTPError, OSError):
            reason = "the reply was cut off"
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            reason = "the reply was cut off, or is not what this API sends"
        # Raised out here, so that it is not chained to an error that holds the request.
        raise Unavailable(reason)

    async def _send(self, url: str, query: Mapping[str, Any], answered: Callable[[bool], None]) -> Reply:
        async with asyncio.timeout(_REPLY_SECONDS), self._client.stream("GET", url, params=query) as response:
            if (connection := response.extensions.get("network_stream")) is not None:
                answered(connection in self._used)
                self._used.add(connection)
            body = bytearray()
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > _MAX_REPLY_BYTES:
                    break
        if len(body) > _MAX_REPLY_BYTES:
            raise FetchError(f"The reply from {httpx.URL(url).host} is over the limit of {_MAX_REPLY_BYTES >> 20} MB.")
        return Reply(response.status_code, response.headers, bytes(body))

    def _backoff(self, state: RetryCallState) -> float:
        longest = min(_FIRST_BACKOFF_SECONDS * 2.0 ** (state.attempt_number - 1), _LONGEST_BACKOFF_SECONDS)
        seconds = random.uniform(longest / 2, longest)
        if throttled := _throttled(state):
            # The limit is on the key, so every request waits.
            self._pace.pause(min(seconds, 1) if throttled.seconds is None else throttled.seconds)
        return seconds


def _throttled(state: RetryCallState) -> Throttled | None:
    error = state.outcome and state.outcome.exception()
    return error if isinstance(error, Throttled) else None


def _out_of_attempts(state: RetryCallState) -> bool:
    return state.attempt_number >= (_ATTEMPTS_WHEN_THROTTLED if _throttled(state) else _ATTEMPTS)


def _retry_after(reply: Reply) -> float | None:
    given = reply.headers.get("Retry-After", "")
    if not re.fullmatch(r"[0-9]+(\.[0-9]+)?", given):
        return None
    if float(given) > _LONGEST_RETRY_AFTER_SECONDS:
        raise FetchError(f"The key is over its rate limit. Try again in {float(given) / 60:,.0f} minutes.")
    return float(given)
