import asyncio
import json
from datetime import UTC, datetime

import polars as pl
import pytest

import pullweight as pw
from pullweight.fetch import Riot
from pullweight.fetch.riot import route_urls
from pullweight.store import Store, StoreWriter
from tests.fetch.fetching import stand_in_environment  # noqa: F401
from tests.fetch.stand_in import FAULTS, KEY, RiotStandIn, busiest
from tests.support import run


@pytest.fixture
def server():
    with RiotStandIn() as server:
        yield server


def fetch(server, store, *arguments, region="euw"):
    return run("fetch", "riot", *arguments, "--store", store, "--region", region, "--base-url", server.url)


def test_recent_matches_are_stored_with_their_timelines(server, tmp_path):
    assert fetch(server, tmp_path, "Player 1#EUW").err == f"Stored 20 games in {tmp_path}.\n"
    matches = Store(tmp_path).matches()
    assert matches["match_id"].to_list() == list(server.matches)[-20:]
    for match_id, match, timeline in matches["match_id", "match", "timeline"].rows():
        assert (json.loads(match), json.loads(timeline)) == (server.matches[match_id], server.timelines[match_id])


def test_no_match_is_fetched_twice(server, tmp_path):
    del server.timelines["EUW1_1029"]
    fetch(server, tmp_path, "Player 1#EUW", "Player 2#EUW")
    server.play(80)
    done = fetch(server, tmp_path, "\u2066player 3\u2069 #euw", "--count", 500)
    assert "Stored 90 games" in done.err
    assert "had stored 20 more" in done.err
    assert server.asked("match") == server.asked("timeline") == dict.fromkeys(server.matches, 1)
    assert Store(tmp_path).matches(["EUW1_1029"])["timeline"].to_list() == [None]


def test_overlapping_calls_share_their_matches(server, tmp_path):
    async def bot():
        async with Riot(tmp_path, "europe", base_url=server.url) as riot:
            await asyncio.gather(*(riot.matches(f"Player {n}#EUW", count=6, queue=440) for n in range(3)))

    asyncio.run(bot())
    assert server.asked("match") == {f"EUW1_{number}": 1 for number in range(1012, 1030, 3)}


def test_faults_are_retried(server, tmp_path):
    server.fail_in_turn(FAULTS, 0.25)
    assert fetch(server, tmp_path, "Player 1#EUW").code == 0
    assert set(server.faults_served) == set(FAULTS)
    assert Store(tmp_path).matches()["timeline"].count() == 20


def test_a_match_whose_timeline_keeps_failing_is_left_for_next_time(server, tmp_path):
    server.fault = lambda request: "504" if (request.method, request.subject) == ("timeline", "EUW1_1028") else None
    assert "EUW1_1028 was not fetched" in fetch(server, tmp_path, "Player 1#EUW", "--count", 3).err
    server.fault = lambda request: None
    assert "Stored 1 game " in fetch(server, tmp_path, "Player 1#EUW", "--count", 3).err


def test_a_withheld_match_is_not_taken_for_a_bad_key_nor_the_reverse(server, tmp_path):
    server.withheld.add("EUW1_1029")
    done = fetch(server, tmp_path, "Player 1#EUW", "--count", 3)
    assert done.code == 0
    assert "does not give out 1 listed game" in done.err

    server.fault = lambda request: setattr(server, "key", "renewed") if request.method == "match" else None
    done = fetch(server, tmp_path, "Player 1#EUW")
    assert done.code == 2
    assert "RIOT_API_KEY was refused" in done.err


@pytest.mark.parametrize("status", [400, 401, 403])
@pytest.mark.parametrize("method", ["account", "ids", "match", "timeline"])
def test_a_key_that_expires_on_the_way_stops_the_fetch_and_loses_nothing(server, tmp_path, status, method):
    server.bad_key_status = status
    server.fault = lambda request: setattr(server, "key", "renewed") if request.method == method else None
    done = fetch(server, tmp_path, "Player 1#EUW", "--count", 4)
    assert done.code == 2
    assert f"RIOT_API_KEY was refused (HTTP {status})" in done.err

    server.key, server.fault = KEY, lambda request: None
    assert fetch(server, tmp_path, "Player 1#EUW", "--count", 4).code == 0
    assert Store(tmp_path).matches()["timeline"].count() == 4


@pytest.mark.parametrize("fault", ["400", "403", "504"])
@pytest.mark.parametrize("subject", ["Player 1#EUW", "puuid-1"])
def test_one_refused_player_stops_nobody_else_and_the_key_is_not_blamed(server, tmp_path, fault, subject):
    server.fault = lambda request: fault if request.subject == subject else None
    for who, stored in ((["Player 1#EUW"], 0), (["Player 1#EUW", "Player 2#EUW"], 3)):
        done = fetch(server, tmp_path, *who, "--count", 3)
        assert (done.code, len(Store(tmp_path).match_ids())) == (2, stored)
        assert "Player 1#EUW was not fetched" in done.err
        assert "RIOT_API_KEY" not in done.err


def test_a_refused_timeline_is_named_and_asked_for_again(server, tmp_path):
    server.fault = lambda request: "403" if (request.method, request.subject) == ("timeline", "EUW1_1028") else None
    assert "does not give out 1 timeline: 'EUW1_1028'" in fetch(server, tmp_path, "Player 1#EUW", "--count", 3).err
    server.fault = lambda request: None
    assert "missing timelines of 1 stored game" in fetch(server, tmp_path, "Player 1#EUW", "--count", 1).err
    assert Store(tmp_path).matches()["timeline"].count() == 3


def test_any_fetch_heals_a_store_whose_timelines_were_lost(server, tmp_path):
    lost = ["EUW1_1000", "EUW1_1001", "EUW1_1029"]
    rows = pl.DataFrame({"match_id": lost, "match": [json.dumps(server.matches[each]) for each in lost]})
    StoreWriter(tmp_path).add(matches=rows.with_columns(region=pl.lit("europe"), seen_at=datetime.now(UTC)))
    del server.timelines["EUW1_1001"]
    for _ in range(2):
        assert fetch(server, tmp_path, "Player 1#EUW", "--count", 1).code == 0
    assert (server.asked("match"), server.asked("timeline")) == ({}, dict.fromkeys(lost, 1))
    assert pw.read(tmp_path).frame["stat:gold_diff"].count() == 20


def test_a_new_keys_ids_are_the_same_players(server, tmp_path):
    fetch(server, tmp_path, "Player 1#EUW", "--count", 3)
    server.play(3)
    for match_id in list(server.matches)[-3:]:
        server.matches[match_id] = json.loads(json.dumps(server.matches[match_id]).replace("puuid-", "other-"))
    fetch(server, tmp_path, "Player 1#EUW", "--count", 3)
    assert pw.read(tmp_path).frame["player"].value_counts()["count"].to_list() == [6] * 10


@pytest.mark.parametrize(("limits", "method_limits"), [({1: 100, 2: 9}, None), (None, {1: 3})])
def test_limits_in_the_headers_are_kept_across_runs(tmp_path, limits, method_limits):
    with RiotStandIn(limits=limits, method_limits=method_limits) as server:
        for count in (2, 5):
            assert fetch(server, tmp_path, "Player 1#EUW", "--count", count).code == 0
    assert len(Store(tmp_path).match_ids()) == 5
    assert server.refused == 0
    assert busiest([request.time for request in server.requests if request.method == "match"], 1) <= 3


@pytest.mark.parametrize(
    ("who", "region", "message"),
    [
        ("Player 1", "euw", "is not a Riot ID"),
        ("..#..", "euw", "is not a Riot ID"),
        ("Player 1#EUW", "mars", "no Riot region 'mars'"),
        ("a/b?c#EUW", "euw", "no Riot ID 'a/b?c#EUW'"),
    ],
)
def test_bad_arguments_get_one_message(server, tmp_path, who, region, message):
    done = fetch(server, tmp_path, who, region=region)
    assert (done.code, done.err.count("\n")) == (2, 1)
    assert message in done.err
    assert all(request.subject == who for request in server.requests)


def test_accounts_of_sea_are_looked_up_in_asia():
    assert route_urls("europe") == ("https://europe.api.riotgames.com",) * 2
    assert route_urls("sea") == ("https://asia.api.riotgames.com", "https://sea.api.riotgames.com")
