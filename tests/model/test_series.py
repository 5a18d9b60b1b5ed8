"""Scores per series."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import pullweight as pw


@pytest.mark.parametrize("where", [{"role": "mid"}, {"team": "Harbour"}, {"player": 3}], ids=str)
def test_a_filter_makes_nobody_the_best_of_a_series(where):
    table = pw.read(pw.simulate.league(teams=4, games=60).rows)
    model, ((column, value),) = pw.fit(table), where.items()
    chosen, everyone = model.score(table.filter(where), "series"), model.score(table, "series")
    assert not chosen["best"].all()
    assert_frame_equal(chosen, everyone.filter(pl.col(column) == str(value)))


def test_a_filtered_series_keeps_its_best_player_in_a_ledger(tmp_path):
    table, ledger = pw.read(pw.simulate.league(teams=4, games=60).rows), tmp_path / "grades.json"
    ours = table.filter({"team": "Harbour"})
    first = pw.fit(table).score(ours, "series", ledger=ledger)
    refitted = pw.fit(table.filter(pl.col("game").cast(int) <= 16))
    assert not refitted.score(ours, "series")["best"].equals(first["best"])
    assert_frame_equal(refitted.score(ours, "series", ledger=ledger), first)
