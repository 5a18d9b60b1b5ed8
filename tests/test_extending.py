"""A method and a provider that pullweight has never heard of, taken together through every command, page and route."""

import re
from pathlib import Path

import polars as pl
import pytest

import pullweight as pw
from pullweight.cli import _COMMANDS
from pullweight.files.inputs import all_partitions
from pullweight.methods import METHODS
from pullweight.providers import detection
from pullweight.providers.base import Detected, Provider, View
from pullweight.table import ColumnRequest
from pullweight.web.pages import KINDS
from tests.support import run
from tests.web.serving import served, site_of

PROFILE = """
title = "Quidditch"

[columns]
player = "flier"
outcome = "won"
game = "match"
series = "tie"
team = "house"
date = "day"
league = "cup"
role = "post"
cohort = ["post", "broom"]

[stats]
goals = "goals"
saves = "saves"
fouls = "fouls"
"""
FROM_SIMULATION = {
    "flier": "player_name",
    "won": "win",
    "match": "game_id",
    "tie": "series_id",
    "house": "team",
    "day": "date",
    "cup": "league",
    "post": "role",
    "broom": "champion",
    "goals": "kills",
    "saves": "assists",
    "fouls": "deaths",
}
ROWS = pw.simulate.league(teams=4, games=48).rows.select(**FROM_SIMULATION).with_columns(pl.col("day").cast(str))
WHO, OTHER, TEAM = ROWS["flier"][0], ROWS["flier"][5], ROWS["house"][0]


class OwlPost(View):
    """Its files have a prefix on every column."""

    label, columns = "the owl post", ROWS.columns

    def __init__(self, files):
        self.files = files

    def partitions(self, requests):
        own = {alias: ColumnRequest(f"owl_{name}", kind) for alias, (name, kind) in requests.items()}
        return all_partitions(self.files, own)


class Owls(Provider):
    profile = Path("quidditch.toml")

    def detect(self, inputs):
        files = [each for each in inputs if "owl_flier" in each.columns]
        return Detected(OwlPost(files), [each for each in inputs if each not in files]) if files else None


@pytest.fixture(autouse=True)
def toys(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(METHODS, "meanz", "tests.methods.toy:MeanZ")
    monkeypatch.setattr(detection, "PROVIDERS", [*detection.PROVIDERS, Owls()])
    Owls.profile.write_text(PROFILE)
    ROWS.select(pl.all().name.prefix("owl_")).write_csv("post.csv")


def test_every_command():
    used = set()

    def said(command, *options):
        used.add(command)
        finished = run(command, *options, terminal=True)
        assert finished.code == 0, finished.err
        return finished.out

    toy = "post.csv", "--method", "meanz"
    for name, half in (("a.json", "--until"), ("b.json", "--since")):
        said("fit", *toy, half, "2024-01-15" if name == "a.json" else "2024-01-16", "-o", name)
    said("merge", "a.json", "b.json", "-o", "model.json")
    plain = pw.fit(ROWS, "meanz", profile=Owls.profile).score(ROWS)
    board = run("score", "post.csv", "--model", "model.json").table
    assert dict(board["name", "score"].rows()) == pytest.approx(dict(plain["name", "score"].rows()))

    assert "Quidditch" in said("init", "post.csv")
    assert "goals" in said("check", "post.csv", "--model", "model.json")
    for per in ("row", "series", "player", "pick", "team"):
        assert "Mean z" in said("score", *toy, "--per", per, "--show", "all", "--ledger", "grades.json")
    assert "Mean z" in said("explain", *toy, "--player", WHO, "--game", 1)
    assert "Mean z" in said("evaluate", *toy)
    assert plain["name"][0] in said("awards", *toy)
    assert TEAM in said("rate", "post.csv", "--per", "team")
    Path("league.toml").write_text('format = "round robin"')
    assert TEAM in said("odds", "post.csv", "--format", "league.toml", "--runs", 100)
    assert "similarity" in said("similar", "post.csv", "--player", WHO)
    cards = {"player": ["--player", WHO], "comparison": ["--player", WHO, "--against", OTHER], "series": []}
    for kind, options in (cards | {"leaderboard": []}).items():
        said("card", kind, *toy, *options, "-o", "card.svg")
        assert all(each in Path("card.svg").read_text() for each in ("Mean z", "Quidditch", "Goals"))

    said(
        "report",
        "post.csv",
        "--model",
        "model.json",
        "--until",
        "2024-01-08",
        "--tournament",
        "league.toml",
        "-o",
        "site",
    )
    pages = {
        path.relative_to("site/meanz").parts[0].removesuffix(".html") for path in Path("site/meanz").rglob("*.html")
    }
    assert pages >= set(KINDS) - {"picks"}  # which has only data for other pages
    # `demo` and `fetch` read no files, and `serve` is below.
    assert set(_COMMANDS) - used == {"demo", "fetch", "serve"}


def test_every_route():
    table = pw.read("post.csv")
    expected = pw.fit(table, "meanz").explain(table, WHO).score
    posted = pl.read_csv("post.csv").head(10).to_dicts()
    known = {"method": "meanz", "player": WHO, "kind": "series", "team": TEAM, "against": ROWS["house"][5]}
    with served(site_of(table, [pw.Tournament.load({"format": "round robin"})])) as client:
        assert client.get(f"/api/players/{WHO}?method=meanz").json()["summary"]["score"] == pytest.approx(expected)
        for path, methods in client.get("/openapi.json").json()["paths"].items():
            path = re.sub(r"\{(\w+)\}", lambda name: known[name[1]], path)
            for method, about in methods.items():
                taken = {
                    each["name"]: each["required"] for each in about.get("parameters", ()) if each["in"] == "query"
                }
                query = {name: known[name] for name in taken if taken[name] or name == "method"}
                query |= {"player": WHO} if path == "/api/explain" else {}
                reply = client.request(method, path, params=query, json=posted if method == "post" else None)
                assert reply.status_code == 200, (path, reply.text)
        assert "flier" in client.get("/docs").text


def test_no_interface_knows_a_method_by_name():
    source = Path(pw.__file__).parent
    files = [file for folder in ("cli", "web", "views") for file in (source / folder).rglob("*.*")]
    named = re.compile(rf"\b({'|'.join(METHODS)})\b", re.IGNORECASE)
    assert [file.name for file in files if file.suffix != ".pyc" and named.search(file.read_text())] == []
