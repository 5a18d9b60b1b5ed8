"""What WSS and KitScore promise, and the rules that all methods share."""

import numpy as np
import polars as pl
import pytest

import pullweight as pw
from pullweight.methods.kitscore import stat_weights
from tests.support import profile_for, random_rows, unrounded

ANY_A = {"a": [-1e308, 1e308]}
both_methods = pytest.mark.parametrize("method", ["wss", "kitscore"])
BY_PICK = profile_for("a", "b", "c", cohort=["role", "pick"])


def fitted(rows, profile, method="wss", **options):
    table = pw.read(rows, profile=profile)
    return pw.fit(table, method, **options), table


def test_wss_has_mean_0_and_deviation_100_in_each_cohort_weighted_by_games():
    simulated = pw.simulate.tank_totals(400, 5, 3)
    scores = unrounded(*fitted(simulated.rows, simulated.profile))
    for tank in simulated.rows["tank_id"].unique():
        own = (simulated.rows["tank_id"] == tank).to_numpy()
        games = simulated.rows["battles"].to_numpy()[own]
        assert np.average(scores[own], weights=games) == pytest.approx(0, abs=1e-8)
        assert np.average(scores[own] ** 2, weights=games) == pytest.approx(100**2)


def test_wss_keeps_its_deviation_with_a_duplicated_stat():
    rows = random_rows().with_columns(twice=2 * pl.col("a"))
    assert unrounded(*fitted(rows, profile_for("a", "twice", "b"))).std() == pytest.approx(100)


def test_a_row_gets_the_rounded_wss_and_a_player_the_mean_of_unrounded_ones():
    model, table = fitted(random_rows(), profile_for("a", "b", "c"))
    rows = model.score(table, per="row").with_columns(exact=unrounded(model, table))
    assert rows["score"].to_list() == rows["exact"].round().to_list()
    players = model.score(table).join(rows.group_by("player").agg(pl.mean("exact")), on="player")
    np.testing.assert_allclose(players["score"], players["exact"])


def test_literal_wss_gives_no_score_where_correlations_sum_below_zero():
    rows = random_rows().with_columns(-pl.col("a", "b"))
    model, table = fitted(rows, profile_for("a", "b"), literal=True)
    scored = model.score(table, per="row")
    assert scored["score"].is_null().all()
    assert "do not sum to more than 0" in scored["reason"][0]


def test_kitscore_weights_are_the_worked_ones():
    assert stat_weights(np.ones(3), np.eye(3)).tolist() == [1, 1, 1]
    assert stat_weights(np.ones(3), np.array([[1.0, 1, 0], [1, 1, 0], [0, 0, 1]])).tolist() == [0.5, 0.5, 1]


def test_kitscore_is_the_outcome_less_the_expected_win_rate():
    model, table = fitted(rows := random_rows(), profile_for("a", "b", "c"), "kitscore")
    scored = model.score(table, per="row")
    np.testing.assert_allclose(scored["score"], 1000 * (rows["win"] - scored["expected"]))


def test_kitscore_holds_wild_values_to_the_observed_range_unless_literal():
    rows = random_rows()
    wild, edge = (rows.head(1).with_columns(a=value) for value in (1e3, rows["a"].max()))
    default, literal = (
        fitted(rows, profile_for("a", "b", limits=ANY_A), "kitscore", literal=mode)[0] for mode in (False, True)
    )
    assert default.score(wild, "row")["score"][0] == default.score(edge, "row")["score"][0]
    assert abs(literal.score(wild, "row")["score"][0]) > 1e6


@both_methods
def test_a_constant_stat_has_no_weight(method):
    rows = random_rows().with_columns(same=0.1)
    with_it = unrounded(*fitted(rows, profile_for("a", "b", "same"), method))
    np.testing.assert_allclose(with_it, unrounded(*fitted(rows, profile_for("a", "b"), method)), atol=1e-9)


@both_methods
def test_small_unseen_and_one_sided_cohorts_use_their_parent(method):
    picks = ["common"] * 300 + ["rare"] * 29 + ["unbeaten"] * 40 + [None] * 31
    rows = random_rows(role=["mid"] * 400, pick=picks)
    rows = rows.with_columns(win=pl.when(pl.col("pick") == "unbeaten").then(1).otherwise("win"))
    model, table = fitted(rows, BY_PICK, method)
    assert model.score(table, per="row")["cohort"].to_list() == ["mid / common"] * 300 + ["mid"] * 100
    strangers = rows.head(3).with_columns(role=pl.Series(["mid", "MID", "top"]), pick=pl.Series(["new", "Common", "x"]))
    scored = model.score(strangers, per="row")
    assert scored["cohort"].to_list() == ["mid", "mid / common", None]
    assert scored["score"][2] is None
    assert "cohort" in scored["reason"][2]


def test_cohorts_that_differ_only_in_letter_case_are_one():
    clean = random_rows(role=["mid"] * 400, pick=["x"] * 400)
    typed = clean.with_columns(role=pl.Series(["mid", "Mid"] * 200))
    np.testing.assert_allclose(unrounded(*fitted(typed, BY_PICK)), unrounded(*fitted(clean, BY_PICK)), atol=1e-9)


def test_wss_borrows_pooled_correlations_for_a_sixty_row_sheet(caplog):
    roles = np.array([*"vwxyz" * 12, *"u" * 9])
    rows = random_rows(69, role=roles).with_columns(pl.col("a") + 10 * pl.col("role").rank("dense"))
    with caplog.at_level("INFO"):
        scores = unrounded(*fitted(rows, profile_for("a", "b", "c", cohort=["role"])))
    assert "pooled" in caplog.text

    columns = pl.col("a", "b", "c", "win")
    centred = rows.select(columns - columns.mean().over("role")).to_numpy()
    z = centred[:, :3] / rows.select(pl.col("a", "b", "c").std(ddof=0).over("role")).to_numpy()
    pooled = np.corrcoef(centred.T)
    r = pooled[3, :3]
    expected = np.where(roles == "u", np.nan, 100 * z @ r / np.sqrt(r @ pooled[:3, :3] @ r))
    np.testing.assert_allclose(scores, expected, atol=1e-6)


@both_methods
def test_a_row_with_too_few_stats_gets_a_reason(method):
    model, _ = fitted(rows := random_rows(), profile_for("a", "b", "c"), method)
    scored = model.score(rows.head(2).with_columns(a=None, b=pl.Series([1, None])), per="row")
    assert scored["score"].is_null().to_list() == [False, True]
    assert scored["reason"].to_list() == [None, "too few stats"]


def test_only_kitscore_needs_the_outcome():
    rows = random_rows()
    undecided = rows.head(1).with_columns(win=None)
    wss, kitscore = (fitted(rows, profile_for("a", "b"), method)[0] for method in ("wss", "kitscore"))
    assert wss.score(undecided, "row")["score"][0] == wss.score(rows, "row")["score"][0]
    assert kitscore.score(undecided, "row")["reason"][0] == "no outcome"


@pytest.mark.parametrize("rows", [random_rows(9), random_rows().with_columns(win=1)])
def test_a_sample_that_cannot_be_fitted_is_refused(rows):
    with pytest.raises(pw.InputError, match="No cohort can be fitted"):
        fitted(rows, profile_for("a", "b"))


@pytest.mark.parametrize(
    "options",
    [{"method": "elo"}, {"degree": 2}, {"method": "kitscore", "degree": 0}, {"method": "kitscore", "degree": 7}],
)
def test_impossible_options_are_refused(options):
    with pytest.raises(pw.UsageError):
        pw.fit(random_rows(), profile=profile_for("a"), **options)


def test_an_absurd_value_gets_a_reason_and_no_rank():
    model, _ = fitted(rows := random_rows(), profile_for("a", "b", limits=ANY_A))
    absurd = rows.head(2).with_columns(player=pl.Series(["x", "y"]), a=pl.Series([1e308, 1.0]))
    assert model.score(absurd, "row")["reason"].to_list() == ["its values are too large", None]
    assert model.score(absurd)["player"].to_list() == ["y"]


def test_a_table_read_by_another_profile_with_the_same_stats_is_scored_and_explained():
    model, _ = fitted(rows := random_rows(nick=["N"] * 400), profile_for("a", "b", name="nick"))
    totals = rows.group_by("player").agg(pl.sum("a", "b", "win"), n=pl.len())
    table = pw.read(totals, profile=profile_for("a", "b", games="n"))
    assert model.score(table, "row")["games"].sum() == 400
    assert model.explain(table, "p1").score == pytest.approx(model.explain(rows, "p1").score)


def test_values_too_large_to_sum_are_refused():
    with pytest.raises(pw.InputError, match="'a' are too large"):
        fitted(random_rows().with_columns(pl.col("a") * 1e200), profile_for("a", "b"))
