"""Whom `init` compares with whom: roles, and men and women."""

import polars as pl
from polars import col

import pullweight as pw
from pullweight.diagnose import guess
from tests.diagnose.box_scores import FIGURES, PLAIN, ROLES, ROWS, box_scores, either, table_of
from tests.support import run


def test_a_rare_or_missing_role_still_gets_a_score():
    table = table_of(PLAIN.with_columns(PLAIN["role"].clone().scatter([0, 1], ["sub", None])))
    scores = pw.fit(table).score(table, per="row")
    assert scores["score"].null_count() == 0
    assert scores["cohort"][:3].to_list() == ["all", "all", "all / mid"]


def test_sixty_rows_with_five_roles_work_in_two_commands(tmp_path):
    box_scores(6, 2).drop("own", "other").write_csv(tmp_path / "sheet.csv")
    (tmp_path / "game.toml").write_text(run("init", tmp_path / "sheet.csv").out)
    scores = run("score", tmp_path / "sheet.csv", "--profile", tmp_path / "game.toml", "--per", "row").table
    assert (scores["score"].count(), set(scores["cohort"])) == (60, set(ROLES))


def test_the_only_player_of_a_role_is_not_compared_with_themself():
    guessed = guess(box_scores(12, 2).filter(col("team") == "Club A"))
    assert guessed.profile().cohort == ()
    assert "have one player" in guessed.doubts[0]


def test_men_and_women_are_compared_and_ranked_apart():
    women = PLAIN.with_columns(col("player", "team", "opponent") + " W", col("game_id") + 500, draw=pl.lit("W"))
    profile = pw.guess_profile(pl.concat([PLAIN.with_columns(draw=pl.lit("M")), women]))
    assert (profile.cohort, profile.columns.league) == (("draw", "role"), "draw")


def test_roles_are_the_first_of_several_and_never_the_bench():
    benched = pl.int_range(pl.len()) % 7 == 0
    plain = ROWS.select("game_id", "team", "player", "result", "role", *FIGURES)
    for rows in (
        plain.with_columns(role=either(benched, col("role") + ",top", "role")),
        plain.with_columns(endPosition="role", startingPosition=either(benched, pl.lit("I"), "role")).drop("role"),
    ):
        assert table_of(rows).frame["role"].to_list() == ROWS["role"].to_list()


def test_heroes_without_roles_get_them_from_their_farm():
    farm = col("slot").replace_strict({1: 300, 2: 200, 3: 180, 4: 50, 5: 30}) + col("kills")
    rows = ROWS.select("game_id", "team", "player", "result", *FIGURES, last_hits=farm, minutes=30 + col("game_id") % 3)
    roles = table_of(rows.with_columns(hero=pl.format("Hero {}", col("kills") % 6))).frame["role"]
    right = ROWS["slot"].replace_strict({1: "carry", 2: "core", 3: "core", 4: "support", 5: "support"})
    assert (roles == right).mean() > 0.95
