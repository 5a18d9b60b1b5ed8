"""Fetching World of Tanks Blitz players into a store."""

import asyncio
import os
import time
from collections.abc import AsyncGenerator, Iterable, Iterator, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from typing import TypeVar

import msgspec
import polars as pl

from pullweight.core.errors import UsageError
from pullweight.core.names import counted, listed
from pullweight.core.progress import log, track
from pullweight.fetch.errors import FetchError, Unavailable
from pullweight.fetch.jobs import Client, Fetched, ahead, all_of
from pullweight.fetch.sampling import Draw, blocks_in_use, shuffled
from pullweight.fetch.snapshots import DAILY_SECONDS, Bookmark, Snapshot, snapshot_tables
from pullweight.fetch.wargaming import IDS_IN_A_REQUEST, REGIONS, Account, Wargaming, region_named, region_of
from pullweight.store import Store
from pullweight.store.tables import CLANS, VEHICLES

Item = TypeVar("Item")

_BACKLOG = 5_000
_MOST_FRUITLESS_PROBES = 1_000


@dataclass(frozen=True)
class _Wanted:
    account: Account
    unchanged: Snapshot | None
    """A snapshot that needs no request, because the account has not played since its last one."""


_Batch = list[tuple[_Wanted, Snapshot | Unavailable]]


def account_id(who: str | int) -> int | None:
    """`who` as an account id, if it can be one."""
    text = str(who).strip()
    return int(text) if text.isascii() and text.isdigit() and len(text) <= 10 and 0 < int(text) < 1 << 32 else None


class Blitz(Client):
    """An asynchronous client that adds snapshots of World of Tanks Blitz players to a store.

    Use it in ``async with``, or call `close` when done. Calls may overlap, and share the rate. Each raises `FetchError`
    if the key is refused or it could store nobody.

    Parameters
    ----------
    store : str or path
        The store's folder. It is made if need be.
    region : str
        ``eu``, ``na``, ``asia`` or ``ru``.
    key : str, optional
        The application id. By default, the environment variable ``WARGAMING_APPLICATION_ID``.
    base_url : str, optional
        Where to send the requests, key included, in place of the region's host.
    rate : int
        Requests a second: 10 for a mobile key, 20 for a server key.

    Examples
    --------
    This makes a client and its store. A bot would go on with ``await blitz.players("nickname")``.

    >>> import asyncio, tempfile
    >>> async def start(store):
    ...     async with Blitz(store, "EU", key="example") as blitz:
    ...         return blitz.region
    >>> with tempfile.TemporaryDirectory() as store:
    ...     asyncio.run(start(store))
    'eu'
    """

    def __init__(
        self,
        store: str | os.PathLike[str],
        region: str,
        *,
        key: str | None = None,
        base_url: str | None = None,
        rate: int = 10,
    ) -> None:
        self.region = region_named(region)
        self._api = Wargaming(self.region, key, base_url, rate)
        super().__init__(store)
        self._http = self._api.http
        self._listing_vehicles = asyncio.Lock()

    async def players(self, *who: str | int) -> Fetched[int]:
        """Take a snapshot of some players.

        Parameters
        ----------
        *who : str or int
            Nicknames in any letter case, account ids, or clan tags in brackets, like ``[TAG]``.

        Returns
        -------
        Fetched
            Its `ids` are the accounts that were stored.

        Examples
        --------
        >>> async def fetch():
        ...     async with Blitz("blitz-store", "eu") as blitz:
        ...         return await blitz.players("Tanker_1", "Nobody")
        >>> asyncio.run(fetch()).missed
        ["There is no player 'Nobody' in eu."]
        """
        store = await self._prepared_store()
        fetched = Fetched[int]()
        given = list(dict.fromkeys(str(each).strip() for each in who))
        numbers = [number for each in given if (number := account_id(each))]
        existing = [account for some in await all_of(_chunks(numbers), self._api.accounts) for account in some]
        known = {account.account_id: account for account in existing}

        async def resolve(each: str) -> list[int]:
            if (number := account_id(each)) in known:
                return [number]
            is_clan = each.startswith("[") and each.endswith("]")
            search = (
                self._members(each[1:-1].strip(), fetched.missed) if is_clan else self._nicknamed(each, fetched.missed)
            )
            if isinstance(found := await self._attempt(search), Unavailable):
                fetched.missed.append(f"{each} was not fetched: {found}")
                return []
            return found

        ids = list(dict.fromkeys(number for some in await all_of(given, resolve) for number in some))
        bookmark = Bookmark(store, (self.region, sorted(given)), len(ids))
        return await self._snapshot_all(store, ids, bookmark, fetched, known=known, bulk=False)

    async def everyone(self) -> Fetched[int]:
        """Take a snapshot of every stored account of this region, and of whoever has joined its stored clans.

        Returns
        -------
        Fetched
            Its `ids` are the accounts that were stored.

        Examples
        --------
        >>> async def fetch():
        ...     async with Blitz("blitz-store", "eu") as blitz:
        ...         return await blitz.everyone()
        >>> len(asyncio.run(fetch()).ids) == Store("blitz-store").players().height
        True
        """
        store = await self._prepared_store()
        here = pl.col("region") == self.region
        clans = (await asyncio.to_thread(store.clans)).filter(here)
        ids = {member for some in await all_of(_chunks(clans["clan_id"]), self._store_clans) for member in some}
        for span in store.account_spans():
            ids.update((await asyncio.to_thread(store.snapshots, span)).filter(here)["account_id"].unique())
        if not ids:
            raise UsageError(f"The store has no accounts of region {self.region} to fetch again.")
        bookmark = Bookmark(store, (self.region, "everyone"), len(ids))
        return await self._snapshot_all(store, sorted(ids), bookmark, Fetched(), known={}, bulk=True)

    async def sample(self, size: int, *, active_days: int = 30) -> Fetched[int]:
        """Take a snapshot of active accounts drawn at random, for a baseline.

        The order of the draw is fixed. So a later sample is of the same players, but for those who stopped or started.

        Parameters
        ----------
        size : int
            How many accounts.
        active_days : int
            An account is active if it has played within this many days.

        Returns
        -------
        Fetched
            Its `ids` are the accounts that were stored.

        Examples
        --------
        >>> async def fetch():
        ...     async with Blitz("blitz-store", "eu") as blitz:
        ...         return await blitz.sample(3)
        >>> len(asyncio.run(fetch()).ids)
        3
        """
        if size < 1 or active_days < 1:
            raise UsageError("A sample needs a size and a number of active days of at least 1.")
        store = await self._prepared_store()
        bookmark = Bookmark(store, (self.region, "sample", size, active_days), size)
        state = bookmark.state
        if not bookmark.resumed:
            log.info("Finding which account ids are in use in %s.", self.region)
            blocks = await blocks_in_use(REGIONS[self.region].accounts, self._api.accounts)
            state.update(blocks=[(block.start, block.stop) for block in blocks], last=(0.0, 0), found=0)
        fetched = Fetched[int](earlier=state["found"])
        draws = shuffled([range(*block) for block in state["blocks"]], tuple(state["last"]))
        drawn: dict[int, Draw] = {}

        async def next_few(count: int) -> AsyncGenerator[_Wanted, None]:
            for _ in range(count):
                if not (pair := await anext(candidates, None)):
                    return
                drawn[pair[0][1]] = pair[0]
                yield pair[1]

        def save(batch: _Batch) -> None:
            # Hidden accounts tell a baseline nothing, and one that fails is as good as the next draw.
            snapshots = [each for _, each in batch if isinstance(each, Snapshot) and each.complete]
            state["last"] = max(drawn.pop(wanted.account.account_id) for wanted, _ in batch)
            state["found"] += len(snapshots)
            self._save(snapshots, bookmark, fetched, finished=state["found"] >= size, sampled=True)
            advance(len(snapshots))

        with track("Fetching a sample", size - state["found"]) as advance:
            async with aclosing(self._active(store, draws, time.time() - active_days * 86_400)) as candidates:
                while state["found"] < size:
                    last = state["last"]
                    await self._run(next_few(size - state["found"]), self._snapshot, save, backlog=_BACKLOG, bulk=True)
                    if state["last"] == last:
                        break
        if state["found"] < size:
            await asyncio.to_thread(self._writer.add, bookmark.notes(finished=True))
            shortfall = (
                f"Found {counted(state['found'], 'account')} in {self.region} that played in the last "
                f"{counted(active_days, 'day')}, of the {size:,} asked for."
            )
            if not state["found"]:
                raise FetchError(shortfall)
            log.warning("%s", shortfall)
        return fetched

    async def _active(
        self, store: Store, draws: Iterator[Draw], since: float
    ) -> AsyncGenerator[tuple[Draw, _Wanted], None]:
        async def probe(some: list[Draw]) -> list[tuple[Draw, _Wanted]]:
            by_id = {draw[1]: draw for draw in some}
            accounts = await self._api.accounts(list(by_id))
            active = [each for each in accounts if (each.last_battle_time or 0) >= since and each.battles != 0]
            newest = await _newest_snapshots(store, self.region, [each.account_id for each in active])
            return [(by_id[each.account.account_id], each) for each in _wanted(active, newest)]

        fruitless = 0
        async with aclosing(ahead(_chunks(draws), probe)) as probes:
            async for found in probes:
                fruitless = 0 if found else fruitless + 1
                if fruitless == _MOST_FRUITLESS_PROBES:
                    return
                for pair in found:
                    yield pair

    async def _snapshot_all(
        self,
        store: Store,
        ids: list[int],
        bookmark: Bookmark,
        fetched: Fetched[int],
        known: dict[int, Account],
        bulk: bool,
    ) -> Fetched[int]:
        """Only a `bulk` job saves requests by trusting the account's totals to say who has not played."""
        started = datetime.fromtimestamp(bookmark.state["started"], UTC)
        gone: list[int] = []
        finished = False

        async def look_up(some: list[int]) -> list[_Wanted]:
            newest = await _newest_snapshots(store, self.region, some if bulk or bookmark.resumed else [])
            done = set(newest.filter(pl.col("seen_at") >= started)["account_id"]) if bookmark.resumed else set()
            due = [number for number in some if number not in done]
            unknown = [number for number in due if number not in known]
            found = {each.account_id: each for each in (await self._api.accounts(unknown) if unknown else [])}
            accounts = [account for number in due if (account := known.get(number) or found.get(number))]
            fetched.earlier += len(done)
            gone.extend(number for number in unknown if number not in found)
            advance(len(some) - len(accounts))
            return _wanted(accounts, newest if bulk else newest.clear())

        def save(batch: _Batch) -> None:
            nonlocal finished
            for wanted, result in batch:
                if isinstance(result, Unavailable):
                    fetched.missed.append(f"{wanted.account.nickname} was not fetched: {result}")
            snapshots = [result for _, result in batch if isinstance(result, Snapshot)]
            finished = len(fetched.ids) + len(snapshots) + fetched.earlier + len(gone) == len(ids)
            self._save(snapshots, bookmark, fetched, finished=finished or len(ids) == 1, sampled=False)
            advance(len(batch))
            if hidden := [each.account.nickname for each in snapshots if not each.complete and not bulk]:
                log.warning("The statistics of %s are hidden.", listed(hidden))

        with track("Fetching players", len(ids)) as advance:
            async with aclosing(ahead(_chunks(ids), look_up)) as lookups:
                everyone = (wanted async for some in lookups for wanted in some)
                await self._run(everyone, self._snapshot, save, backlog=_BACKLOG, bulk=bulk)
        # Failures get one resumed run. An account that always fails must not keep the others from being refreshed.
        if ids and not finished and (bookmark.resumed or len(fetched.ids) + len(gone) == len(ids)):
            await asyncio.to_thread(self._writer.add, bookmark.notes(finished=True))
        if gone:
            log.warning("Skipped %s that no longer exist: %s.", counted(len(gone), "account"), listed(gone))
        return fetched.unless_empty()

    async def _snapshot(self, wanted: _Wanted) -> Snapshot:
        return wanted.unchanged or Snapshot.of(wanted.account, await self._api.tanks(wanted.account.account_id))

    def _save(
        self, snapshots: list[Snapshot], bookmark: Bookmark, fetched: Fetched[int], *, finished: bool, sampled: bool
    ) -> None:
        self._writer.add(bookmark.notes(finished=finished), **snapshot_tables(snapshots, self.region, sampled=sampled))
        fetched.ids.extend(each.account.account_id for each in snapshots)
        fetched.hidden.extend(each.account.account_id for each in snapshots if not each.complete)

    async def _nicknamed(self, nickname: str, missed: list[str]) -> list[int]:
        accounts = await self._api.accounts_named(nickname)
        accounts = [each for each in accounts if each.nickname == nickname] or accounts
        if len(accounts) == 1:
            return [accounts[0].account_id]
        if accounts:
            missed.append(f"{nickname!r} could be {listed(each.nickname for each in accounts)}: match the capitals.")
        else:
            home = region_of(account_id(nickname) or 0)
            hint = f" As an account id, it belongs to {home}." if home not in (None, self.region) else ""
            missed.append(f"There is no player {nickname!r} in {self.region}.{hint}")
        return []

    async def _members(self, tag: str, missed: list[str]) -> list[int]:
        clan = await self._api.clan_tagged(tag) if tag.isprintable() and 0 < len(tag) <= 64 else None
        members = [] if clan is None else await self._store_clans([clan])
        if not members:
            missed.append(f"There is no clan [{tag}] in {self.region}.")
        return members

    async def _store_clans(self, ids: list[int]) -> list[int]:
        """Store who is in each clan now, and return them all."""
        clans = await self._api.clans(ids)
        rows = [(clan.clan_id, self.region, clan.tag, clan.name, clan.member_ids) for clan in clans]
        frame = pl.DataFrame(rows, schema=dict(CLANS.columns), orient="row")
        await asyncio.to_thread(self._writer.add, clans=frame.with_columns(seen_at=datetime.now(UTC)))
        return [member for clan in clans for member in clan.member_ids]

    async def _prepared_store(self) -> Store:
        """The store, with a tank list from the last day."""
        name = f"vehicles {self.region}"
        async with self._listing_vehicles:
            store = await self._open_store()
            if name in store.notes and store.notes[name]["expires"] > time.time():
                return store
            try:
                vehicles = await self._api.vehicles()
            except Unavailable as error:
                if self.region not in (await asyncio.to_thread(store.vehicles))["region"]:
                    raise
                log.warning("Keeping the stored tank list: %s", error)
                return store
            columns = pl.DataFrame(msgspec.to_builtins(vehicles), schema=dict(VEHICLES.columns), strict=False)
            frame = columns.with_columns(region=pl.lit(self.region), seen_at=datetime.now(UTC))
            await asyncio.to_thread(self._writer.add, {name: {"expires": time.time() + DAILY_SECONDS}}, vehicles=frame)
            return await self._open_store()


def _chunks(items: Iterable[Item]) -> Iterator[list[Item]]:
    rest = iter(items)
    while chunk := list(islice(rest, IDS_IN_A_REQUEST)):
        yield chunk


async def _newest_snapshots(store: Store, region: str, ids: list[int]) -> pl.DataFrame:
    return (await asyncio.to_thread(store.snapshots, ids)).filter(region=region).unique("account_id", keep="last")


def _wanted(accounts: Sequence[Account], newest: pl.DataFrame) -> list[_Wanted]:
    """The stored `last_battle_time` is the tanks' own, so tanks that lagged behind their account are asked again."""
    stored = set(newest.filter("complete").select("account_id", "battles", "last_battle_time").drop_nulls().iter_rows())
    now = datetime.now(UTC)
    return [
        _Wanted(each, Snapshot(each, now, True, each.last_battle_time))
        if (each.account_id, each.battles, each.last_battle_time) in stored
        else _Wanted(each, None)
        for each in accounts
    ]
