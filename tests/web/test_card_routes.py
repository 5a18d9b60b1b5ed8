"""Cards over HTTP."""

import re

import polars as pl
import pytest

import pullweight as pw
from pullweight.views.wording import score_text
from tests.web.serving import CLOSER, SCRIPT, box_scores, game, league_site, served, site_of, snapshots

FIGURE = re.compile(r"[+\N{MINUS SIGN}]?\d(?:[\d.,/]*\d)?%?")


@pytest.fixture(scope="module")
def client():
    with served(league_site()) as client:
        yield client


def text(client, kind, **query):
    reply = client.get(f"/api/cards/{kind}", params={"format": "text", **query})
    assert reply.status_code == 200, reply.text
    return reply.text


def test_cards_have_the_figures_of_the_other_routes(client):
    method = league_site().method_views["sheep"].method
    query = {"method": "sheep", "league": box_scores()["league"][0], "season": "2024"}
    listed = client.get("/api/leaderboard", params=query | {"role": "mid"}).json()["players"]
    lines = text(client, "leaderboard", role="MID", **query).splitlines()[3:]
    for player, line in zip(listed, lines, strict=False):
        assert line.startswith(player["name"])
        assert all(each in line for each in (f"# {player['role_rank']},", score_text(player["adjusted"], method)))
    one, other = (f"{each['score']:.2f}" for each in listed[:2])
    assert f"Sheep score {one}" in text(client, "player", player=listed[0]["name"], **query)
    both = {"player": listed[0]["player"], "against": listed[1]["player"]}
    assert f"Sheep score {one} v {other}" in text(client, "comparison", **both, **query)


def test_loaded_and_posted_games_give_the_librarys_card(client):
    model, table = league_site().front.model, pw.read(box_scores())
    assert text(client, "series", game=5) == pw.cards.series(model, table, game=5).text
    assert text(client, "series", team=CLOSER) == pw.cards.series(model, table.filter({"team": CLOSER})).text
    assert text(client, "player", player=SCRIPT, game=5) == pw.cards.player(model, table, SCRIPT, 5).text
    posted = client.post("/api/cards/series?format=svg", json=game(5))
    assert (posted.text, posted.headers["content-type"]) == (pw.cards.series(model, game(5)).svg, "image/svg+xml")
    assert client.get("/api/cards/leaderboard?top=1").content.startswith(b"\x89PNG")


def test_a_server_of_careers_draws_any_session():
    site = site_of(pw.read(snapshots()))
    expected = pw.cards.session(site.front.model, snapshots(), "Tanker_3", "30d").text
    with served(site) as client:
        assert text(client, "session", player="tanker_3", session="30d") == expected
        own = snapshots().filter(pl.col("nickname") == "Tanker_3").drop("tank_name", "tier", "type").to_dicts()
        assert client.post("/api/cards/session?session=30d&format=text", json=own).text == expected


@pytest.mark.parametrize(
    ("path", "status", "message"),
    [
        ("poster", 422, "kind"),
        ("player", 422, "player: needed"),
        ("player?player=nobody", 404, "no player 'nobody'"),
        ("comparison?player=3", 422, "against: needed"),
        ("series?top=3", 422, "top: a series card takes only"),
        ("series?team=none", 422, "team: no row has"),
        ("leaderboard?top=51", 422, "top"),
        ("session?player=3", 422, "snapshots"),
    ],
)
def test_a_bad_request_names_its_fault(client, path, status, message):
    reply = client.get(f"/api/cards/{path}")
    assert (reply.status_code, message in reply.json()["detail"]) == (status, True), reply.text


@pytest.mark.parametrize("method", ["wss", "sheep", "impact"])
def test_every_figure_of_a_card_is_on_its_page(client, method):
    matches = league_site().site_data.matches
    name, slug = next(iter(matches.series.of.items()))
    player = client.get("/api/players/3", params={"method": method}).json()["page"]
    for card, page in (
        (text(client, "series", series=name, method=method), f"/{method}/series/{slug}.html"),
        (text(client, "series", game=5, method=method), f"/{method}/game/{matches.games.of['5']}.html"),
        (text(client, "player", player=3, method=method).partition("Value")[0], player),
    ):
        figures = set(FIGURE.findall("\n".join(line for line in card.splitlines() if not line.startswith("Game"))))
        assert len(figures) > 8
        assert figures <= set(FIGURE.findall(client.get(page).text))
