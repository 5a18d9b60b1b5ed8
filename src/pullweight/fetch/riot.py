"""Fetching League of Legends matches from Riot's API into a store."""

import asyncio
import os
import re
import time
from collections.abc import AsyncIterator, Mapping
from datetime import UTC, datetime
from math import inf
from typing import Annotated, Any, NamedTuple
from urllib.parse import quote

import msgspec
import polars as pl

from pullweight.core.errors import UsageError
from pullweight.core.names import counted, listed
from pullweight.core.progress import log, track
from pullweight.fetch.errors import FetchError, Refused, Unavailable
from pullweight.fetch.http import Http, Key, Reply, checked_url
from pullweight.fetch.jobs import Client, Fetched, all_of
from pullweight.fetch.pace import EVERY_METHOD, Limits, Pace

# Each route, and the servers whose matches it holds.
ROUTES = {
    "americas": ("na", "na1", "br", "br1", "lan", "la1", "las", "la2"),
    "europe": ("eu", "euw", "euw1", "eune", "eun1", "tr", "tr1", "ru", "me", "me1"),
    "asia": ("kr", "jp", "jp1"),
    "sea": ("oce", "oc1", "sg", "sg2", "tw", "tw2", "vn", "vn2"),
}
_PERSONAL_KEY = {1: 20, 120: 100}
_IDS_IN_A_PAGE = 100
_BACKLOG = 100
# Looking up any name tests the key, whether or not somebody has it.
_ANYONE = "/by-riot-id/pullweight/key"
_MatchId = Annotated[str, msgspec.Meta(pattern=r"^[\w-]+$", max_length=64)]


class _Account(msgspec.Struct):
    puuid: Annotated[str, msgspec.Meta(min_length=1, max_length=256)]


class _Document(msgspec.Struct):
    """Any whole JSON object."""


class _Refusal(NamedTuple):
    status: int


class _Download(NamedTuple):
    match: str
    timeline: str | None
    refused: bool = False
    """Whether the timeline was refused, and so is worth asking for again. One that Riot lacks is not."""


def route_urls(route: str) -> tuple[str, str]:
    """Where a route's accounts and matches are. Accounts are the same everywhere, but `sea` does not serve them."""
    return f"https://{'asia' if route == 'sea' else route}.api.riotgames.com", f"https://{route}.api.riotgames.com"


class Riot(Client):
    """An asynchronous client that adds League of Legends matches, with their timelines, to a store.

    Use it in ``async with``, or call `close` when done. Calls may overlap, and share the key's rate limits, which are
    read from the replies.

    Parameters
    ----------
    store : str or path
        The store's folder. It is made if need be.
    region : str
        A route (``americas``, ``europe``, ``asia`` or ``sea``), or a server such as ``euw``.
    key : str, optional
        The API key. By default, the environment variable ``RIOT_API_KEY``.
    base_url : str, optional
        Where to send the requests, key included, in place of Riot's hosts.

    Examples
    --------
    >>> import asyncio, tempfile
    >>> async def games_of(riot_id, store):
    ...     async with Riot(store, "euw", key="RGAPI-example") as riot:
    ...         return (await riot.matches(riot_id, count=5)).ids
    >>> with tempfile.TemporaryDirectory() as store:
    ...     asyncio.run(games_of("Faker", store))
    Traceback (most recent call last):
    pullweight.core.errors.UsageError: 'Faker' is not a Riot ID. Write it as NAME#TAG, in quotes if it has a space.
    """

    def __init__(
        self, store: str | os.PathLike[str], region: str, *, key: str | None = None, base_url: str | None = None
    ) -> None:
        routes = [route for route, servers in ROUTES.items() if region.strip().lower() in (route, *servers)]
        if not routes:
            raise UsageError(f"There is no Riot region {region!r}. Choose {', '.join(ROUTES)}, or a server like euw.")
        self.region = routes[0]
        urls = route_urls(self.region) if base_url is None else (checked_url(base_url),) * 2
        self._accounts_url, self._matches_url = f"{urls[0]}/riot/account/v1/accounts", f"{urls[1]}/lol/match/v5/matches"
        self._key = Key(key, "RIOT_API_KEY", "developer.riotgames.com")
        super().__init__(store)
        self._pace = Pace({})
        self._http = Http(self._key, self._pace, header="X-Riot-Token", observe=self._learn_limits)
        self._answered: set[str] = set()
        self._first_request, self._downloading, self._checking_key = asyncio.Lock(), asyncio.Lock(), asyncio.Lock()
        self._key_worked_at = -inf

    async def matches(self, *riot_ids: str, count: int = 20, queue: int | None = None) -> Fetched[str]:
        """Store some players' latest matches, and the timelines that any stored matches of the region lack.

        Parameters
        ----------
        *riot_ids : str
            The players, each as ``NAME#TAG``.
        count : int
            How many matches of each. One that the store has is not fetched again.
        queue : int, optional
            Only matches of this queue, such as 420 for ranked solo.

        Returns
        -------
        Fetched
            Its `ids` are the matches that were added.

        Raises
        ------
        FetchError
            If the key is refused, or no match could be had.

        Examples
        --------
        >>> async def fetch():
        ...     async with Riot("my-matches", "euw") as riot:
        ...         return await riot.matches("Player 1#EUW", count=2)
        >>> len(asyncio.run(fetch()).ids)
        2
        """
        if count < 1:
            raise UsageError("The number of matches must be at least 1.")
        paths = {riot_id: _account_path(riot_id) for riot_id in riot_ids}
        fetched = Fetched[str]()

        async def recent(riot_id: str) -> list[str]:
            try:
                ids = await self._attempt(self._recent(paths[riot_id], count, queue))
            except Refused as refusal:
                ids = Unavailable(str(refusal))
            if ids is None:
                fetched.missed.append(f"There is no Riot ID {riot_id!r}.")
            elif isinstance(ids, Unavailable):
                fetched.missed.append(f"{riot_id} was not fetched: {ids}")
            elif not ids:
                fetched.missed.append(
                    f"{riot_id} has no such matches in {self.region}. Do they play in another region?"
                )
            return ids if isinstance(ids, list) else []

        wanted = list(dict.fromkeys(match_id for ids in await all_of(paths, recent) for match_id in ids))
        # One call at a time, or two players' calls would both fetch the matches that they share.
        async with self._downloading:
            await self._download_all(wanted, fetched)
        return fetched.unless_empty()

    async def _download_all(self, wanted: list[str], fetched: Fetched[str]) -> None:
        store = await self._open_store()
        stored = await asyncio.to_thread(store.match_ids, wanted)
        fetched.earlier = len(stored)
        note = f"matches without timelines {self.region}"
        hopeless = set(store.notes.get(note, {}).get("ids", ()))
        incomplete = await asyncio.to_thread(store.matches_without_timelines, self.region) - hopeless
        due = [match_id for match_id in wanted if match_id not in stored] + sorted(incomplete)
        withheld: dict[str, list[str]] = {"listed game": [], "timeline": []}

        async def download(match_id: str) -> _Download | None:
            url, match = f"{self._matches_url}/{match_id}", None
            try:
                if match_id in incomplete:
                    match = (await asyncio.to_thread(store.matches, [match_id]))["match"].item()
                elif (match := await self._get("match", url, _Document)) is None:
                    return None
                return _Download(match, await self._get("timeline", f"{url}/timeline", _Document))
            except Refused:
                # Some game modes are listed, and then forbidden.
                return match and _Download(match, None, refused=True)

        def save(batch: list[tuple[str, _Download | Unavailable | None]]) -> None:
            rows = []
            for match_id, result in batch:
                if isinstance(result, Unavailable):
                    fetched.missed.append(f"{match_id} was not fetched: {result}")
                elif result is None:
                    withheld["listed game"].append(match_id)
                else:
                    if result.refused:
                        withheld["timeline"].append(match_id)
                    elif result.timeline is None:
                        hopeless.add(match_id)
                    if result.timeline or match_id not in incomplete:
                        rows.append((match_id, result.match, result.timeline))
            frame = pl.DataFrame(rows, dict.fromkeys(("match_id", "match", "timeline"), pl.String), orient="row")
            self._writer.add(
                {note: {"ids": sorted(hopeless)}} if hopeless else {},
                matches=frame.with_columns(region=pl.lit(self.region), seen_at=datetime.now(UTC)),
            )
            for match_id in frame["match_id"]:
                (fetched.completed if match_id in incomplete else fetched.ids).append(match_id)
            advance(len(batch))

        with track("Fetching matches", len(due)) as advance:
            await self._run(_each(due), download, save, backlog=_BACKLOG, bulk=len(due) > _IDS_IN_A_PAGE)
        for noun, ids in withheld.items():
            if ids:
                log.warning("Riot does not give out %s: %s.", counted(len(ids), noun), listed(ids))

    async def _recent(self, account_path: str, count: int, queue: int | None) -> list[str] | None:
        account = await self._get("account", self._accounts_url + account_path, _Account)
        return None if account is None else await self._match_ids(account.puuid, count, queue)

    async def _match_ids(self, puuid: str, count: int, queue: int | None) -> list[str]:
        url = f"{self._matches_url}/by-puuid/{quote(puuid, safe='')}/ids"
        ids: list[str] = []
        while len(ids) < count:
            size = min(count - len(ids), _IDS_IN_A_PAGE)
            only = {} if queue is None else {"queue": queue}
            page = await self._get("match list", url, list[_MatchId], start=len(ids), count=size, **only) or []
            ids += page
            if len(page) < size:
                break
        return ids[:count]

    async def _get(self, method: str, url: str, shape: Any, **query: int) -> Any:
        """The reply as `shape`, or as text if that is `_Document`. None if Riot has no such thing."""
        reply = await self._request(method, url, shape, query)
        if not isinstance(reply, _Refusal):
            return reply
        # Riot refuses a bad or expired key just as it refuses some players and matches. Only a later request can tell.
        refused_at = time.monotonic()
        async with self._checking_key:
            if reply.status != 401 and self._key_worked_at < refused_at:
                asked_at = time.monotonic()
                if not isinstance(
                    await self._request("account", self._accounts_url + _ANYONE, _Document, {}), _Refusal
                ):
                    self._key_worked_at = asked_at
            if reply.status == 401 or self._key_worked_at < refused_at:
                raise FetchError(
                    f"The key in {self._key.source} was refused (HTTP {reply.status}). "
                    "A development key lasts a day: renew it at developer.riotgames.com, and run the fetch again."
                )
        raise Refused(f"Riot does not give out their {method} (HTTP {reply.status}).")

    async def _request(self, method: str, url: str, shape: Any, query: Mapping[str, int]) -> Any:
        def read(reply: Reply) -> Any:
            if reply.status == 404:
                return None
            if reply.status in (400, 401, 403):
                return _Refusal(reply.status)
            if reply.status != 200:
                raise FetchError(f"The request for a {method} was refused (HTTP {reply.status}).")
            decoded = msgspec.json.decode(reply.body, type=shape)
            return reply.body.decode() if shape is _Document else decoded

        if method not in self._answered:
            # Until a method has answered, its limits are unknown.
            async with self._first_request:
                if method not in self._answered:
                    return await self._http.get(method, url, query, read)
        return await self._http.get(method, url, query, read)

    def _learn_limits(self, method: str, reply: Reply) -> None:
        for scope, header in ((EVERY_METHOD, "X-App-Rate-Limit"), (method, "X-Method-Rate-Limit")):
            limits = _pairs(reply.headers.get(header, ""))
            if not limits and scope == EVERY_METHOD and not self._answered:
                limits = _PERSONAL_KEY
            if limits:
                used = _pairs(reply.headers.get(f"{header}-Count", "")) or dict.fromkeys(limits, 1)
                self._pace.limit(scope, limits, used)
        self._answered.add(method)


def _account_path(riot_id: str) -> str:
    # The game's client wraps a copied id in invisible marks.
    name, _, tag = (part.strip() for part in "".join(filter(str.isprintable, riot_id)).rpartition("#"))
    if not name.strip(".") or not tag.strip(".") or len(name + tag) > 100:
        raise UsageError(f"{riot_id!r} is not a Riot ID. Write it as NAME#TAG, in quotes if it has a space.")
    return f"/by-riot-id/{quote(name, safe='')}/{quote(tag, safe='')}"


def _pairs(header: str) -> Limits:
    """Read `20:1,100:120`."""
    return {int(seconds): int(most) for most, seconds in re.findall(r"([1-9][0-9]{0,8}):([1-9][0-9]{0,5})", header)}


async def _each(items: list[str]) -> AsyncIterator[str]:
    for item in items:
        yield item
