"""The Sheep score's rules, on made-up samples of one or two stats."""

import sys
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import pullweight as pw

START = date(2020, 1, 1)


def table(x, sheep=None, **columns):
    """Rows of the stat `x`. A column named like a key of [columns] takes that role, and `y` is a second stat."""
    index = np.arange(len(x))
    frame = pl.DataFrame({"x": pl.Series(x, dtype=pl.Float64, nan_to_null=True), "game": index})
    for name, values in ({"player": index % 7, "outcome": index % 2} | columns).items():
        frame = frame.with_columns(pl.Series(name, np.broadcast_to(values, len(x)).tolist()))
    roles = {name: name for name in ("player", "outcome", "game", "date", "period", "role") if name in frame}
    profile = {
        "columns": roles | {"cohort": [name for name in ("role", "champion") if name in frame]},
        "stats": {name: name for name in ("x", "y") if name in frame},
        "sheep": {"directions": {"x": "higher"}} | (sheep or {}),
        "limits": {name: [-sys.float_info.max, sys.float_info.max] for name in ("x", "y") if name in frame},
    }
    return pw.read(frame, profile=profile)


def fit(x, sheep=None, **columns):
    return pw.fit(table(x, sheep, **columns), "sheep")


def scored(model, x, sheep=None, **columns):
    return model.score(table(x, sheep, **columns), per="row", parts=True)


def grades(model, x, sheep=None, **columns):
    return scored(model, x, sheep, **columns)["x_standing"].to_numpy()


def explained(model, x, sheep=None, **columns):
    return model.explain(table([x], sheep, **columns), player=0, game=0)


def bell(size, mean=600, deviation=200):
    """A sample that is as normal as its size allows, in a scattered order."""
    return np.random.default_rng(size).permutation(stats.norm.ppf((np.arange(size) + 0.5) / size, mean, deviation))


def two_humps(size):
    return np.concatenate([bell(size // 2, 100, 10), bell(size // 2, 300, 10)])


def test_the_mean_of_a_normal_sample_grades_5_and_its_80th_percentile_8():
    assert grades(fit(bell(5000)), [600, stats.norm.ppf(0.8, 600, 200)]) == pytest.approx([5, 8], abs=0.01)


def test_a_divisor_of_1_25_takes_0_to_2_and_8_to_8_4():
    sheep = {"win": 0.25, "exotic_pick": 0}
    result = scored(fit(np.arange(20), sheep), [-1, 15.5], sheep, outcome=1)
    assert result["x_standing"].to_list() == [0, 8]
    assert result["score"].to_list() == pytest.approx([2, 8.4])


@pytest.mark.parametrize(("bonus", "divisor"), [(0.3, 1.3), (5, 1.8), (-2, 1), (None, 1)])
def test_the_divisor_adds_the_profiles_terms_and_stays_from_1_to_its_cap(bonus, divisor):
    sheep = {"terms": {"bonus": "extra"}}
    explanation = explained(fit(bell(100), sheep, extra=0), -1e9, sheep, extra=bonus)
    assert explanation.terms == pytest.approx({"win": 0, "exotic_pick": 0, "bonus": bonus or 0, "divisor": divisor})
    assert explanation.score == pytest.approx(10 - 10 / divisor)


def test_a_poor_fit_raises_the_divisor_of_that_stat_alone():
    sheep = {"directions": {"x": "higher", "y": "higher"}}
    details = explained(fit(two_humps(400), sheep, y=bell(400)), -1e9, sheep, y=-1e9).stats
    assert details["distribution"][0] == "ranks: poor fit"
    assert details["attenuated"].to_list() == pytest.approx([10 - 10 / 1.05, 0])


@pytest.mark.parametrize(
    ("sample", "ranks"),
    [
        (bell(29), "ranks: small sample"),
        (bell(30), None),
        (np.append(bell(90), [600] * 10), None),
        (np.append(bell(90), [600] * 11), "ranks: a value repeats"),
        (two_humps(600), "ranks: poor fit"),
    ],
)
def test_small_repetitive_and_poorly_fitted_samples_are_graded_by_mid_rank(sample, ranks):
    model, values = fit(sample), [*sample, 0, 200, 1e6]
    used = explained(model, 600).stats["distribution"][0]
    assert used == ranks if ranks else not used.startswith("ranks")
    if ranks:
        assert grades(model, values) == pytest.approx(stats.percentileofscore(sample, values, "mean") / 10)


def test_a_large_ranked_sample_is_stored_small_and_grades_within_0_005(tmp_path):
    sample = two_humps(50_000)
    model = fit(sample)
    model.save(tmp_path / "model.json")
    assert (tmp_path / "model.json").stat().st_size < 50_000
    assert grades(model, sample) == pytest.approx(10 * (stats.rankdata(sample) - 0.5) / len(sample), abs=0.0051)


@pytest.mark.parametrize(
    ("champion", "cohort", "exotic"),
    [("a", "mid / a", 0), ("B", "mid / b", 0.1), ("c", "mid", 0.1), ("new", "mid", 0.1), (None, "mid", 0)],
)
def test_a_pick_is_exotic_under_30_rows_and_uses_its_parent_under_10(champion, cohort, exotic):
    model = fit(bell(49), role="mid", champion=np.repeat(list("abc"), [30, 10, 9]))
    explanation = explained(model, 600, role="mid", champion=champion)
    assert explanation.stats["cohort"][0] == cohort
    assert explanation.terms["exotic_pick"] == exotic


def test_a_cohort_with_one_outcome_uses_its_parent_without_being_exotic():
    model = fit(bell(80), role="mid", champion=np.repeat(["a", "b"], 40), outcome=np.repeat([1, 0], [60, 20]))
    explanation = explained(model, 600, role="mid", champion="a")
    assert (explanation.cohorts["cohort"][0], explanation.terms["exotic_pick"]) == ("mid", 0)


def test_a_stat_that_a_cohort_seldom_has_is_graded_in_the_parent():
    model = fit(bell(100), y=[*bell(59), *[None] * 41], role="mid", champion=np.repeat(["a", "b"], 50))
    details = explained(model, 600, y=600, role="mid", champion="b").stats
    assert details.select("cohort", "sample").rows() == [("mid / b", 50), ("mid", 59)]


def test_rows_without_a_cohort_stats_or_weight_get_a_reason():
    sheep = {"weights": {"x": {"mid": 2, "top": 0}}}
    model = fit(bell(89), sheep, role=np.repeat(["mid", "top", "bot"], [40, 40, 9]))
    result = scored(model, [1, None, 1, 1], sheep, role=["bot", "mid", "top", "Mid"])
    assert result["score"].is_null().to_list() == [True, True, True, False]
    for reason, words in zip(result["reason"], ["cohort is unknown", "too few stats", "any weight"], strict=False):
        assert words in reason
    assert "does not list 'bot'" in model.baseline.notes[-1]


def test_a_constant_stat_has_no_weight_and_a_mostly_zero_one_is_skipped_on_request():
    constant = explained(fit(bell(50), y=3), 700, y=3).stats
    assert constant.select("standing", "weight").row(1) == (5, 0)
    sheep, mostly_zero = {"skip_if_mostly_zero": ["y"]}, [0] * 26 + [*range(1, 25)]
    skipped = explained(fit(bell(50), sheep, y=mostly_zero), 700, sheep, y=9).stats
    assert skipped.select("standing", "weight", "distribution").row(1) == (None, 0, "left out: mostly zero")
    assert explained(fit(bell(50), y=mostly_zero), 700, y=9).stats["weight"][1] == 0.5


@pytest.mark.parametrize(("directions", "grade"), [({}, 2), ({"x": "lower"}, 2), ({"x": "higher"}, 8)])
def test_direction_comes_from_the_profile_or_else_from_winning(directions, grade):
    x, sheep = np.arange(20), {"directions": directions}
    assert grades(fit(x, sheep, outcome=(x < 10) * 1), [15.5], sheep) == pytest.approx([grade])


def test_the_sample_is_the_four_years_up_to_the_newest_game(caplog):
    caplog.set_level("INFO", "pullweight")
    dates = np.repeat([date(2020, 2, 29), date(2020, 3, 1), date(2024, 3, 1), None], [50, 20, 20, 5])
    model = fit(bell(95), date=dates)
    assert model.baseline.cohorts.rows == [45]
    assert "(2024-03-01), which leaves out 50 rows" in caplog.text
    assert model.score(table(bell(95), date=dates), per="row")["score"].count() == 95


AWKWARD = {
    "constant": np.full(50, 7.0),
    "two-humped": two_humps(300),
    "zero-heavy": np.append(np.zeros(200), np.random.default_rng(0).gamma(2, 5, 100)),
    "tiny": bell(10),
    "one wild value": np.append(bell(200), 1e200),
    "heavy-tailed": np.random.default_rng(0).standard_cauchy(400),
    "skewed": np.random.default_rng(0).gamma(0.7, 1e-200, 400),
    "flat": np.linspace(0, 1, 500),
}


def assert_grades_rise_within_0_to_10(sample):
    second = {"y": bell(len(sample)), "period": np.arange(len(sample)) % 3}
    model = fit(sample, **second)
    values = np.sort([*sample, *np.linspace(min(sample), max(sample), 200), -1.7e308, -1e12, 1e12, 1.7e308])
    result = scored(model, values, y=600, period=1, outcome=0)
    for column in (result["x_standing"].to_numpy(), result["score"].to_numpy()):
        assert ((column >= 0) & (column <= 10)).all()
        assert (np.diff(column) >= -1e-12).all()


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_samples_give_grades_within_0_to_10_that_never_fall(name):
    assert_grades_rise_within_0_to_10(AWKWARD[name])


@given(st.lists(st.floats(-1e12, 1e12) | st.integers(0, 3), min_size=10, max_size=80))
def test_any_sample_gives_grades_within_0_to_10_that_never_fall(sample):
    assert_grades_rise_within_0_to_10(np.array(sample, float))


@given(st.lists(st.floats(-1e6, 1e6), min_size=30, max_size=80, unique=True))
def test_any_fitted_sample_gives_grades_within_0_to_10_that_never_fall(sample):
    assert_grades_rise_within_0_to_10(np.array(sample))


def patches(sizes):
    period = np.repeat(np.arange(len(sizes)), sizes)
    return {"period": period, "date": [START + timedelta(days=14 * int(each)) for each in period]}


def test_after_a_buff_of_15_percent_and_50_games_the_mean_grade_is_near_5_and_a_real_gain_stays():
    random, when = np.random.default_rng(0), patches([250] * 6 + [50, 200])
    champion = np.concatenate([np.tile(list("abcde"), 300), ["a"] * 50, np.tile(list("bcde"), 50)])
    when["period"][1550:], when["date"][1550:] = 6, [when["date"][1500]] * 200
    buffed, improver = slice(1500, 1550), slice(1500, 1504)
    means, gains, full_gains = [], [], []
    for trial in range(200):
        damage = random.gamma(8, 70, len(champion))
        damage[buffed] *= 1.15
        before = table(damage, role="mid", champion=champion, **when)
        model = pw.fit(before, "sheep")
        old = model.score(before, per="row", parts=True)["x_standing"]
        means.append(old[buffed].mean())
        if trial % 4 == 0:
            damage[improver] *= 1.3
            after = table(damage, role="mid", champion=champion, **when)
            for record, used in ((gains, pw.fit(after, "sheep")), (full_gains, model)):
                record.append((used.score(after, per="row", parts=True)["x_standing"] - old)[improver].mean())
    assert np.mean(means) == pytest.approx(5, abs=0.4)
    assert np.mean(gains) > 0.85 * np.mean(full_gains) > 1


def test_a_cohort_follows_its_role_into_a_patch_where_it_was_not_played():
    when, x = patches([600, 500]), np.concatenate([bell(100), bell(500), bell(500, 800)])
    model = fit(x, role="mid", champion=np.repeat(["rare", "common"], [100, 1000]), **when)
    assert grades(model, [600, 800], role="mid", champion="rare", period=[0, 1]) == pytest.approx([5, 5], abs=0.4)


def test_a_change_in_which_champions_are_played_is_not_drift():
    x = np.concatenate([bell(400, 300), bell(100, 900), bell(100, 300), bell(400, 900)])
    model = fit(x, role="mid", champion=np.repeat(list("abab"), [400, 100, 100, 400]), **patches([500, 500]))
    assert grades(model, [300, 300], role="mid", champion="a", period=[0, 1]) == pytest.approx([5, 5], abs=0.1)


def test_an_unseen_period_uses_the_nearest_in_time():
    when = patches([300] * 3)
    when["period"] = np.repeat(["z", "a", "m"], 300)
    model = fit(np.concatenate([bell(300, mean) for mean in (400, 800, 1200)]), **when)
    dates = [date(2010, 1, 1), date(2020, 1, 17), date(2030, 1, 1), None, date(2030, 1, 1)]
    result = grades(model, [400, 800, 1200, 1200, 400], period=["new", None, "new", "new", "Z"], date=dates)
    assert result == pytest.approx([5] * 5, abs=0.1)


def test_periods_without_dates_go_in_the_order_of_their_numbers():
    assert fit(bell(90), period=np.repeat(["s10", "s9", "s11"], 30)).baseline.labels["periods"] == ["s9", "s10", "s11"]


def test_counts_keep_their_drift_and_one_wild_value_causes_none():
    counts = np.concatenate([np.arange(200) % 3, np.arange(200) % 3 + 1])
    assert explained(fit(counts, **patches([200, 200])), 1, period=1).stats["drift"][0] == 0
    model = fit(np.concatenate([bell(200), bell(199), [1e12]]), **patches([200, 200]))
    assert grades(model, [600, 600], period=[0, 1]) == pytest.approx([5, 5], abs=0.1)


@pytest.mark.parametrize(("factor", "offset"), [(60, 0), (1e-3, 0), (1, 1e6)])
def test_grades_do_not_depend_on_units_or_row_order(factor, offset):
    x, period = np.random.default_rng(0).gamma(5, 100, 900), np.arange(900) % 4
    converted = fit(x[::-1] * factor + offset, period=period[::-1])
    expected = grades(fit(x, period=period), x, period=period)
    assert grades(converted, x * factor + offset, period=period) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("sheep", "message"),
    [
        ({"weights": {"z": 1}}, "sheep.weights names 'z'"),
        ({"directions": {"xx": "lower"}}, "Did you mean 'x'"),
        ({"weights": {"x": -1}}, "sheep.weights"),
        ({"weights": {"x": {"mid": 1}}}, "need `role` or `cohort`"),
        ({"directions": {"x": "up"}}, "sheep.directions"),
        ({"terms": {"win": "1"}}, "`win` is built in"),
        ({"terms": {"bonus": "1 +"}}, "sheep.terms.bonus"),
        ({"max_divisor": 0.5}, "sheep.max_divisor"),
    ],
)
def test_a_faulty_sheep_section_is_refused_by_name(sheep, message):
    with pytest.raises(pw.PullweightError, match=message):
        fit(bell(40), sheep)


@pytest.mark.parametrize(
    ("x", "columns", "message"),
    [
        (bell(9), {}, "No cohort has the 10 rows"),
        (bell(2001), {"period": np.arange(2001)}, "more periods than the limit"),
        (np.append(bell(40), 1e305), {}, "too large"),
        ([1.0] * 5 + [None] * 20, {}, "No stat has the 10 values"),
    ],
)
def test_samples_that_cannot_be_fitted_are_refused(x, columns, message):
    with pytest.raises(pw.InputError, match=message):
        fit(x, **columns)
