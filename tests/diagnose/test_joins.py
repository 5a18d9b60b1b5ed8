"""How `init` finds the keys between related tables."""

import polars as pl
import pytest
import xlsxwriter
from polars import col

import pullweight as pw
from pullweight.diagnose import guess
from tests.diagnose.box_scores import (
    DECIDED,
    FIGURES,
    FIXTURES,
    PEOPLE,
    ROWS,
    WON,
    either,
    expected,
    folder,
    lines,
    table_of,
)
from tests.support import run

TEAMS = ROWS.select(id="team_id", name="team").unique(maintain_order=True)


def test_related_tables_are_found_by_their_keys_and_the_others_are_named(tmp_path):
    stats = ROWS.select("game_id", "team_id", "player_id", *FIGURES)
    halves = pl.concat([stats.with_columns(half=half, kills=col("kills") // 2) for half in (1, 2)])
    totals = stats.group_by("player_id").agg(col(FIGURES).sum())
    folder(
        tmp_path, games=FIXTURES, players=PEOPLE.drop("position"), teams=TEAMS, stats=stats, by_half=halves, sums=totals
    )
    guessed = guess(tmp_path)
    table = pw.read(tmp_path, profile=guessed.profile())
    assert lines(table) == expected(ROWS)
    assert table.frame.select("team_name", "side").rows() == ROWS.select("team", "side").rows()
    assert "by_half.csv, sums.csv" in guessed.toml
    assert pw.rate(table).players().height == 30


def test_init_and_score_take_the_same_files(tmp_path):
    winners = DECIDED.select("game_id", "date", winner=either(WON, "team", "opponent")).unique()
    data = folder(tmp_path, games=winners, players=DECIDED.select("game_id", "team", "player", *FIGURES))
    (tmp_path / "game.toml").write_text(run("init", data).out)
    DECIDED.with_columns(winner=either(WON, "team", "opponent")).write_csv(joined := tmp_path / "joined.txt")
    boards = [run("score", each, "--profile", tmp_path / "game.toml").table for each in (data, joined)]
    assert boards[0].equals(boards[1])
    assert boards[0].height == 30


def test_sheets_are_joined_and_a_stated_score_beats_the_players_goals(tmp_path):
    scores = ROWS.filter(slot=1).select("game_id", "team", goals="own")
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        ROWS.select("game_id", "team", "player_id", *FIGURES, goals=col("kills") % 3).write_excel(book, "Lines")
        scores.write_excel(book, "Team lines")
        PEOPLE.write_excel(book, "Players")
    table = table_of(tmp_path / "book.xlsx")
    assert (lines(table), table.frame["role"].to_list()) == (expected(ROWS), ROWS["role"].to_list())


def test_keys_may_have_spaces_and_a_second_table_of_players_is_pointed_out(tmp_path):
    keepers = ROWS.filter(slot=1).select(
        saves="kills", punches="deaths", claims_won="own", keeper_errors="other", player="team"
    )
    stats = ROWS.select("team", "player", *FIGURES, col("game_id").alias("Match ID"))
    guessed = guess(folder(tmp_path, games=FIXTURES.rename({"id": "Match ID"}), stats=stats, keepers=keepers))
    assert lines(pw.read(tmp_path, profile=guessed.profile())) == expected(ROWS)
    assert "not those in 'keepers.csv'" in guessed.doubts[0]


@pytest.mark.parametrize("team", [col("team").str.slice(5) + "FC", col("team").str.replace("Club B", "B United")])
def test_teams_are_matched_however_each_table_spells_them(tmp_path, team):
    folder(tmp_path, games=FIXTURES, stats=ROWS.select("game_id", "player", *FIGURES, team=team))
    table = table_of(tmp_path)
    assert lines(table) == expected(ROWS)
    assert table.frame["team"].to_list() == ROWS["team"].to_list()


def test_results_that_cannot_be_joined_are_named(tmp_path):
    folder(
        tmp_path,
        games=FIXTURES.drop("date", "round").with_columns(col("id") + 500),
        stats=ROWS.select("game_id", "team", "player", *FIGURES),
    )
    with pytest.raises(pw.InputError, match=r"games\.csv seems to have results, but could not be joined"):
        pw.guess_profile(tmp_path)


def test_small_ids_that_only_happen_to_match_are_no_key():
    rows = ROWS.select("game_id", "team", "player_id", "result", *FIGURES)
    venues = pl.DataFrame({"id": range(1, 41), "name": [f"Ground {each}" for each in range(40)]})
    assert not pw.guess_profile(rows, venues).joins


@pytest.mark.parametrize("whose", ["team", "opponent"])
def test_tables_join_on_days_that_they_write_differently(tmp_path, whose):
    stats = ROWS.select(col("date").str.to_date().dt.strftime("%d/%m/%Y"), whose, "player", *FIGURES)
    games = FIXTURES.drop("id", "round").with_columns(col("date") + " 19:30")
    assert lines(table_of(folder(tmp_path, stats=stats, games=games))) == expected(ROWS)


def test_a_table_of_keepers_is_named_though_it_shares_most_stats(tmp_path):
    stats = ROWS.select("game_id", "team", "player", "result", *FIGURES)
    keepers = ROWS.filter(slot=1).select("game_id", "kills", saves="own", goalie="Keeper " + col("team"))
    assert "not those in 'keepers.csv'" in guess(folder(tmp_path, stats=stats, keepers=keepers)).doubts[0]
