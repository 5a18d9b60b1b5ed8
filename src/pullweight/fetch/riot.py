"""Fetching League of Legends matches from Riot's API into a store."""

import asyncio
import os
import re
from collections.abc import AsyncIterator
from datetime import UTC, datetime
from typing import Annotated, Any
from urllib.parse import quote

import msgspec
import polars as pl

from pullweight.core.errors import UsageError
from pullweight.core.names import counted, listed
from pullweight.core.progress import log, track
from pullweight.fetch.errors import FetchError, Unavailable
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
_MatchId = Annotated[str, msgspec.Meta(pattern=r"^[\w-]+$", max_length=64)]


class _Account(msgspec.Struct):
    puuid: Annotated[str, msgspec.Meta(min_length=1, max_length=256)]


class _Document(msgspec.Struct):
    """Any whole JSON object."""


def route_urls(route: str) -> tuple[str, str]:
    """Where a route's accounts and matches are. Accounts are the same everywhere, but `sea` does not serve them."""
    return f"https://{'asia' if route == 'sea' else route}.api.riotgames.com", f"https://{route}.api.riotgames.com"


class Riot(Client):
    """Adds matches with their timelines to the folder `store`.

    `region` is a route (americas, europe, asia or sea) or a server such as euw. `key` defaults to $RIOT_API_KEY; its
    rate limits are read from the replies.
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
        self._first_request, self._downloading = asyncio.Lock(), asyncio.Lock()

    async def matches(self, *riot_ids: str, count: int = 20, queue: int | None = None) -> Fetched:
        """Store the last `count` matches of each player (`NAME#TAG`), of one `queue` id if given.

        A match that the store has is not fetched again. Raises `FetchError` if no match could be had.
        """
        if count < 1:
            raise UsageError("The number of matches must be at least 1.")
        paths = {riot_id: _account_path(riot_id) for riot_id in riot_ids}
        fetched = Fetched()

        async def recent(riot_id: str) -> list[str]:
            if (account := await self._get("account", self._accounts_url + paths[riot_id], _Account)) is None:
                fetched.missed.append(f"There is no Riot ID {riot_id!r}.")
                return []
            if not (ids := await self._match_ids(account.puuid, count, queue)):
                fetched.missed.append(
                    f"{riot_id} has no such matches in {self.region}. Do they play in another region?"
                )
            return ids

        async def download(match_id: str) -> tuple[str, str | None] | None:
            if (match := await self._get("match", f"{self._matches_url}/{match_id}", _Document)) is None:
                return None
            return match, await self._get("timeline", f"{self._matches_url}/{match_id}/timeline", _Document)

        def save(batch: list[tuple[str, tuple[str, str | None] | Unavailable | None]]) -> None:
            rows = [(match_id, *result) for match_id, result in batch if isinstance(result, tuple)]
            frame = pl.DataFrame(rows, dict.fromkeys(("match_id", "match", "timeline"), pl.String), orient="row")
            self._writer.add(matches=frame.with_columns(region=pl.lit(self.region), seen_at=datetime.now(UTC)))
            fetched.ids.extend(frame["match_id"])
            withheld.extend(match_id for match_id, result in batch if result is None)
            fetched.missed.extend(f"{id} was not fetched: {why}" for id, why in batch if isinstance(why, Unavailable))
            advance(len(batch))

        wanted = list(dict.fromkeys(match_id for ids in await all_of(paths, recent) for match_id in ids))
        withheld: list[str] = []
        # One call at a time, or two players' calls would both fetch the matches that they share.
        async with self._downloading:
            stored = await asyncio.to_thread((await self._open_store()).match_ids, wanted)
            fetched.earlier = len(stored)
            with track("Fetching matches", len(wanted) - len(stored)) as advance:
                due = _each([match_id for match_id in wanted if match_id not in stored])
                await self._run(due, download, save, backlog=_BACKLOG, bulk=len(wanted) > _IDS_IN_A_PAGE)
        if withheld:
            # A key that expires on the way is refused just as a withheld match is. This raises if it did.
            await self._get("account", self._accounts_url + paths[riot_ids[0]], _Account)
            log.warning("Riot does not give out %s: %s.", counted(len(withheld), "listed game"), listed(withheld))
        return fetched.unless_empty()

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
        """The reply as `shape`, or as text if that is `_Document`. None if Riot has no such thing to give."""

        def read(reply: Reply) -> Any:
            # Some game modes are listed, and then forbidden.
            if reply.status == 404 or (reply.status == 403 and shape is _Document):
                return None
            if reply.status in (401, 403):
                raise FetchError(
                    f"The key in {self._key.source} was refused (HTTP {reply.status}). "
                    "A development key lasts a day: renew it at developer.riotgames.com."
                )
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
