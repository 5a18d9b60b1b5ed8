"""The pages as a visitor uses them: in Chromium and Firefox, from a server and from a folder."""

import shlex
from itertools import permutations

import polars as pl
import pytest

import pullweight as pw
from pullweight.web.export import export_site
from tests.web import browsers
from tests.web.serving import CLIMBER, CLOSER, SCRIPT, box_scores, cup, league_site, served

PHONE, DESKTOP = (320, 700), (1200, 800)
LEAGUE = box_scores()["league"][0]
SUMMER = box_scores().filter(league=LEAGUE, split="Summer")
NAMES = "#board tbody th a"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    export_site(league_site(), folder := tmp_path_factory.mktemp("site"))
    return folder


@pytest.fixture(scope="module", params=["chromium served", "firefox static"])
def visit(request, folder):
    name, hosting = request.param.split()
    with getattr(browsers, name)() as browser, served(league_site()) as client:
        browser.server = str(client.base_url)
        browser.root = folder.as_uri() if hosting == "static" else browser.server
        yield browser


@pytest.fixture
def page(visit):
    """The front page. Any console message or dialog fails the test, and so does loading from another place."""
    visit.faults.clear()
    visit.resize(*DESKTOP)
    visit.open(f"{visit.root}/index.html")
    yield visit
    assert not visit.faults
    loaded = visit.run("performance.getEntriesByType('resource').map((each) => each.name)")
    assert [each for each in loaded if not each.startswith((visit.root, visit.server))] == []


def board(method, rows):
    return league_site().method_views[method].model.score(rows)


def test_the_leaderboard_sorts_and_searches(page):
    page.click("#board thead button", "Adjusted")
    page.expect(NAMES, board("wss", box_scores()).sort("adjusted", descending=True)["name"])
    page.click("#board thead button", "Adjusted")
    page.expect(NAMES, board("wss", box_scores()).sort("adjusted")["name"])
    page.type("#search", "<SCRIPT>ALERT(1")
    page.expect(NAMES, [SCRIPT])


def test_filters_give_the_same_list_in_any_order(page):
    pick = SUMMER.filter(role="mid")["champion"].mode().min()
    choices = [("League", LEAGUE), ("Split", "2024 Summer"), ("Role", "mid"), ("Champion", pick)]
    expected = board("sheep", pw.read(SUMMER).filter({"champion": pick})).filter(role="mid")
    for order in list(permutations(choices))[::5]:
        page.open(f"{page.root}/sheep/leaderboard/all.html")
        for choice in order:
            page.choose(*choice)
        page.expect_menus(LEAGUE, "2024 Summer", "mid", pick)
        page.expect(NAMES, expected["name"])
        page.expect("#board .pill", [f"{each:.2f}" for each in expected["adjusted"]])


def test_a_role_has_its_own_ranks_and_podium_and_no_unchosen_order_is_carried_over(page):
    page.choose("Role", "mid")
    page.choose("League", LEAGUE)
    mids = board("wss", box_scores().filter(league=LEAGUE)).filter(role="mid")
    assert mids["rank"].to_list() != [1, 2]
    page.expect(NAMES, mids["name"])
    page.expect("#board td.rank", ["1", "2"])
    page.expect("#board [aria-sort]", ["#"])
    page.expect("#podium b", mids["name"])


def test_back_shows_the_list_that_the_menus_name(page):
    steps = [("League", LEAGUE), ("Role", "mid"), ("Split", "2024 Summer")]
    seen = []
    for step, title in zip(steps, (LEAGUE, f"{LEAGUE} · mid", f"{LEAGUE} · 2024 Summer · mid"), strict=True):
        seen.append(page.texts(NAMES))
        page.choose(*step)
        page.expect("h1", [title])
    for menus, names in zip(([LEAGUE, "All", "mid"], [LEAGUE, "All", "All"], ["All"] * 3), seen[::-1], strict=True):
        page.back()
        page.expect_menus(*menus, "All")
        page.expect(NAMES, names)


def test_a_method_in_a_new_tab_and_the_skip_link_keep_the_filters(page):
    page.choose("Role", "mid")
    page.run("document.querySelector('.skip').focus()")
    page.keys("\n")
    page.wait("document.activeElement.id", "main")
    page.open(page.run("document.querySelector('.segments a:last-child').href"))
    page.expect_menus("All", "All", "mid", "All")


def test_a_season_carries_over_to_the_player_and_the_matches(page):
    page.choose("Split", "2024 Summer")
    page.choose("League", LEAGUE)
    best = board("wss", SUMMER).row(0, named=True)
    page.follow(NAMES, best["name"])
    page.expect_menus(LEAGUE, "2024 Summer")
    assert page.texts(".tiles dd")[0] == f"{best['score']:+.0f}{best['games']} games"
    assert len(page.texts("#games tbody tr")) == best["games"]
    page.choose("Split", "All")
    page.wait("document.querySelectorAll('#games tbody tr').length > " + str(best["games"]))
    page.back()
    page.expect_menus(LEAGUE, "2024 Summer")
    page.follow(".top nav a", "Matches")
    page.choose("Team", best["team"])
    page.expect_menus(LEAGUE, "2024 Summer", best["team"])
    assert len(page.texts(".fixtures .card")) == SUMMER.filter(team=best["team"])["series_id"].n_unique()


def test_a_players_picks_sort_and_search_and_the_charts_tell_the_date(page):
    own = box_scores().filter(player_id="3")
    page.follow(NAMES, own["player_name"][0])
    page.click("#picks thead button", "Champion")
    page.expect("#picks tbody th", own["champion"].unique().sort())
    page.type("[aria-label='Search champions']", own["champion"][0].upper())
    page.expect("#picks tbody th", [own["champion"][0]])
    for chart in ("#form", "#rating"):
        page.point(1, 1)
        page.expect("#vg-tooltip-element.visible", [])
        page.point(*page.middle_of(f"{chart} .mark-symbol path:last-child"))
        page.wait("document.querySelector('#vg-tooltip-element.visible .value')?.textContent", own["date"].max()[:10])


def test_a_phone_can_follow_a_hostile_name_through_every_page(page):
    page.resize(*PHONE)
    page.follow(".segments a", "Sheep")
    page.follow(NAMES, SCRIPT)
    page.expect("h1", [SCRIPT])
    page.follow("#series tbody a")
    assert CLOSER in page.texts("h1")[0]
    page.follow(".tabs a", "Game 2")
    page.click("summary", SCRIPT)
    page.wait("location.hash.startsWith('#open=')")
    page.open(page.run("location.href"))
    page.expect("details[open] .who b", [SCRIPT])
    assert len(page.texts("details[open] tbody tr:first-child td")) == 6
    before, added, total = (float(each) for each in page.texts("details[open] tfoot td"))
    assert before + added == pytest.approx(total, abs=0.011)
    row = page.texts("details[open] tbody th").index("Damage shareOf the team's damage to champions")
    value = page.texts("details[open] tbody td:nth-child(2)")[row]

    page.follow("details[open] a[href*='/cohort/']")
    page.expect("h1", [f"top / {CLOSER}"])
    assert any(each.startswith(f"{SCRIPT}: {value}") for each in page.texts("figure .marked"))
    page.follow(".segments a", "KitScore")
    assert len(page.texts("[data-chart=polynomial] svg")) == len(league_site().method_views["kitscore"].method.stats)
    for section in ("Awards", "Matches", "Cohorts", "Evaluation"):
        page.follow(".top nav a", section)
    assert "Win rate" in page.texts("[data-chart=figures]")[0]


def test_a_phone_goes_from_the_power_ranking_to_a_team_its_players_and_its_matches(page):
    ratings = pw.rate(box_scores())
    ranking = ratings.teams()
    page.resize(*PHONE)
    page.follow(".top nav a", "Teams")
    page.expect("#ranking tbody th a", ranking["team"])
    page.choose("League", LEAGUE)
    page.expect("#ranking tbody th a", ranking.filter(league=LEAGUE)["team"])
    page.back()
    page.expect_menus("All")
    page.follow("#ranking a", CLOSER)
    page.expect("h1", [CLOSER])
    page.follow(".lineup a", SCRIPT)
    page.follow(".hero a", CLOSER)
    page.follow(".fixtures a")
    page.follow("h2 a", CLOSER)
    page.follow(".chips a", "All matches")
    page.expect_menus("All", "All", CLOSER)

    page.follow(".top nav a", "Teams")
    page.follow(".tabs a", cup().name)
    page.expect("#odds tbody th", ratings.odds(cup())["team"])
    page.follow(".tabs a", "Fixtures")
    page.follow(".fixtures a", CLOSER)
    page.expect(".scorelines dt", [f"{ours}\N{EN DASH}{theirs}" for ours, theirs in ("20", "21", "12", "02")])


def test_the_keyboard_finds_and_compares_players_and_the_theme_is_kept(page):
    page.open(f"{page.server}/index.html")
    page.click("#theme")
    with page.navigating():
        page.type("#finder input", f"{CLIMBER}\n")
    page.expect("h1", [CLIMBER])
    page.wait("getComputedStyle(document.documentElement).colorScheme", "dark")
    page.click("#theme")

    page.follow(".hero a", "Compare")
    page.type("#side-b input", "alert\n")
    page.expect(".duel h2", [CLIMBER, SCRIPT])
    page.wait("document.querySelectorAll('#rating .mark-line path').length", 2)
    page.open(page.run("document.querySelector('.segments a:last-child').href"))
    page.expect(".duel h2", [CLIMBER, SCRIPT])
    assert len(page.texts("#stats tr")) == len([*league_site().method_views.values()][-1].method.stats)


def test_search_and_compare_get_over_a_failed_request(page, folder):
    slug = league_site().site_data.players.of[SCRIPT]
    files = [folder / "assets/players.js", folder / f"wss/player/{slug}.js"]
    contents = [file.read_bytes() for file in files]
    try:
        for file in files:
            file.unlink()
        page.open(f"{folder.as_uri()}/wss/compare/all.html#a={slug}")
        page.expect("#failure button", ["Try again"])
        page.type("#finder input", "aler")
        page.expect("#finder li", ["The players could not be loaded. Type to try again."])
    finally:
        for file, content in zip(files, contents, strict=True):
            file.write_bytes(content)
    page.keys("t")
    page.expect("#finder li", [f"{SCRIPT} {CLOSER}"])
    page.run("document.activeElement.blur()")
    page.click("#failure button")
    page.expect("#side-a h2", [SCRIPT])
    page.settle()
    page.open(f"{page.root}/index.html")
    page.faults.clear()


def test_a_request_that_was_already_failing_does_not_answer_a_later_search(page):
    page.run(
        """void (document.head.append = (script) => {
            delete document.head.append;
            window.fail = script.onerror;
        })"""
    )
    page.type("#finder input", "alert")
    page.run("fail()")
    page.expect("#finder li", [f"{SCRIPT} {CLOSER}"])


def test_every_request_on_the_api_page_works_as_it_stands_and_none_leaves_a_stale_answer(page):
    page.open(f"{page.server}/docs")
    assert "gold_diff number" in page.texts(".prose .chips span")
    for number in range(1, len(page.texts("form.route")) + 1):
        page.click(f"form.route:nth-of-type({number}) button", "Send")
        page.wait(
            f"document.querySelector('form.route:nth-of-type({number}) [role=status]').textContent.slice(0, 3)", "200"
        )
        page.wait("[...document.images].every((each) => each.complete && each.naturalWidth)")
    _, address, *_, body = shlex.split(page.texts("pre.request")[0])
    assert address == f"{page.server}/api/score"
    assert pl.read_json(body.encode()).height == 10

    page.run("void (window.fetch = () => Promise.reject(new TypeError()))")
    page.click("[data-path='/api/health'] button", "Send")
    page.wait("document.querySelector('[data-path$=health] [role=status]').textContent.includes('no answer')")
