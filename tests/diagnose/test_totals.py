"""What `init` makes of rows that sum up many games."""

import numpy as np
import polars as pl
import pytest
from polars import col

import pullweight as pw
from tests.diagnose.box_scores import DECIDED, FIGURES, WON, careers, folder, table_of


@pytest.mark.parametrize(
    "record",
    [
        [col("games", "wins", "losses")],
        [col("wins", "losses")],
        [col("games").alias("GP"), (100 * col("wins") / col("games")).alias("Win %")],
    ],
    ids=["wins and games", "wins and losses", "win rate"],
)
def test_totals_are_read_from_any_form_of_record(record):
    totals = careers()
    table = table_of(totals.select("player", *FIGURES, *record))
    assert table.frame["games"].to_list() == totals["games"].to_list()
    assert table.frame["outcome"].to_numpy() == pytest.approx(totals["wins"].to_numpy())
    assert list(table.profile.stats) == list(FIGURES)


def test_d_is_draws_beside_wins_and_losses_and_deaths_elsewhere():
    totals = careers().rename({"wins": "W", "losses": "L"})
    assert (
        pw.guess_profile(totals.select("player", "W", pl.lit(2).alias("D"), "L", "kills")).columns.games == "W + L + D"
    )
    assert pw.guess_profile(totals.select("player", "W", "L", K="kills", D="deaths")).stats == {"k": "K", "d": "D"}


def test_averages_among_totals_are_not_divided_by_games_again():
    totals = careers()
    averaged = totals.with_columns(col("kills") / col("games"), (col("damage") / col("games")).round())
    scores = [pw.fit(table := table_of(rows)).score(table, per="row")["score"] for rows in (totals, averaged)]
    assert (scores[0] - scores[1]).abs().max() <= 1


def test_totals_stay_totals_where_those_who_play_most_often_do_least():
    random = np.random.default_rng(0)
    games, innings = np.repeat([[2, 25, 60], [3, 6, 1]], 40, axis=1)
    games = games + random.integers(3, size=120)
    rows = {"player": [f"P{each}" for each in range(120)], "G": games, "W": random.binomial(games, 0.3)}
    assert pw.guess_profile(rows | {"R": random.poisson(games * innings / 2)}).stats == {"r": "R"}


def test_one_slip_does_not_turn_a_total_into_an_average():
    random = np.random.default_rng(0)
    games = random.integers(1, 60, 1000)
    runs = random.poisson(4 * games**0.6).astype(float)
    runs[0] = 3.79
    rows = {"player": [f"P{each}" for each in range(1000)], "G": games, "W": random.binomial(games, 0.3), "R": runs}
    assert pw.guess_profile(rows).stats == {"r": "R"}


def test_season_totals_take_their_wins_from_the_standings(tmp_path):
    totals = DECIDED.group_by("player", "team", maintain_order=True).agg(col(FIGURES).sum(), G=pl.len())
    standings = DECIDED.filter(slot=1).group_by("team").agg(W=WON.sum(), L=(~WON).sum())
    table = table_of(folder(tmp_path, totals=totals, standings=standings))
    rates = DECIDED.group_by("player", maintain_order=True).agg(WON.mean())["result"]
    assert table.profile.method == "wss"
    np.testing.assert_allclose(table.frame["outcome"] / table.frame["games"], rates)


def test_wins_in_only_a_few_of_the_games_give_a_rate():
    totals = DECIDED.group_by("player", maintain_order=True).agg(
        col(FIGURES).sum(), G=3 * pl.len(), W=WON.sum(), L=(~WON).sum()
    )
    frame = table_of(totals).frame
    np.testing.assert_allclose(frame["outcome"] / frame["games"], totals["W"] / (totals["W"] + totals["L"]))
