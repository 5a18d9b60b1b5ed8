"""Wargaming's API for World of Tanks Blitz: its regions, requests and errors."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import count
from typing import Annotated, Any

import msgspec
from msgspec import Struct, defstruct

from pullweight.core.errors import UsageError
from pullweight.fetch.errors import FetchError, Throttled, Unavailable
from pullweight.fetch.http import Http, Key, Reply, checked_url
from pullweight.fetch.pace import Pace
from pullweight.store.tables import TANK_FIELDS, TANK_TOTALS

IDS_IN_A_REQUEST = 100
_MOST_CLAN_PAGES = 200


@dataclass(frozen=True)
class Region:
    url: str
    accounts: range
    issuer: str = "developers.wargaming.net"


REGIONS = {
    "eu": Region("https://api.wotblitz.eu", range(500_000_000, 1_000_000_000)),
    "na": Region("https://api.wotblitz.com", range(1_000_000_000, 2_000_000_000)),
    "asia": Region("https://api.wotblitz.asia", range(2_000_000_000, 3_100_000_000)),
    "ru": Region("https://papi.tanksblitz.ru", range(1, 500_000_000), "developers.lesta.ru"),
}
_REGION_ALIASES = {"com": "na"}

_KEY_PROBLEMS = {
    "INVALID_APPLICATION_ID": "it is not a valid application id",
    "APPLICATION_ID_NOT_SPECIFIED": "it did not arrive",
    "INVALID_IP_ADDRESS": "it is a server key, and this computer's IP address is not on its list",
    "APPLICATION_IS_BLOCKED": "its application is blocked",
    "DEMO_APPLICATION_IS_BLOCKED": "the demo key no longer works",
}

Whole = Annotated[int, msgspec.Meta(ge=-(1 << 63), le=(1 << 63) - 1)]
_Totals = defstruct("_Totals", [(name, Whole | None, None) for name in TANK_TOTALS], gc=False)
_Tank = defstruct("_Tank", [("all", _Totals | None, None), *((name, Whole | None, None) for name in TANK_FIELDS)])
_TANK_QUERY = ",".join((*TANK_FIELDS, "all"))


class _Battles(Struct):
    battles: Whole | None = None


class _Statistics(Struct):
    all: _Battles | None = None


class Account(Struct):
    account_id: Whole
    nickname: str | None = None
    last_battle_time: Whole | None = None
    statistics: _Statistics | None = None

    @property
    def battles(self) -> int | None:
        return self.statistics.all.battles if self.statistics and self.statistics.all else None


class Vehicle(Struct):
    tank_id: Whole
    name: str | None = None
    tier: Whole | None = None
    type: str | None = None
    nation: str | int | None = None
    is_premium: bool | None = None


class _Member(Struct):
    account_id: Whole


class Clan(Struct):
    clan_id: Whole
    tag: str | None = None
    name: str | None = None
    members: dict[str, _Member] | list[_Member] | None = None

    @property
    def member_ids(self) -> list[int]:
        members = self.members.values() if isinstance(self.members, dict) else self.members or []
        return sorted(member.account_id for member in members)


class _Error(Struct):
    """An error can echo the key, so its `value` is never read, and a traceback's variables show nothing of it."""

    message: str = ""

    def __repr__(self) -> str:
        return "<error>"


def region_named(name: str) -> str:
    region = _REGION_ALIASES.get(name.strip().lower(), name.strip().lower())
    if region not in REGIONS:
        raise UsageError(f"There is no Blitz region {name!r}. Choose from {', '.join(REGIONS)}.")
    return region


def region_of(account: int) -> str | None:
    return next((name for name, region in REGIONS.items() if account in region.accounts), None)


class Wargaming:
    """One region's endpoints."""

    def __init__(self, region: str, key: str | None, base_url: str | None, rate: int) -> None:
        if rate < 1:
            raise UsageError("The rate must be at least 1 request a second.")
        self._issuer = REGIONS[region].issuer
        self._url = checked_url(REGIONS[region].url if base_url is None else base_url).removesuffix("/wotb")
        self._key = Key(key, "WARGAMING_APPLICATION_ID", self._issuer)
        self._rate = int(rate)

    @cached_property
    def http(self) -> Http:
        return Http(self._key, Pace({1: self._rate}), parameter="application_id")

    async def accounts_named(self, nickname: str) -> list[Account]:
        """The accounts with this nickname in any letter case."""
        if not re.fullmatch(r"[^\s,]{1,64}", nickname) or not nickname.isprintable():
            return []
        found: list[Account] = await self._get("account/list", list[Account], search=nickname, type="exact") or []
        return [account for account in found if (account.nickname or "").lower() == nickname.lower()]

    async def accounts(self, ids: Sequence[int]) -> list[Account]:
        """Those of up to 100 accounts that exist, in order."""
        fields = "account_id,nickname,last_battle_time,statistics.all.battles"
        found = await self._get("account/info", dict[str, Account | None], account_id=_joined(ids), fields=fields)
        return _listed(found, ids)

    async def tanks(self, account: int) -> list[tuple[int | None, ...]] | None:
        """Rows of `TANK_FIELDS` and `TANK_TOTALS`; None if the account has no tanks or hides them."""
        shape = dict[str, list[_Tank] | None]  # type: ignore[valid-type]
        found = await self._get("tanks/stats", shape, account_id=account, fields=_TANK_QUERY)
        if (tanks := (found or {}).get(str(account))) is None:
            return None
        fields = msgspec.structs.astuple
        return [(*fields(tank)[1:], *fields(tank.all or _Totals())) for tank in tanks if tank.tank_id is not None]

    async def vehicles(self) -> list[Vehicle]:
        fields = ",".join(Vehicle.__struct_fields__)
        found = await self._get("encyclopedia/vehicles", dict[str, Vehicle | None], fields=fields)
        return [vehicle for vehicle in (found or {}).values() if vehicle]

    async def clan_tagged(self, tag: str) -> int | None:
        """The clan's id. The search matches any part of a name or tag, so it may be on a late page."""
        seen: set[int] = set()
        for page in count(1):
            clans: list[Clan] = await self._get("clans/list", list[Clan], search=tag, page_no=page) or []
            if tagged := [clan.clan_id for clan in clans if (clan.tag or "").upper() == tag.upper()]:
                return tagged[0]
            if seen.issuperset(clan.clan_id for clan in clans) or page == _MOST_CLAN_PAGES:
                break
            seen.update(clan.clan_id for clan in clans)
        return None

    async def clans(self, ids: Sequence[int]) -> list[Clan]:
        """Up to 100 clans with their members."""
        return _listed(
            await self._get("clans/info", dict[str, Clan | None], clan_id=_joined(ids), extra="members"), ids
        )

    async def _get(self, method: str, shape: Any, **query: str | int) -> Any:
        def read(reply: Reply) -> Any:
            if reply.status != 200 and not re.match(rb'\s*\{.*"error"', reply.body, re.DOTALL):
                if reply.status == 407:
                    raise Throttled("HTTP 407")
                raise FetchError(f"The reply to {method} was HTTP {reply.status}. Is the base URL right?")
            envelope = _decoder(shape).decode(reply.body)
            if envelope.status == "ok":
                return envelope.data
            self._raise_unless_bad_search(method, envelope.error or _Error())
            return None

        return await self.http.get(method, f"{self._url}/wotb/{method}/", query, read)

    def _raise_unless_bad_search(self, method: str, error: _Error) -> None:
        """Errors share code 407 and mostly come as HTTP 200, so only the message tells them apart."""
        if error.message == "REQUEST_LIMIT_EXCEEDED":
            raise Throttled(error.message)
        if error.message == "SOURCE_NOT_AVAILABLE":
            raise Unavailable(error.message)
        if error.message in _KEY_PROBLEMS:
            raise FetchError(
                f"The key in {self._key.source} was refused: {_KEY_PROBLEMS[error.message]} ({error.message}). "
                f"Keys for this region come from {self._issuer}."
            )
        if error.message not in ("INVALID_SEARCH", "NOT_ENOUGH_SEARCH_LENGTH", "SEARCH_NOT_SPECIFIED"):
            reason = self._key.removed_from(error.message)[:200]
            raise FetchError(f"{method} was refused: {reason or 'no reason given'}.")


@cache
def _decoder(shape: Any) -> "msgspec.json.Decoder[Any]":
    fields: list[Any] = [("status", str), ("data", shape | None, None), ("error", _Error | None, None)]
    return msgspec.json.Decoder(defstruct("Envelope", fields))


def _joined(ids: Sequence[int]) -> str:
    return ",".join(map(str, ids))


def _listed(found: dict[str, Any] | None, ids: Sequence[int]) -> list[Any]:
    return [each for number in ids if (each := (found or {}).get(str(number)))]
