"""Line-ups' strengths agree with the filter's own forecasts."""

from datetime import timedelta

import numpy as np
import polars as pl

import pullweight as pw
from pullweight.rating.runs import first_run
from pullweight.rating.schedule import schedule_of
from pullweight.rating.strengths import strengths


def test_strengths_give_the_forecast_that_a_fixture_would_get():
    table = pw.read(pw.simulate.league(teams=8, games=120, leagues=2).rows)
    run = first_run(table, None, None)
    date, last = run.as_of + timedelta(days=1), schedule_of(table).tail(10)
    fixture = last.with_columns(date=date, result=pl.lit(None, pl.Float64), side=pl.lit(None, pl.String))
    lineups = [each["player"].to_list() for each in last.partition_by("lineup")]
    settings, pool = run.state.settings, run.filtered.pool
    found = strengths(settings, pool, [*lineups, lineups[0]], date)
    assert np.isclose(found.log_odds[0, 1], settings.run(fixture, table.profile, pool).log_odds[0])
    assert np.allclose(found.covariance[0], found.covariance[2])
    assert 0 < found.covariance[0, 1] < found.covariance[0, 0]
