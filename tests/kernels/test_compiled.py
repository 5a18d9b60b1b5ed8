"""Kernels: their arguments, and the cache of their machine code."""

import os
import subprocess
import sys
from typing import NamedTuple

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from pullweight.kernels import cache, compiler, simd
from pullweight.kernels.compiled import kernel

SOURCE = """
FACTOR = 2
def helper(x):
    return FACTOR * x + 1
def loop(values) -> int:
    return helper(values[0])
"""
EVERY_METHOD = """
import sys, polars as pl, pullweight as pw
from pullweight.methods import METHODS
games, totals = pw.simulate.league(teams=4, games=SIZE).rows, pw.simulate.tank_totals(SIZE, 2, 2).rows
games = pw.read(games.with_columns(pl.when(pl.col("game_id") % 5 > 0).then("gold_diff")), profile=PROFILE)
boards = [pw.fit(rows, method).score(rows) for method in METHODS for rows in [totals if method == "wn8" else games]]
pl.concat(board.select("player", "adjusted") for board in boards).write_parquet(sys.argv[1])
print("numba" in sys.modules)
"""


@pytest.fixture
def builds(tmp_path, monkeypatch):
    """An empty cache, and a list that grows with each compilation."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    built, compiled = [], compiler.compiled
    monkeypatch.setattr(compiler, "compiled", lambda *arguments: built.append(1) or compiled(*arguments))
    return built


def fresh_run(source=SOURCE):
    names = {"__name__": "edited"}
    exec(source, names)
    return kernel(names["loop"])(np.array([10]))


def test_code_is_compiled_once_and_again_after_any_edit(builds, monkeypatch):
    assert (fresh_run(), fresh_run(), len(builds)) == (21, 21, 1)
    assert fresh_run(SOURCE.replace("FACTOR = 2", "FACTOR = 3")) == 31
    assert fresh_run(SOURCE.replace("x + 1", "x - 1")) == 19
    monkeypatch.setattr(cache, "_tools", lambda: "other vector instructions")
    assert (fresh_run(SOURCE.replace("x + 1", "x - 1")), len(builds)) == (19, 4)


def test_the_fingerprint_follows_the_vector_instructions(tmp_path, monkeypatch):
    for name in cache._TOOLS:
        (tmp_path / name).write_bytes((cache._HERE / name).read_bytes())
    monkeypatch.setattr(cache, "_HERE", tmp_path)
    before = cache._tools.__wrapped__()
    (tmp_path / "simd_instructions.py").write_text("edited")
    assert cache._tools.__wrapped__() != before


@pytest.mark.parametrize("damage", [lambda code: b"", lambda code: code[:200], lambda code: code[:-1] + b"\xff"])
def test_a_damaged_cache_file_heals(damage, builds, tmp_path):
    fresh_run()
    (file,) = tmp_path.rglob("*.kernel")
    file.write_bytes(damage(file.read_bytes()))
    assert (fresh_run(), fresh_run(), len(builds)) == (21, 21, 2)


def test_kernels_run_where_nothing_can_be_cached(builds, tmp_path):
    (tmp_path / "pullweight").touch()
    assert fresh_run() == 21


def test_a_kernel_that_needs_numbas_runtime_runs_but_is_not_cached(builds, tmp_path):
    assert fresh_run(SOURCE.replace("values[0]", "values.copy()[0]")) == 21
    assert not list(tmp_path.rglob("*.kernel"))


class Pair(NamedTuple):
    records: np.ndarray
    factor: float


@kernel
def gather_columns(columns, count, doubled, pair, result) -> None:
    for column in range(len(columns)):
        values = simd.load_column(columns, column, 0, count) * simd.splat(pair.factor * pair.records[1]["x"])
        simd.store(result, column * simd.WIDTH, values + values if doubled else values)


@pytest.mark.parametrize("count", [3, 8])
def test_every_kind_of_argument_arrives_as_the_interpreter_sees_it(count):
    columns = [np.arange(-2, count - 2).astype(kind) for kind in simd.COLUMN_TYPES]
    pair = Pair(np.array([(0, 0), (1, 4)], [("n", "i8"), ("x", "f8")]), 0.125)
    for run in (gather_columns, gather_columns.function):
        result = np.full((len(columns), simd.WIDTH), np.nan)
        run(columns, count, True, pair, result)
        assert result.tolist() == [[*column.tolist(), *[0] * (8 - count)] for column in columns]
    with pytest.raises(TypeError, match="contiguous"):
        gather_columns(columns, count, True, pair, result.T)


def test_a_later_run_needs_no_numba_and_the_interpreter_gives_the_same_scores(tmp_path):
    columns = {"player": "player_id", "outcome": "win", "game": "game_id"}
    stats = {name: name for name in ("gold_diff", "damage")}
    profile = {"columns": columns, "stats": stats}
    settings = f"SIZE = 40; PROFILE = {profile}"

    def imports_numba(name, **environment):
        command = [sys.executable, "-W", "error", "-c", settings + EVERY_METHOD, tmp_path / name]
        return subprocess.check_output(command, env=os.environ | environment, text=True).strip() == "True"

    assert not (imports_numba("compiled") and imports_numba("compiled"))
    assert not imports_numba("interpreted", NUMBA_DISABLE_JIT="1")
    assert_frame_equal(*(pl.read_parquet(tmp_path / name) for name in ("compiled", "interpreted")), abs_tol=1e-4)
