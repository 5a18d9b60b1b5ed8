import numpy as np
import polars as pl
import pytest

import pullweight as pw
from tests.support import profile_for, random_rows, unrounded

STATED = {"a": "higher", "b": "higher", "saves": "higher"}


def with_saves(count=600, seed=0, **columns):
    rows = random_rows(count, seed, **columns)
    return rows.with_columns(saves=np.random.default_rng(seed).poisson(4 - 2 * rows["win"].to_numpy()))


def along(model, stat, values, column="score"):
    rows = pl.DataFrame({"player": "p", "win": 1, "a": 0.0, "b": 3, "saves": 3} | {stat: values})
    return model.score(rows, "row")[column].to_numpy()


def test_wss_gives_no_weight_to_a_good_deed_of_losers():
    rows = with_saves()
    model = pw.fit(rows, profile=profile_for(*STATED, directions=STATED))
    without = pw.fit(rows, profile=profile_for("a", "b"))
    assert unrounded(model, rows) == pytest.approx(unrounded(without, rows))


@pytest.mark.parametrize(("method", "column"), [("wss", "score"), ("kitscore", "expected")])
def test_literal_ignores_directions(method, column):
    rows = with_saves()
    model = pw.fit(
        rows,
        method,
        literal=True,
        degree=1 if method == "kitscore" else None,
        profile=profile_for(*STATED, directions=STATED),
    )
    assert np.diff(along(model, "saves", [1, 5], column)) < 0


@pytest.mark.parametrize("method", ["wss", "sheep"])
def test_where_only_losers_deeds_are_counted_more_is_still_better(method):
    model = pw.fit(with_saves(), method, profile=profile_for("saves", directions={"saves": "higher"}))
    assert (np.diff(along(model, "saves", [1, 3, 5])) > 0).all()


def test_a_methods_own_direction_overrides_the_profiles():
    profile = profile_for("saves", directions={"saves": "higher"}, sheep={"directions": {"saves": "lower"}})
    assert np.diff(along(pw.fit(with_saves(), "sheep", profile=profile), "saves", [1, 5])) < 0
    assert np.diff(along(pw.fit(with_saves(), "wss", profile=profile), "saves", [1, 5])) > 0


@pytest.mark.parametrize("seed", range(6))
def test_more_of_a_good_stat_never_lowers_what_kitscore_expects(seed):
    model = pw.fit(
        with_saves(80, seed), "kitscore", degree=3 + seed % 3, profile=profile_for(*STATED, directions=STATED)
    )
    for stat in ("a", "b"):
        expected = along(model, stat, np.linspace(-3, 10, 200), "expected")
        assert np.diff(expected).min() > -1e-12
        assert expected[-1] > expected[0]
    assert np.ptp(along(model, "saves", [0, 3, 6], "expected")) == 0


def test_with_no_stat_left_kitscore_expects_the_cohorts_win_rate():
    rows = with_saves()
    model = pw.fit(rows, "kitscore", profile=profile_for("saves", directions={"saves": "higher"}))
    assert along(model, "saves", [0, 6], "expected") == pytest.approx(rows["win"].mean())


def test_a_small_cohort_whose_correlations_are_noise_uses_the_pooled_ones():
    noise = random_rows(40, 1, role="small").with_columns(win=pl.int_range(40) % 2)
    rows = pl.concat([random_rows(2000, role="large"), noise])
    profile = profile_for("a", "b", "c", cohort=["role"], directions=dict.fromkeys("abc", "higher"))
    model = pw.fit(rows, profile=profile)
    large, small = model.scorer.scores(pw.read(rows[[0, -1]], profile=profile).frame, explain=True).by_stat["weight"].T
    assert small == pytest.approx(large, abs=0.02)
    assert "small" in model.baseline.notes[0]


def test_models_with_other_directions_do_not_merge():
    one = pw.fit(with_saves(), profile=profile_for(*STATED, directions=STATED))
    with pytest.raises(pw.ModelError, match="directions"):
        pw.merge(one, pw.fit(with_saves(seed=1), profile=profile_for(*STATED)))
