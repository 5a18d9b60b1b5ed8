"""`pullweight rate`."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import pullweight as pw
from tests.support import run

ROWS = pw.simulate.league(teams=8, games=150, leagues=2).rows


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("rate") / "games.csv"
    ROWS.write_csv(path)
    return path


def test_the_default_is_a_leaderboard_that_ranks_leagues_which_never_meet_apart(file):
    finished = run("rate", file)
    assert finished.table["rank"].to_list() == list(range(1, 21)) * 2
    assert "each group has ranks of its own" in finished.err
    assert finished.table["rating"].to_list() == pytest.approx(pw.rate(ROWS).players()["rating"].to_list())
    assert "settings learned from games up to" in finished.err
    assert run("rate", file, "--top", 3).table["rank"].to_list() == [1, 2, 3] * 2


def test_per_game_has_a_row_for_each_team(file):
    games = run("rate", file, "--per", "game", "--tune-until", "2024-01-20").table
    assert games.height == 300
    assert {"game", "date", "team", "win_probability", "outcome"} <= set(games.columns)


def test_filters_choose_who_is_shown_and_leave_the_ratings_alone(file):
    whole, some = run("rate", file).table, run("rate", file, "--where", "role=mid").table
    assert_frame_equal(some, whole.filter(role="mid"))
    assert_frame_equal(run("rate", file, "--where", f"name={whole['name'][7]}").table, whole[7])
    games = run("rate", file, "--per", "game").table
    chosen = run("rate", file, "--per", "game", "--where", "team=Mesa", "--since", "2024-01-15").table
    assert_frame_equal(chosen, games.filter(pl.col("date") >= "2024-01-15", team="Mesa"))


def test_until_gives_earlier_ratings(file):
    early = ROWS.filter(pl.col("date") < pl.date(2024, 1, 16))
    players = run("rate", file, "--until", "2024-01-15").table
    assert players["rating"].to_list() == pytest.approx(pw.rate(early).players()["rating"].to_list())


def test_a_players_history_and_the_leagues_can_be_shown(file):
    assert run("rate", file, "--player", "amberfox").table.height == ROWS.filter(player_name="AmberFox").height
    assert run("rate", file, "--per", "history").table.height == ROWS.height
    assert run("rate", file, "--per", "league").table["players"].to_list() == [20, 20]


def test_a_team_and_its_players_give_the_same_forecast(file):
    names = ", ".join(ROWS.filter(team="Mesa")["player_name"].unique())
    by_team, by_names = (run("rate", file, "--lineup", each, "--against", "Summit").table for each in ("mesa", names))
    assert by_team["win_probability"].to_list() == pytest.approx(by_names["win_probability"].to_list())
    assert by_team["win_probability"].sum() == pytest.approx(1)


def test_teams_series_and_swaps_are_as_in_python(file):
    ratings = pw.rate(ROWS)
    leaving, joining = (ROWS.filter(team=team, role="mid")["player_name"][0] for team in ("Mesa", "Summit"))
    twins = {
        ("--per", "team", "--sort", "form", "--min-games", 5): ratings.teams(sort="form", min_games=5),
        ("--team", "mesa"): ratings.team_history("Mesa"),
        ("--lineup", "Mesa", "--against", "Summit", "--best-of", 5): ratings.series("Mesa", "Summit", best_of=5),
        ("--lineup", "Mesa", "--swap", f"{leaving} = {joining}"): ratings.swap("Mesa", {leaving: joining}),
    }
    for options, twin in twins.items():
        table, figures = (
            run("rate", file, *options).table,
            pl.selectors.float() - pl.selectors.by_name("outcome", require_all=False),
        )
        assert table.columns == twin.columns
        assert_frame_equal(table.select(figures), twin.select(figures))
        assert "─" in run("rate", file, *options, terminal=True).out


def test_a_state_needs_no_files(file, tmp_path):
    state = tmp_path / "state.json"
    assert run("rate", file, "--save", state).code == 0
    for options in ([], ["--player", "AmberFox"], ["--per", "team", "--where", "team=mesa"]):
        assert run("rate", "--state", state, *options).out == run("rate", file, *options).out != ""
    assert "needs their files" in run("rate", "--state", state, "--per", "game").err
    assert "Give the files" in run("rate").err


def test_a_state_can_be_continued_in_place(file, tmp_path):
    state, tuning = tmp_path / "state.json", ("--tune-until", "2024-01-15")
    assert run("rate", file, *tuning, "--until", "2024-01-25", "--save", state).code == 0
    for _ in range(2):
        assert run("rate", file, "--state", state, "--save", state).out == run("rate", file, *tuning).out


@pytest.mark.parametrize("per", ["player", "team", "game", "history", "league"])
def test_a_terminal_gets_a_table(file, per):
    finished = run("rate", file, "--per", per, terminal=True)
    assert finished.code == 0
    assert "─" in finished.out


def test_a_terminal_shows_the_latest_games_first(file):
    shown = run("rate", file, "--player", "amberfox", "--top", 1, terminal=True).out
    assert f"{ROWS.filter(player_name='AmberFox')['date'].max():%F}" in shown


@pytest.mark.parametrize("terminal", [False, True])
def test_retired_players_are_ranked_last(tmp_path, terminal):
    rows = ROWS.with_columns(league=pl.lit("one"))
    best = pw.rate(rows).players().row(0, named=True)
    path, old = tmp_path / "games.csv", (pl.col("team") == best["team"]).any().over("game_id")
    rows.with_columns(date=pl.when(old).then(pl.col("date").dt.offset_by("-400d")).otherwise("date")).write_csv(path)
    finished = run("rate", path, "--top", 35, terminal=terminal)
    assert finished.out
    assert best["name"] not in finished.out
    assert "5 players with no game for a year" in finished.err


def test_a_file_of_corrections_is_enough_beside_a_state(file, tmp_path):
    state, tuning, game = (
        tmp_path / "state.json",
        ("--tune-until", "2024-01-15"),
        pl.col("game_id") == ROWS["game_id"][50],
    )
    ROWS.with_columns(win=pl.when(game).then(1 - pl.col("win")).otherwise("win")).write_csv(tmp_path / "wrong.csv")
    ROWS.filter(game).write_csv(tmp_path / "fix.csv")
    assert run("rate", tmp_path / "wrong.csv", *tuning, "--save", state).code == 0
    finished = run("rate", tmp_path / "fix.csv", "--state", state)
    assert finished.out == run("rate", file, *tuning).out
    assert "0 new games and 1 corrected one" in finished.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--lineup", "Mesa"], "both --lineup and --against"),
        (["--lineup", "Mesa", "--against", "Sumit"], "Did you mean 'Summit'"),
        (["--lineup", "AmberFox", "--against", "Summit"], "No team plays with 1 player"),
        (["--best-of", "3"], "both --lineup and --against"),
        (["--lineup", "Mesa", "--swap", "AmberFox"], "takes OUT=IN"),
        (["--per", "game", "--min-games", "5"], "leaderboards of players and teams"),
        (["--tier", "9"], "Nobody is in tier 9"),
        (["--player", "AmberFx"], "Did you mean 'AmberFox'"),
        (["--player", "AmberFox", "--per", "game"], "shows a history"),
        (["--state", "absent.json"], "no pullweight rating state"),
        (["--tune-until", "31/12/2024"], "not a date"),
    ],
)
def test_bad_options_exit_2_with_a_message(file, options, message):
    finished = run("rate", file, *options)
    assert (finished.code, finished.out) == (2, "")
    assert message in finished.err


def test_saving_over_an_input_is_refused(file):
    before = file.read_bytes()
    assert run("rate", file, "--save", file).code == 2
    assert file.read_bytes() == before


def test_a_screen_says_when_nobody_is_left(tmp_path):
    pw.simulate.league(teams=4, games=40).rows.write_csv(tmp_path / "games.csv")
    finished = run("similar", tmp_path / "games.csv", "--player", "AmberFox", "--min-rating", 5000, terminal=True)
    assert (finished.code, finished.out, "There are no rows to show." in finished.err) == (0, "", True)
