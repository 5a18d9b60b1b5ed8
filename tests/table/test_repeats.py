from datetime import date

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import pullweight as pw
from tests.table.hoops import PROFILE, saved, season, stream, with_cell, with_columns

NO_GAME, BARE = with_columns(game=None), with_columns(game=None, date=None)


def read(*sources, profile=PROFILE):
    return pw.read(*sources, profile=profile)


def assert_same_rows(table, rows, profile=PROFILE):
    expected = read(rows, profile=profile).frame
    assert_frame_equal(*(each.cast(pl.String) for each in (table.frame, expected)), check_row_order=False)


def test_ids_that_restart_each_season_are_different_games(either_way):
    table = read(pl.concat([season(2023), season(2024, seed=1)]))
    assert (len(table), table.frame["game"].n_unique()) == (720, 120)
    assert table.frame["game"].gather([0, 360]).to_list() == ["1 (2023-01-02)", "1 (2024-01-02)"]


def test_one_players_log_with_restarting_ids_keeps_equal_lines():
    line = season()[:1]
    assert len(read(pl.concat([line, line.with_columns(date=date(2023, 1, 2))]))) == 2


@pytest.mark.parametrize("key", ["period", "league"])
def test_ids_that_restart_in_each_period_or_league(key):
    rows = pl.concat([season().with_columns(which=pl.lit("x")), season(seed=1).with_columns(which=pl.lit("y"))])
    for profile in (with_columns(**{key: "which"}), with_columns(date=None, **{key: "which"})):
        assert read(rows, profile=profile).frame["game"].n_unique() == 120


def test_teams_from_two_leagues_play_one_game():
    table = read(season(), profile=with_columns(league="team"))
    assert table.frame["game"].n_unique() == 60


def test_identical_copies_and_those_that_lack_values_are_dropped(either_way, tmp_path):
    rows = season()
    files = saved(tmp_path, a=rows, b=rows[100:200], c=rows[:50].with_columns(points=None).reverse())
    for order in (files, files[::-1]):
        table = read(order)
        assert_same_rows(table, rows)
        assert table.left_out == {"repeated player and game": 150}


def test_copies_that_disagree_are_refused_with_their_places(either_way, tmp_path):
    files = saved(tmp_path, games=season(), fixes=with_cell(season(), 200, points=3)[200:201])
    for order in (files, files[::-1]):
        with pytest.raises(pw.InputError, match=r"game '34'.*'points'.*fixes.csv, row 2 and .*games.csv, row 202"):
            read(order)


def test_a_game_copied_under_another_date_is_not_doubled():
    rows = season()
    with pytest.raises(pw.InputError, match="disagree in 'date'"):
        read(pl.concat([rows, rows[:6].with_columns(date=date(2024, 2, 1))]))


def test_a_profile_can_name_corrections_or_leave_conflicts_out(either_way):
    fixed = with_cell(season(), 200, points=3)
    rows = pl.concat([fixed[200:201].with_columns(fix=1), season().with_columns(fix=0)])
    assert_same_rows(read(rows, profile=PROFILE | {"corrections": "fix = 1"}), fixed)
    assert read(rows, profile=PROFILE | {"conflicts": "leave out"}).left_out == {"in copies that disagree": 2}


def test_a_line_copied_under_the_other_team_stays_with_the_players_own(either_way):
    rows = season()
    losers, winners = rows[-6:-3], rows[-3:]
    misplaced = winners.with_columns(team=pl.lit(losers["team"][0]), win=pl.lit(0, pl.Int64))
    for order in ([misplaced, rows], [rows, misplaced]):
        assert_same_rows(read(pl.concat(order)), rows)


def test_namesakes_on_opposing_teams_are_two_players(either_way):
    rows = season().with_columns(pl.col("player").replace({"A0x": "Sam", "B0x": "Sam"}))
    expected = season().with_columns(pl.col("player").replace({"A0x": "Sam (A)", "B0x": "Sam (B)"}))
    assert_same_rows(read(rows), expected)


@pytest.mark.parametrize("profile", [PROFILE, with_columns(team=None)])
def test_a_name_in_two_letter_cases_is_one_player(either_way, profile):
    shouted = (
        pl.when(pl.col("game") > 45)
        .then(pl.col("player", "team").str.to_uppercase())
        .otherwise(pl.col("player", "team"))
    )
    assert_same_rows(read(season().with_columns(shouted), profile=profile), season(), profile)


def test_two_people_whose_names_differ_by_case_stay_apart(either_way):
    rows = season().with_columns(pl.col("player").replace({"A0x": "knight", "B0x": "Knight", "C0x": "bo", "C1x": "Bo"}))
    assert read(rows).frame["player"].n_unique() == 12


def test_totals_of_names_that_differ_by_case():
    rows = pl.DataFrame({"p": ["Ana", "ana", "Bo", "bo"], "map": list("xyxx"), "n": 9, "w": 4, "k": [1, 2, 3, 4]})
    profile = {"columns": {"player": "p", "outcome": "w", "games": "n", "cohort": "map"}, "stats": {"k": "k"}}
    assert read(rows, profile=profile).frame["player"].to_list() == ["Ana", "Ana", "Bo", "bo"]


@pytest.mark.parametrize("profile", [NO_GAME, BARE], ids=["dated", "undated"])
def test_exports_that_overlap_without_a_game_id_count_once(profile, tmp_path):
    rows = season().with_columns(pl.col("minutes") + pl.int_range(pl.len()) % 59 / 60)
    files = saved(tmp_path, a=rows[:240], b=rows[120:])
    for order in (files, files[::-1]):
        assert_same_rows(read(order, profile=profile), rows, profile)


def test_equal_lines_that_come_by_chance_stay(tmp_path):
    rows = season().with_columns(pl.col("points") // 8, pl.col("boards") // 4, minutes=30)
    assert len(read(saved(tmp_path, a=rows[:180], b=rows[180:]), profile=BARE)) == len(read(rows, profile=BARE)) == 360


def test_an_overlap_that_chance_hides_is_refused(tmp_path):
    rows = season().with_columns(minutes=30)
    with pytest.raises(pw.InputError, match=r"overlap.*a.csv, row.*set `game`"):
        read(saved(tmp_path, a=rows, b=rows), profile=BARE)


def test_a_changed_row_in_overlapping_exports_is_refused(tmp_path):
    files = saved(tmp_path, a=season()[:240], b=with_cell(season(), 130, points=1)[120:])
    with pytest.raises(pw.InputError, match=r"a.csv, row 132 and .*b.csv, row 12 are one player's"):
        read(files, profile=NO_GAME)


def test_streamed_totals_that_overlap_are_refused(monkeypatch, tmp_path):
    stream(monkeypatch)
    monkeypatch.setattr("pullweight.table.loose_rows._ONE_PLAYER_IN", 2)
    rows = pw.simulate.tank_totals(players=200, tanks=5, tanks_per_player=3)
    assert len(read(saved(tmp_path, a=rows.rows[:300], b=rows.rows[300:]), profile=rows.profile)) == 600
    with pytest.raises(pw.InputError, match="overlap"):
        len(read(saved(tmp_path, a=rows.rows[:400], b=rows.rows[300:]), profile=rows.profile))


def test_rows_whose_game_is_cut_are_marked():
    profile = PROFILE | {"stats": {"share": "points / TEAM_SUM(points)"}}
    whole = read(season(), profile=profile)
    assert not whole.frame["incomplete:"].any()
    assert (
        read(season()[:5], profile=profile).within(whole.limits).frame["incomplete:"].to_list()
        == [False] * 3 + [True] * 2
    )

    game = pw.simulate.league(games=1).rows
    assert not pw.read(game).frame["incomplete:sheep"].any()
    assert pw.read(game[:5]).frame["incomplete:sheep"].all()
