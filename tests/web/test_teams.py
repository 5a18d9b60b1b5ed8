"""The power ranking and the teams, on pages and in the API."""

import html
import re
from urllib.parse import quote

import polars as pl
import pytest

import pullweight as pw
from pullweight.web.pages import KINDS
from pullweight.web.site import Site
from pullweight.web.site_data import SiteData
from tests.support import profile_for, random_rows
from tests.web.serving import CLOSER, as_json, box_scores, league_site, served, snapshots, text_of


@pytest.fixture(scope="module")
def client():
    with served(league_site()) as client:
        yield client


@pytest.fixture(scope="module")
def ratings():
    return pw.rate(box_scores())


def test_the_ranking_is_the_ratings_with_the_scores_of_the_teams(client, ratings):
    found = pl.DataFrame(client.get("/api/teams").json()["teams"])
    assert found.select(ratings.teams().columns).to_dicts() == [
        pytest.approx(each) for each in as_json(ratings.teams())
    ]
    scores = league_site().front.model.score(box_scores(), "team").sort("team")
    assert found.sort("team")["score"].to_list() == pytest.approx(scores["score"].to_list())
    won = box_scores().group_by("team").agg(pl.col("win").mean()).sort("team")["win"]
    assert found.sort("team")["win_rate"].to_list() == pytest.approx(won.to_list())
    assert all(client.get(page).status_code == 200 for page in found["page"])
    assert client.get("/api/teams", params={"league": found["league"][0].lower()}).json()["total"] == 2


def test_a_team_has_its_line_up_players_and_history(client, ratings):
    found = client.get(f"/api/teams/{quote(CLOSER.upper(), safe='')}").json()
    assert [each["player"] for each in found["lineup"]] == ratings.lineup(CLOSER)["player"].to_list()
    assert [each["rating"] for each in found["history"]] == pytest.approx(
        ratings.team_history(CLOSER)["rating"].to_list()
    )
    assert sum(each["games"] for each in found["players"]) == box_scores().filter(team=CLOSER).height
    page = text_of(league_site(), found["summary"]["page"][1:])
    assert f"Rating {found['summary']['rating']:.0f} " in page
    assert all(f"{each['name']} {each['role']} {each['rating']:.0f}" in page for each in found["lineup"])
    assert client.get("/api/teams/nobody").status_code == 404


def test_a_forecast_is_the_librarys(client, ratings):
    team, against = ratings.teams()["team"][:2]
    found = client.get("/api/forecast", params={"team": team, "against": against, "best_of": 3}).json()["forecast"]
    assert found == [pytest.approx(each) for each in ratings.series(team, against, best_of=3).to_dicts()]
    for bad in ({"against": team}, {"against": "nobody"}, {"against": against, "best_of": 10**9}):
        assert client.get("/api/forecast", params={"team": team} | bad).status_code == 422


def test_the_ranking_of_a_site_that_ends_early_knows_no_later_game():
    table = pw.read(box_scores())
    site = Site(SiteData(table.filter(until="2024-01-10"), table), [league_site().front.model])
    assert site.front.team_board["rating"].to_list() == pytest.approx(
        pw.rate(table, until="2024-01-10").teams()["rating"].to_list()
    )


def test_clans_are_ranked_by_score_and_numbered_squads_have_no_pages():
    table = pw.read(snapshots().with_columns(clan=pl.format("C{}", pl.col("account_id") % 3)))
    site = Site(SiteData(table, table), [model := pw.fit(table)])
    (page,) = KINDS["teams"].contexts(site.front, ["all"])
    assert page["columns"][1].cells == model.score(table, "team")["team"].to_list()
    assert "Leaderboard Clans Awards" in text_of(site, "wss/teams/all.html")

    row = pl.int_range(120)
    rows = random_rows(120).with_columns(player=row % 12, game=row // 12, squad=(row % 12 // 3 + row // 12) % 4)
    table = pw.read(rows, profile=profile_for("a", "b", game="game", team="squad"))
    assert SiteData(table, table).teams is None


def test_a_served_page_names_a_card_for_link_previews(client):
    for kind in ("leaderboard", "player", "series", "game"):
        slug = list(KINDS[kind].slugs(league_site().front))[-1]
        (address,) = re.findall('og:image" content="([^"]+)', client.get(f"/sheep/{kind}/{slug}.html").text)
        assert address.startswith(f"{client.base_url}/api/cards/")
        assert "Sheep score" in client.get(f"{html.unescape(address)}&format=text").text
