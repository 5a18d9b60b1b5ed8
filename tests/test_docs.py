"""The manual: its examples run, its links lead somewhere, and it covers the exports."""

import re
import shlex
from pathlib import Path

import polars as pl
import pytest

import pullweight as pw
from pullweight.core import limits
from pullweight.methods import METHODS
from tests.support import real, run

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# These need a server. test_fetch_to_scores.py and the web tests run them.
TESTED_ELSEWHERE = {"blitz-bot.md", "api.md"}
TOURNAMENT = re.compile(r"# (\w+\.toml)\nformat = ")
NOT_RUN = ("pullweight fetch", "pullweight serve")


def blocks(page, *languages):
    found = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
    return [(language, text) for language, text in found if language in languages]


def with_blocks(*languages):
    pages = [page for page in PAGES if blocks(page, *languages) and page.name not in TESTED_ELSEWHERE]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def follow(line):
    words = shlex.split(line.removeprefix("scripts/run "), comments=True)
    if words[:1] != ["pullweight"] or " ".join(words).startswith(NOT_RUN):
        return
    redirected = words[-2:-1] == [">"]
    finished = run(*(words[1:-2] if redirected else words[1:]))
    assert finished.code == 0, (line, finished.err)
    if redirected:
        Path(words[-1]).write_text(finished.out)


@with_blocks("sh", "python")
def test_the_examples_run(page, league, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    league.rows.write_csv("games.csv")
    if page.name in ("league.md", "scouting.md"):
        Path("oracle").mkdir()
        Path("oracle/2023.csv.gz").symlink_to(next(real("lol/oracle").glob("2023*")))
    names = {}
    for language, text in blocks(page, "sh", "python", "toml"):
        if language == "toml":
            if named := TOURNAMENT.match(text):
                Path(named[1]).write_text(text)
        elif language == "python":
            exec(text, names)
        else:
            for line in text.splitlines():
                follow(line)
    if page.name == "publishing.md":
        check_what_was_published()


def check_what_was_published():
    first, second, corrected = (pl.read_csv(f"{name}.csv") for name in ("first-day", "second-day", "corrected"))
    assert second.height > first.height
    assert second.head(first.height).equals(first)
    assert corrected.join(second, on=["series", "player", "score"], how="anti")["series"].unique().to_list() == [2]
    assert len(list(Path("site/sheep/series").glob("*.html"))) == second["series"].n_unique()
    assert list(Path("site/sheep/odds").glob("*.html"))
    assert Path("latest-series.png").read_bytes().startswith(b"\x89PNG")


@with_blocks("toml")
def test_the_example_profiles_score_real_basketball(page, league, tmp_path):
    # tests/diagnose/test_layouts.py runs those for related tables and wide files.
    texts = [text for _, text in blocks(page, "toml") if not re.search(r"^\[(joins|wide)", text)]
    for text in (text for text in texts if not TOURNAMENT.match(text)):
        # A method's section adds to the page's first profile.
        section = re.match(rf"\[({'|'.join(METHODS)})\]", text)
        (tmp_path / "game.toml").write_text(texts[0] + text if section else text)
        rows = league.rows if text.startswith("extends") else real("wnba")
        model = pw.fit(rows, section[1] if section else "sheep", profile=tmp_path / "game.toml")
        assert model.score(rows).height > (20 if rows is league.rows else 300)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for target, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles], heading


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if str(page.relative_to(ROOT)) not in PAGES[0].read_text()] == []


def test_the_exports_are_these_and_each_is_documented():
    assert sorted(dir(pw)) == [
        *("Evaluation", "Explanation", "InputError", "Model", "ModelError", "Profile", "ProfileError"),
        *(
            "PullweightError",
            "Ratings",
            "Table",
            "Tournament",
            "UsageError",
            "awards",
            "cards",
            "check",
            "evaluate",
            "fetch",
            "fit",
        ),
        *("guess_profile", "load", "merge", "rate", "read", "simulate"),
    ]
    reference = (ROOT / "docs" / "python.md").read_text()
    assert [name for name in pw.__all__ if f"`{name}" not in reference or not getattr(pw, name).__doc__] == []


def test_the_stated_limits_are_the_real_ones():
    page = (ROOT / "docs" / "formats.md").read_text()
    assert f"| Stats in a profile | {limits.MAX_STATS} |" in page
    assert f"| Cohorts | {limits.MAX_COHORTS:,} |" in page
    assert f"| {limits.MAX_SUMS_BYTES >> 30} GB |" in page
