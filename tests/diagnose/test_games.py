"""How `init` tells games, sides and seasons, and which rows are no player's whole game."""

import polars as pl
import pytest
import xlsxwriter
from polars import col

import pullweight as pw
from tests.diagnose.box_scores import (
    FIGURES,
    FIXTURES,
    HOME,
    NOISE,
    PLAIN,
    ROWS,
    WON,
    either,
    expected,
    lines,
    table_of,
)


@pytest.mark.parametrize(
    "rows",
    [
        PLAIN.drop("game_id"),
        PLAIN.with_columns(home_team=either(HOME, "team", "opponent")).drop("game_id", "opponent"),
        PLAIN.with_columns(match_id=col("game_id") // 6, map=col("game_id") % 6).drop("game_id", "date"),
    ],
    ids=["date and teams", "date and host", "match and map"],
)
def test_games_are_found_without_a_game_id(rows):
    games = table_of(rows.sample(fraction=1, shuffle=True, seed=0)).frame["game"]
    assert games.unique_counts().to_list() == [10] * 90


@pytest.mark.parametrize(
    "extra",
    [
        PLAIN.filter(col("role") == "mid").with_columns(player=pl.lit("Team Totals"), kills=50 + col("kills")),
        PLAIN.filter(col("role") == "mid").with_columns(player="team"),
        PLAIN.filter(col("role") == "mid").with_columns(col("player") + " Jr", minutes=0).drop(FIGURES),
        PLAIN.filter(col("role") == "mid").with_columns(col("player") + " Jr").drop(FIGURES),
        PLAIN.with_columns(half=pl.lit("first"), kills=col("kills") // 2),
    ],
    ids=["totals", "named after the team", "no minutes", "no figures", "a breakdown"],
)
def test_rows_that_are_not_a_players_game_are_left_out(extra):
    usual = {"half": pl.lit("all"), "minutes": (30 + 4 * NOISE).round()}
    rows = PLAIN.with_columns(**{name: value for name, value in usual.items() if name in extra})
    table = table_of(pl.concat([extra, rows], how="diagonal_relaxed"))
    assert table.frame["stat:kills"].to_list() == PLAIN["kills"].to_list()


SHORT = {name: col(name).str.slice(5) for name in ("team", "opponent")}


@pytest.mark.parametrize(
    "columns",
    [
        {"matchup": SHORT["team"] + either(HOME, pl.lit(" vs. "), pl.lit(" @ ")) + SHORT["opponent"]},
        {"country": col("team"), "opposition": "v " + col("opponent")},
        {"club": either(NOISE > 1, col("team").str.to_uppercase(), col("team")), "against": col("opponent")},
    ],
)
def test_teams_are_paired_up_however_they_are_written(columns):
    rows = PLAIN.with_columns(**columns).drop("game_id", "team", "opponent").sample(fraction=1, shuffle=True, seed=0)
    table = table_of(rows).frame
    assert (table["game"].unique_counts().to_list(), table["team"].n_unique()) == ([10] * 90, 6)


def test_each_file_or_sheet_can_be_one_game(tmp_path):
    games = PLAIN.head(60).drop("date").partition_by("game_id", include_key=False)
    with xlsxwriter.Workbook(tmp_path / "season.xlsx") as book:
        for number, game in enumerate(games):
            game.write_csv(tmp_path / f"{number}.csv")
            game.write_excel(book)
    for source in (tmp_path / "season.xlsx", tmp_path / "*.csv"):
        table = table_of(source)
        assert table.profile.columns.game == "input_name"
        assert table.frame["game"].unique_counts().to_list() == [10] * 6
    assert len(pw.read(tmp_path / "0.csv", profile=pw.guess_profile(tmp_path / "*.csv"))) == 10


def test_a_fixture_that_recurs_is_no_series():
    host = either(HOME, col("team"), col("opponent")) + " v " + either(HOME, col("opponent"), col("team"))
    assert pw.guess_profile(PLAIN.with_columns(match=host)).columns.series is None


def test_of_a_match_and_its_maps_the_rows_with_a_result_are_kept():
    rows = PLAIN.filter(col("result") != "D").with_columns(kind=pl.lit("map"), winner=either(WON, "team", "opponent"))
    whole = rows.with_columns(kind=pl.lit("overall"), winner=None, kills=2 * col("kills"))
    table = table_of(pl.concat([rows, whole], how="vertical_relaxed").drop("result"))
    assert table.frame["stat:kills"].to_list() == rows["kills"].to_list()


@pytest.mark.parametrize(
    ("start", "seasons"), [("2021-03-01", ["2021", "2022"]), ("2021-09-01", ["2021-22", "2022-23"])]
)
def test_seasons_follow_from_the_dates(start, seasons):
    game = col("game_id") - 7000
    days = pl.duration(days=game % 45 * 5 + game // 45 * 365)
    periods = table_of(PLAIN.with_columns(date=pl.lit(start).str.to_date() + days)).frame["period"]
    assert periods.to_list() == [seasons[0]] * 450 + [seasons[1]] * 450


def test_an_at_sign_marks_the_away_side():
    rows = ROWS.select("game_id", "team", "player", "result", *FIGURES, where=pl.when(~HOME).then(pl.lit("@")))
    assert table_of(rows).frame["side"].to_list() == ROWS["side"].to_list()


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (
            ROWS.select("game_id", "team", "result", *FIGURES, participantId=col("slot") + 5 * HOME),
            "only numbers the seats",
        ),
        (
            pl.concat(ROWS.select("date", "team", "player", "result", *FIGURES, minute=n) for n in (9, 70)),
            "what a row is",
        ),
        (
            ROWS.select("game_id", "player", *FIGURES, Swing=either(col("kills") > 4, pl.lit("Yes"), pl.lit("No"))),
            "who won",
        ),
    ],
)
def test_seats_events_and_flags_make_no_leaderboard(rows, message):
    with pytest.raises(pw.InputError, match=message):
        pw.guess_profile(rows)


def test_rows_for_parts_of_a_game_are_refused():
    halves = pl.concat(ROWS.with_columns(half=half, kills=col("kills") + half) for half in (1, 2))
    with pytest.raises(pw.InputError, match=r"several for one 'game_id'\. Candidates: .*'half'"):
        pw.guess_profile(halves.drop("round"))


def test_kicks_without_a_game_are_events_too():
    kicks = ROWS.select("player", "result", *FIGURES, quarter=col("kills") % 4 + 1)
    with pytest.raises(pw.InputError, match="each seems to be a part of a game"):
        pw.guess_profile(kicks)


@pytest.mark.parametrize("title", ["{0} {2}-{3} {1}", "{0} vs {1}"])
def test_a_games_title_names_its_teams(title):
    games = {
        game: (title.format(*rest), "{2}-{3}".format(*rest)) for game, *rest in FIXTURES.drop("date", "round").rows()
    }
    match, score = (pl.Series([games[game][part] for game in ROWS["game_id"]]) for part in (0, 1))
    rows = ROWS.select("date", "team", "player", *FIGURES, match=match, **({"score": score} if "vs" in title else {}))
    assert lines(table_of(rows)) == expected(ROWS)
