import asyncio
import json
import time

import numpy as np
import polars as pl
import pytest

from pullweight.fetch import Blitz, FetchError, sampling, wargaming
from pullweight.store import Store
from tests.fetch.fetching import stand_in_environment  # noqa: F401
from tests.fetch.stand_in import KEY, WARGAMING_FAULTS, WargamingStandIn
from tests.support import real, run


@pytest.fixture
def server():
    with WargamingStandIn() as server:
        yield server


def fetch(server, store, *arguments, region="eu"):
    regional = ("--region", region) if region else ()
    return run("fetch", "blitz", *arguments, "--store", store, *regional, "--base-url", server.url, "--rate", 5000)


def stored_battles(store):
    newest = Store(store).tanks().sort("seen_at").unique(["account_id", "tank_id"], keep="last")
    return {(account, tank): battles for account, tank, battles in newest["account_id", "tank_id", "battles"].rows()}


def served_battles(server, accounts):
    return {(id, tank): row["all"]["battles"] for id in accounts for tank, row in server.tanks[id].items()}


def test_nicknames_ids_and_clans_are_each_fetched_once(server, tmp_path):
    done = fetch(server, tmp_path, "tanker_9", server.ids[9], server.ids[20], "Tanker_1", "--clan", "hero")
    expected = [*server.ids[:5], server.ids[9], server.ids[20]]
    assert done.err == f"Stored 7 snapshots in {tmp_path}.\n"
    assert stored_battles(tmp_path) == served_battles(server, expected)
    assert set(server.asked("tanks/stats").values()) == {1}
    players = Store(tmp_path).players()
    assert players["nickname"].to_list() == [server.nicknames[id] for id in expected]
    assert players["clan"].to_list() == ["HERO"] * 5 + [None] * 2
    assert not players["sampled"].any()


def test_the_tank_list_is_stored_and_asked_for_once_a_day(server, tmp_path, monkeypatch):
    fetch(server, tmp_path, "Tanker_1")
    fetch(server, tmp_path, "Tanker_2")
    assert sorted(Store(tmp_path).vehicles()["name"]) == sorted(tank["name"] for tank in server.vehicles.values())
    assert server.asked("encyclopedia/vehicles").total() == 1
    tomorrow = time.time() + 86_400
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    server.fault = lambda request: "504" if request.method == "encyclopedia/vehicles" else None
    done = fetch(server, tmp_path, "Tanker_3")
    assert done.code == 0
    assert "Keeping the stored tank list" in done.err


@pytest.mark.parametrize(("region", "first"), [("ru", 0), ("na", 1_000_000_000), ("asia", 2_200_000_000)])
def test_every_region_is_fetched(tmp_path, region, first):
    with WargamingStandIn(first=first) as server:
        assert fetch(server, tmp_path, "Tanker_3", server.ids[4], region=region).code == 0
    assert Store(tmp_path).players()["account_id", "region"].rows() == [(id, region) for id in server.ids[3:5]]


def test_the_default_hosts_are_the_regions_own():
    assert {name: region.url for name, region in wargaming.REGIONS.items()} == {
        "eu": "https://api.wotblitz.eu",
        "na": "https://api.wotblitz.com",
        "asia": "https://api.wotblitz.asia",
        "ru": "https://papi.tanksblitz.ru",
    }


def test_the_region_comes_from_the_ids_or_the_store_but_is_never_guessed(server, tmp_path):
    for who in ("Tanker_1", "12345"):
        assert "Give --region" in fetch(server, tmp_path, who, region=None).err
    assert not server.requests
    assert fetch(server, tmp_path, server.ids[0], region=None).code == 0
    assert fetch(server, tmp_path, "Tanker_1", region=None).code == 0
    assert Store(tmp_path).players()["region"].to_list() == ["eu", "eu"]


def test_unknown_players_are_named_and_the_rest_are_stored(server, tmp_path):
    done = fetch(server, tmp_path, "nobody", "x", "Tanker_2,Tanker_3", "Tanker_1", 1_000_000_001, "[NONE]")
    assert done.code == 2
    for words in ("no player 'nobody' in eu", "no player 'x'", "it belongs to na", "no clan [NONE]", "Stored 1 snap"):
        assert words in done.err
    assert Store(tmp_path).players()["nickname"].to_list() == ["Tanker_1"]


def test_nicknames_that_differ_by_case_need_their_capitals(server, tmp_path):
    server.nicknames.update({server.ids[0]: "Twin", server.ids[1]: "TWIN", server.ids[2]: "20240101"})
    assert "could be 'Twin', 'TWIN'" in fetch(server, tmp_path, "twin").err
    fetch(server, tmp_path, "TWIN", "20240101")
    assert Store(tmp_path).players()["account_id"].to_list() == server.ids[1:3]


def test_no_tanks_is_a_complete_snapshot_and_hidden_tanks_are_not(server, tmp_path):
    server.tanks[server.ids[0]] = {}
    server.hidden.add(server.ids[1])
    assert "'Tanker_1' are hidden" in fetch(server, tmp_path, *server.ids[:2]).err
    assert Store(tmp_path).players()["complete"].to_list() == [True, False]
    assert Store(tmp_path).tanks().is_empty()


def test_a_clan_is_found_behind_pages_of_similar_tags(server, tmp_path):
    server.clans = {**{100 + n: (f"HERO{n}", []) for n in range(230)}, **server.clans}
    fetch(server, tmp_path, "[HERO]")
    assert Store(tmp_path).players()["account_id"].to_list() == server.ids[:5]


def test_a_refresh_follows_clans_and_asks_only_for_those_who_played(server, tmp_path):
    fetch(server, tmp_path, "[HERO]", "Tanker_10", "Tanker_11")
    server.play([server.ids[1], server.ids[10]])
    server.clans[7] = ("HERO", [*server.ids[1:5], server.ids[30]])
    del server.nicknames[server.ids[11]]
    server.requests.clear()
    done = fetch(server, tmp_path, "--all")
    assert done.code == 0
    assert "Stored 7 snapshots" in done.err
    assert set(server.asked("tanks/stats")) == {str(server.ids[n]) for n in (1, 10, 30)}
    assert stored_battles(tmp_path) == served_battles(server, [server.ids[n] for n in (0, 1, 2, 3, 4, 10, 11, 30)])
    assert Store(tmp_path).players().filter(clan="HERO")["account_id"].to_list() == server.clans[7][1]
    assert "Stored 7 snapshots" in fetch(server, tmp_path, "--all").err


def test_every_kind_of_passing_fault_is_retried(server, tmp_path):
    server.fail_in_turn(WARGAMING_FAULTS, 0.25)
    assert fetch(server, tmp_path, *server.ids, "[HERO]").code == 0
    assert set(server.faults_served) == set(WARGAMING_FAULTS)
    assert stored_battles(tmp_path) == served_battles(server, server.ids)
    assert Store(tmp_path).snapshots().height == len(server.ids)


def test_one_failing_account_is_retried_alone_and_then_holds_nobody_back(server, tmp_path):
    server.fault = lambda request: "504" if (request.method, request.subject) == ("tanks/stats", "500000003") else None
    first, second, third = (fetch(server, tmp_path, *server.ids[:4]) for _ in range(3))
    assert first.code == 2
    assert "Tanker_1 was not fetched" in first.err
    assert "Stored 0 snapshots" in second.err
    assert "Stored 3 snapshots" in third.err
    assert server.asked("tanks/stats")["500000003"] == 3 * 6


def test_an_outage_ends_the_fetch_and_the_next_one_resumes(tmp_path):
    with WargamingStandIn(150) as server:
        late = set(map(str, server.ids[20:]))
        server.fault = lambda request: "SOURCE_NOT_AVAILABLE" if request.subject in late else None
        done = fetch(server, tmp_path, *server.ids)
        assert (done.code, done.err.count("\n")) == (2, 1)
        assert len(server.asked("tanks/stats")) < 100
        server.fault = lambda request: None
        assert "an earlier fetch had stored 20 more" in fetch(server, tmp_path, *server.ids).err
    assert Store(tmp_path).snapshots()["account_id"].to_list() == server.ids


def test_an_outage_ends_even_the_smallest_sample(server, tmp_path):
    server.fault = lambda request: "504" if request.method == "tanks/stats" else None
    assert "kept failing to answer tanks/stats (HTTP 504)" in fetch(server, tmp_path, "--sample", 2).err
    assert len(server.asked("tanks/stats")) == 10


def test_a_sample_holds_only_active_accounts_with_statistics(server, tmp_path):
    for account in server.ids[:20]:
        server.retire(account, days=31)
    server.hidden.update(server.ids[20:30])
    assert "Stored 25 snapshots" in fetch(server, tmp_path, "--sample", 25).err
    snapshots = Store(tmp_path).snapshots()
    assert snapshots["account_id"].n_unique() == snapshots["sampled"].sum() == 25
    assert set(snapshots["account_id"]) <= set(server.ids[30:])

    server.requests.clear()
    assert "Found 30 accounts in eu" in fetch(server, tmp_path, "--sample", 100).err
    assert not set(server.asked("tanks/stats")) & set(snapshots["account_id"].cast(str))


@pytest.mark.parametrize(
    "stretches",
    [
        [(0, 180_000_000, 0.3)],
        [(0, 2_000_000, 0.9), (2_000_000, 60_000_000, 0.04)],
        [(0, 40_000_000, 0.4), (1_000_000_000, 1_020_000_000, 0.4)],
        [(30_000_000, 33_000_000, 0.5)],
    ],
    ids=["even", "crowded then sparse", "far island", "late start"],
)
def test_a_sample_represents_old_and_new_accounts_alike(stretches):
    """Each stretch is where accounts begin and end, and the share of ids in it that exist."""
    region = wargaming.REGIONS["asia"].accounts

    def exists(id):
        luck = hash((id, 7, id // 3)) % 1009 / 1009
        return any(low <= id - region.start < high and luck < share for low, high, share in stretches)

    async def existing(ids):
        return list(filter(exists, ids))

    draws = sampling.shuffled(asyncio.run(sampling.blocks_in_use(region, existing)), (0.0, 0))
    found = (id - region.start for _, id in draws if exists(id))
    sample = np.sort([next(found) for _ in range(2000)])
    below = sum(share * np.clip(sample - low, 0, high - low) for low, high, share in stretches)
    expected = below / sum(share * (high - low) for low, high, share in stretches)
    assert len(set(sample)) == 2000
    # Kolmogorov's 1% critical value.
    assert np.abs(expected - np.arange(2000) / 2000).max() < 1.63 / 2000**0.5


def test_a_bot_can_overlap_calls_inside_its_event_loop(server, tmp_path):
    async def bot():
        async with Blitz(tmp_path, "EU", key=KEY, base_url=f"{server.url}/wotb/", rate=5000) as blitz:
            with pytest.raises(FetchError, match="no player 'nobody'"):
                await blitz.players("nobody")
            answers = await asyncio.gather(*(blitz.players(f"Tanker_{n}") for n in (*range(8), 0)))
        assert asyncio.all_tasks() == {asyncio.current_task()}
        return answers

    assert [answer.ids for answer in asyncio.run(bot())] == [[id] for id in (*server.ids[:8], server.ids[0])]


def test_a_cancelled_call_leaves_nothing_running(server, tmp_path):
    server.fault = lambda request: "stall" if request.method == "tanks/stats" else None

    async def bot():
        async with Blitz(tmp_path, "eu", base_url=server.url, rate=5000) as blitz:
            call = asyncio.create_task(blitz.players(*server.ids))
            while not server.asked("tanks/stats"):
                await asyncio.sleep(0.01)
            call.cancel()
            await asyncio.wait([call])
            server.fault = lambda request: None
            assert asyncio.all_tasks() == {asyncio.current_task()}
            return await blitz.players("Tanker_1")

    assert asyncio.run(bot()).ids == [server.ids[1]]


def test_real_replies_are_stored_as_sent(server, tmp_path):
    def reply(name):
        return json.loads(real(f"blitz/api/{name}.json").read_text(encoding="utf-8-sig"))

    names = {
        "account/info": "account_info",
        "tanks/stats": "tanks_stats_80_tanks",
        "encyclopedia/vehicles": "encyclopedia_vehicles_2_tanks",
        "clans/info": "clans_info_members",
    }
    replies = {method: reply(name) for method, name in names.items()}
    replies["clans/list"] = {"status": "ok", "data": [{"clan_id": 999001, "tag": "REAL"}]}
    server.answer = lambda request, headers, fault: (200, {}, replies[request.method])
    assert fetch(server, tmp_path, 995078015, "[REAL]").code == 0
    store = Store(tmp_path)
    sent = pl.DataFrame([{**tank, **tank["all"]} for tank in replies["tanks/stats"]["data"]["995078015"]])
    tanks = store.tanks().drop("seen_at").sort("tank_id")
    assert tanks.equals(sent.select(tanks.columns).sort("tank_id"))
    assert store.players()["battles", "last_battle_time"].row(0) == (4350, 1609162559)
    assert store.vehicles().height == 2
    assert len(store.clans()["members"][0]) == len(replies["clans/info"]["data"]["999001"]["members"])
