from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import click

from pullweight.cli.parameters import Argument, Option, command_of
from pullweight.core.errors import UsageError
from pullweight.core.names import counted
from pullweight.core.progress import log

if TYPE_CHECKING:
    from pullweight.fetch import Fetched


StoreOption = Annotated[Path, Option("--store", metavar="FOLDER", help="The store to add to. It is made if need be.")]
BaseUrl = Annotated[str | None, Option(metavar="URL", help="Send the requests, with your key, here instead.")]


def blitz(
    store: StoreOption,
    who: Annotated[
        list[str] | None, Argument(metavar="[WHO]...", help="Nicknames, account ids, or clan tags as [TAG].")
    ] = None,
    region: Annotated[
        str | None, Option(metavar="R", help="eu, na, asia or ru. [default: that of the ids, or of the store]")
    ] = None,
    clan: Annotated[list[str] | None, Option(metavar="TAG", help="Fetch a clan's members.")] = None,
    sample: Annotated[
        int | None, Option(metavar="N", min=1, help="Fetch N random active accounts, for a baseline.")
    ] = None,
    active_days: Annotated[
        int, Option(metavar="N", min=1, max=36_500, help="A sampled account has played within N days.")
    ] = 30,
    everyone: Annotated[bool, Option("--all", help="Fetch every stored account and clan again.")] = False,
    rate: Annotated[int, Option(metavar="N", min=1, help="Requests a second: 20 for a server key.")] = 10,
    base_url: BaseUrl = None,
) -> None:
    """Take snapshots of World of Tanks Blitz players. The key comes from WARGAMING_APPLICATION_ID."""
    import asyncio

    from pullweight.fetch import Blitz, Fetched

    named = [*(who or []), *(f"[{tag.strip('[] ')}]" for tag in clan or [])]
    if not (named or sample or everyone):
        raise UsageError("Say whom to fetch: nicknames, account ids, --clan TAG, --sample N or --all.")

    async def run() -> list[Fetched[int]]:
        async with Blitz(store, region or _implied_region(store, named), base_url=base_url, rate=rate) as client:
            done = [await client.everyone()] if everyone else []
            done += [await client.sample(sample, active_days=active_days)] if sample else []
            return done + ([await client.players(*named)] if named else [])

    _report(asyncio.run(run()), "snapshot", store)


def riot(
    who: Annotated[list[str], Argument(metavar="NAME#TAG...", help="Riot IDs.")],
    store: StoreOption,
    region: Annotated[str, Option(metavar="R", help="americas, europe, asia or sea; or a server, such as euw.")],
    count: Annotated[int, Option(metavar="N", min=1, help="How many of each player's latest matches.")] = 20,
    queue: Annotated[int | None, Option(metavar="ID", min=0, help="Only this queue: 420 is ranked solo.")] = None,
    base_url: BaseUrl = None,
) -> None:
    """Fetch recent League of Legends matches with their timelines. The key comes from RIOT_API_KEY."""
    import asyncio

    from pullweight.fetch import Fetched, Riot

    async def run() -> Fetched[str]:
        async with Riot(store, region, base_url=base_url) as client:
            return await client.matches(*who, count=count, queue=queue)

    _report([asyncio.run(run())], "game", store)


def _implied_region(store: Path, who: list[str]) -> str:
    from pullweight.fetch.blitz import account_id
    from pullweight.fetch.wargaming import region_of
    from pullweight.store import Store, is_store

    # Another company runs ru, so a short number must not be enough to send the key there.
    regions = {region_of(account_id(each) or 0) for each in who} - {None, "ru"}
    if not regions and is_store(store):
        regions = set(Store(store).vehicles()["region"])
    if len(regions) != 1:
        raise UsageError("Give --region: eu, na, asia or ru. Each fetch is of one region.")
    return str(regions.pop())


def _report(fetches: list["Fetched[Any]"], noun: str, store: Path) -> None:
    from pullweight.fetch import Fetched, FetchError

    earlier = sum(each.earlier for each in fetches)
    stored = counted(sum(len(each.ids) for each in fetches), noun)
    log.info("Stored %s in %s%s.", stored, store, f"; an earlier fetch had stored {earlier:,} more" if earlier else "")
    if completed := sum(len(each.completed) for each in fetches):
        log.info("Added the missing timelines of %s.", counted(completed, "stored game"))
    if missed := [reason for each in fetches for reason in each.missed]:
        raise FetchError(Fetched(missed=missed).summary_of_missed())


fetch = click.Group(
    "fetch",
    [command_of(each) for each in (blitz, riot)],
    help="Fetch live data into a store, which any command reads.",
)
