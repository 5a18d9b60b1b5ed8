import logging
from datetime import date

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import pullweight as pw
from pullweight.table.extremes import Extremes
from pullweight.table.stray_dates import stray_days
from tests.support import WNBA_PROFILE, real
from tests.table.hoops import PROFILE, saved, season, stream, with_cell, with_columns


@pytest.mark.parametrize("slip", [2121, 210, 9999999, -999])
@pytest.mark.parametrize("profile", [PROFILE, with_columns(game=None)], ids=["games", "no game id"])
def test_a_slip_counts_as_missing_and_is_named(either_way, slip, profile, tmp_path, caplog):
    rows = with_cell(season(), 204, points=slip)
    files = saved(tmp_path, a=rows[:180], b=rows[180:])
    with caplog.at_level(logging.INFO, "pullweight"):
        table = pw.read(files, profile=profile)
        expected = pw.read(with_cell(rows, 204, points=None), profile=profile)
        assert_frame_equal(table.frame.cast(pl.String), expected.frame.cast(pl.String))
    assert table.set_aside.select("where", "column", "value").rows() == [(f"{files[1]}, row 26", "points", str(slip))]
    assert caplog.text.count("b.csv, row 26, column 'points'") == 1


def test_slips_do_not_hide_behind_one_another():
    rows = with_cell(with_cell(with_cell(season(), 1, points=2121), 50, points=1919), 99, points=9999999)
    assert sorted(pw.read(rows, profile=PROFILE).set_aside["value"]) == ["1919", "2121", "9999999"]


def test_a_record_stays():
    best = season()["points"].max()
    assert pw.read(with_cell(season(), 7, points=2 * best), profile=PROFILE).set_aside.is_empty()


@pytest.mark.parametrize("shape", ["poisson", "lognormal", "rare", "signed", "mostly 90"])
@pytest.mark.parametrize("size", [30, 300, 30_000])
def test_real_shapes_lose_almost_nothing(shape, size):
    random = np.random.default_rng(size)
    draw = {
        "poisson": lambda: random.poisson(0.3, size),
        "lognormal": lambda: random.lognormal(5, 0.8, size),
        "rare": lambda: random.exponential(900, size) * (random.random(size) < 0.2),
        "signed": lambda: random.standard_t(8, size) * 700,
        "mostly 90": lambda: np.where(random.random(size) < 0.9, 90, random.integers(1, 90, size)),
    }[shape]
    samples = [draw().astype(float) for _ in range(40)]
    limits = [Extremes.of(values).limits() for values in samples]
    assert (
        sum(values.min() < low or values.max() > high for values, (low, high) in zip(samples, limits, strict=True)) <= 1
    )


@given(st.lists(st.floats(-1e6, 1e6) | st.integers(0, 9).map(float), max_size=200), st.integers(0, 200))
def test_limits_do_not_depend_on_how_the_values_were_divided(values, cut):
    values = np.array(values)
    assert Extremes.of(values[cut:]).joined(Extremes.of(values[:cut])).limits() == Extremes.of(values).limits()


def test_a_slip_does_not_reach_team_mates():
    profile = PROFILE | {"stats": {"share": "points / TEAM_SUM(points)", "boards": "boards"}}
    shares = pw.read(with_cell(season(), 0, points=2121), profile=profile).frame["stat:share"]
    assert shares[:4].is_null().to_list() == [True, True, True, False]


def test_a_profile_can_state_limits():
    rows = with_cell(with_cell(season(), 0, points=2121), 1, boards=31)
    table = pw.read(rows, profile=PROFILE | {"limits": {"Points": [0, 5000], "boards": [0, 30]}})
    assert table.set_aside["value"].to_list() == ["31"]
    with pytest.raises(pw.ProfileError, match="'pints', which is not a column"):
        pw.read(rows, profile=PROFILE | {"limits": {"pints": [0, 1]}})


def test_one_game_is_judged_by_the_limits_of_a_model(either_way):
    limits, game = pw.read(season(), profile=PROFILE).limits, with_cell(season(seed=1)[:6], 2, points=2121)
    alone = pw.read(game, profile=PROFILE)
    assert alone.set_aside.is_empty()
    assert alone.within(limits).frame["stat:points"].is_null().arg_true().to_list() == [2]
    assert alone.filter({"player": game["player"][2]}).within(limits).frame["stat:points"].to_list() == [None]


def test_a_column_in_another_unit_is_refused():
    limits = pw.read(season(), profile=PROFILE).limits
    with pytest.raises(pw.InputError, match=r"360 values of 'minutes'.*unit"):
        pw.read(season().with_columns(pl.col("minutes") * 60), profile=PROFILE).within(limits)


def test_slips_in_totals(either_way):
    totals = pw.simulate.tank_totals(players=200, tanks=3, tanks_per_player=2)
    career = totals.rows["battles"].arg_max()
    rows = with_cell(totals.rows, career, damage_dealt=totals.rows["damage_dealt"][career] * 100)
    table = pw.read(with_cell(rows, 3, battles=999_999_999), profile=totals.profile)
    assert table.frame["stat:damage_dealt"].null_count() == 1
    assert table.left_out == {"with an impossible number of games": 1}
    assert sorted(table.set_aside["column"]) == ["battles", "damage_dealt"]


def test_a_stream_in_order_of_size_keeps_its_large_values(monkeypatch):
    stream(monkeypatch)
    rows = season(games=100).with_columns(pl.col("points") * pl.when(pl.col("game") > 50).then(40).otherwise(1))
    table = pw.read(rows, profile=with_columns(game=None))
    assert table.frame["stat:points"].null_count() == 0
    assert table.limits["column:points"][1] > rows["points"].max()


@pytest.mark.parametrize("year", [2042, 2004, 2204])
def test_a_game_in_a_mistyped_year_has_no_date(either_way, year):
    rows = season().with_columns(date=pl.when(game=30).then(date(year, 1, 31)).otherwise("date"))
    table = pw.read(rows, profile=PROFILE)
    assert table.frame.filter(pl.col("date").is_null())["game"].to_list() == [30] * 6
    assert table.set_aside.select("where", "value").rows() == [("the table, row 175 (game 30)", f"{year}-01-31")]


def test_one_row_in_a_mistyped_year_takes_its_games_date(either_way):
    table = pw.read(with_cell(season(), 100, date=date(2042, 1, 18)), profile=PROFILE)
    assert_frame_equal(table.frame, pw.read(season(), profile=PROFILE).frame)


def test_a_new_season_and_a_tournament_every_four_years_are_not_strays():
    for days in ([*range(100), 365], [*range(30), *range(1461, 1491), 2922], [*range(20), *range(3000, 3020)]):
        assert not stray_days(np.array(days), np.ones(len(days), int)).any()


def test_the_wnba_has_no_slips_until_one_is_typed(tmp_path):
    assert pw.read(real("wnba"), profile=WNBA_PROFILE).set_aside.is_empty()
    rows = pl.read_csv(real("wnba/player_box_2024.csv.gz"), infer_schema=False)
    slip = (rows["points"] == "21").arg_true()[0]
    boards = [pw.read(with_cell(rows, slip, points=cell), profile=WNBA_PROFILE) for cell in ("2121", None)]
    assert_frame_equal(*(pw.fit(table).score(table) for table in boards))
