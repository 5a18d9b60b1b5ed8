"""Ratings from places among any number of teams, and from results alone."""

from datetime import date

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import pullweight as pw
from benchmarks import careers
from benchmarks.royales import PROFILE, RESULTS_ALONE, nearness, royales
from pullweight.kernels.simd import WIDTH
from pullweight.rating import passes
from pullweight.rating.beliefs import Dynamics
from pullweight.rating.evidence import Standards
from pullweight.rating.pool import Pool
from pullweight.rating.prior import Prior
from pullweight.rating.schedule import schedule_of

ROWS, SKILLS = royales(games=120, teams=8, players=48)


def prepared(rows, profile):
    table = pw.read(rows, profile=profile)
    ordered = schedule_of(table)
    return *Standards.learn(ordered, table.profile), *Pool().entering(ordered, table.profile, [])


def test_ratings_follow_true_skill_and_stats_help():
    with_stats, alone = (nearness(pw.rate(ROWS, profile=each).players(), SKILLS) for each in (PROFILE, RESULTS_ALONE))
    assert with_stats > alone > 0.85


@pytest.mark.parametrize("luck", ["normal", "gumbel"])
def test_the_chances_of_finishing_first_add_up_and_come_true(luck):
    games = pw.rate(royales(games=500, teams=8, players=48, luck=luck)[0], profile=PROFILE).games()
    assert games.columns == ["game", "date", "team", "win_probability", "outcome", "place"]
    assert np.allclose(games.group_by("game").agg(pl.sum("win_probability"))["win_probability"], 1)
    favourites = games.filter(pl.col("win_probability") > 0.2)
    assert favourites["win_probability"].mean() == pytest.approx((favourites["place"] == 1).mean(), abs=0.04)


def test_with_two_teams_places_teach_what_outcomes_do():
    rows = careers.careers(teams=6, rounds=40, size=3)[0].with_columns(place=2 - pl.col("win"))
    columns = {key: key for key in ("player", "game", "team", "date")}
    found = []
    for result in ({"outcome": "win"}, {"place": "place"}):
        _, evidence, pool, fixtures = prepared(rows, careers.PROFILE | {"columns": columns | result})
        parameters = passes.Parameters(
            np.array(Dynamics(predictability_spread=1e-9)), np.array([1, 0.5, -0.5, 0, 0, 0, 0.7]), np.ones(4)
        )
        found.append(passes.rated(fixtures, evidence, parameters, pool))
    (duels, duel_trace), (places, place_trace) = found
    assert np.allclose(duel_trace["skill"], place_trace["skill"], rtol=0, atol=1e-9)
    assert np.allclose(duels, places[::2] - places[1::2], rtol=0, atol=1e-9)


def test_trials_side_by_side_equal_passes_one_at_a_time():
    rows = ROWS.with_columns(league=pl.col("player").max().over("game", "team") % 3).sample(fraction=0.9, seed=0)
    profile = PROFILE | {"columns": PROFILE["columns"] | {"home_league": "league"}}
    standards, evidence, pool, fixtures = prepared(rows, profile)
    prior = Prior(standards, evidence, fixtures)
    points = np.random.default_rng(0).normal(size=(WIDTH, prior.size))
    together = passes.tried(fixtures, evidence, prior.at(points), pool, surprises=True)
    assert np.allclose(together.log_odds[:, 3], passes.rated(fixtures, evidence, prior.at(points[3]), pool)[0])


def test_players_without_teams_stand_alone():
    rows, skills = royales(games=80, teams=6, size=1, players=20)
    columns = {key: name for key, name in PROFILE["columns"].items() if key != "team"}
    table = pw.read(rows.drop("team"), profile=PROFILE | {"columns": columns})
    ratings = pw.rate(table)
    assert nearness(ratings.players(), skills) > 0.9
    assert ratings.games(table.filter({"player": "3"}))["team"].to_list() == ["3"] * rows.filter(player=3).height


def test_ties_absences_and_fixtures():
    game, place = pl.col("game"), pl.col("place")
    written = (
        pl.when((game == 119) | ((game == 5) & (place == 8)))
        .then(None)
        .when(game == 3, place > 5)
        .then(pl.lit("DNF"))
        .when(game == 4)
        .then(pl.lit("1"))
        .otherwise(place.cast(pl.String))
    )
    rows = ROWS.with_columns(place=written)
    ratings = pw.rate(rows, profile=PROFILE)
    games = ratings.games()
    assert games.filter(game="5").height == 7
    assert games.filter(game="119")["outcome"].null_count() == 8
    assert games.filter(game="119")["win_probability"].sum() == pytest.approx(1)
    assert_frame_equal(ratings.players(), pw.rate(rows.filter(game < 119), profile=PROFILE).players())


def test_a_forecast_ignores_its_own_game_and_later_ones():
    changed = ROWS.with_columns(place=pl.when(pl.col("game") >= 50).then(9 - pl.col("place")).otherwise("place"))
    first, second = (pw.rate(rows, profile=PROFILE).games()["win_probability"] for rows in (ROWS, changed))
    assert first[: 51 * 8].equals(second[: 51 * 8])
    assert not first.equals(second)


@pytest.mark.parametrize("profile", [PROFILE, RESULTS_ALONE], ids=["stats", "results alone"])
def test_a_state_takes_new_games_and_corrected_places(profile, tmp_path):
    tuned = {"profile": profile, "tune_until": date(2024, 1, 10)}
    wrong = ROWS.with_columns(place=pl.when(game=60).then(9 - pl.col("place")).otherwise("place"))
    pw.rate(wrong.filter(pl.col("game") < 80), **tuned).save(tmp_path / "state.json")
    continued = pw.Ratings.load(tmp_path / "state.json").update(
        ROWS.filter((pl.col("game") >= 80) | (pl.col("game") == 60))
    )
    assert_frame_equal(continued.players(), pw.rate(ROWS, **tuned).players())


def test_results_alone_rate_two_teams_too(tmp_path):
    rows, skills = careers.careers(teams=16, size=1, turnover=0)
    profile = {"columns": careers.PROFILE["columns"]}
    ratings = pw.rate(rows, profile=profile, tune_until="2024-06-01")
    assert nearness(ratings.players(), skills) > 0.85
    pw.rate(rows.head(1600), profile=profile, tune_until="2024-06-01").save(tmp_path / "state.json")
    assert_frame_equal(pw.Ratings.load(tmp_path / "state.json").update(rows).players(), ratings.players())


def test_many_teams_without_a_place_are_explained():
    columns = {key: key for key in ("player", "game", "team", "date")} | {"outcome": "place = 1"}
    with pytest.raises(pw.InputError, match="name the `place`"):
        pw.rate(ROWS, profile={"columns": columns})
