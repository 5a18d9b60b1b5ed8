"""The power ranking, teams, fixtures and odds, on pages and in the API."""

import html
import re
from urllib.parse import quote

import polars as pl
import pytest

import pullweight as pw
from pullweight.web.pages import KINDS
from pullweight.web.site import Site
from pullweight.web.site_data import SiteData
from tests.support import profile_for, random_rows, run
from tests.web.serving import CLOSER, as_json, box_scores, cup, league_site, served, snapshots, text_of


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


def test_a_team_that_changes_its_name_stays_one_team():
    row = pl.int_range(240)
    club = row // 2 % 4
    rows = random_rows(240).with_columns(
        game=row // 4,
        club=club,
        player=2 * club + row % 2,
        win=club % 2,
        day=pl.date(2023, 12, 1) + pl.duration(days=row // 4),
    )
    rows = rows.with_columns(
        called=pl.format("{} {}", pl.when(row < 120).then(pl.lit("Old")).otherwise(pl.lit("New")), "club")
    )
    table = pw.read(rows, profile=profile_for("a", "b", game="game", team="club", team_name="called", date="day"))
    site = Site(SiteData(table, table), [pw.fit(table)])
    assert sorted(site.front.team_board["team", "games"].rows()) == [
        (f"New {club}", rows.filter(club=club).height / 2) for club in range(4)
    ]
    assert "Season All 2023 2024" in text_of(site, f"wss/{site.site_data.team_address('0')}")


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


def test_odds_and_fixtures_are_the_librarys(client, ratings):
    odds, fixtures = ratings.odds(cup()), ratings.fixtures(cup())
    assert client.get("/api/odds").json()["odds"] == [pytest.approx(each) for each in odds.to_dicts()]
    found = pl.DataFrame(client.get("/api/fixtures").json()["fixtures"])
    assert found["team", "opponent"].equals(fixtures["team", "opponent"])
    for page, chance, team in zip(found["page"], fixtures["win_probability"], fixtures["team"], strict=True):
        assert f"{chance:.1%} {team} {1 - chance:.1%}" in text_of(league_site(), page[1:])
    assert client.get("/api/fixtures", params={"team": CLOSER}).json()["total"] == 1
    assert client.get("/api/odds?tournament=other").status_code == 422
    page = text_of(league_site(), f"wss/{league_site().site_data.team_address(CLOSER)}")
    assert f"{odds.filter(team=CLOSER)['title'].item():.1%} to win {cup().name}" in page


def test_a_game_that_is_yet_to_be_played_is_a_fixture_and_no_result():
    about = "player_id", "player_name", "team", "side", "role", "league", "champion"
    coming = box_scores().filter(game_id=48).select(*about, game_id=pl.lit(99), date=pl.lit("2024-12-24 18:00:00"))
    table = pw.read(pl.concat([box_scores(), coming], how="diagonal_relaxed"))
    site = Site(SiteData(table, table), [league_site().front.model])
    assert "99" not in site.site_data.matches.games.of
    assert "2024-12-24" not in text_of(site, "index.html")
    (chance,) = pw.rate(table).fixtures()["win_probability"]
    assert re.search(f"1 match, .* 2024-12-24 .* {chance:.1%}", text_of(site, "wss/fixtures/all.html"))


def test_report_takes_tournaments_and_refuses_one_that_does_not_fit_before_it_writes(tmp_path):
    rows = pw.simulate.league(teams=4, games=12).rows
    rows.write_csv(games := tmp_path / "games.csv")
    league_site().front.model.save(model := tmp_path / "model.json")
    command = "report", games, "--model", model, "--tournament", (cup := tmp_path / "cup.toml"), "-o", tmp_path / "site"
    cup.write_text('format = "round robin"\nteams = ["Nobody", "Else"]')
    refused = run(*command)
    assert (refused.code, "Nobody" in refused.err, (tmp_path / "site").exists()) == (2, True, False)
    cup.write_text(f'format = "round robin"\nteams = {rows["team"].unique().to_list()}')
    assert run(*command).code == 0
    assert [len(list((tmp_path / "site/wss" / kind).iterdir())) for kind in ("odds", "preview")] == [1, 6]


def test_the_site_of_a_past_season_ranks_the_teams_as_they_were():
    rows = pw.simulate.league(teams=4, games=72).rows
    later = pl.col("game_id") > 36
    rows = rows.with_columns(pl.col("date") + pl.duration(days=365 * later), season=2024 + later)
    table, end = pw.read(rows), rows.filter(~later)["date"].max()
    for season, until in ((2024, end), (2025, None)):
        site = Site(SiteData(table.filter({"season": season}), table), [league_site().front.model])
        expected = pw.rate(table, until=until).teams()["rating"].to_list()
        assert site.front.team_board["rating"].to_list() == pytest.approx(expected)
