"""demo, fit, score, explain and merge, as a user runs them."""

import json
import subprocess
import sys

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import pullweight as pw
from pullweight.providers import reading
from tests.support import random_rows, run


@pytest.fixture(scope="module")
def files(tmp_path_factory, league):
    folder = tmp_path_factory.mktemp("files")
    league.rows.write_csv(folder / "games.csv")
    assert run("fit", folder / "games.csv", "-o", folder / "model.json").code == 0
    return folder


def test_the_demo_ranks_explains_and_says_that_it_is_simulated(tmp_path):
    demo = run("demo", "-o", tmp_path / "demo.csv")
    assert all(words in demo.out for words in ("simulated", "adjusted", "typical", "█"))
    assert run("score", tmp_path / "demo.csv").table["name"][0] in demo.out


def test_a_pipe_gets_the_librarys_table_as_csv_and_notes_go_elsewhere(files, league):
    finished = run("score", files / "games.csv")
    assert_frame_equal(finished.table, pw.fit(league.rows).score(league.rows), check_dtypes=False)
    assert "Read 5,400 rows" in finished.err


def test_rows_come_out_in_input_order(files, league):
    rows = run("score", files / "games.csv", "--model", files / "model.json", "--per", "row").table
    assert rows["player"].cast(int).to_list() == league.rows["player_id"].to_list()
    assert {"name", "game", "cohort", "score", "reason"} <= set(rows.columns)


def test_filters_choose_the_sample_for_fit_and_the_rows_shown_elsewhere(files, tmp_path):
    everyone = run("score", files / "games.csv").table
    chosen = run("score", files / "games.csv", "--where", "role=mid", "--where", "role=top").table
    assert_frame_equal(chosen.drop("rank"), everyone.filter(pl.col("role").is_in(["mid", "top"])).drop("rank"))
    run("fit", files / "games.csv", "--where", "role=mid", "-o", tmp_path / "mid.json")
    assert run("score", files / "games.csv", "--model", tmp_path / "mid.json").table["role"].unique().to_list() == [
        "mid"
    ]


@pytest.mark.parametrize("per", ["player", "series", "row"])
def test_a_terminal_gets_a_short_table_that_says_what_it_measures(files, per):
    shown = run("score", files / "games.csv", "--method", "kitscore", "--per", per, terminal=True).out
    assert "Not contribution" in " ".join(shown.split())
    assert 50 < len(shown.splitlines()) < 110


def test_explain_draws_bars_in_a_terminal_and_gives_csv_to_a_pipe(files):
    arguments = ("explain", files / "games.csv", "--player", "amberfox", "--model", files / "model.json")
    assert "█" in run(*arguments, terminal=True).out
    assert run(*arguments).table.height == 14


def test_merge_writes_a_model(files, tmp_path):
    run("fit", files / "games.csv", "--until", "2024-02-29", "-o", tmp_path / "early.json")
    run("fit", files / "games.csv", "--since", "2024-03-01", "-o", tmp_path / "late.json")
    assert run("merge", tmp_path / "early.json", tmp_path / "late.json", "-o", tmp_path / "all.json").code == 0
    merged, whole = (
        run("score", files / "games.csv", "--per", "row", "--model", model).table
        for model in (tmp_path / "all.json", files / "model.json")
    )
    assert_frame_equal(merged, whole)


def edited(model, **changes):
    return json.dumps(json.loads(model) | changes)


def with_flipped_digit(model):
    at = model.index('"data":"') + 40
    return model[:at] + ("A" if model[at] != "A" else "B") + model[at + 1 :]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda model: model[: len(model) // 2], "damaged"),
        (lambda model: "", "damaged"),
        (lambda model: "[1, 2]", "not a pullweight model"),
        (with_flipped_digit, "checksum"),
        (lambda model: edited(model, cohorts=[["mid"]], cohort_rows=[1]), "wrong shape"),
        (lambda model: edited(model, method="kitscore"), "wrong shape"),
        (lambda model: edited(model, version=3), "newer version"),
        (lambda model: '{"format": "pullweight model", "version": 9}', "newer version"),
    ],
)
def test_a_bad_model_gives_one_message(files, tmp_path, damage, message):
    (tmp_path / "bad.json").write_text(damage((files / "model.json").read_text()))
    assert_refused(tmp_path, message, "score", files / "games.csv", "--model", tmp_path / "bad.json")


def assert_refused(folder, message, *arguments):
    output = folder / "kept.json"
    output.write_text("earlier")
    before = set(folder.iterdir())
    finished = run(*arguments, "-o", output)
    assert (finished.code, finished.out) == (2, "")
    assert message in finished.err
    assert finished.err.count("Error:") == 1
    assert output.read_text() == "earlier"
    assert set(folder.iterdir()) == before


@pytest.mark.parametrize("command", ["fit", "score"])
def test_bad_input_gives_one_message_and_leaves_the_output_alone(files, league, tmp_path, command):
    league.rows.drop("gold").write_csv(tmp_path / "narrow.csv")
    league.rows.head(0).write_csv(tmp_path / "empty.csv")
    random_rows().write_csv(tmp_path / "unknown.csv")
    assert_refused(tmp_path, "absent.csv", command, tmp_path / "absent.csv")
    assert_refused(tmp_path, "'gold'", command, tmp_path / "narrow.csv", "--profile", "lol")
    assert_refused(tmp_path, "no rows", command, tmp_path / "empty.csv")
    assert_refused(tmp_path, "pullweight init", command, tmp_path / "unknown.csv")
    assert_refused(tmp_path, "COLUMN=VALUE", command, files / "games.csv", "--where", "mid")
    assert_refused(tmp_path, "The data runs from 2024-01-06", command, files / "games.csv", "--since", "2030-01-01")


@pytest.mark.parametrize("per", ["player", "row"])
def test_a_table_that_does_not_fit_the_model_is_refused(files, league, tmp_path, per):
    random_rows().write_csv(tmp_path / "unknown.csv")
    league.rows.with_columns(role=pl.lit("goalkeeper")).write_csv(tmp_path / "keepers.csv")
    options = ("--model", files / "model.json", "--per", per)
    assert_refused(tmp_path, "needs columns", "score", tmp_path / "unknown.csv", *options)
    assert_refused(tmp_path, "No row gets a score", "score", tmp_path / "keepers.csv", *options)


def test_an_output_never_replaces_an_input(files):
    assert "would replace an input" in run("score", files / "games.csv", "-o", files / "games.csv").err
    assert "would replace an input" in run("score", files / "*.csv", "-o", files / "games.csv").err


@pytest.mark.parametrize("command", [("fit", "-o"), ("rate", "--save")])
def test_a_saved_file_never_replaces_the_profile(files, tmp_path, command):
    profile = tmp_path / "game.toml"
    profile.write_text("kept")
    finished = run(command[0], files / "games.csv", "--profile", profile, command[1], profile)
    assert "would replace an input" in finished.err
    assert profile.read_text() == "kept"


def test_a_pipe_that_closes_early_is_no_error(files):
    command = [sys.executable, "-m", "pullweight", "score", files / "games.csv", "--per", "row", "--parts"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline().startswith("player,name,")
        process.stdout.close()
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 0


@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM"])
@pytest.mark.parametrize("output", ["scores.csv", "scores.parquet"])
def test_an_interrupted_command_leaves_no_partial_output(files, tmp_path, stop, output):
    script = f"""
import os, signal, time
from pullweight.__main__ import start
from pullweight.model import Model

def interrupted(model, table, **options):
    yield model.score(table, "row")
    os.kill(os.getpid(), signal.{stop})
    for _ in range(100):
        time.sleep(0.05)
        yield model.score(table, "row")

Model.score_batches = interrupted
start()
"""
    (tmp_path / output).write_text("earlier")
    arguments = ["score", files / "games.csv", "--model", files / "model.json", "--per", "row", "-o", tmp_path / output]
    finished = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=False)
    assert finished.returncode in (130, 143)
    assert "Traceback" not in finished.stderr
    assert [each.read_text() for each in tmp_path.iterdir()] == ["earlier"]


def test_help_and_small_jobs_load_no_heavy_library(files, league, tmp_path):
    league.rows.head(10).write_csv(tmp_path / "game.csv")

    def imported(*arguments):
        command = [sys.executable, "-X", "importtime", "-m", "pullweight", *arguments]
        lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
        return {line.rpartition("|")[2].strip() for line in lines}

    assert not {"polars", "numpy", "rich"} & imported("--help")
    assert not {"numba", "scipy", "httpx"} & imported("score", tmp_path / "game.csv", "--model", files / "model.json")


def test_a_command_leaves_other_methods_sections_alone_and_a_saved_model_keeps_them(league, tmp_path, monkeypatch):
    games, model, profiles = tmp_path / "games.csv", tmp_path / "model.json", []
    league.rows.write_csv(games)
    assemble = reading.assemble
    monkeypatch.setattr(reading, "assemble", lambda *given: profiles.append(given[1]) or assemble(*given))
    assert run("fit", games, "-o", model).code == 0
    assert run("score", games, "--model", model).out == run("score", games).out
    assert run("score", games, "--method", "sheep").code == 0
    assert [list(profile.sections) for profile in profiles] == [[], [], [], ["sheep"]]
    assert pw.load(model).profile == pw.read(games).profile
