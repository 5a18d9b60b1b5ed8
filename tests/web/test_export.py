"""`report`: the folder that it writes, and writes again."""

import os

import polars as pl
import pytest

from pullweight.web.rendering import Renderer
from tests.support import run
from tests.web.serving import CLIMBER, box_scores, league_site


@pytest.fixture
def games(tmp_path):
    box_scores().write_csv(tmp_path / "games.csv")
    league_site().front.model.save(tmp_path / "model.json")
    return tmp_path / "games.csv", "--model", tmp_path / "model.json"


def test_report_writes_only_inside_its_folder_and_removes_only_its_own_stale_pages(games, tmp_path):
    folder = tmp_path / "a" / "b" / "site"
    assert run("report", *games, "-o", folder).code == 0
    outside = {path.name for path in tmp_path.rglob("*") if folder not in path.parents}
    assert outside == {"games.csv", "model.json", "a", "b", "site"}
    assert len(list(folder.glob("wss/player/*.html"))) == 20

    (folder / "wss/player/mine.html").write_text("mine")
    with (folder / ".pullweight-site").open("a") as manifest:
        manifest.write(f"\n../../../games.csv\n{games[0]}")
    assert run("report", *games, "--where", f"player_id={CLIMBER}", "-o", folder).code == 0
    assert len(list(folder.glob("wss/player/*.html"))) == 2
    assert games[0].exists()


def test_report_does_not_replace_a_file_that_it_did_not_write(games, tmp_path):
    (tmp_path / "index.html").write_text("mine")
    refused = run("report", *games, "-o", tmp_path)
    assert (refused.code, "'index.html'" in refused.err) == (2, True)
    assert (tmp_path / "index.html").read_text() == "mine"
    assert not (tmp_path / "assets").exists()


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "fault", [KeyboardInterrupt(), SystemExit(143), OSError(28, "No space left on device")], ids=repr
)
def test_a_report_that_fails_or_is_stopped_leaves_the_old_site_as_it_was(games, tmp_path, monkeypatch, fault):
    few = *games, "--until", "2024-01-08"
    folder = tmp_path / "site"
    assert run("report", *few, "--where", "role=mid", "-o", folder).code == 0
    before, render_all = contents(folder), Renderer.render_all

    def failing(renderer, method_view, kind, slugs):
        if kind == "player":
            raise fault
        return render_all(renderer, method_view, kind, slugs)

    monkeypatch.setattr(Renderer, "render_all", failing)
    assert run("report", *few, "-o", folder).code != 0
    assert contents(folder) == before
    assert [path.name for path in folder.iterdir() if path.name.endswith(".part")] == []


def test_a_report_after_a_match_day_keeps_what_is_the_same_and_equals_a_first_one(games, tmp_path):
    file, rows, again = games[0], box_scores(), tmp_path / "again"
    rows.filter(pl.col("game_id") < 48).write_csv(file)
    assert run("report", *games, "-o", again).code == 0
    for path in again.rglob("*.*"):
        os.utime(path, (1, 1))
    (cut := next(again.glob("wss/game/1-*"))).write_text("cut off")

    def same_as_a_first(*but):
        assert run("report", *games, "-o", again).code == 0
        first = tmp_path / f"first{len(but)}"
        assert run("report", *games, "-o", first).code == 0
        ours, theirs = contents(again), contents(first)
        assert {name for name in ours | theirs if ours.get(name) != theirs.get(name)} == set(but)

    rows.write_csv(file)
    # The evaluation says which dates it covers, and waits for a tenth more games.
    same_as_a_first("wss/evaluation/all.html", ".pullweight-site")
    new = {path.name.split("-")[0] for path in again.glob("wss/game/*") if path.stat().st_mtime > 1}
    assert new == {cut.name[0], "46", "47", "48"}

    renamed = pl.when(pl.col("player_id") == "3").then(pl.lit("Renamed")).otherwise("player_name").alias("player_name")
    rows.with_columns(renamed, pl.col("kills") + (pl.col("game_id") == 7)).write_csv(file)
    same_as_a_first()


def test_with_a_ledger_old_games_keep_their_grades_and_pages_until_one_is_regraded(tmp_path):
    file, site, rows = tmp_path / "games.csv", tmp_path / "site", box_scores()
    given = file, "--ledger", tmp_path / "ledger.json", "--where", "role=mid", "-o", site

    def pages_after(rows, *options):
        rows.write_csv(file)
        for path in site.rglob("*.*"):
            os.utime(path, (1, 1))
        assert run("report", *given, *options).code == 0
        games = {path.name.split("-")[0]: path for path in site.glob("wss/game/*")}
        return games["5"].read_text(), {game for game, path in games.items() if path.stat().st_mtime > 1}

    first, _ = pages_after(rows.filter(pl.col("game_id") <= 45))
    assert pages_after(rows) == (first, {"46", "47", "48"})
    cohorts = list(site.glob("wss/cohort/*"))
    assert 0 < sum(path.stat().st_mtime > 1 for path in cohorts) < len(cohorts) / 2
    regraded, written = pages_after(rows, "--regrade", "5")
    assert (regraded != first, written) == (True, {"4", "5", "6"})


def test_the_draft_of_a_report_that_was_killed_is_removed_a_day_later(games, tmp_path):
    names = {"killed": "0" * 12, "running": "1" * 12, "half moved": "2" * 12}
    drafts = {what: tmp_path / "site" / f".{name}.part" for what, name in names.items()}
    for draft in (*(each / "new" for each in drafts.values()), drafts["half moved"] / "old"):
        draft.mkdir(parents=True)
    for what in ("killed", "half moved"):
        os.utime(drafts[what], (1, 1))
    assert run("report", *games, "--until", "2024-01-06", "-o", tmp_path / "site").code == 0
    assert [what for what, draft in drafts.items() if draft.exists()] == ["running", "half moved"]
