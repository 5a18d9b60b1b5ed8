"""A method is one module and one line in a list."""

import re
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import pullweight as pw
from pullweight.methods import METHODS
from tests.support import run

SOURCE = Path(pw.__file__).parent
ROWS = pw.simulate.league(teams=4, games=40).rows


@pytest.fixture(params=["meanz:MeanZ", "above:AboveMedian"])
def toy(request, monkeypatch):
    name, _, in_module = request.param.partition(":")
    monkeypatch.setitem(METHODS, name, f"tests.methods.toy:{in_module}")
    return name


def test_a_new_method_works_in_every_command_and_page(toy, tmp_path):
    games, model, site = tmp_path / "games.csv", tmp_path / "model.json", tmp_path / "site"
    ROWS.write_csv(games)
    assert run("fit", games, "--method", toy.upper(), "-o", model).code == 0
    board = run("score", games, "--model", model, "--parts").table
    assert board.select(pl.sum_horizontal("^.*_part$")).to_series().to_numpy() == pytest.approx(board["score"])
    assert board["low"].null_count() == 0
    for per in ("row", "series"):
        assert run("score", games, "--method", toy, "--per", per).table["score"].null_count() == 0
    card = tmp_path / "card.svg"
    explained = run("explain", games, "--model", model, "--player", board["name"][0], "--plot", card, terminal=True)
    title = pw.load(model).method.title
    assert title in explained.out
    assert title in card.read_text()
    assert run("check", games, "--model", model).code == 0
    assert toy in run("evaluate", games, "--method", toy).table["method"]

    assert run("report", games, "--until", ROWS["date"][20].isoformat(), "-o", site).code == 0
    kinds = {folder.name for folder in (site / toy).iterdir()}
    assert kinds == {folder.name for folder in (site / "wss").iterdir()} >= {"cohort", "player", "game", "leaderboard"}
    assert title in next((site / toy / "cohort").iterdir()).read_text()


def test_a_new_method_on_moments_scores_as_written_and_merges(monkeypatch):
    monkeypatch.setitem(METHODS, "meanz", "tests.methods.toy:MeanZ")
    profile = {
        "columns": {"player": "player_id", "outcome": "win", "cohort": "role"},
        "stats": {"a": "gold", "b": "cs"},
    }
    merged = pw.merge(pw.fit(rows, "meanz", profile=profile) for rows in ROWS.iter_slices(200))
    z = ((pl.col(name) - pl.col(name).mean()) / pl.col(name).std(ddof=0) for name in ("gold", "cs"))
    expected = ROWS.select((50 * sum(z)).over("role")).to_series()
    assert merged.score(ROWS, "row")["score"].to_list() == pytest.approx(expected.to_list())


def test_no_shared_layer_knows_a_method_by_name():
    files = [SOURCE / "methods" / "base.py", *(SOURCE / "model").glob("*.py"), *(SOURCE / "views").rglob("*.py")]
    files += [each for each in (SOURCE / "web").rglob("*.*") if each.suffix in (".py", ".html", ".js")]
    assert [file.name for file in files if re.search("|".join(METHODS), file.read_text(), re.IGNORECASE)] == []


def test_the_help_lists_the_methods_without_loading_any_array_library():
    script = (
        "import sys; from pullweight.cli import main\n"
        "try: main(['score', '--help'])\n"
        "finally: assert not {'numpy', 'polars'} & set(sys.modules)"
    )
    shown = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert all(name in shown for name in METHODS)
