"""What a command may replace, and what becomes of output that cannot be written."""

import errno
import io
import os
import re
import sys

import polars as pl
import pytest

import pullweight as pw
from pullweight.cli.output import emit, show
from pullweight.core.errors import UsageError
from tests.files.reading import saved
from tests.support import run

PROFILE = """
columns = {player = "player", outcome = "win", game = "game", team = "win", date = "day"}
stats = {kills = "kills"}
"""
GAMES = "day,game,player,win,kills\n" + "".join(
    f"{45000 + n // 4},{n // 4},P{n % 13},{n % 2},{n * 7 % 11 + n % 2}\n" for n in range(400)
)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pw.fit(saved(tmp_path, GAMES), profile=saved(tmp_path, PROFILE, "game.toml")).save("model.json")
    return tmp_path


@pytest.mark.parametrize("name", ["mine.csv", "mine.json", "notes.txt"])
@pytest.mark.parametrize(
    "command",
    ["merge model.json -o", "fit games.csv --profile game.toml -o", "rate games.csv --profile game.toml --save"],
)
def test_no_command_replaces_other_files_with_a_model_or_state(folder, command, name):
    saved(folder, '{"format": "mine"}', name)
    finished = run(*command.split(), name)
    assert (finished.code, (folder / name).read_text()) == (2, '{"format": "mine"}')
    assert f"Writing {name} would replace a file that is not a pullweight" in finished.err


@pytest.mark.parametrize("command", ["score", "rate"])
def test_neither_a_table_nor_a_state_replaces_a_model(folder, command):
    before = (folder / "model.json").read_bytes()
    finished = run(
        command, "games.csv", "--profile", "game.toml", "-o" if command == "score" else "--save", "model.json"
    )
    assert (finished.code, (folder / "model.json").read_bytes()) == (2, before)


@pytest.mark.parametrize("length", [0, 50, None])
def test_a_model_replaces_an_empty_file_or_a_model_even_if_it_was_cut_off(folder, length):
    saved(folder, (folder / "model.json").read_bytes()[:length], "old.json")
    assert run("merge", "model.json", "-o", "old.json").code == 0
    assert pw.load("old.json").score("games.csv").height == 13


@pytest.mark.parametrize("write", [lambda: emit([pl.DataFrame({"a": [1]})], None, str), lambda: show("text")])
@pytest.mark.parametrize(
    ("number", "raised", "message"), [(errno.EINVAL, SystemExit, "^0$"), (errno.ENOSPC, UsageError, "No space")]
)
def test_a_pipe_closed_on_windows_ends_quietly_and_a_full_disk_does_not(monkeypatch, write, number, raised, message):
    class Failing(io.FileIO):
        def write(self, data):
            if data:
                raise OSError(number, os.strerror(number))
            return 0

    with (
        io.TextIOWrapper(Failing(os.devnull, "w"), "utf-8", write_through=True) as stream,
        monkeypatch.context() as patch,
    ):
        patch.setattr(sys, "stdout", stream)
        with pytest.raises(raised, match=message):
            write()


@pytest.mark.parametrize("command", ["awards", "explain --player P1"])
def test_no_table_replaces_the_ledger_that_its_command_starts(folder, command):
    finished = run(*command.split(), "games.csv", "--profile", "game.toml", "--ledger", "new.json", "-o", "new.json")
    assert (finished.code, "would replace an input" in finished.err) == (2, True)


def test_awards_take_the_top_that_a_long_table_offers(folder):
    assert (
        len(run("awards", "games.csv", "--profile", "game.toml", "--every", "week", "--top", 2).out.splitlines()) == 3
    )


@pytest.mark.parametrize("width", [50, 80, 120])
def test_a_table_too_wide_for_the_screen_goes_on_below_with_every_figure_whole(tmp_path, monkeypatch, width):
    pw.simulate.league(teams=4, games=40).rows.write_csv(tmp_path / "games.csv")

    def words(columns):
        monkeypatch.setenv("COLUMNS", str(columns))
        finished = run("score", tmp_path / "games.csv", "--parts", "--show", "all", "--top", 1, terminal=True)
        return re.sub(r"\x1b\[[\d;]*m", "", finished.out).split()

    monkeypatch.setenv("TERM", "xterm")
    wide, narrow = words(2000), words(width)
    name = next(word for word in wide if re.fullmatch("[A-Z][a-z]+[A-Z][a-z]+", word))
    assert narrow.count(name) == narrow.count("name") > 1
    assert {word for word in wide if re.search(r"\d[.,]\d|_", word)} <= set(narrow)


def test_an_evaluation_on_a_narrow_screen_names_its_measures_and_keeps_its_figures(folder, monkeypatch):
    def words(columns):
        monkeypatch.setenv("COLUMNS", str(columns))
        finished = run("evaluate", "games.csv", "--profile", "game.toml", "--method", "wss", terminal=True)
        return re.sub(r"\x1b\[[\d;]*m", "", finished.out).split("Under")[0].split()

    monkeypatch.setenv("TERM", "xterm")
    assert set(words(32)) >= {word for word in words(200) if word.strip("─")}
