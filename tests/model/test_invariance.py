"""Nothing about how the work is divided changes a score."""

import os
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import pullweight as pw
from pullweight.kernels import compiled
from pullweight.model import fitting, group_sample
from pullweight.stats.accumulator import Accumulator
from pullweight.stats.moments import Moments, pool
from pullweight.table import assembly, partitions
from tests.support import unrounded

both_methods = pytest.mark.parametrize("method", ["wss", "kitscore"])
SIMULATED = pw.simulate.tank_totals(600, 12, 5)
ROWS = SIMULATED.rows.with_columns(pl.when(pl.int_range(pl.len()) % 701 != 700).then("spotted"))


def leaderboard(rows, method):
    table = pw.read(rows, profile=SIMULATED.profile)
    return pw.fit(table, method).score(table, parts=True)


def assert_same(left, right):
    assert_frame_equal(left, right, rel_tol=1e-9, abs_tol=1e-7)


@both_methods
def test_row_order(method):
    assert_same(leaderboard(ROWS.sample(fraction=1, shuffle=True, seed=1), method), leaderboard(ROWS, method))


@both_methods
@pytest.mark.parametrize("batch_rows", [97, 1000])
def test_batch_size_also_with_a_sample_of_players(method, batch_rows, monkeypatch):
    monkeypatch.setattr(group_sample, "WHOLE_ROWS", 800)
    monkeypatch.setattr(fitting, "SAMPLED_PLAYERS", 250)
    whole = leaderboard(ROWS, method)
    monkeypatch.setattr(partitions, "BATCH_ROWS", batch_rows)
    assert_same(leaderboard(ROWS.reverse(), method), whole)


def test_ids_as_text_or_integers_give_the_same_sample_of_players(monkeypatch):
    monkeypatch.setattr(group_sample, "WHOLE_ROWS", 800)
    monkeypatch.setattr(fitting, "SAMPLED_PLAYERS", 250)
    as_text = ROWS.with_columns(pl.col("account_id", "tank_id").cast(pl.String))
    assert_same(leaderboard(as_text, "wss"), leaderboard(ROWS, "wss"))


def test_thread_count(tmp_path):
    script = (
        "import sys, pullweight as pw; from pullweight.table import partitions; partitions.BATCH_ROWS = 200;"
        "s = pw.simulate.tank_totals(600, 12, 5); t = pw.read(s.rows, profile=s.profile);"
        "pw.fit(t, 'kitscore').score(t).write_parquet(sys.argv[1])"
    )
    for threads in "15":
        environment = os.environ | {"POLARS_MAX_THREADS": threads}
        subprocess.run([sys.executable, "-c", script, tmp_path / threads], env=environment, check=True)
    assert_same(pl.read_parquet(tmp_path / "1"), pl.read_parquet(tmp_path / "5"))


@both_methods
def test_interpreted_and_compiled_loops_agree(method, monkeypatch):
    model = pw.fit(ROWS, method, profile=SIMULATED.profile)
    fast = model.score(ROWS.head(300), parts=True)
    monkeypatch.setattr(compiled, "_NEVER_COMPILE", True)
    assert_same(model.score(ROWS.head(300), parts=True), fast)


@both_methods
def test_save_then_load(method, tmp_path):
    model = pw.fit(ROWS, method, profile=SIMULATED.profile)
    model.save(tmp_path / "model.json")
    assert_frame_equal(pw.load(tmp_path / "model.json").score(ROWS), model.score(ROWS), rel_tol=1e-12)


@both_methods
def test_a_player_alone_gets_the_same_figures_as_in_a_crowd(method):
    model = pw.fit(ROWS, method, profile=SIMULATED.profile)
    alone = model.score(ROWS.filter(account_id=ROWS["account_id"][77]))
    assert_same(alone.drop("rank"), model.score(ROWS).filter(player=alone["player"][0]).drop("rank"))


@both_methods
def test_merged_models_score_rows_like_a_fit_of_their_union(method, tmp_path):
    # The parts have different tanks, cohorts too small to use, and missing values in only some.
    parts = [ROWS.head(40), ROWS[40:].filter(pl.col("tank_id") < 100), ROWS[40:].filter(pl.col("tank_id") >= 100)]
    parts[0] = pl.concat([parts[0], parts[1].head(600)])
    parts[1] = parts[1][600:]
    for number, part in enumerate(parts):
        pw.fit(part, method, profile=SIMULATED.profile).save(tmp_path / f"{number}.json")
    merged, union = pw.merge(sorted(tmp_path.iterdir())), pw.fit(ROWS, method, profile=SIMULATED.profile)
    np.testing.assert_allclose(unrounded(merged, ROWS), unrounded(union, ROWS), atol=1e-7)


def test_models_of_different_methods_do_not_merge():
    with pytest.raises(pw.ModelError, match="differ in method"):
        pw.merge(pw.fit(ROWS, method, profile=SIMULATED.profile) for method in ("wss", "kitscore"))


@pytest.mark.parametrize("shuffled", [False, True])
def test_streamed_games_equal_games_in_memory(league, shuffled, monkeypatch):
    rows = pl.concat([league.rows, league.rows.tail(3)], rechunk=True)
    rows = rows.sample(fraction=1, shuffle=True, seed=2) if shuffled else rows
    profile = {
        "columns": {"player": "player_id", "outcome": "win", "game": "game_id", "team": "team", "role": "role"},
        "stats": {"share": "damage / TEAM_SUM(damage)", "lead": "gold - OPPONENT(gold)"},
    }
    held = pw.read(rows, profile=profile)
    monkeypatch.setattr(partitions, "BATCH_ROWS", 333)
    monkeypatch.setattr(assembly, "HELD_ROWS", 1000)
    streamed = pw.read(rows, profile=profile)
    assert streamed.tally is None
    assert_same(*(pw.fit(each).score(each, per="row", parts=True) for each in (streamed, held)))
    assert streamed.left_out == held.left_out == {"repeated player and game": 3}


@given(st.integers(0, 2**32), st.integers(1, 3), st.sampled_from([0, 0.3]), st.sampled_from([0, 1e9]))
def test_pooled_moments_equal_plain_ones(seed, degree, missing, offset):
    random = np.random.default_rng(seed)
    groups, weights = random.integers(3, size=300, dtype=np.int32), random.integers(1, 50, 300).astype(float)
    values = np.where(random.random((2, 300)) < missing, np.nan, random.poisson(5, (2, 300)).astype(float))
    parts = []
    for rows in np.split(np.arange(300), np.sort(random.integers(300, size=2))):
        accumulator = Accumulator(2, degree)
        accumulator.add(
            groups[rows],
            3,
            [*np.ascontiguousarray((values[:, rows] + offset) * weights[rows]), weights[rows]],
            np.full(2, missing > 0),
        )
        parts.append((accumulator.result(), np.arange(3), np.arange(3)))
    moments = pool(parts, Moments.empty(3, 2, degree, missing > 0))
    for group in range(3):
        rows = (groups == group) & np.isfinite(values).all(axis=0)
        covariance = np.cov(values[:, rows], aweights=weights[rows], ddof=0)[0, 1]
        assert moments.comoments()[group, 0, 1] == pytest.approx(covariance * weights[rows].sum(), rel=1e-9, abs=1e-7)
        u = values[0, rows] + offset - moments.centre[group, 0]
        assert moments.powers[group, 0, -1, -1] == pytest.approx(weights[rows] @ u ** (2 * degree), rel=1e-9)


def test_rows_sorted_by_player_are_summed_in_runs_to_the_same_figures():
    rows = ROWS.with_columns(pl.when(pl.int_range(pl.len()) % 7 > 0).then(pl.col(list(SIMULATED.profile.stats)[:6])))
    board = leaderboard(rows.sort("account_id", descending=True), "kitscore")
    assert_same(board, leaderboard(rows.sample(fraction=1, shuffle=True, seed=1), "kitscore"))
    assert board.select(pl.sum_horizontal("games", "unscored_games").sum()).item() == rows["battles"].sum()
    assert board["unscored_games"].sum() == rows["battles"].gather_every(7).sum()
