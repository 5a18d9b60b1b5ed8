"""A site: its data, and a view of it for each method."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np
import polars as pl

from pullweight.core.errors import ModelError, PullweightError
from pullweight.core.progress import silenced
from pullweight.methods import METHODS
from pullweight.model import Model, fit
from pullweight.model.careers import records
from pullweight.model.cohort_summaries import CohortSummaries
from pullweight.model.players import leaderboard
from pullweight.model.series import series_scores
from pullweight.table import Table
from pullweight.web.addresses import Slugs
from pullweight.web.indexes import RowIndex, Scope
from pullweight.web.site_data import SiteData

_BOARDS_KEPT = 64
_LARGE_ROWS = 40_000


class MethodView:
    """The site data as one model scores it. Whatever takes a pass over all the rows is done here, once."""

    def __init__(self, site_data: SiteData, model: Model) -> None:
        self.site_data, self.model, self.method = site_data, model, model.method
        model.suited(site_data.chosen)
        self.average = model.average_score
        self.overall = self._ranked(site_data.rows)
        self._large_boards = {scope: self._board(scope) for scope in _large_scopes(site_data)} | {Scope(): self.overall}
        self._recent_board = lru_cache(_BOARDS_KEPT)(self._board)
        self.by_player = RowIndex(self.overall, "player")

        cohorts = model.baseline.cohorts
        used, first, counts = np.unique(
            model.scorer.scores(site_data.rows).cohort, return_index=True, return_counts=True
        )
        names = cohorts.named(used, site_data.rows["pick"].gather(first))
        found = pl.DataFrame({"index": used, "cohort": names, "rows": counts}).filter(pl.col("index") >= 0)
        self.cohort_rows = found.sort("rows", "cohort", descending=[True, False]).unique(
            "cohort", keep="first", maintain_order=True
        )
        """The cohorts that the shown rows are compared within, most used first."""
        self.cohorts: Slugs[str] = Slugs((name, name) for name in self.cohort_rows["cohort"])
        self.summaries = CohortSummaries(model, site_data.sample)

        if site_data.matches:
            with silenced():
                series = series_scores(model.scorer, site_data.matches.table)
            self.series_by_player = RowIndex(series, "player")
            best = series.filter("best") if "best" in series else series.clear()
            self.best: dict[str, list[tuple[str, str, float]]] = {}
            """The id, name and score of each series' best player, or players in a tie."""
            for key, *player in best.select("series", "player", "name", "score").iter_rows():
                self.best.setdefault(key, []).append(tuple(player))

    def board(self, scope: Scope) -> pl.DataFrame:
        """The library's leaderboard for the rows in a scope, with `win_rate` and any `rating`."""
        return self._large_boards[scope] if scope in self._large_boards else self._recent_board(scope)

    def _board(self, scope: Scope) -> pl.DataFrame:
        rows = scope.of(self.site_data.rows)
        with suppress(ModelError), silenced():
            if rows.height:
                return self._ranked(rows)
        return self.overall.clear()

    def _ranked(self, rows: pl.DataFrame) -> pl.DataFrame:
        board = leaderboard(self.model.scorer, self.model.population, Table.of(self.site_data.profile, rows))
        return board.join(records(rows), on="player", how="left", maintain_order="left")


def _large_scopes(site_data: SiteData) -> list[Scope]:
    """Those that would keep a visitor waiting."""
    rows, fields = site_data.rows, {"league": "league", "season": "split", "split": "split", "pick": "pick"}
    scopes = (
        Scope(**{field: value})
        for key, field in fields.items()
        if key in rows
        for value, count in rows[key].drop_nulls().value_counts().iter_rows()
        if count > _LARGE_ROWS
    )
    return [scope for scope in scopes if scope in site_data.scopes.of]


class Site:
    """Everything that pages are made from. The first method view is the front page's."""

    def __init__(self, site_data: SiteData, models: Sequence[Model], *, saved_model: bool = False) -> None:
        first, *others = models
        self.site_data, self.saved_model = site_data, saved_model
        self.front = MethodView(site_data, first)
        self.method_views = {first.method.name: self.front}
        for model in others:
            with suppress(ModelError), silenced():
                self.method_views[model.method.name] = MethodView(site_data, model)


def with_other_methods(model: Model, sample: Table) -> list[Model]:
    """The model, then one for each other method that suits the sample."""
    models = [model]
    for name in METHODS:
        if name != model.method.name:
            with suppress(PullweightError), silenced():
                models.append(fit(sample, name))
    return models
