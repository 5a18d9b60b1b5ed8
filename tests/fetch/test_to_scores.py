"""From an empty store to scores, through the commands of docs/blitz-bot.md."""

import asyncio
import re
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import pullweight as pw
from pullweight.fetch import Blitz
from pullweight.store import Store
from tests.fetch.fetching import stand_in_environment  # noqa: F401
from tests.fetch.stand_in import WARGAMING_FAULTS, RiotStandIn, WargamingStandIn
from tests.support import run

GUIDE = (Path(__file__).resolve().parents[2] / "docs" / "blitz-bot.md").read_text(encoding="utf-8")
BASELINE, PLAYER, CLAN, REFRESH, SESSION = re.findall(r"```sh\n(.*?)```", GUIDE, re.DOTALL)


def follow(commands, server):
    """Run the guide's commands against the stand-in, with a smaller sample."""
    results = []
    for line in commands.replace("10000", "150").splitlines():
        words = line.split()[1:]
        results.append(run(*words, *(("--base-url", server.url, "--rate", 5000) if words[0] == "fetch" else ())))
        assert results[-1].code == 0, results[-1].err
    return results


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with WargamingStandIn(200) as server:
        yield server


def test_the_guide_goes_from_an_empty_store_to_a_session_score(server):
    server.fail_in_turn([fault for fault in WARGAMING_FAULTS if "Retry-After" not in fault], 0.05)
    follow(BASELINE, server)
    scores = run("score", "blitz-store", "--model", "blitz.json").table
    truth = pl.Series([server.skills[int(player)] for player in scores["player"]])
    assert scores.height == 150
    assert scores.select(pl.corr("score", pl.lit(truth))).item() > 0.75

    _, career, by_tank = follow(PLAYER, server)
    tanks = server.tanks[server.ids[1]]
    assert career.table["name", "games"].rows() == [("Tanker_1", sum(t["all"]["battles"] for t in tanks.values()))]
    assert sorted(by_tank.table["tank"]) == sorted(f"Tank {tank}" for tank in tanks)
    assert sorted(follow(CLAN, server)[1].table["name"]) == [f"Tanker_{number}" for number in range(5)]

    follow(REFRESH, server)
    too_soon = run(*SESSION.splitlines()[2].split()[1:])
    assert (too_soon.code, too_soon.out) == (2, "")

    played = pl.DataFrame(server.play([server.ids[1]], battles=4))
    _, _, month, _ = follow(SESSION, server)
    expected = pw.load("blitz.json").score(played)
    assert_frame_equal(
        month.table["player", "games", "score"], expected["player", "games", "score"], check_dtypes=False
    )
    assert "No snapshot is as old" in month.err


def test_people_who_ask_the_bot_do_not_move_the_baseline(server):
    follow(BASELINE.replace("10000", "120"), server)
    random = pw.read("blitz-store").frame["player"].cast(int).to_list()
    asking = next(account for account in server.ids if account not in random)
    follow(f"pullweight fetch blitz {asking} --store blitz-store", server)
    table = pw.read("blitz-store")
    assert pw.fit(table).population.players == 120
    assert pw.fit(table.filter({"region": "eu"})).population.players == 120
    assert pw.fit(table).score(table).height == 121


def test_the_guides_bot_command_answers(server):
    follow(BASELINE, server)
    bot = {}
    exec(re.search(r"```python\n(.*?)```", GUIDE, re.DOTALL)[1], bot)

    async def chat():
        async with Blitz("blitz-store", "eu", base_url=server.url, rate=5000) as blitz:
            model = pw.load("blitz.json")
            answers = [await bot["score_command"](blitz, model, *words) for words in (["[HERO]"], ["tanker_7", "30d"])]
            server.play([server.ids[7]], battles=3)
            answers.append(await bot["score_command"](blitz, model, "tanker_7", "30d"))
            answers.append(await bot["score_command"](blitz, model, "tanker_7"))
            server.hidden.add(server.ids[7])
            return [*answers, await bot["score_command"](blitz, model, "tanker_7")]

    (unknown, too_soon, session, career, hidden), pictures = zip(*asyncio.run(chat()), strict=True)
    assert [picture and picture[1:4] for picture in pictures] == [None, None, b"PNG", b"PNG", None]
    assert "Career up to" in career
    assert unknown == "There is no player 'HERO' in eu."
    assert too_soon.startswith("No battles are known")
    first_seen = Store("blitz-store").snapshots([server.ids[7]])["seen_at"].min()
    assert re.search(rf"Tanker_7, WSS .*\nSession from {first_seen:%Y-%m-%d %H:%M} to .* 18 battles", session)
    assert hidden == "That player's statistics are hidden."


def test_fetched_league_matches_are_scored(tmp_path):
    with RiotStandIn(20) as server:
        run("fetch", "riot", "Player 1#EUW", "--store", tmp_path, "--region", "europe", "--base-url", server.url)
    scores = run("score", tmp_path).table
    assert scores["games"].to_list() == [20] * 10
    assert scores["score"].count() == 10
