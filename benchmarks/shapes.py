"""The same jobs on other shapes of data."""

import numpy as np
import polars as pl

from benchmarks.engine import fit_times, loaded, score_times, totals
from benchmarks.harness import report_speedup

ROWS = 6_000_000


def with_holes(frame, profile):
    random = np.random.default_rng(0)
    holes = (pl.when(pl.Series(random.random(frame.height) > 0.2)).then(stat) for stat in profile["stats"])
    return frame.with_columns(holes), profile


def changed(change, **shape):
    frame, profile = totals(ROWS, **shape)
    return change(frame), profile


SHAPES = {
    "1 cohort": lambda: changed(lambda frame: frame.with_columns(pl.col("tank_id") * 0)),
    "50,000 cohorts": lambda: totals(ROWS, tanks=50_000),
    "3 stats": lambda: totals(ROWS, stats=3),
    "60 stats": lambda: totals(ROWS // 6, stats=60),
    "text cohort keys": lambda: changed(
        lambda frame: frame.with_columns(tank_id=pl.format("tank number {}", "tank_id"))
    ),
    "text player ids": lambda: changed(
        lambda frame: frame.with_columns(account_id=pl.format("player-{}", "account_id"))
    ),
    "20% missing": lambda: with_holes(*totals(ROWS)),
    "sorted by player": lambda: totals(ROWS, shuffled=False),
    "sorted by cohort": lambda: changed(lambda frame: frame.sort("tank_id")),
}


def main(names=SHAPES):
    for name in names:
        frame, profile = SHAPES[name]()
        database = loaded(frame)
        # A peer's KitScore query for 60 stats has 9,000 sums, and takes minutes.
        for method in ("wss",) if name == "60 stats" else ("wss", "kitscore"):
            report_speedup(f"Fit {method}, {name}", fit_times(frame, profile, method, database, repeats=2))
        # With missing stats WSS is no longer one linear formula, so the peers' query does not apply.
        if name != "20% missing":
            report_speedup(f"Score by player, {name}", score_times(frame, profile, database, repeats=2))


if __name__ == "__main__":
    import sys

    main(sys.argv[1:] or SHAPES)
