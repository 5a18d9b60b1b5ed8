"""Files that released versions wrote must open with the same scores for ever.

Each folder in `stored/` is one release's files, all from simulated data. Never change one: when a format changes, add a
folder with `python -m tests.model.test_stored FOLDER`.
"""

import os
import shutil
import sys
from datetime import timedelta
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import pullweight as pw
from pullweight.store import Store
from tests.fetch.stand_in import KEY, RiotStandIn, WargamingStandIn
from tests.support import run

RELEASES = sorted((Path(__file__).parents[1] / "stored").iterdir())
ROWS = {"wss": "games", "sheep": "games", "impact": "games", "kitscore": "totals", "wn8": "totals"}


def results(folder):
    """What each stored file gives, by name."""
    games = pl.read_parquet(folder / "games.parquet")
    for method, rows in ROWS.items():
        if not (folder / f"{method}.json").exists():
            continue
        model = pw.load(folder / f"{method}.json")
        rows = pl.read_parquet(folder / f"{rows}.parquet").head(30)
        yield f"{method}-rows", model.score(rows, "row", parts=True)
        yield f"{method}-players", model.score(rows)
        if model.sums:
            yield f"{method}-merged", pw.merge(model, model).score(rows, "row")
        if (ledger := folder / "ledger.json").exists() and rows.schema == games.schema:
            yield f"{method}-ledger", model.score(rows, "row", parts=True, ledger=ledger)
    ratings = pw.Ratings.load(folder / "ratings.json")
    yield "ratings", ratings.players()
    yield "ratings-continued", ratings.update(games).players()

    store, blitz = folder / "store", pw.load(folder / "wn8.json")
    last_day = Store(store).snapshots()["seen_at"].max() + timedelta(minutes=1)
    yield "store-careers", blitz.score(pw.read(store, profile="blitz"))
    yield "store-session", blitz.score(pw.read(store, profile="blitz", session="30d", until=last_day))
    yield "store-matches", pw.load(folder / "wss.json").score(store)


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_a_releases_files_open_with_the_same_scores(release, tmp_path):
    folder = shutil.copytree(release, tmp_path / "copy")
    found = dict(results(folder))
    assert set(found) == {each.stem for each in (release / "expected").iterdir()}
    for name, table in found.items():
        expected = pl.read_parquet(release / "expected" / f"{name}.parquet")
        assert expected.height
        assert_frame_equal(table.select(expected.columns), expected, check_dtypes=False, rel_tol=1e-6, abs_tol=1e-6)


@pytest.mark.parametrize("method", ["wss", "sheep"])
def test_an_old_model_scores_a_table_that_was_read_by_todays_built_in_profile(method):
    rows = pl.read_parquet(RELEASES[0] / "games.parquet").head(30)
    found = pw.load(RELEASES[0] / f"{method}.json").score(pw.read(rows, profile="lol"), "row")
    expected = pl.read_parquet(RELEASES[0] / "expected" / f"{method}-rows.parquet")
    assert found["score"].to_list() == pytest.approx(expected["score"].to_list())


def write(folder):
    (folder / "expected").mkdir(parents=True)
    games = pw.simulate.league(teams=4, games=36).rows.with_columns(
        pl.when(pl.col("game_id") % 5 > 0).then("gold_diff")
    )
    games.write_parquet(folder / "games.parquet")
    pw.rate(games.head(270)).save(folder / "ratings.json")

    os.environ.update(WARGAMING_APPLICATION_ID=KEY, RIOT_API_KEY=KEY)
    with WargamingStandIn(40, tanks=3, garage=3) as server:
        fetch = ("fetch", "blitz", *server.ids, "--store", folder / "store", "--base-url", server.url, "--rate", 5000)
        assert run(*fetch).code == 0
        server.play(server.ids[:5])
        assert run(*fetch).code == 0
    with RiotStandIn(2) as server:
        fetch = ("fetch", "riot", "Player 1#EUW", "--region", "europe", "--base-url", server.url)
        assert run(*fetch, "--store", folder / "store").code == 0
    pw.simulate.tank_totals(40, 3, 3).rows.write_parquet(folder / "totals.parquet")

    for method, rows in ROWS.items():
        pw.fit(folder / f"{rows}.parquet", method).save(folder / f"{method}.json")
        if rows == "games":
            # By another fit, so that only the ledger can give these grades.
            pw.fit(games.head(320), method).with_ledger(games.head(100), folder / "ledger.json")
    for name, table in results(folder):
        table.write_parquet(folder / "expected" / f"{name}.parquet")
    for lock in folder.rglob(".*.lock"):
        lock.unlink()


if __name__ == "__main__":
    write(Path(sys.argv[1]))
