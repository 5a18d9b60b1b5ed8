import math
from collections import defaultdict
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from scipy.optimize import minimize_scalar

import pullweight as pw
from pullweight.evaluation.carry_over import seasons as seasons_of
from pullweight.evaluation.dataset import dataset_of
from pullweight.evaluation.intervals import mean_over_games
from tests.seasons import seasons, seasons_profile
from tests.support import profile_for


def test_carry_over_matches_a_plain_implementation():
    rows = seasons(40, 40, draft=True)
    rows = rows.with_columns(pl.col("date") + pl.duration(days=200 * (pl.col("round") >= 20)))
    profile = seasons_profile()
    first, second = rows.filter(pl.col("round") < 20), rows.filter(pl.col("round") >= 20)
    board = pw.fit(first, profile=profile).score(first)
    frozen = dict(zip(board["player"].cast(int), board["adjusted"] - board["adjusted"].mean(), strict=True))
    games = defaultdict(lambda: defaultdict(list))
    for row in second.rows(named=True):
        games[row["game"]][row["win"]].append(frozen[row["player"]])
    leads = [np.mean(sides[1]) - np.mean(sides[0]) for sides in games.values()]
    loss = minimize_scalar(
        lambda slope: np.mean([math.log1p(math.exp(-slope * lead)) for lead in leads]), (0, 0.01)
    ).fun

    found = pw.evaluate(rows, "wss", profile=profile).figures.filter(measure="carry_over", method="wss")
    assert found["value"].item() == pytest.approx(math.log(2) - loss - 0.5 / len(leads), abs=1e-4)
    assert found["low"].item() > 0


def days(start, count):
    return [date.fromisoformat(start) + timedelta(days=day) for day in range(count)]


@pytest.mark.parametrize(
    ("dates", "sizes"),
    [
        (days("2021-05-01", 120) + days("2022-05-01", 130), [120, 130]),
        (days("2021-08-10", 100) + days("2021-12-26", 150) + days("2022-08-10", 280), [250, 280]),
        (days("2019-03-20", 180) + days("2020-03-19", 4) + days("2020-06-11", 120), [180, 124]),
        (days("2021-01-01", 732), [183] * 4),
        (days("2021-05-01", 100), [50, 50]),
    ],
    ids=["summers", "a winter break", "a postponement", "all year", "one season"],
)
def test_seasons_follow_the_calendar(dates, sizes):
    rows = pl.DataFrame({"player": 1, "date": dates, "win": 1, "a": range(len(dates))})
    dataset = dataset_of(pw.read(rows, profile=profile_for("a", date="date")), None)
    assert np.bincount(seasons_of(dataset)).tolist() == sizes


def test_intervals_over_games_hold_the_truth_where_teams_differ():
    random, held = np.random.default_rng(0), []
    for _ in range(200):
        teams = np.array([random.choice(20, 2, replace=False) for _ in range(150)]).T
        values = random.normal(size=20)[teams].sum(axis=0) / 3 + random.normal(size=150)
        low, high = mean_over_games(values[None], teams).bounds()
        held.append(low[0] < 0 < high[0])
    assert 0.9 <= np.mean(held) < 0.99
