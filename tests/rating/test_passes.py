"""The filter gives the same under one set of parameters or several, compiled or interpreted."""

import numpy as np
import pytest

import pullweight as pw
from benchmarks.careers import PROFILE, careers
from pullweight.kernels.simd import WIDTH
from pullweight.rating import passes
from pullweight.rating.evidence import Standards
from pullweight.rating.pool import Pool
from pullweight.rating.prior import Prior
from pullweight.rating.schedule import schedule_of


@pytest.mark.parametrize("interpreted", [False, True])
def test_trials_side_by_side_equal_passes_one_at_a_time(monkeypatch, interpreted):
    rows = careers(teams=4, rounds=34, size=3, leagues=2)[0].sample(fraction=0.9, seed=0)
    table = pw.read(rows, profile=PROFILE)
    ordered = schedule_of(table)
    standards, evidence = Standards.learn(ordered, table.profile)
    prior = Prior(standards, evidence, Pool().entering(ordered, table.profile, [])[1])
    points = np.random.default_rng(0).normal(size=(WIDTH, prior.size))
    alone = []
    for point in points:
        pool, fixtures = Pool().entering(ordered, table.profile, ["home"])
        alone.append(passes.rated(fixtures, evidence, prior.at(point), pool)[0])
    if interpreted:
        monkeypatch.setattr(passes, "run", passes.run.function)
    together = passes.tried(fixtures, evidence, prior.at(points), pool, surprises=True)
    assert np.ptp(alone, axis=0).max() > 0.5
    assert np.allclose(together.log_odds.T, alone, rtol=0, atol=1e-10)
