"""Impact against a plain version of its formulas, and against leagues whose truth is known."""

import numpy as np
import polars as pl
import pytest

import pullweight as pw
from pullweight.methods.impact import weights
from pullweight.methods.impact.lineups import Lineups, codes_of
from pullweight.methods.impact.prior import Prior
from tests.methods.known_values import WORTH, known_league, known_profile
from tests.support import real

ROWS = known_league(seasons=3, games=60, teams=6)


def worths(rows):
    model = pw.fit(rows, profile=known_profile())
    return model.method.worths(model.baseline, 0)


def test_scores_follow_the_formula():
    rows = ROWS.with_columns(pl.col("steals") // 3)
    model = pw.fit(rows, profile=known_profile())
    *stat_weights, for_time, for_result = model.baseline.arrays["weights"]
    t = pl.col("minutes") / pl.col("minutes").mean()
    score = for_time * (t - 1) + for_result * 2 * t * (pl.col("win") - 0.5)
    for stat, weight in zip(WORTH, stat_weights, strict=True):
        rest = pl.col(stat) - (pl.col(stat).sum() / pl.col("minutes").sum()).over("role") * pl.col("minutes")
        size, squares = rows.with_columns(rest=rest**2).group_by("role").agg(pl.len(), pl.sum("rest"))[:, 1:]
        variance = max((squares**2 / (size + 60)).sum() / squares.sum(), squares.sum() / size.sum())
        floor = (rows[stat] == 0).mean() * rows[stat].filter(rows[stat] > 0).mean() / 3
        score += weight * rest / max(variance**0.5, floor)
    assert model.score(rows, "row")["score"].to_numpy() == pytest.approx(rows.select(score).to_series().to_numpy())


def lineups_of(rows):
    table = pw.read(rows, profile=known_profile())
    return Lineups.of(table.profile, table.frame, codes_of(table.frame, "game"))


def test_a_line_is_taken_from_other_teams_and_seasons_alone():
    rows = ROWS.with_columns(t=pl.col("minutes") / 30, z=pl.col("goals") - 2.0, season=pl.col("date").dt.year())
    lines = []
    for player, team, season in rows.select("player", "team", "season").rows():
        others = (rows["player"] == player) & ((rows["team"] != team) | (rows["season"] != season))
        lines.append(rows["z"].filter(others).sum() / (rows["t"].filter(others).sum() + 8))
    own = ((np.array(lines) - np.average(lines, weights=rows["t"])) * rows["t"].to_numpy()).reshape(-1, 2, 5).sum(2)
    found = weights.portable_edges(lineups_of(rows), rows["z"].to_numpy()[None], rows["t"].to_numpy())
    assert found[0] == pytest.approx((own - own[:, ::-1]).ravel())


def test_the_weights_are_a_ridge_regression_toward_a_multiple_of_the_prior(monkeypatch):
    monkeypatch.setattr(weights, "_WIDENINGS", np.ones(1))
    lineups, random = lineups_of(ROWS), np.random.default_rng(0)
    edges = random.normal(size=(4, len(lineups.game))) + lineups.results
    prior = Prior(np.array([1.0, 0.5, 0.2, 0.1]), np.array([0.3, 0.3, 1.0, 0.5]))
    found = weights.fit_weights(lineups, edges, prior, np.zeros(4), 0.1).weights

    # Each game stands twice. The unknowns are standard normal: a change of size, and each weight's own.
    x, y = (lineups.independent(each) / np.sqrt(2 * lineups.noise) for each in (edges * 0.1, lineups.results))
    moves = np.column_stack([0.5 * prior.weights, np.diag(prior.doubts)])
    solved = np.linalg.lstsq(np.vstack([x.T @ moves, np.eye(5)]), np.append(y - prior.weights @ x, np.zeros(5)))[0]
    assert found == pytest.approx(prior.weights + moves @ solved)


@pytest.mark.parametrize("greed", [0, 0.3])
def test_it_finds_the_true_values_and_gives_nothing_for_what_winners_collect(greed):
    leagues = [known_league(seasons=10, games=1500, teams=30, seed=seed, greed=greed) for seed in range(3)]
    assert leagues[0].select(pl.corr("loot", "win") / pl.corr("goals", "win")).item() > 3
    found = pl.DataFrame(list(map(worths, leagues))).select(*WORTH).mean().row(0, named=True)
    assert found == pytest.approx(WORTH, rel=0.2, abs=0.2)


def test_one_season_shows_what_every_winner_collects_alike():
    found = worths(known_league(seasons=1, games=500, greed=0))
    assert found["loot"] < 0.2 * found["goals"]


def later_slope(seed):
    rows = known_league(seasons=6, games=1000, teams=30, seed=seed)
    earlier, later = rows.head(30_000), rows.tail(30_000)
    board = pw.fit(earlier, profile=known_profile()).score(earlier)
    impact = later["player"].cast(pl.String).replace_strict(board["player"], board["adjusted"]).to_numpy()
    lead = impact.reshape(-1, 2, 5).sum(axis=2) @ [0.01, -0.01]
    return np.polyfit(lead, later["win"][::10], 1)[0]


def test_line_ups_win_later_games_as_often_as_their_impact_says():
    assert np.mean([later_slope(seed) for seed in range(5)]) == pytest.approx(1, abs=0.2)


def test_one_wild_value_hardly_changes_what_a_stat_is_worth():
    rows = known_league()
    wild = rows.with_columns(rows["passes"].clone().scatter(0, 110))
    assert worths(wild)["passes"] == pytest.approx(worths(rows)["passes"], rel=0.15)


def test_the_best_of_the_wnba_in_2024():
    table = pw.read(real("wnba"), profile=pw.guess_profile(real("wnba")))
    board = pw.fit(table, "impact").score(table.filter(since="2024-01-01", until="2024-12-31"))
    assert board["name"][0] == "A'ja Wilson"
    assert "Caitlin Clark" in board.filter(role="G")["name"][:10]
