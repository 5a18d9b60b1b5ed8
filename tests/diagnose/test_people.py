"""How `init` tells whose a row is: the player, their name and their team."""

import numpy as np
import polars as pl
import pytest
from polars import col

import pullweight as pw
from pullweight.diagnose import guess
from tests.diagnose.box_scores import FIGURES, FIXTURES, HOME, PLAIN, ROWS, either, table_of


def test_names_typed_in_two_ways_are_one_player():
    table = table_of(PLAIN.with_columns(player=either(HOME, col("player").str.to_uppercase(), "player")))
    assert table.frame["player"].n_unique() == 30


def test_a_players_team_and_opposition_are_not_taken_for_their_name_and_role():
    rows = PLAIN.select(
        "game_id", "result", *FIGURES, playerteamName="team", Opposition="opponent",
        firstName=pl.lit("Ada"), lastName=col("player").str.replace(" ", ""),
    )  # fmt: skip
    table = table_of(rows)
    assert (table.frame["player"].n_unique(), table.profile.columns.team) == (30, "playerteamName")
    assert not table.profile.cohort


def test_the_team_in_the_game_is_preferred_to_the_players_present_team():
    rows = PLAIN.with_columns(**{"player.team_id": col("player").hash() % 6, "team.id": col("team").rank("dense")})
    assert pw.guess_profile(rows).columns.team == "team.id"


@pytest.mark.parametrize("clean", [[], ["player_name_raw"]])
def test_a_name_loses_what_changes_from_game_to_game(clean):
    rows = PLAIN.with_columns(player_name_raw=col("player").str.replace(" ", ""))
    rows = rows.with_columns(player=pl.format("{} ({}') 27, Sub", "player_name_raw", "kills"))
    players = table_of(rows.select(*PLAIN.columns, *clean)).frame["player"]
    assert players.to_list() == rows["player_name_raw"].to_list()


def test_a_slug_is_shown_as_a_name():
    number = col("player").str.slice(7).cast(int)
    family, given = (pl.Series(list("abcdefghijklmnopqrstuvwxyzäöüé")), pl.Series(["ann", "bo", "cy"]))
    slugs = pl.format("{}son_{}_1998", pl.lit(family).gather(number), pl.lit(given).gather(number % 3))
    names = table_of(PLAIN.with_columns(player=slugs)).frame["name"]
    assert {"Ann Ason", "Bo Bson", "Cy Éson"} <= set(names)


def test_the_players_team_follows_from_their_side():
    rows = PLAIN.with_columns(home_team=either(HOME, "team", "opponent"), away_team=either(HOME, "opponent", "team"))
    assert table_of(rows.drop("team", "opponent")).frame["team"].to_list() == PLAIN["team"].to_list()


def test_heroes_are_not_taken_for_players():
    heroes = pl.format("Hero {}", (col("game_id") * 7 + pl.int_range(pl.len()) % 10) % 40)
    with pytest.raises(pw.InputError, match=r"which column is the player. Candidates: 'zq'"):
        pw.guess_profile(PLAIN.with_columns(zq=heroes).drop("player"))


def test_an_id_that_each_team_counts_from_one_takes_the_team():
    table = table_of(ROWS.select("game_id", "team", "result", *FIGURES, player_id="slot"))
    assert table.frame["player"].to_list() == (ROWS["team"] + " #" + ROWS["slot"].cast(str)).to_list()


def test_a_name_beside_a_surname_is_the_first_name():
    rows = ROWS.select(
        "game_id",
        "team",
        "result",
        "player_id",
        *FIGURES,
        player_name=pl.format("Ann{}", "slot"),
        player_surname=pl.format("LEE{}", "team_id"),
    )
    assert table_of(rows).frame["name"][0] == f"Ann1 LEE{ROWS['team_id'][0]}"


def test_a_table_of_results_has_no_players():
    with pytest.raises(pw.InputError, match="which column is the player"):
        pw.guess_profile(FIXTURES.with_columns(referee=pl.format("Ref {}", col("id") % 7)))


HERO = pl.Series(np.random.default_rng(0).integers(25, size=ROWS.height))


@pytest.mark.parametrize(
    "rows",
    [
        ROWS.filter(slot=1).select("game_id", "opponent", "result", *FIGURES, name="team"),
        ROWS.filter(slot=1).select("game_id", "team_id", "result", *FIGURES, name="team"),
        ROWS.select("game_id", "side", "result", *FIGURES, hero_id=HERO, name="H" + HERO.cast(str)),
        ROWS.select("game_id", "team", "result", *FIGURES, name="H" + HERO.cast(str)),
    ],
)
def test_teams_and_heroes_under_name_are_no_players(rows):
    assert "player" in guess(rows).gaps[0]
