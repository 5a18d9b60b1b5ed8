"""A provider that pullweight has never heard of, and folders that hold more than data."""

import json
import tomllib

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import pullweight as pw
from pullweight.files.inputs import all_partitions
from pullweight.providers import detection
from pullweight.providers.base import Detected, Provider, View
from pullweight.providers.reading import inputs_of
from pullweight.table import ColumnRequest
from pullweight.table.partitions import load_all
from tests.providers.blitz_rows import add_snapshot, reply, tank
from tests.providers.test_oracle import game
from tests.providers.test_riot import match, store_match
from tests.support import profile_for, random_rows, run

QUIDDITCH = """
title = "Quidditch"

[columns]
player = "flier"
outcome = "won"

[stats]
goals = "goals"
saves = "saves"
"""


class OwlPost(View):
    label = "the owl post"
    columns = ("flier", "won", "goals", "saves")
    own_names = {"flier": "q_who", "won": "q_won", "goals": "q_a", "saves": "q_b"}  # noqa: RUF012

    def __init__(self, files):
        self.files = files

    def partitions(self, requests):
        renamed = {
            alias: ColumnRequest(self.own_names.get(name, name), kind) for alias, (name, kind) in requests.items()
        }
        return all_partitions(self.files, renamed)


class Owls(Provider):
    def __init__(self, profile):
        self.profile = profile

    def detect(self, inputs):
        files = [each for each in inputs if "q_who" in each.columns]
        return Detected(OwlPost(files), [each for each in inputs if each not in files]) if files else None


@pytest.fixture
def post(tmp_path, monkeypatch):
    (tmp_path / "quidditch.toml").write_text(QUIDDITCH)
    monkeypatch.setattr(detection, "PROVIDERS", [*detection.PROVIDERS, Owls(tmp_path / "quidditch.toml")])
    random_rows().select(q_who="player", q_won="win", q_a="a", q_b="b").write_csv(tmp_path / "post.csv")
    return tmp_path / "post.csv"


def test_a_new_provider_is_read_and_scored_with_its_own_profile(post):
    assert pw.read(post).profile.title == "Quidditch"
    plain = pw.read(random_rows(), profile=profile_for("a", "b"))
    expected = pw.fit(plain).score(plain).select("player", "score")
    assert run("score", post).table.select("player", "score").rows() == expected.rows()


def test_init_prints_a_new_providers_profile_and_check_uses_it(post, tmp_path):
    printed = run("init", post).out
    assert tomllib.loads(printed) == tomllib.loads(QUIDDITCH)
    (tmp_path / "copy.toml").write_text(printed)
    assert run("score", post, "--profile", tmp_path / "copy.toml").out == run("score", post).out
    assert run("check", post).table["stat"].to_list() == ["goals", "saves"]


def test_two_providers_games_need_a_choice(post, tmp_path):
    with pytest.raises(pw.UsageError, match=r"more than one game.*quidditch\.toml', 'blitz'"):
        pw.read(post, [tank(1, 10)])
    assert len(pw.read(post, [tank(1, 10)], profile=tmp_path / "quidditch.toml")) == 400


def test_a_provider_without_snapshots_has_no_sessions(post):
    with pytest.raises(pw.UsageError, match="snapshots"):
        pw.read(post, session="today")


PROFILE = profile_for("a", "b", "score", game="game", outcome="outcome")


@pytest.fixture
def folder(tmp_path):
    """Its columns are named as those of pullweight's own output are."""
    rows = random_rows(game=range(400)).rename({"win": "outcome", "c": "score"})
    rows.write_csv(tmp_path / "games.csv")
    return tmp_path


@pytest.mark.parametrize("name", ["a.csv", "z.csv", "a.parquet", "a.json", "a.xlsx"])
@pytest.mark.parametrize("per", ["row", "player"])
def test_scores_and_models_saved_among_the_data_are_skipped(folder, name, per, tmp_path_factory):
    model = tmp_path_factory.mktemp("elsewhere") / "model.json"
    pw.fit(folder, profile=PROFILE).save(model)
    before = run("score", folder, "--model", model)
    assert run("score", folder / "games.csv", "--model", model, "--per", per, "--parts", "-o", folder / name).code == 0
    (folder / "model.json").write_bytes(model.read_bytes())
    after = run("score", folder, "--model", model)
    assert after.out == before.out != ""
    assert all(text in after.err for text in ("Skipped 1 file", name))


def test_a_season_that_lacks_a_stat_is_read(folder):
    pl.read_csv(folder / "games.csv").with_columns(pl.col("game") + 400).drop("b").write_csv(folder / "older.csv")
    assert len(pw.read(folder, profile=PROFILE)) == 800


@pytest.mark.parametrize("column", ["player", "outcome", "game"])
def test_a_season_with_a_misspelt_key_is_refused_and_not_lost(folder, column):
    pl.read_csv(folder / "games.csv").rename({column: f"{column}s"}).write_csv(folder / "older.csv")
    with pytest.raises(pw.InputError, match=f"older.csv has the profile's stats.*Did you mean '{column}s'"):
        pw.read(folder, profile=PROFILE)


def test_a_stranger_cannot_make_up_for_a_missing_column(folder):
    pl.read_csv(folder / "games.csv").drop("score").write_csv(folder / "games.csv")
    pl.DataFrame({"player": ["p1"], "score": [3]}).write_csv(folder / "board.csv")
    with pytest.raises(pw.InputError, match="needs the column 'score'"):
        pw.read(folder, profile=PROFILE)


def test_saved_scores_beside_a_providers_files_change_nothing(post):
    before = pw.read(post.parent).frame
    assert run("score", post, "--per", "row", "-o", post.parent / "scores.csv").code == 0
    assert_frame_equal(pw.read(post.parent).frame, before)


def origins(source):
    ((view,),) = detection.detected(inputs_of([source]))[0].values()
    return load_all(view.partitions({"at": ColumnRequest("", "origin")})).frame["at"].to_list()


def test_every_provider_says_where_its_rows_are_from(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    game("a").write_csv("oracle.csv")
    pl.DataFrame([tank(1, 0), tank(17, 5)]).write_csv("flat.csv")
    for name, document in (("match.json", match()), ("reply.json", reply(tank(17, 5)))):
        (tmp_path / name).write_text(json.dumps(document))
    add_snapshot("tanks", 0, [(17, 5)])
    store_match("matches")
    assert origins("oracle.csv")[4:6] == ["oracle.csv, row 6", "oracle.csv, row 8"]
    assert origins("flat.csv") == ["flat.csv, row 3"]
    assert origins("reply.json") + origins("tanks") == [
        f"{each}, account 7, tank 17" for each in ("reply.json", "tanks")
    ]
    assert {*origins("match.json"), *origins("matches")} == {
        f"{each}, match EUW1_100001" for each in ("match.json", "matches")
    }
