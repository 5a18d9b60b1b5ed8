"""How `init` tells who won."""

import tomllib

import numpy as np
import polars as pl
import pytest
from polars import col
from polars.testing import assert_series_equal

from pullweight.diagnose import guess
from tests.diagnose.box_scores import (
    DECIDED,
    FIGURES,
    FIXTURES,
    GAMES,
    HOME,
    NUMBER,
    OUTCOMES,
    PLAIN,
    ROWS,
    WON,
    either,
    expected,
    folder,
    lines,
    table_of,
)
from tests.support import run


@pytest.mark.parametrize(
    "columns",
    [
        {"team_score": "own", "opp_score": "other"},
        {"ftr": either(col("result") == "D", pl.lit("D"), either(WON == HOME, pl.lit("H"), pl.lit("A")))},
        {"summary result": either(col("result") == "D", pl.lit("tie"), either(WON, "team", "opponent") + " won by 2")},
        {"outcome": col("result").replace({"W": "Won Match", "L": "lost by 5 runs"})},
        {"game.home_score": either(HOME, "own", "other"), "game.visitor_score": either(HOME, "other", "own")},
        {"GF": "own", "GA": "other"},
        {"score": "own"},
        {"won": "own", "lost": "other"},
        {"home_score": either(HOME, "own", "other"), "away_score": either(HOME, "other", "own")},
        {"final": pl.format("{}-{}", "own", "other")},
        {"winner": either(col("result") == "D", pl.lit("draw"), either(WON, "team", "opponent"))},
        {"Ergebnis": col("result").replace({"W": "Sieg", "L": "Niederlage", "D": "Remis"})},
        {"outcome": col("result").replace({"W": "2", "L": "3", "D": "1"})},
        {"goals": either(col("role") == "mid", "own", 0)},
    ],
    ids="/".join,
)
def test_the_outcome_is_worked_out_where_no_column_holds_it(columns):
    table = table_of(GAMES.with_columns(**columns).drop("own", "other", "result"))
    assert_series_equal(table.frame["outcome"], OUTCOMES)
    assert set(table.profile.stats) - {"goals"} == set(FIGURES)


def test_a_win_for_one_side_is_turned_around_for_the_other():
    rows = PLAIN.filter(col("result") != "D")
    table = table_of(rows.with_columns(home_win=WON == HOME).drop("result"))
    assert table.frame["outcome"].to_list() == (rows["result"] == "W").cast(float).to_list()


def test_without_any_result_init_names_the_candidates_and_still_prints_the_rest(tmp_path):
    rows = PLAIN.with_columns(mood=col("result").replace({"W": "happy", "L": "sad", "D": "sad"})).drop("result")
    rows.write_csv(tmp_path / "box.csv")
    finished = run("init", tmp_path / "box.csv")
    assert finished.code == 2
    assert "Cannot tell who won. Candidates: 'mood'" in finished.err
    assert tomllib.loads(finished.out)["columns"]["player"] == "player"


def test_points_decide_over_goals_where_some_goals_count_double():
    scorer = col("role") == "mid"
    rows = GAMES.with_columns(points=either(scorer, "own", 0), goals=either(scorer, (col("own") + 1) // 2, 0))
    assert_series_equal(table_of(rows.drop("own", "other", "result")).frame["outcome"], OUTCOMES)


def best_of_three():
    """Each game is played three times, and the second map goes the other way."""
    flipped = DECIDED.with_columns(own="other", other="own", result=either(WON, pl.lit("L"), pl.lit("W")))
    maps = {"Dust": DECIDED, "Nuke": flipped, "Mirage": DECIDED}
    return pl.concat(
        rows.with_columns(map=pl.lit(name), match_winner=either(DECIDED["result"] == "W", "team", "opponent"))
        for name, rows in maps.items()
    )


def test_a_maps_result_beats_that_of_its_series():
    rows = best_of_three()
    data = rows.select(
        "team", "player", "map", "match_winner", *FIGURES, match_id="game_id", rounds_won="own", rounds_lost="other"
    )
    assert lines(table_of(data)) == expected(rows)


def test_a_series_gets_its_winner_from_a_table_of_its_maps(tmp_path):
    maps = best_of_three().filter(HOME, slot=1).select("map", "match_winner", "own", match_id="game_id")
    folder(tmp_path, maps=maps, stats=DECIDED.select("team", "player", *FIGURES, match_id="game_id"))
    assert lines(table_of(tmp_path)) == expected(DECIDED)


def test_scores_beat_a_winner_that_is_blank_for_draws():
    winner = pl.when(WON).then("team").when(col("result") == "L").then("opponent")
    rows = ROWS.select("game_id", "team", "player", *FIGURES, winner=winner, goals_for="own", goals_against="other")
    assert lines(table_of(rows)) == expected(ROWS)


def test_scores_under_any_name_are_known_by_the_goals_that_add_up_to_them(tmp_path):
    # The players' goals lack the own goals of every fifth game.
    goals = either((col("slot") == 1) & (col("game_id") % 5 > 0), "own", 0)
    games = FIXTURES.select(
        spielnummer="id",
        heimmannschaft="home_team",
        gastmannschaft="away_team",
        xy_heim="home_score",
        xy_gast="away_score",
    )
    folder(tmp_path, spiele=games, spieler=ROWS.select("team", "player", *FIGURES, spielnummer="game_id", tore=goals))
    assert lines(table_of(tmp_path)) == expected(ROWS)


def test_a_teams_plus_minus_tells_its_result_where_nothing_else_does():
    margin = col("own") - col("other") + col("slot") - 3
    table = table_of(ROWS.select("date", "team", "player", *FIGURES, margin.alias("+-")))
    assert lines(table) == expected(ROWS)
    assert list(table.profile.stats) == list(FIGURES)


def races(teams):
    random = np.random.default_rng(0)
    game, squad, seat = np.indices((30, 8, 2 if teams else 1)).reshape(3, -1)
    place = np.array([random.permutation(8) + 1 for _ in range(30)])[game, squad]
    rows = {
        "Match": game,
        "Team": squad,
        "Player": [f"P{a}{b}" for a, b in zip(squad, seat, strict=True)],
        "Rank": place,
    }
    return pl.DataFrame(rows).with_columns(Kills=random.poisson(9 - place)).drop([] if teams else "Team")


@pytest.mark.parametrize(
    "rows",
    [races(True), races(False), races(True).drop("Team"), races(True).filter(Team=0).rename({"Rank": "Placement"})],
    ids=["squads", "alone", "unnamed squads", "one squad"],
)
def test_a_finishing_place_is_the_result(rows):
    places = rows.select(pl.selectors.matches("Rank|Placement")).to_series()
    table = table_of(rows)
    assert (table.frame["outcome"].to_numpy(), list(table.profile.stats)) == (
        pytest.approx((8 - places.to_numpy()) / 7),
        ["kills"],
    )


CLUB = ROWS.filter(team="Club A")
CLUB_STATS = CLUB.select("game_id", "player", *FIGURES, goals=col("kills") % 3)
CLUB_GAMES = CLUB.filter(slot=1)
WINNER = pl.when(result="D").then(pl.lit("Draw")).otherwise(either(WON, "team", "opponent"))


@pytest.mark.parametrize(
    "games",
    [
        CLUB_GAMES.select("game_id", "opponent", comets_score="own", opponent_score="other"),
        CLUB_GAMES.select("game_id", "opponent", Comets="own", opp_score="other"),
        CLUB_GAMES.select("game_id", "opponent", winner=WINNER),
        FIXTURES.filter(col("id").is_in(CLUB["game_id"].implode())),
    ],
)
def test_one_clubs_results_are_found_without_a_column_for_its_team(tmp_path, games):
    assert lines(table_of(folder(tmp_path, stats=CLUB_STATS, games=games))) == expected(CLUB)


def test_a_players_goals_are_not_compared_with_the_opponents_score():
    rows = CLUB.select("game_id", "player", "deaths", "damage", goals="kills", opponent_score="other")
    assert "Cannot tell who won" in guess(rows).gaps[0]


def test_each_score_may_follow_its_team(tmp_path):
    games = FIXTURES.select("id", visitor="away_team", pts="away_score", home="home_team", pts_1="home_score")
    stats = ROWS.select("game_id", "team", "player", *FIGURES)
    assert lines(table_of(folder(tmp_path, stats=stats, games=games))) == expected(ROWS)


def test_a_players_present_club_did_not_lose_their_earlier_games():
    rows = DECIDED.select(
        "game_id", "player", *FIGURES, team=either(NUMBER == 0, pl.lit("Club B"), "team"),
        team1=either(HOME, "team", "opponent"), team2=either(HOME, "opponent", "team"),
        winner=either(WON, "team", "opponent"),
    )  # fmt: skip
    unmet = DECIDED.filter(NUMBER == 0, col("opponent") != "Club B")
    assert table_of(rows).frame.filter(player="Player 0")["outcome"].null_count() == unmet.height


@pytest.mark.parametrize(
    "score",
    [
        {"home": "home_score", "away": "away_score"},
        {"home_final": "home_score", "away_final": "away_score"},
        {"result": pl.format("{}:{} (OT)", "home_score", "away_score")},
    ],
)
def test_scores_are_read_however_the_fixtures_give_them(tmp_path, score):
    stats = ROWS.select("game_id", "team", "player", *FIGURES, A=col("damage") % 7)
    games = FIXTURES.select("id", "home_team", "away_team", **score)
    assert lines(table_of(folder(tmp_path, stats=stats, games=games))) == expected(ROWS)


def test_a_report_gives_the_result_by_its_first_word():
    words = {"W": "Won on the night", "L": "Lost narrowly", "D": "No result"}
    rows = ROWS.select("game_id", "team", "player", *FIGURES, col("result").replace_strict(words))
    assert table_of(rows).frame["outcome"].to_list() == [{"W": 1, "L": 0}.get(each) for each in ROWS["result"]]
