"""Players with a like style."""

import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import cosine

import pullweight as pw
from benchmarks.careers import PROFILE, careers
from pullweight.rating.styles import Styles

ROLES = PROFILE | {"columns": PROFILE["columns"] | {"role": "role"}}
# Players 0, 6, 12 and so on pass more and score less, as the others of their role do the reverse.
PASSER = pl.col("player") % 6 == 0
ROWS = careers(teams=12, rounds=60, size=4, turnover=0)[0].with_columns(
    pl.col("assists") + 3 * PASSER, pl.col("points") + 4 * ~PASSER, role=pl.col("player") % 2
)


@pytest.fixture(scope="module")
def ratings():
    return pw.rate(ROWS, profile=ROLES)


def test_those_with_the_same_habits_come_first_however_good(ratings):
    alike = ratings.similar("0", min_rating=0)
    assert (alike.height, set(alike["role"])) == (23, {"0"})
    assert set(alike["player"][:7]) == {str(player) for player in range(6, 48, 6)}
    assert alike["rating"][:7].max() - alike["rating"][:7].min() > 200
    assert "assists -" in alike["differences"][-1]
    assert "points +" in alike["differences"][-1]


def test_similarity_is_mutual(ratings):
    there, back = (ratings.similar(a, min_rating=0).filter(player=b)["similarity"].item() for a, b in ("02", "20"))
    assert there == pytest.approx(back)


def test_similarity_is_a_cosine_once_the_noise_is_round():
    random = np.random.default_rng(0)
    means, noise = random.normal(size=(3, 4)), np.cov(random.normal(size=(4, 9)))
    rounding = np.linalg.cholesky(np.linalg.inv(noise + 0.2 * np.trace(noise) / 4 * np.eye(4)))
    expected = [1 - cosine(means[1] @ rounding, each @ rounding) for each in means]
    assert Styles([*"abc"], np.ones(3), [*"wxyz"], means, noise).similarities(1) == pytest.approx(expected)


def test_those_far_below_are_left_out_unless_asked_for(ratings):
    best = ratings.players().row(0, named=True)
    everyone, usual = (ratings.similar(best["player"], min_rating=floor) for floor in (0, None))
    assert set(usual["player"]) == set(everyone.top_k(10, by="rating")["player"])
    assert ratings.similar(best["player"], min_rating=1500).equals(everyone.filter(pl.col("rating") >= 1500))


def test_a_few_games_show_no_style():
    ratings = pw.rate(ROWS.with_columns(pl.col("player") + 100 * (pl.col("game") == 708)), profile=ROLES)
    newcomer = ratings.players().filter(games=1)["player"][0]
    assert ratings.similar("0", min_rating=0)["games"].min() > 50
    with pytest.raises(pw.UsageError, match="1 game, too few"):
        ratings.similar(newcomer)
    assert ratings.similar(newcomer, min_games=1).height


def test_a_filter_on_a_role_leaves_out_those_who_once_filled_in():
    table = pw.read(ROWS.with_columns(role=pl.when(game=0).then(0).otherwise("role")), profile=ROLES)
    assert set(pw.rate(table).players(table.filter({"role": 0}))["role"]) == {"0"}
