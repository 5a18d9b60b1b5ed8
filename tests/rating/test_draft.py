"""Forecasts that know the picks, and each pick's worth."""

from datetime import date

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.special import expit, logit

import pullweight as pw
from benchmarks.careers import PROFILE, careers
from benchmarks.royales import RESULTS_ALONE, royales
from tests.support import run

WITH_PICKS = PROFILE | {"columns": PROFILE["columns"] | {"pick": "hero"}}
TUNE_UNTIL = date(2024, 2, 1)


def drafted():
    """A team with the hero 0 wins a third of the games that it would have lost."""
    rows, random = careers(teams=12, rounds=150, size=2)[0], np.random.default_rng(0)
    rows = rows.with_columns(hero=random.random((rows.height // 4, 12)).argsort()[:, :4].ravel())
    has = (pl.col("hero") == 0).any()
    return rows.with_columns(
        win=pl.when(has.over("game"), pl.col("date").dt.day() % 3 == 0)
        .then(has.over("game", "team").cast(pl.Int64))
        .otherwise("win")
    )


ROWS = drafted()


@pytest.fixture(scope="module")
def ratings():
    return pw.rate(ROWS, profile=WITH_PICKS, tune_until=TUNE_UNTIL)


def test_a_strong_pick_is_found_and_improves_the_forecasts(ratings):
    picks = ratings.picks()
    assert picks["pick"][0] == "0"
    assert 0.04 < picks["worth"][0] < 0.17
    assert picks["games"].sum() == ROWS.height
    assert picks.select(((pl.col("low") < pl.col("worth")) & (pl.col("worth") < pl.col("high"))).all()).item()
    before, after = (ratings.games(draft=draft).filter(outcome=1)["win_probability"] for draft in (False, True))
    assert after.log().mean() > before.log().mean() + 0.003


def test_forecasts_match_plain_fading_sums(ratings):
    run = ratings._run
    chances = run.state.settings.chances(run.filtered)[::2]
    games = iter(zip(run.rows.partition_by("game", maintain_order=True), chances, strict=True))
    half_lives, priors = np.array([90, 700]), np.array([150, 200])
    sums, expected = {str(hero): np.zeros((2, 2)) for hero in range(12)}, []
    for _ in range(150):
        worth = {hero: excess / (known + priors) for hero, (excess, known) in sums.items()}
        today = [next(games) for _ in range(6)]
        signs = [list(zip(game["pick"], (1, 1, -1, -1), strict=True)) for game, _ in today]
        for (game, chance), picks in zip(today, signs, strict=True):
            expected.append(now := expit(logit(chance) + sum(sign * worth[hero].sum() for hero, sign in picks)))
            for hero, sign in picks:
                excess, known = sums[hero]
                excess += sign * (game["result"][0] - now) + now * (1 - now) * excess / (known + priors)
                known += now * (1 - now)
        for each in sums.values():
            each *= 0.5 ** (4 / half_lives)
    found = ratings.games(draft=True)["win_probability"].to_numpy()[::2]
    assert np.allclose(found[60:], expected[60:], rtol=0, atol=1e-9)


@pytest.mark.parametrize("tune_until", [None, TUNE_UNTIL])
def test_no_forecast_knows_its_own_day_or_a_later_one(tune_until):
    rows, when = ROWS.head(1200), ROWS["date"][700]
    changed = rows.with_columns(win=pl.when(pl.col("date") >= when).then(1 - pl.col("win")).otherwise("win"))
    first, second = (
        pw.rate(each, profile=WITH_PICKS, tune_until=tune_until).games(draft=True).filter(pl.col("date") <= when)
        for each in (rows, changed)
    )
    assert first["win_probability"].equals(second["win_probability"])


def test_a_state_goes_on_with_the_same_picks(ratings, tmp_path):
    pw.rate(ROWS.head(2400), profile=WITH_PICKS, tune_until=TUNE_UNTIL).save(tmp_path / "state.json")
    continued = pw.Ratings.load(tmp_path / "state.json").update(ROWS.tail(1200))
    assert_frame_equal(continued.games(draft=True), ratings.games(draft=True).tail(600))
    assert_frame_equal(continued.picks(), ratings.picks())


def test_a_game_without_picks_keeps_its_forecast():
    rows = ROWS.head(1200).with_columns(pl.when(pl.col("game") % 2 == 0).then("hero"))
    ratings = pw.rate(rows, profile=WITH_PICKS, tune_until=TUNE_UNTIL)
    assert_frame_equal(*(ratings.games(draft=draft).filter(pl.col("game").cast(int) % 2 == 1) for draft in (0, 1)))
    assert ratings.picks().height == 12


def test_with_places_a_pick_adds_to_the_chance_of_finishing_first():
    rows = royales(teams=4, size=1, players=12, games=400)[0]
    rows = rows.with_columns(hero=(pl.col("place") == 1) & (pl.col("game") % 2 == 0))
    ratings = pw.rate(rows, profile={"columns": RESULTS_ALONE["columns"] | {"cohort": "hero"}})
    before, after = (ratings.games(draft=draft) for draft in (False, True))
    assert np.allclose(after.group_by("game").agg(pl.sum("win_probability"))["win_probability"], 1)
    assert after.filter(place=1)["win_probability"].mean() > before.filter(place=1)["win_probability"].mean() + 0.01


def test_without_picks_the_draft_is_refused():
    with pytest.raises(pw.UsageError, match="needs `pick`"):
        pw.rate(ROWS.head(100), profile=PROFILE).games(draft=True)


def test_the_command_gives_the_same(tmp_path):
    rows, path = pw.simulate.league(teams=4, games=40).rows, tmp_path / "games.csv"
    rows.write_csv(path)
    ratings = pw.rate(rows)
    chances = run("rate", path, "--per", "game", "--draft").table["win_probability"]
    assert np.allclose(chances, ratings.games(draft=True)["win_probability"])
    picks = run("rate", path, "--per", "pick", "--where", "role=mid", "--min-games", 3).table
    assert picks["pick"].to_list() == ratings.picks(min_games=3).filter(role="mid")["pick"].to_list()
    assert "--draft goes with" in run("rate", path, "--per", "team", "--draft").err


def test_a_cohort_that_a_whole_game_shares_is_no_pick():
    profile = PROFILE | {"columns": PROFILE["columns"] | {"cohort": ["map"]}}
    ratings = pw.rate(careers(teams=4, rounds=20, size=2)[0].with_columns(map=pl.col("game") % 3), profile=profile)
    with pytest.raises(pw.UsageError, match="the same 'map', so it is no pick"):
        ratings.picks()
