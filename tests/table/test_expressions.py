"""Profiles' expressions, and the rules for which rows count."""

from datetime import datetime

import polars as pl
import pytest

import pullweight as pw
from tests.support import profile_for

ROWS = pl.DataFrame(
    {
        "player": list("pqrstu"),
        "win": [1, 1, 1, 0, 0, 0],
        "game": [1] * 6,
        "team": list("AAABBB"),
        "role": ["top", "bot", "Support", "support", "top", "bot"],
        "k": [1, 4, 0, 2, None, 6],
        "d": [2, 0, 0, 1, 5, 3],
        "k/d": [9.0] * 6,
        "Earned GPM": [10, 20, 30, 40, 50, 60],
    }
)


def values(expression, rows=ROWS):
    profile = profile_for(game="game", team="team", role="role", partners=[["bot", "support"]])
    return pw.read(rows, profile=profile | {"stats": {"x": expression}}).frame["stat:x"].to_list()


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("k/d", [9] * 6),
        ("earned_gpm", [10, 20, 30, 40, 50, 60]),
        ('"earned gpm" / 10 + "k/d"', [10, 11, 12, 13, 14, 15]),
        ("(k) / d", [0.5, None, None, 2, None, 2]),
        ("-d + 2 * (d - 1) - 1/2", [-0.5, -2.5, -2.5, -1.5, 2.5, 0.5]),
        ("LEAST(k, d)", [1, 0, 0, 1, None, 3]),
        ("greatest(k / d, 1)", [1, None, None, 2, None, 2]),
        ("COALESCE(k, -1) % 4", [1, 0, 0, 2, 3, 2]),
        ("NULLIF(d, 0)", [2, None, None, 1, 5, 3]),
        ("SQRT(d - 1) > 0", [1, None, None, 0, 1, 1]),
        ("ROUND(POWER(d, 2) / 2) + ABS(-1)", [3, 1, 1, 2, 14, 6]),
        ("CASE WHEN role = 'SUPPORT' THEN 0 WHEN k IS NULL THEN 7 ELSE d END", [2, 0, 0, 0, 7, 3]),
        ("CASE team WHEN 'A' THEN d END", [2, 0, 0, None, None, None]),
        ("role NOT IN ('top', 'bot') OR d BETWEEN 3 AND 5 AND NOT win", [0, 0, 1, 1, 1, 1]),
        ("team || d = 'a2'", [1, 0, 0, 0, 0, 0]),
        ("OPPONENT(d)", [5, 3, 1, 0, 2, 0]),
        ("PARTNER(k)", [None, 0, 4, 6, None, 2]),
        ("OPPONENT(PARTNER(player)) = 'u'", [None, 0, 1, 0, None, 0]),
        ("TEAM_SUM(k)", [5, 5, 5, None, None, None]),
        ("OPPONENTS_SUM(d) - TEAM_MEAN(d) * 3 + GAME_SUM(1)", [13, 13, 13, -1, -1, -1]),
        ("TEAM_SUM(OPPONENT(d) - TEAM_MEAN(d) * 3)", [3, 3, 3, -25, -25, -25]),
        ("SPLIT_PART(d || ' - ' || team, '-', 1) + 1", [3, 1, 1, 2, 6, 4]),
        ("SPLIT_PART(d || ' - ' || team, '-', 2) = 'b'", [0, 0, 0, 1, 1, 1]),
        ("3", [3] * 6),
        ("1e308 * 10 + d", [None] * 6),
    ],
)
def test_expression(expression, expected):
    assert values(expression) == expected


def test_there_is_no_opponent_where_a_role_is_not_one_against_one():
    rows = ROWS.with_columns(role=pl.Series(["top", "top", "mid", "mid", "mid", "bot"]))
    assert values("OPPONENT(d)", rows) == [None] * 6


@pytest.mark.parametrize(
    "expression",
    [
        "(SELECT 1 FROM read_csv('scores.csv'))",
        "k IN (SELECT k FROM t)",
        "SUM(k) OVER (PARTITION BY team)",
        "AVG(k)",
        "__import__('os')",
        "k; k",
        "k -- comment",
        "k +",
        "'text'",
        "ABS(k, d)",
        "(" * 100 + "k" + ")" * 100,
        "k" + " + k" * 500,
        "CASE " * 12 + "k" + " WHEN 1 THEN 1 WHEN 2 THEN 2 WHEN 3 THEN 3 END" * 12,
        "SPLIT_PART(role, team, 1)",
        "NULLIF(" * 25 + "k" + ", 1)" * 25,
    ],
)
def test_anything_else_is_refused(expression):
    with pytest.raises(pw.ProfileError):
        values(expression)


def test_a_missing_column_is_named_with_the_nearest_one():
    with pytest.raises(pw.InputError, match=r"'earnd_gpm'.*Did you mean 'Earned GPM'"):
        values("k + earnd_gpm")


def test_rows_are_left_out_and_counted_by_their_first_fault():
    rows = pl.concat([ROWS, ROWS.head(2)]).with_columns(pl.col("player").replace("u", None))
    table = pw.read(rows, profile=profile_for("d", game="game", keep="k > 0"))
    assert table.frame["player"].to_list() == ["p", "q", "s"]
    assert table.left_out == {"without k > 0": 2, "repeated player and game": 2, "with no player": 1}


def test_impossible_totals_are_left_out():
    rows = pl.DataFrame({"player": [1, 2, 3, 4], "win": [3, 0, 9, 1], "n": [4, 0, 5, None], "k": [10, 0, 1, 1]})
    table = pw.read(rows, profile=profile_for("k", games="n"))
    assert table.frame.select("outcome", "games", "stat:k").rows() == [(3, 4, 10)]
    assert sum(table.left_out.values()) == 3


def test_the_outcome_can_come_from_the_teams_totals():
    profile = profile_for("k", game="game", team="team", outcome="TEAM_SUM(d) > OPPONENTS_SUM(d)")
    assert pw.read(ROWS, profile=profile).frame["outcome"].to_list() == [0, 0, 0, 1, 1, 1]


def test_a_team_typed_in_another_case_is_the_same_team():
    assert values("TEAM_SUM(d)", ROWS.with_columns(team=pl.Series(list("aAABBb")))) == [2, 2, 2, 9, 9, 9]


def test_totals_read_as_games_are_refused():
    with pytest.raises(pw.InputError, match="set `games`"):
        pw.read(ROWS.with_columns(win=7), profile=profile_for("k"))


def test_filters_are_or_within_a_column_and_and_across_and_name_any_input_column():
    table = pw.read(ROWS, profile=profile_for("k"))
    chosen = table.filter({"ROLE": ["support", "Top"], "d": [0, 5.0]})
    assert chosen.frame["player"].to_list() == ["r", "t"]
    assert len(chosen.filter({"team": "B"})) == 1
    with pytest.raises(pw.InputError, match=r"No row has role = 'suport'\. Did you mean"):
        len(table.filter({"role": "suport"}))
    with pytest.raises(pw.UsageError, match="no column 'rol'"):
        table.filter({"rol": "top"})


def test_an_input_column_is_read_at_most_once_more_for_filters(tmp_path):
    ROWS.write_csv(tmp_path / "rows.csv")
    table = pw.read(tmp_path / "rows.csv", profile=profile_for("k", team="team"))
    assert len(table.filter({"role": "top"})) == 2
    (tmp_path / "rows.csv").unlink()
    assert (len(table.filter({"role": "bot"})), len(table.filter({"team": "A"})), len(table)) == (2, 3, 6)


def test_dates_are_inclusive_and_in_utc():
    times = [datetime(2024, 1, day, hour, 59) for day in (1, 2, 3) for hour in (0, 23)]
    table = pw.read(ROWS.with_columns(date=pl.Series(times)), profile=profile_for("k", date="date"))
    assert table.filter(since="2024-01-02", until="2024-01-02").frame["player"].to_list() == ["r", "s"]
    assert table.filter(since="2024-01-03T23:00+05:00").frame["player"].to_list() == ["u"]
    with pytest.raises(pw.UsageError, match="not a date"):
        table.filter(since="01/02/2024")


def test_a_filter_leaves_the_rest_of_a_game_in_view():
    profile = profile_for(game="game", team="team") | {"stats": {"x": "TEAM_SUM(d)"}}
    assert pw.read(ROWS, profile=profile).filter({"player": "s"}).frame["stat:x"].to_list() == [9]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("SEASON(day, 8)", ["1999-00", "2000-01"]),
        ("SEASON(day, 1)", ["2000", "2000"]),
        ("INITCAP(REGEXP_REPLACE(player, '^(.+)_(.+)$', '$2 $1'))", ["Ann Lee", "Bo"]),
    ],
)
def test_seasons_and_names_are_worked_out_as_text(expression, expected):
    rows = {"player": ["lee_ann", "bo"], "win": [1, 0], "k": [1, 2], "day": ["2000-07-31", "2000-08-01"]}
    assert pw.read(rows, profile=profile_for("k", period=expression)).frame["period"].to_list() == expected


@pytest.mark.parametrize(
    "expression", ["SEASON(k, 13)", "REGEXP_REPLACE(role, '(', '')", "REGEXP_REPLACE(role, '(.*)', '$1$1')"]
)
def test_a_wrong_month_or_pattern_is_refused(expression):
    with pytest.raises(pw.ProfileError, match=r"SEASON takes|regular expression|short replacement"):
        pw.read(ROWS, profile=profile_for("k", period=expression))
