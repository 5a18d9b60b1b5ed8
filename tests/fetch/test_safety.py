"""Keys, rate limits, and fetches that are killed or run at once."""

import asyncio
import logging
import random
import subprocess
import sys
import time
import traceback
from contextlib import contextmanager

import polars as pl
import pytest

from pullweight.fetch import Blitz, FetchError, Riot, http, pace
from pullweight.store import Store
from tests.fetch.fetching import stand_in_environment  # noqa: F401
from tests.fetch.stand_in import KEY, RiotStandIn, WargamingStandIn, busiest
from tests.support import run

GAMES = {
    "blitz": (WargamingStandIn, "WARGAMING_APPLICATION_ID", "Tanker_1"),
    "riot": (RiotStandIn, "RIOT_API_KEY", "Player 1#EUW"),
}


def arguments(server, store, *rest, game="blitz"):
    return [str(each) for each in ("fetch", game, *rest, "--store", store, "--region", "eu", "--base-url", server.url)]


@contextmanager
def fetching(server, store, *rest):
    """Another process, which saves often so that it can be caught at it."""
    script = "import pullweight.cli as c, pullweight.fetch.jobs as j; j._SECONDS_BETWEEN_SAVES = 0.01; c.main()"
    with subprocess.Popen([sys.executable, "-c", script, *arguments(server, store, *rest)]) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize(
    ("key", "message"), [("wrong+key/1", "was refused"), ("wrong key\n1", "Copy the key again"), ("", "to your key")]
)
def test_a_bad_key_gives_one_clear_message(tmp_path, monkeypatch, caplog, game, key, message):
    stand_in, variable, who = GAMES[game]
    monkeypatch.setenv(variable, key)
    caplog.set_level(1)
    with stand_in() as server:
        done = run(*arguments(server, tmp_path, who, game=game))
    assert (done.code, done.out, done.err.count("\n")) == (2, "", 1)
    assert variable in done.err
    assert message in done.err
    assert "wrong" not in done.err + caplog.text
    assert len(server.requests) <= 2


@pytest.mark.parametrize(
    "fault",
    ["INVALID_IP_ADDRESS", "APPLICATION_IS_BLOCKED", "ECHO_KEY", "504", "cut off", "hang up", "stall", "redirect"],
)
def test_no_error_traceback_or_log_holds_the_key(tmp_path, monkeypatch, caplog, fault):
    monkeypatch.setattr(http, "_REPLY_SECONDS", 0.03 if fault == "stall" else 30)
    caplog.set_level(1)

    async def bot():
        async with Blitz(tmp_path, "eu", base_url=server.url) as blitz:
            await blitz.players("Tanker_1")

    with WargamingStandIn() as server:
        server.fault = lambda request: fault
        with pytest.raises(FetchError) as caught:
            asyncio.run(bot())
    with_locals = traceback.TracebackException.from_exception(caught.value, capture_locals=True)
    assert KEY not in "".join(with_locals.format()) + caplog.text
    assert caught.value.__context__ is None
    assert len(server.requests) <= (1 if fault.isupper() else 6)


def test_no_log_or_stored_file_holds_the_key(tmp_path, caplog):
    caplog.set_level(1)
    for game, (stand_in, _, who) in GAMES.items():
        with stand_in() as server:
            assert run(*arguments(server, tmp_path, who, game=game)).code == 0
    assert "application_id=[key]" in caplog.text
    assert KEY not in caplog.text
    assert not logging.getLogger("httpx").filters
    for path in filter(lambda path: path.is_file(), tmp_path.rglob("*")):
        content = repr(pl.read_parquet(path).rows()).encode() if path.suffix == ".parquet" else path.read_bytes()
        assert KEY.encode() not in content


@pytest.mark.parametrize(
    "url", ["127.0.0.1", "ftp://127.0.0.1", "http://127.0.0.1/?application_id=1", "http://127.0.0.1:port", ""]
)
def test_a_bad_base_url_is_refused_before_anything_is_made(tmp_path, url):
    for client in (Blitz, Riot):
        with pytest.raises(http.UsageError, match="base URL"):
            client(tmp_path / "store", "eu", base_url=url)
    assert not (tmp_path / "store").exists()


def test_an_overlong_reply_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(http, "_MAX_REPLY_BYTES", 100)
    with WargamingStandIn() as server:
        assert "over the limit" in run(*arguments(server, tmp_path, "Tanker_1")).err


def test_requests_keep_to_the_rate_and_wait_out_retry_after(tmp_path, monkeypatch):
    monkeypatch.setattr(pace, "_PATIENCE_SECONDS", 0.5)
    with WargamingStandIn(16) as server:
        server.fault = lambda request: "429 with Retry-After" if len(server.requests) == 1 else None
        done = run(*arguments(server, tmp_path, *server.ids))
    assert done.code == 0
    assert "Waiting for the key's rate limit." in done.err
    times = [request.time for request in server.requests]
    assert times[1] - times[0] >= 1
    # A busy machine can note an arrival late, so the benchmark checks the whole second.
    assert busiest(times, 0.7) <= 10


def test_a_slow_connection_does_not_carry_a_request_into_the_next_window(tmp_path):
    class SlowToConnect(WargamingStandIn):
        def finish_request(self, *connection):
            time.sleep(0.3)
            super().finish_request(*connection)

    with SlowToConnect(12, rate=8) as server:
        assert run(*arguments(server, tmp_path, *server.ids, "--rate", 8)).code == 0
    assert busiest([request.time for request in server.requests], 0.85) <= 8


@pytest.mark.parametrize("sampled", [False, True], ids=["named", "sampled"])
def test_a_fetch_killed_at_random_moments_loses_and_doubles_nobody(tmp_path, sampled):
    chance = random.Random(sampled)
    with WargamingStandIn(400, latency=0.02) as server:
        who = [*(("--sample", 380) if sampled else server.ids), "--rate", 5000]
        for _ in range(3):
            enough = server.asked("tanks/stats").total() + chance.randint(50, 90)
            # Nothing past this can be stored, so the fetch is sure to be unfinished when it is killed.
            server.fault = lambda request, enough=enough: (
                "stall" if server.asked("tanks/stats").total() > enough + 30 else None
            )
            with fetching(server, tmp_path, *who) as process:
                while server.asked("tanks/stats").total() < enough and process.poll() is None:
                    time.sleep(0.002)
                time.sleep(chance.random() * 0.05)
            store = Store(tmp_path)
            assert set(store.tanks()["account_id"]) == set(store.snapshots()["account_id"])
        saved = set(store.snapshots()["account_id"].cast(str))
        server.fault = lambda request: None
        server.requests.clear()
        assert run(*arguments(server, tmp_path, *who)).code == 0
    accounts = Store(tmp_path).snapshots()["account_id"]
    assert accounts.len() == accounts.n_unique() == (380 if sampled else 400)
    assert Store(tmp_path).tanks().height == 6 * accounts.len()
    assert saved
    assert not saved & set(server.asked("tanks/stats"))


def test_two_fetches_at_once_fill_one_new_store(tmp_path):
    with (
        WargamingStandIn(300, latency=0.02) as server,
        fetching(server, tmp_path, *server.ids[::2], "--rate", 5000) as first,
        fetching(server, tmp_path, *server.ids[1::2], "--rate", 5000) as second,
    ):
        assert (first.wait(), second.wait()) == (0, 0)
    assert Store(tmp_path).snapshots()["account_id"].to_list() == server.ids
    assert Store(tmp_path).tanks().height == 6 * 300
