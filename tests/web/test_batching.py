"""Requests that are scored together get the answers that they would get alone."""

import asyncio
import json

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pullweight as pw
from pullweight.web.app import create_app
from pullweight.web.batching import Batcher
from pullweight.web.service import Service
from tests.web.serving import as_json, game, league_site

ODD_CELLS = {
    "league": ["NA", " NA", "1", 7, None, "LEAGUE 1", "league 1"],
    "team": ["red", "Red", "RED ", "None", 5, 5.0],
    "role": ["TOP", "Top", None],
    "player_id": [None, "3", 3, "nan", 2**70, 1e20],
    "game_id": ["1:1", "", " 1", None, 1.0],
    "patch": [1.1, "1.10", True],
    "kills": ["1,200", "1.5", "1,5", None, True, "x", 1e308, [1]],
    "win": ["W", "D", "T", "F", "Victory", True, 0.5, 2, None],
    "date": ["01/02/2024", "13/02/2024", "2024-02-01T10:00:00+02:00", 1_700_000_000, None, "2024-02-31"],
    "extra": [1],
}
changes = st.sampled_from([(field, value) for field, values in ODD_CELLS.items() for value in values])


@st.composite
def bodies(draw):
    """Different games under one id, with a few odd cells or columns."""
    rows = [row | {"game_id": 1} for row in game(draw(st.integers(1, 6)))]
    for field, value in draw(st.lists(changes, max_size=2)):
        for row in rows[: draw(st.sampled_from([1, 5, 10]))]:
            row[field] = value
    return rows


def alone(model, rows):
    try:
        table = pw.read(rows, profile=model.profile)
        return {"method": model.method.name, "scores": as_json(model.score(table, "row")), "left_out": table.left_out}
    except pw.PullweightError as error:
        return {"detail": str(error)}


@pytest.mark.parametrize("method", ["wss", "sheep"])
def test_each_concurrent_request_gets_its_own_result_or_error(method):
    model = league_site().method_views[method].model
    transport = httpx.ASGITransport(create_app(Service(model)))

    async def together(requests):
        async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1") as client:
            return await asyncio.gather(*(client.post("/api/score", json=rows) for rows in requests))

    @settings(max_examples=30)
    @given(st.lists(bodies(), min_size=3, max_size=6))
    def check(requests):
        assert [reply.json() for reply in asyncio.run(together(requests))] == [alone(model, rows) for rows in requests]

    check()


def batched(model, requests):
    async def together():
        batcher = Batcher(model, model.profile)
        return await asyncio.gather(*(batcher.score(json.dumps(rows).encode(), False) for rows in requests))

    return [lines and list(map(json.loads, lines)) for lines in asyncio.run(together())]


def test_plain_requests_with_one_game_id_share_a_batch_and_keep_their_own_opponents():
    model = league_site().method_views["sheep"].model
    requests = [[row | {"game_id": "final"} for row in game(number)] for number in (1, 1, 2, 3)]
    assert batched(model, requests) == [alone(model, rows)["scores"] for rows in requests]


@pytest.mark.parametrize(("first", "second"), [("NA", "1"), ("lec", "LEC")])
def test_a_text_whose_meaning_depends_on_its_column_is_read_alone(first, second):
    model = league_site().front.model
    requests = [[row | {"league": league} for row in game(1)] for league in (first, second, "LCS")]
    answers = batched(model, requests)
    assert answers[0] is None
    assert answers[2] == alone(model, requests[2])["scores"]


def test_rows_that_a_provider_would_correct_are_read_alone():
    totals = pw.simulate.tank_totals(players=40, tanks=1, tanks_per_player=1)
    model = pw.fit(totals.rows, profile=totals.profile)
    assert batched(model, [totals.rows.head(1).to_dicts() * 2]) == [None]


def test_a_faulty_request_does_not_push_the_others_out_of_the_batch():
    model = league_site().front.model
    faulty = [game(1)[0] | {"win": 7}]
    answers = batched(model, [game(2), faulty, game(3), game(4)])
    assert answers == [None if number is None else alone(model, game(number))["scores"] for number in (2, None, 3, 4)]
