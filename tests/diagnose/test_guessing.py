"""`init` and `guess_profile` as a whole: on plain, real, large and damaged exports."""

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars import col

import pullweight as pw
from pullweight.diagnose import guess
from pullweight.diagnose.guess import sheet
from pullweight.profile import load_profile
from tests.diagnose.box_scores import FIGURES, NOISE, PLAIN, ROWS, box_scores, either, table_of
from tests.support import real, run


def test_every_key_of_a_plain_export_is_found():
    rows = PLAIN.with_columns(
        player_id=col("player").str.slice(7), team_id=col("team").rank("dense"), series_id=col("game_id") // 3,
        season=2023 + col("game_id") % 7000 // 45, jersey=col("player").hash() % 90,
    )  # fmt: skip
    profile = pw.guess_profile(rows)
    expected = {"player": "player_id", "name": "player", "outcome": "result", "game": "game_id", "team": "team_id"}
    expected |= {"team_name": "team", "side": "side", "date": "date", "role": "role", "series": "series_id"}
    assert {key: getattr(profile.columns, key) for key in expected} == expected
    assert (profile.columns.period, profile.cohort) == ("season", ("role",))
    assert profile.stats == {stat: stat for stat in FIGURES}


def test_columns_with_meaningless_names_are_found_by_their_values():
    columns = pw.guess_profile(PLAIN.drop("opponent").rename(lambda name: name[::-1])).columns
    found = [getattr(columns, key)[::-1] for key in ("player", "game", "team", "side", "date", "outcome")]
    assert found == ["player", "game_id", "team", "side", "date", "result"]


def test_a_stray_cell_is_named():
    rows = PLAIN.with_columns(PLAIN["kills"].cast(str).scatter(7, "1O"))
    assert "row 8, column 'kills': '1O' is not a number" in guess(rows).doubts[0]
    assert table_of(rows).frame["stat:kills"].is_null().arg_true().to_list() == [7]


def test_a_sample_of_a_large_input_gives_the_same_keys_and_stats(monkeypatch):
    rows = box_scores(600).drop("own", "other")
    whole = pw.guess_profile(rows)
    monkeypatch.setattr(sheet, "_MOST_ROWS", 2000)
    guessed = guess(rows)
    assert "a sample of 2,000 rows" in guessed.toml
    assert (guessed.profile().stats, guessed.profile().columns.game) == (whole.stats, "game_id")


def test_the_sheep_score_and_ratings_run_on_a_guessed_profile():
    table = table_of(PLAIN)
    assert pw.fit(table, "sheep").score(table)["score"].is_between(0, 10).all()
    assert pw.rate(table).players().height == 30


@settings(max_examples=25)
@given(
    st.lists(
        st.text(st.characters(codec="utf-8"), min_size=1, max_size=6) | st.text("'\"\\#\n ]=", min_size=1),
        min_size=2,
        max_size=2,
    )
)
def test_the_profile_is_valid_whatever_the_columns_are_called(names):
    first, second = (f"{name}q{index}" for index, name in enumerate(names))
    rows = PLAIN.head(200).with_columns(damage=either(col("game_id") < 7003, 0, "damage"))
    table = table_of(rows.rename({"damage": first, "opponent": second}))
    assert table.frame.select("^stat:.*$").to_series(-1).null_count() == 30


CELLS = st.sampled_from(
    [None, "0", "1", "2", "-3", "0.5", "W", "L", "a", "b", "Total", "all", "2024-01-31", "3-1", "1e300"]
)
NAMES = st.sampled_from(
    ["player", "id", "team", "game", "date", "result", "wins", "games", "minutes", "role", "mode", "kills", "score", ""]
)


@given(
    st.integers(0, 24).flatmap(
        lambda n: st.dictionaries(
            NAMES, st.lists(CELLS, min_size=1, max_size=3).map(lambda cells: (cells * n)[:n]), min_size=1
        )
    )
)
def test_any_table_gives_a_profile_or_our_own_error(columns):
    rows = pl.DataFrame(columns, dict.fromkeys(columns, pl.String))
    try:
        profile = pw.guess_profile(rows)
    except pw.InputError:
        return
    assert profile.stats


@pytest.mark.parametrize(
    ("folder", "wanted", "leaks", "stars"),
    [
        ("wnba", ["points", "rebounds"], ["plus_minus", "team_score", "jersey"], {"A'ja Wilson", "Breanna Stewart"}),
        ("cod", ["kills", "damage dealt"], ["+/-", "snd survives", "match id"], {"Simp", "Octane"}),
        ("r6", ["kills", "deaths"], ["losess", "wins", "xp"], set()),
        ("lol/golgg", ["Kills", "GD@15"], ["Victory", "Game ID"], {"Chovy", "Keria"}),
    ],
)
def test_real_exports_need_no_edits(tmp_path, folder, wanted, leaks, stars):
    (tmp_path / "game.toml").write_text(run("init", real(folder)).out)
    formulas = load_profile(tmp_path / "game.toml").stats.values()
    assert "score" not in formulas
    assert [name for name in wanted + leaks if any(name in formula for formula in formulas)] == wanted
    board = run("score", real(folder), "--profile", tmp_path / "game.toml").table
    assert stars <= set(board.sort("adjusted", descending=True)["name"][:5])


def test_input_that_a_built_in_profile_reads_gets_that_profile():
    path = real("lol/oracle-copies/2021_jan_117col.csv.gz")
    assert pw.guess_profile(path) == load_profile("lol")
    assert "--profile is not needed" in run("init", path).out


def test_a_prefix_does_not_hide_what_a_column_is():
    rows = PLAIN.with_columns((25 + 4 * NOISE).round().alias("stats.minutes"))
    assert pw.guess_profile(rows).columns.duration == "stats.minutes"


def test_double_spaces_and_a_not_out_star_change_nothing():
    rows = PLAIN.with_columns(
        player=either(NOISE > 1, col("player").str.replace(" ", "  "), col("player")),
        kills=col("kills").cast(str) + either(NOISE > 0, pl.lit("*"), pl.lit("")),
    )
    assert table_of(rows).frame.equals(table_of(PLAIN).frame)


def test_one_bad_date_costs_neither_the_column_nor_the_scores():
    table = table_of(PLAIN.with_columns(PLAIN["date"].clone().scatter(500, "2024-06-12T17.32")))
    assert (table.profile.lenient, table.frame["date"].count() >= 899) == (("date",), True)


def test_a_slip_outside_the_sample_is_found_by_trying_the_profile(monkeypatch):
    rows = box_scores(300).drop("own", "other")
    copy = rows[1500].with_columns(kills=col("kills") + 1)
    rows = pl.concat([rows[:1600], copy, rows[1600:]])
    monkeypatch.setattr(sheet, "_MOST_ROWS", 1000)
    table = table_of(rows.with_columns(rows["deaths"].cast(str).scatter(1700, "x")))
    assert (table.profile.lenient, table.left_out) == (("deaths",), {"in copies that disagree": 2})


def test_results_alone_get_a_profile():
    guessed = guess(ROWS.select("game_id", "date", "team", "player", "result"))
    assert (guessed.profile().stats, "`rate` works" in guessed.doubts[0]) == ({}, True)


@pytest.mark.parametrize(
    ("name", "star"),
    [
        ("apifootball", "Mohamed Salah"),
        ("beachvolley", "April Ross"),
        ("cartola", "Ricardo Goulart"),
        ("valorant", "TenZ"),
    ],
)
def test_published_exports_need_no_edits(name, star):
    table = table_of(real(f"sports/{name}/published"))
    assert star in pw.fit(table).score(table).sort("adjusted", descending=True, nulls_last=True)["name"][:10]
