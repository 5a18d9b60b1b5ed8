import asyncio
import json

import pytest

from pullweight.fetch import Riot
from pullweight.fetch.riot import route_urls
from pullweight.store import Store
from tests.fetch.fetching import stand_in_environment  # noqa: F401
from tests.fetch.stand_in import FAULTS, RiotStandIn, busiest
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
