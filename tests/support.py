"""Helpers that many test modules share."""

import io
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from pullweight.cli import main
from pullweight.profile import Columns

REAL_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

WNBA_PROFILE = {
    "keep": "minutes > 0",
    "columns": {
        "player": "athlete_id",
        "outcome": "team_winner",
        "name": "athlete_display_name",
        "game": "game_id",
        "team": "team_id",
        "date": "game_date",
        "cohort": ["athlete_position_abbreviation"],
    },
    "stats": {
        "misses": "field_goals_attempted - field_goals_made",
        **{stat: stat for stat in ("points", "rebounds", "assists", "steals", "blocks", "turnovers")},
    },
}


def real(relative):
    """The path of some real data. The test is skipped where there is none."""
    if not (REAL_DATA / relative).exists():
        pytest.skip(f"the real data is not at ../shared/data/{relative}")
    return REAL_DATA / relative


@dataclass
class Finished:
    code: int
    out: str
    err: str

    @property
    def table(self):
        assert self.code == 0, self.err
        texts = dict.fromkeys(("player", "name", "game", "series", "team", "cohort", "reason"), pl.String)
        header = self.out.partition("\n")[0].split(",")
        overrides = {name: dtype for name, dtype in texts.items() if name in header}
        return pl.read_csv(self.out.encode(), schema_overrides=overrides, infer_schema_length=None)


class _Stream(io.TextIOWrapper):
    def __init__(self, terminal):
        super().__init__(io.BytesIO(), encoding="utf-8", write_through=True)
        self.terminal = terminal

    def isatty(self):
        return self.terminal


def run(*arguments, terminal=False):
    """Run the command line in this process, into a pipe or a terminal."""
    out, err = _Stream(terminal), _Stream(False)
    with redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as exit:
        main([str(argument) for argument in arguments])
    return Finished(exit.value.code or 0, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())


def unrounded(model, table):
    """Each row's score before rounding, as the sum of its parts; NaN without a score."""
    rows = model.score(table, per="row", parts=True)
    total = pl.when(pl.col("score").is_not_null()).then(pl.sum_horizontal(pl.selectors.ends_with("_part")))
    return rows.select(total).to_series().to_numpy()


def profile_for(*stats, cohort=(), **settings):
    """A profile for a frame with the columns `player`, `win` and these stats."""
    keys = {key: settings.pop(key) for key in list(settings) if key in Columns.__struct_fields__}
    columns = {"player": "player", "outcome": "win", "cohort": list(cohort), **keys}
    return {"columns": columns, "stats": {stat: stat for stat in stats}, **settings}


def random_rows(count=400, seed=0, **columns):
    """Game rows whose stats `a`, `b` and `c` go with winning."""
    random = np.random.default_rng(seed)
    form = random.normal(size=count)
    return pl.DataFrame(
        {
            "player": [f"p{each}" for each in random.integers(20, size=count)],
            "win": (form + random.normal(size=count) > 0).astype(int),
            "a": form + random.normal(size=count),
            "b": random.poisson(np.exp(1 + form / 3)),
            "c": random.gamma(2, np.exp(form / 4)),
            **columns,
        }
    )
