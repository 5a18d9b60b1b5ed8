"""A small simulated basketball league, and ways to read it."""

from datetime import date, timedelta

import numpy as np
import polars as pl

from pullweight.files import inputs
from pullweight.table import assembly

PROFILE = {
    "columns": {"player": "player", "outcome": "win", "game": "game", "team": "team", "date": "date"},
    "stats": {"points": "points / minutes", "boards": "boards"},
}


def season(year=2024, games=60, seed=0):
    random, rows = np.random.default_rng(seed), []
    for game in range(1, games + 1):
        for won, team in enumerate(random.choice(list("ABCD"), 2, replace=False)):
            about = {"game": game, "date": date(year, 1, 1) + timedelta(game), "team": str(team), "win": won}
            for slot in range(3):
                line = {"minutes": random.integers(15, 40), "points": random.poisson(12 + 3 * won + 2 * slot)}
                rows.append(about | {"player": f"{team}{slot}x"} | line | {"boards": random.poisson(5)})
    return pl.DataFrame(rows)


def with_cell(rows, row, **cells):
    at = pl.int_range(pl.len()) == row
    return rows.with_columns(
        pl.when(at).then(pl.lit(value)).otherwise(name).alias(name) for name, value in cells.items()
    )


def with_columns(**columns):
    """The profile with other [columns]. None takes one away."""
    return PROFILE | {"columns": {key: name for key, name in (PROFILE["columns"] | columns).items() if name}}


def saved(folder, **files):
    for name, rows in files.items():
        rows.write_csv(folder / f"{name}.csv")
    return [folder / f"{name}.csv" for name in files]


def stream(monkeypatch):
    monkeypatch.setattr(assembly, "HELD_ROWS", 0)
    monkeypatch.setattr(assembly, "HELD_PARTITIONS", 0)
    monkeypatch.setattr(inputs, "GROUP_BYTES", 0)
    monkeypatch.setattr("pullweight.table.partitions.BATCH_ROWS", 100)
    monkeypatch.setattr(inputs, "BATCH_ROWS", 100)
