"""The pages in headless Chromium, from a server and from a folder."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from pullweight.web.export import export_site
from tests.web.serving import CLIMBER, CLOSER, SCRIPT, box_scores, league_site, served

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on the PATH")
expect.set_options(timeout=30_000)
PHONE = {"width": 360, "height": 740}


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture(scope="module", params=["served", "static"])
def root(request, tmp_path_factory):
    league_site().site_data.evaluation.result()
    if request.param == "static":
        export_site(league_site(), folder := tmp_path_factory.mktemp("site"))
        yield folder.as_uri()
    else:
        with served(league_site()) as client:
            yield str(client.base_url)


@pytest.fixture
def page(browser, root):
    """The front page. Any console message, dialog or request to another place fails the test."""
    page, faults = browser.new_page(), []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url.startswith(root) or faults.append(request.url))
    page.goto(f"{root}/index.html")
    yield page
    page.close()
    assert not faults


def settled(page):
    """Wait for every chart, and check that nothing is wider than the window."""
    page.wait_for_load_state()
    expect(page.locator(".chart:visible:not(:has(svg .role-mark > *))")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url


def follow(page, locator):
    with page.expect_navigation():
        locator.first.click()
    settled(page)


def test_the_leaderboard_sorts_searches_and_filters(page):
    names, model = page.locator("#board tbody th a"), league_site().front.model
    page.get_by_role("button", name="WSS").click()
    expect(names).to_have_text(model.score(box_scores()).sort("adjusted", descending=True)["name"].to_list())
    expect(page.locator(".interval")).to_have_count(20)
    page.get_by_placeholder("Player or team").fill("<SCRIPT>ALERT(1")
    expect(names).to_have_text([SCRIPT])
    page.get_by_placeholder("Player or team").clear()

    league = box_scores()["league"][0]
    page.get_by_label("Role").select_option("mid")
    for label, value in (("League", league), ("Split", "2024 Summer")):
        with page.expect_navigation():
            page.get_by_role("combobox", name=label).select_option(label=value)
    follow(page, page.get_by_role("link", name="Sheep score", exact=True))
    expected = league_site().method_views["sheep"].model.score(box_scores().filter(league=league, split="Summer"))
    expect(page.locator("#board .pill")).to_have_text([f"{x:.2f}" for x in expected.filter(role="mid")["adjusted"]])


def test_a_phone_can_follow_a_hostile_name_through_every_page(page):
    page.set_viewport_size(PHONE)
    follow(page, page.get_by_role("link", name=SCRIPT))
    expect(page.locator("h1")).to_have_text(SCRIPT)
    expect(page.locator(".chart svg")).to_have_count(2)

    follow(page, page.locator("a[href*='/series/']"))
    expect(page.locator("h1")).to_contain_text(CLOSER)
    follow(page, page.get_by_role("link", name="Game 2"))
    page.locator("summary", has_text=SCRIPT).press("Enter")
    expect(page.locator("details[open] .parts tbody tr")).to_have_count(11)

    follow(page, page.locator("details[open] a[href*='/cohort/']"))
    expect(page.locator("h1")).to_have_text(f"top / {CLOSER}")
    follow(page, page.get_by_role("link", name="KitScore", exact=True))
    expect(page.locator("[data-chart=polynomial] svg")).to_have_count(11)
    for section in ("Matches", "Cohorts", "Evaluation"):
        follow(page, page.get_by_role("link", name=section, exact=True))
    expect(page.locator("[data-chart=figures]").first).to_contain_text("Win rate")


def test_the_keyboard_finds_and_compares_players_and_the_theme_is_kept(page):
    page.get_by_role("button", name="light and dark").press("Enter")
    page.get_by_label("Find a player").fill(CLIMBER)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(CLIMBER)
    expect(page.locator("html")).to_have_css("color-scheme", "dark")

    follow(page, page.locator(".hero").get_by_role("link", name="Compare"))
    page.get_by_label("second player").fill("alert")
    page.keyboard.press("Enter")
    expect(page.locator(".duel h2")).to_have_text([CLIMBER, SCRIPT])
    expect(page.locator("#stats tr")).to_have_count(11)
    expect(page.locator("#rating .mark-line path")).to_have_count(2)


@pytest.mark.parametrize("root", ["served"], indirect=True)
def test_the_api_page_sends_a_request(page):
    follow(page, page.get_by_role("link", name="API"))
    form = page.locator("form", has_text="/api/players")
    form.locator("[name=player]").fill(SCRIPT)
    form.get_by_role("button").click()
    expect(form.locator("pre")).to_contain_text(f'"name": "{SCRIPT}"')
