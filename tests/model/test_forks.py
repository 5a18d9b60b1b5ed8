"""A forked worker works, or fails at once with the remedy."""

import subprocess
import sys

import pytest

import pullweight as pw

SCRIPT = """
import multiprocessing, sys
import polars as pl, pullweight as pw

def work(path):
    return model.score(path, "row").height

model = pw.load(sys.argv[1])
if sys.argv[3] == "fit":
    model = pw.fit(sys.argv[2])
if sys.argv[3] == "polars":
    pl.read_csv(sys.argv[2])
with multiprocessing.get_context("fork").Pool(2) as pool:
    try:
        print(pool.map_async(work, [sys.argv[2]] * 2).get(60))
    except pw.UsageError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks by default")
@pytest.mark.parametrize(("before", "said"), [("only load", "[400, 400]"), ("fit", '"spawn"'), ("polars", '"spawn"')])
def test_a_forked_pool(before, said, tmp_path):
    rows = pw.simulate.league(games=40).rows
    rows.write_csv(games := tmp_path / "games.csv")
    pw.fit(rows).save(model := tmp_path / "model.json")
    finished = subprocess.run([sys.executable, "-c", SCRIPT, model, games, before], capture_output=True, text=True)
    assert said in finished.stdout, finished.stderr
