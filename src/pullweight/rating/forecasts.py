"""Each game's forecast from before it was played, as a table."""

from functools import cached_property

import numpy as np
import polars as pl

from pullweight.core.arrays import Floats
from pullweight.rating.draft import Draft
from pullweight.rating.runs import Run
from pullweight.rating.schedule import game_heads, lineup_starts
from pullweight.rating.tuning import walk_forward


class Forecasts:
    """The settings saw the tuning games, so those are forecast with earlier settings."""

    def __init__(self, run: Run) -> None:
        self._run = run

    def table(self, *, draft: bool) -> pl.DataFrame:
        """A row for each team in each game that is news."""
        run = self._run
        early, chances = self._early, run.state.settings.chances(run.filtered)
        if draft:
            early, chances = map(Draft(run).chances, (early, chances))
        return _table(run, np.append(early, chances[len(early) :]))

    @cached_property
    def _early(self) -> Floats:
        """The chances of the tuning games' line-ups, if any of those games is news."""
        run, state = self._run, self._run.state
        seen = run.rows.filter(pl.col("date") <= (state.settings.until or state.tune_until))
        if state.start or game_heads(seen).filter(run.is_news).is_empty():
            return np.zeros(0)
        return walk_forward(seen, state.profile)


def _table(run: Run, chances: Floats) -> pl.DataFrame:
    columns, first = run.state.profile.columns, pl.col("lineup") % 2 == 0
    lineups = run.rows[lineup_starts(run.rows)[:-1]].with_columns(pl.selectors.enum().cast(pl.String))
    duel = {
        "outcome": pl.when(first).then("result").otherwise(1 - pl.col("result")),
        "opponent": pl.when(first).then(pl.col("team").shift(-1)).otherwise(pl.col("team").shift()),
    }
    return lineups.select(
        "game",
        "date",
        "team",
        win_probability=pl.Series(chances),
        **({"outcome": pl.col("outcome"), "place": pl.col("place").cast(pl.Int64)} if columns.place else duel),
        **({"team_name": pl.coalesce("team_name", "team")} if columns.team_name else {}),
        **({"league": pl.col("league")} if columns.league else {}),
    ).filter(run.is_news)
