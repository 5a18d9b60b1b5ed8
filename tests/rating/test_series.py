"""Series: the chance of each score."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from scipy.special import expit, logit, ndtr, ndtri

import pullweight as pw
from pullweight.rating.series import SeriesModel, posterior_means, series_in, win_chance

NO_DOUBT = np.zeros(1)


def played_out(random, chances, shared, best_of):
    """[series, game] results, with NaN after a series is over. `chances` is [series, game]."""
    error = random.normal(0, np.sqrt(shared), (len(chances), 1))
    won = ndtri(chances) * np.sqrt(1 + shared) + error + random.normal(size=chances.shape) > 0
    over = np.maximum(won.cumsum(axis=1) - won, (~won).cumsum(axis=1) - ~won) > best_of / 2
    return np.where(over, np.nan, won)


def test_independent_games_give_the_textbook_chances():
    scores = SeriesModel(0.0, 1.0, 0.0).scores(logit(np.array([0.6])), NO_DOUBT, 3)
    assert list(scores) == [(2, 0), (2, 1), (1, 2), (0, 2)]
    assert np.concatenate(list(scores.values())) == pytest.approx([0.36, 0.288, 0.192, 0.16])


@pytest.mark.parametrize("best_of", [1, 2, 4, 5])
def test_the_scores_are_those_of_series_played_game_by_game(best_of):
    log_odds, edge = 0.7, 0.3
    chances = expit([log_odds + edge, *(0.8 * log_odds + edge * (-1) ** game for game in range(1, best_of))])
    results = played_out(np.random.default_rng(1), np.tile(chances, (200_000, 1)), 0.3, best_of)
    wins, losses = np.nansum(results, axis=1), np.nansum(1 - results, axis=1)
    scores = SeriesModel(0.3, 0.8, 0.0).scores(np.array([log_odds]), NO_DOUBT, best_of, edge)
    assert sum(scores.values()) == pytest.approx(1)
    for (won, lost), chance in scores.items():
        assert chance == pytest.approx(np.mean((wins == won) & (losses == lost)), abs=0.004)


def test_a_series_under_way_is_played_from_its_score():
    scores = SeriesModel(0.0, 1.0, 0.0).scores(logit(np.array([0.6])), NO_DOUBT, 5, start=(1, 2))
    assert win_chance(scores) == pytest.approx(0.36)


def test_doubt_about_the_ratings_makes_sweeps_and_upsets_likelier():
    model, log_odds = SeriesModel(0.1, 1.0, 0.0), np.array([1.0])
    sure, unsure = (model.scores(log_odds, np.array([doubt]), 5) for doubt in (0.0, 2.0))
    assert unsure[3, 0] > sure[3, 0]
    assert expit(1) < win_chance(unsure) < win_chance(sure)


@pytest.mark.parametrize(("shared", "later_lead"), [(0.05, 1.0), (0.25, 0.8)])
def test_what_games_share_is_learned_from_series(shared, later_lead):
    random = np.random.default_rng(2)
    log_odds = random.normal(0, 1, 12_000)
    results = played_out(random, expit(np.outer(log_odds, [1, *[later_lead] * 4])), shared, 5)
    series = pl.DataFrame({"log_odds": log_odds, "results": [row[~np.isnan(row)] for row in results]})
    assert posterior_means(series) == pytest.approx((shared, later_lead), abs=0.04)


def test_a_series_is_a_run_of_games_with_no_other_opponent_or_long_break():
    meetings = [
        ("a", "b", 0),
        ("c", "d", 0),
        ("a", "b", 1),
        ("a", "c", 2),
        ("a", "b", 3),
        ("c", "d", 3),
        ("a", "b", 20),
    ]
    games = pl.DataFrame(
        [(team, other, datetime(2024, 1, 1) + timedelta(days), 1.0, 0.0) for team, other, days in meetings],
        schema=["team", "opponent", "date", "result", "log_odds"],
        orient="row",
    )
    assert series_in(games).select("team", "opponent", "results").rows() == [("a", "b", [1.0, 1.0])]


def test_the_two_rows_mirror_each_other():
    ratings = pw.rate(pw.simulate.league(teams=4, games=60).rows)
    one, other = ratings.series("Harbour", "Summit", best_of=5, side="red").rows(named=True)
    assert one["win_probability"] == pytest.approx(one["3-0"] + one["3-1"] + one["3-2"])
    assert (one["3-1"], one["low"]) == pytest.approx((other["1-3"], 1 - other["high"]))
    assert one["low"] < one["win_probability"] < one["high"]
    with pytest.raises(pw.UsageError, match="best of 1 to 25"):
        ratings.series("Harbour", "Summit", best_of=0)


def test_draws_are_forecast_as_often_as_they_happen():
    rows = pw.simulate.league(teams=4, games=120).rows
    ratings = pw.rate(rows.with_columns(win=pl.when(pl.col("game_id") % 4 == 0).then(0.5).otherwise("win")))
    teams = ratings.teams()["team"]
    drawn = [ratings.series(a, b)["draw_probability"][0] for a in teams for b in teams if a < b]
    assert np.mean(drawn) == pytest.approx(0.25, abs=0.04)
    assert max(drawn) <= 2 * ndtr(ratings._matchups.model.draw_margin) - 1
