"""A fitted model."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import polars as pl

from pullweight.core.errors import ModelError, UsageError
from pullweight.core.names import counted, listed
from pullweight.methods import Baseline, Method
from pullweight.methods.sums import Sums
from pullweight.model.averages import holds_averages, read_averages
from pullweight.model.explanation import Explanation, explain_rows
from pullweight.model.file import read_model, write_model
from pullweight.model.lookup import rows_of
from pullweight.model.players import leaderboard
from pullweight.model.scorer import Scorer
from pullweight.model.series import series_scores
from pullweight.profile import Profile
from pullweight.providers.reading import as_table
from pullweight.stats.shrinkage import Population
from pullweight.table import Table

Per = Literal["row", "series", "player"]


@dataclass(frozen=True, repr=False, eq=False)
class Model:
    """All that scoring needs. Get one from `fit`, `load` or `merge`."""

    method: Method
    baseline: Baseline
    population: Population
    sums: Sums | None = None
    """The mergeable sums, for the methods that have them."""

    def __post_init__(self) -> None:
        if self.sums:
            self.baseline.cohorts.sampled = self.sums.keys

    @property
    def profile(self) -> Profile:
        return self.method.profile

    @property
    def scorer(self) -> Scorer:
        return Scorer(self.method, self.baseline)

    def __repr__(self) -> str:
        sizes = counted(len(self.baseline.cohorts), "cohort"), counted(len(self.method.stats), "stat")
        return f"<{self.method.title} model of {sizes[0]} and {sizes[1]}>"

    def score(self, table: Any, per: Per = "player", *, parts: bool = False) -> pl.DataFrame:
        """Score a table, or anything that `read` takes, for each `player`, `series` or `row`.

        A row is scored on the stats that it has; one with too few gets a `reason` instead. `parts` adds each stat's
        standing and the points that it adds.
        """
        if per == "row":
            return pl.concat(self._row_batches(table, parts), how="vertical_relaxed")
        if per == "series":
            return series_scores(self.scorer, self.suited(table), parts)
        if per == "player":
            return leaderboard(self.scorer, self.population, self.suited(table), parts)
        raise UsageError(f"Scores are per 'row', 'series' or 'player', not {per!r}.")

    def score_batches(self, table: Any, *, parts: bool = False) -> Iterator[pl.DataFrame]:
        """The scores `per="row"` in batches, for more rows than memory holds. Some row must have a known cohort."""
        previous, any_cohort = None, False
        # A batch behind, so that a small table that does not fit is refused before any output.
        for batch in self._row_batches(table, parts):
            if previous is not None:
                yield previous
            previous, any_cohort = batch, any_cohort or batch["cohort"].count() > 0
        if previous is None or not any_cohort:
            raise self.scorer.misfit()
        yield previous

    def score_to_folder(
        self, table: Any, folder: str | os.PathLike[str], *, parts: bool = False, cluster: Any = None
    ) -> None:
        """Write the scores `per="row"` as Parquet files whose names sort in input order, all or none.

        `cluster` is a Dask client or a scheduler's address. Its workers must see the input and `folder` at these paths.
        """
        from pullweight.model.score_folder import write_partitions

        write_partitions(self.scorer, self.suited(table), folder, parts, cluster)

    def _row_batches(self, table: Any, parts: bool) -> Iterator[pl.DataFrame]:
        suited = self.suited(table)
        return suited.map(partial(self.scorer.rows, parts=parts, profile=suited.profile), "Scoring")

    def explain(self, table: Any, player: str | int, game: str | int | None = None) -> Explanation:
        """Break down the score of the player with this id or name, over all their rows or in one game."""
        game = None if game is None else str(game)
        suited = self.suited(table)
        own = Table.of(suited.profile, rows_of(suited, str(player), game))
        return explain_rows(self.scorer, self.population, own, game)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, replacing the file whole or not at all."""
        write_model(path, self.method, self.baseline, self.population, self.sums)

    def suited(self, data: Any) -> Table:
        """`data` as a table that this model can score."""
        table = as_table(data, self.method.input_profile)
        ours, theirs = self.profile, table.profile
        if theirs is ours:
            return table
        if lacking := [stat for stat in ours.stats if stat not in theirs.stats]:
            raise ModelError(f"The table does not fit the model: it lacks the stats {listed(lacking)}.")
        if len(ours.cohort) != len(theirs.cohort):
            raise ModelError(
                f"The table does not fit the model: its cohort is {list(theirs.cohort)}, not {list(ours.cohort)}."
            )
        self.method.check_table(theirs)
        return table


def load(path: str | os.PathLike[str]) -> Model:
    """Open a model that `Model.save` or `pullweight fit` wrote, or BlitzStars' tank averages as a WN8 model."""
    return Model(*(read_averages(path) if holds_averages(path) else read_model(path)))
