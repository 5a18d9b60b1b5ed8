"""Fitting and scoring simulated totals in memory, beside DuckDB and Polars."""

import duckdb
import numpy as np
import polars as pl

import pullweight as pw
from benchmarks import peers
from benchmarks.harness import best_times, report_speedup


def totals(rows, tanks=700, stats=9, shuffled=True):
    """Simulated totals with 20 rows a player, and a profile for them. Stats past the ninth are noisy copies."""
    per_player = min(20, tanks)
    simulated = pw.simulate.tank_totals(rows // per_player, tanks, per_player)
    frame, names = simulated.rows, list(simulated.profile.stats)
    for extra in range(stats - len(names)):
        names.append(f"extra_{extra}")
        frame = frame.with_columns((pl.col(names[extra]) + pl.col(names[extra]).shuffle(extra) // 9).alias(names[-1]))
    columns = {"player": "account_id", "outcome": "wins", "games": "battles", "cohort": ["tank_id"]}
    frame = frame.select("account_id", "tank_id", "battles", "wins", *names[:stats])
    frame = frame.sample(fraction=1, shuffle=True, seed=0) if shuffled else frame
    return frame, {"columns": columns, "stats": {name: name for name in names[:stats]}}


def loaded(frame):
    """DuckDB is quickest on a table of its own, so it gets one for free."""
    database = duckdb.connect()
    database.register("frame", frame)
    database.execute("CREATE TABLE totals AS SELECT * FROM frame")
    return database


def fit_times(frame, profile, method, database, repeats=5):
    plan = [*profile["stats"], "wins"], {"wss": 1, "kitscore": 3}[method], any(frame.null_count().row(0))
    pw.fit(frame.head(100_000), method, profile=profile | {"min_rows": 2})
    jobs = {
        "pullweight": lambda: pw.fit(pw.read(frame, profile=profile), method),
        "DuckDB": lambda: database.execute(peers.duckdb_fit("totals", *plan)).fetchnumpy(),
        "Polars": lambda: peers.polars_fit(frame.lazy(), *plan).collect(engine="streaming"),
    }
    return best_times(jobs, repeats)


def score_times(frame, profile, database, repeats=5):
    model = pw.fit(frame, profile=profile)
    coefficients = peers.coefficients(model).cast({"tank_id": frame.schema["tank_id"]})
    database.register("given", coefficients)
    database.execute("CREATE OR REPLACE TABLE coefficients AS SELECT * FROM given")
    query = peers.polars_score(frame.lazy(), coefficients, profile["stats"])
    ours, theirs = model.score(frame), query.collect()
    np.testing.assert_allclose(ours["score"].sort(), theirs["score"].sort(), atol=1e-6)
    jobs = {
        "pullweight": lambda: model.score(pw.read(frame, profile=profile)),
        "DuckDB": lambda: database.execute(peers.duckdb_score("totals", profile["stats"])).fetchnumpy(),
        "Polars": lambda: query.collect(engine="streaming"),
    }
    return best_times(jobs, repeats)


def main():
    for rows, targets in ((8_000_000, (2, 4)), (20_000_000, (3, 6))):
        frame, profile = totals(rows)
        database = loaded(frame)
        for method, target in zip(("wss", "kitscore"), targets, strict=True):
            report_speedup(
                f"Fit {method}, {rows:,} rows in memory", fit_times(frame, profile, method, database), target
            )
    report_speedup(f"Score {rows:,} rows and sum by player", score_times(frame, profile, database), 2)

    frame, profile = totals(rows, shuffled=False)
    report_speedup("The same, sorted by player", score_times(frame, profile, loaded(frame)), 1.5)
    frame = frame.cast(pl.Int32)
    report_speedup("Fit wss, the same in 32 bits", fit_times(frame, profile, "wss", loaded(frame)), 3)


if __name__ == "__main__":
    main()
