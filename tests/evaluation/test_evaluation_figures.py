"""Each figure of an evaluation against a plain computation, and against what the simulation must give."""

from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from scipy import stats

import pullweight as pw
from pullweight.evaluation.dataset import dataset_of
from tests.seasons import seasons, seasons_profile
from tests.support import unrounded

PROFILE = seasons_profile()


def figure(evaluation, measure, method="wss"):
    return evaluation.figures.row(
        by_predicate=(pl.col("measure") == measure) & (pl.col("method") == method), named=True
    )


def covers(found, truth):
    return found["low"] <= truth <= found["high"]


def correlation_within(rows, x, y, strata):
    """Weighted by `weight`, about the weighted mean of each stratum."""
    weight = pl.col("weight")
    centred = rows.select(pl.col(c) - ((pl.col(c) * weight).sum() / weight.sum()).over(strata) for c in (x, y))
    covariance = np.cov(centred.to_numpy().T, aweights=rows["weight"].to_numpy())
    return covariance[0, 1] / np.sqrt(covariance[0, 0] * covariance[1, 1])


def without_each(rows, cluster, compute):
    return np.array([compute(rows.filter(pl.col(cluster) != each)) for each in rows[cluster].unique().sort()])


def margin(players, compute):
    """Of a 95% interval, by a jackknife over first teams and last teams, less one over pairs of them."""
    first, last, both = (without_each(players, cluster, compute) for cluster in ("first", "last", "both"))
    variances = [(len(each) - 1) / len(each) * ((each - each.mean()) ** 2).sum() for each in (first, last, both)]
    variance = max(variances[0] + variances[1] - variances[2], *variances[:2])
    return stats.t.ppf(0.975, len(first) - 1) * np.sqrt(variance)


@pytest.fixture(scope="module")
def rows():
    """Some players miss some games, so that they weigh differently."""
    rows = seasons(12, 70, spirit=0.3, draft=True)
    return rows.filter((pl.col("player") % 4 > 0) | (pl.col("round") % 3 > 0))


@pytest.fixture(scope="module")
def evaluation(rows):
    return pw.evaluate(rows, ["wss", "kitscore", "rating"], profile=PROFILE)


def fits_without_each_fold(rows):
    """For each fold, its rows and a model of all the others. Only the dealing of games is taken from the product."""
    dataset = dataset_of(pw.read(rows, profile=PROFILE), None)
    dealt = dataset.frame.select(pl.col("player", "game").cast(pl.Int64), fold=dataset.fold)
    rows = rows.join(dealt, on=["player", "game"])
    return [
        (part, pw.fit(rows.filter(pl.col("fold") != fold), profile=PROFILE)) for (fold,), part in rows.group_by("fold")
    ]


def held_out(fits):
    return pl.concat(part.with_columns(score=unrounded(model, part)) for part, model in fits)


@pytest.fixture(scope="module")
def fits(rows):
    return fits_without_each_fold(rows)


@pytest.fixture(scope="module")
def scored(fits):
    return held_out(fits)


@pytest.fixture(scope="module")
def halves(scored):
    text = scored.sort(pl.col("player").cast(pl.String), "date").with_columns(odd=pl.int_range(pl.len()) % 2 == 1)
    odd, even = pl.col("odd"), ~pl.col("odd")
    players = text.group_by("player").agg(
        pl.col("role").first(),
        first=pl.col("team").first(),
        last=pl.col("team").last(),
        both=100 * pl.col("team").first() + pl.col("team").last(),
        games=2 / (1 / odd.sum() + 1 / even.sum()),
        **{f"{c}_{n}": pl.col(c).filter(half).mean() for c in ("score", "win") for n, half in enumerate((odd, even))},
    )
    return players.with_columns(weight=pl.col("games") / (pl.col("games") + 20))


def test_reliability_and_its_interval_match_a_plain_jackknife(evaluation, halves):
    def plain(players):
        return correlation_within(players, "score_0", "score_1", "role")

    found, width = figure(evaluation, "reliability"), margin(halves, lambda players: np.arctanh(plain(players)))
    expected = np.tanh(np.arctanh(plain(halves)) + np.array([0, -width, width]))
    assert [found["value"], found["low"], found["high"]] == pytest.approx(expected)


def test_a_comparison_is_paired(evaluation, halves):
    def lead(players):
        return np.subtract(*(correlation_within(players, f"{c}_0", f"{c}_1", "role") for c in ("score", "win")))

    found = evaluation.comparisons.filter(measure="reliability", method="wss", against="win_rate")
    expected = lead(halves) + margin(halves, lead) * np.array([0, -1, 1])
    assert found.select("difference", "low", "high").row(0) == pytest.approx(expected)


def test_games_needed_lengthen_the_typical_half_to_a_reliability_of_seven_tenths(evaluation, halves):
    typical = stats.hmean(halves["games"].to_numpy(), weights=halves["weight"].to_numpy())
    for end, other in (("value", "value"), ("low", "high"), ("high", "low")):
        r, times = figure(evaluation, "reliability")[other], figure(evaluation, "games_needed")[end] / typical
        assert times * r / (1 + (times - 1) * r) == pytest.approx(0.7)


@pytest.mark.parametrize("method", ["wss", "kitscore", "rating"])
@pytest.mark.parametrize("measure", ["later_wins", "later_wins_new_team"])
def test_prediction_matches_a_leaderboard_of_the_earlier_games(rows, evaluation, measure, method):
    cuts = [rows["date"].min(), rows["date"].sort()[rows.height // 2], rows["date"].max().replace(year=2099)]
    earlier, later = (rows.filter(pl.col("date").is_between(*span, closed="left")) for span in pairwise(cuts))
    if measure == "later_wins_new_team":
        came_from = earlier.sort("date").group_by("player").agg(old=pl.col("team").last(), teams="team")
        later = later.join(came_from, on="player").filter(
            ~pl.col("teams").list.contains(pl.col("team")), pl.len().over("game", "team", "old") == 1
        )
    if method == "rating":
        board = pw.rate(earlier, profile=PROFILE).players().rename({"rating": "adjusted"})
    else:
        board = pw.fit(earlier, method, profile=PROFILE).score(earlier)
    players = later.group_by(pl.col("player").cast(pl.String)).agg(pl.col("win").mean(), later=pl.len())
    players = players.filter(pl.col("later") >= 3).join(board, on="player")
    players = players.with_columns(weight=pl.col("later") / (pl.col("later") + 20), league=0)
    found = figure(evaluation, measure, method)
    assert found["players"] == players.height
    assert found["value"] == pytest.approx(correlation_within(players, "adjusted", "win", "league"))


def test_dependence_on_the_result_is_the_correlation_over_games(evaluation, scored):
    assert figure(evaluation, "result_dependence")["value"] == pytest.approx(
        np.corrcoef(scored["score", "win"].to_numpy().T)[0, 1]
    )
    assert figure(evaluation, "result_dependence", "win_rate")["low"] == 1


def test_the_role_gap_compares_shares_of_the_top_fifth():
    rows = seasons(40, 20, roles=(1, 2, 0.3))
    evaluation = pw.evaluate(rows, "wss", profile=PROFILE)
    players = held_out(fits_without_each_fold(rows)).group_by("player", "role").agg(pl.col("score").mean())
    top = players.sort("score").tail(24).group_by("role").len()
    expected = [top.filter(role=role)["len"].sum() / 40 for role in range(3)]
    assert evaluation.roles.filter(method="wss")["top_share"].to_list() == pytest.approx(expected)
    assert figure(evaluation, "role_gap")["value"] == pytest.approx(np.ptp(expected))


@pytest.mark.parametrize("linked", [False, True])
@pytest.mark.parametrize("change", ["raise", "lower"])
def test_farming_matches_scoring_the_changed_rows(rows, evaluation, fits, scored, change, linked):
    z = rows.select(
        (pl.col(c) - pl.col(c).mean().over("role")) / pl.col(c).std(0).over("role") for c in ("a", "b", "win")
    )
    inverse = np.linalg.inv(np.corrcoef(z.to_numpy().T))
    sign, partial = 1 if change == "raise" else -1, -inverse[0, 1] / np.sqrt(inverse[0, 0] * inverse[1, 1])
    deviations, gains = rows.group_by("role").agg(pl.col("a", "b").std(0).name.prefix("sd_")), []
    for part, model in fits:
        part = part.join(deviations, on="role")
        farmed = part.with_columns(
            (pl.col(c) + sign * step * pl.col(f"sd_{c}")).clip(rows[c].min(), rows[c].max())
            for c, step in {"a": 1, "b": partial * linked}.items()
        )
        gains += list(unrounded(model, farmed) - unrounded(model, part))
    found = evaluation.farming.filter(method="wss", stat="a", change=change, linked=linked)
    assert found["points"].item() == pytest.approx(np.mean(gains))
    assert found["gain"].item() == pytest.approx(
        np.mean(gains) / scored.select(pl.col("score").mean().over("player").std(0)).item()
    )


def test_the_figures_of_a_large_league_are_those_of_its_simulation():
    evaluation = pw.evaluate(seasons(600, 40), ["wss", "kitscore"], profile=seasons_profile("a", "c"))
    found = dict(evaluation.figures.filter(method="wss")["measure", "value"].rows())
    # Skill has a variance of 0.25 and luck of 1; a half has 20 games. Tolerances are about three standard errors.
    assert found["reliability"] == pytest.approx(0.25 / (0.25 + 1 / 20), abs=0.022)
    assert found["games_needed"] == pytest.approx(0.7 / 0.3 / 0.25, abs=1.5)
    # A win is the sign of a margin with a variance of 6 * 1.25 + 2, of which the player's own stat is one part.
    assert found["result_dependence"] == pytest.approx(np.sqrt(2 / np.pi * 1.25 / 9.5), abs=0.012)
    assert found["farming"] == pytest.approx(np.sqrt(1.25 / (0.25 + 1 / 40)), abs=0.11)
    assert figure(evaluation, "role_gap")["low"] == 0
    points = dict(evaluation.farming.filter(method="wss", change="raise", linked=False)["stat", "points"].rows())
    assert points == pytest.approx({"a": 100, "c": 0}, abs=3)
    assert figure(evaluation, "farming_either_way", "kitscore")["detail"] == "lower a"
    assert figure(evaluation, "farming", "win_rate")["high"] == 0


def test_intervals_cover_the_truth_though_team_mates_share_every_result():
    # Every player of a team has the same win rate, so 80 players are only 16 observations.
    def evaluated(teams, seed):
        rows = seasons(teams, 20, skill=0, spirit=0.3, roles=[1] * 5, seed=seed)
        return pw.evaluate(rows, "win_rate", profile=seasons_profile("a"))

    large, small = evaluated(2000, 0), [evaluated(16, seed) for seed in range(1, 61)]
    for measure in ("reliability", "later_wins"):
        truth = figure(large, measure, "win_rate")["value"]
        assert np.mean([covers(figure(each, measure, "win_rate"), truth) for each in small]) >= 0.88


def test_a_role_whose_players_differ_more_is_found_to_fill_the_top():
    evaluation = pw.evaluate(seasons(150, 30, roles=(1, 3, 0.2)), "wss", profile=seasons_profile("a"))
    found = figure(evaluation, "role_gap")
    assert (found["detail"], found["low"] > 0) == ("1 over 2", True)
    assert any("WSS favours 1 over 2" in paragraph for paragraph in evaluation.recommendation)


def test_a_rare_feat_is_farmed_in_some_games_and_not_by_a_fraction_in_all():
    rows = seasons(20, 60).with_columns(feat=(pl.col("a") > 2.5).cast(pl.Int64))
    evaluation = pw.evaluate(rows, "sheep", profile=seasons_profile("feat"))
    # The feat lifts a grade by half of the scale at most, and one SD more of it is a feat in that share of games.
    most = 5 * rows["feat"].std()
    assert most / 2 < evaluation.farming.filter(change="raise", linked=False)["points"].item() < 1.1 * most
