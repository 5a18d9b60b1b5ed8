"""A site: its data, and a view of it for each method."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property, lru_cache

import numpy as np
import polars as pl

from pullweight.core.arrays import Ints
from pullweight.core.errors import ModelError, PullweightError
from pullweight.core.progress import silenced
from pullweight.methods import METHODS
from pullweight.model import Model, fit
from pullweight.model.awards import PERIOD, Every, winners, with_periods
from pullweight.model.careers import last_ratings, records, team_records, with_form
from pullweight.model.cohort_summaries import CohortSummaries, cohorts_in_use
from pullweight.model.grades import named_figures
from pullweight.model.players import leaderboard, with_role_ranks
from pullweight.model.scorer import ScoredSample, column
from pullweight.model.series import series_scores
from pullweight.model.team_scores import by_name, team_scores
from pullweight.table import Table
from pullweight.views.wording import tones
from pullweight.web.addresses import ALL, Slugs, slug
from pullweight.web.indexes import RowIndex
from pullweight.web.scopes import Scope
from pullweight.web.site_data import SiteData
from pullweight.web.teams import with_team_ids

_BOARDS_KEPT = 64
_ROWS_EXPLAINED_AT_ONCE = 100_000


class MethodView:
    """The site data as one model scores it. Whatever takes a pass over all the rows is done here, once."""

    def __init__(self, site_data: SiteData, model: Model, saved: bool) -> None:
        self.site_data, self.model, self.method, self.saved = site_data, model, model.method, saved
        model.suited(site_data.chosen)
        self.totals = list(self.method.totals(np.zeros(0), np.zeros(0)))
        """The columns of a board that add up over games."""
        self.average = model.average_score
        scores = model.scorer.scores(site_data.rows)
        self.scorer = replace(model.scorer, sample=ScoredSample(site_data.rows, scores))
        self._score = column("score", scores.score)
        # Now, because a model that can rank nobody has no view.
        self._overall = self._ranked(site_data.rows, site_data.scopes.levels[:1])
        self._other_board = lru_cache(_BOARDS_KEPT)(self._board)
        self.awards = cache(lambda every: self.awards_in(with_periods(site_data.rows, every), every))

        everyone = site_data.matches.table.frame if site_data.matches else site_data.rows
        same = everyone.height == site_data.rows.height
        self.cohort_numbers = cohorts_in_use(self.scorer, site_data.rows if same else everyone)
        """The cohorts that the shown rows are compared within, most used first."""
        self.cohorts: Slugs[str] = Slugs((name, name) for name in self.cohort_numbers)

    @cached_property
    def summaries(self) -> CohortSummaries:
        return CohortSummaries(self.model, self.site_data.cohort_sample)

    @cached_property
    def series_by_player(self) -> RowIndex:
        assert self.site_data.matches
        with silenced():
            return RowIndex(series_scores(self.scorer, self.site_data.matches.table), "player")

    @cached_property
    def line_hashes(self) -> Ints:
        """For each row of the matches, a hash of it and of all that a scoreboard says of its score."""
        assert self.site_data.matches
        hashes = []
        for rows in self.site_data.matches.table.frame.iter_slices(_ROWS_EXPLAINED_AT_ONCE):
            scores = self.scorer.scores(rows, explain=True)
            figures = (pl.Series(each) for _, each in named_figures(scores, self.method.stats) if each.dtype == float)
            cohort = self.model.baseline.cohorts.named(scores.cohort, rows["pick"])
            shades = pl.Series(tones(scores.score, self.method, self.average))
            links = pl.Series(map(self.site_data.team_address, rows["lineup"]), dtype=pl.String)
            columns = rows.hash_rows(), links, *figures, cohort, shades, pl.Series(scores.reason)
            hashes.append(pl.DataFrame({str(place): each for place, each in enumerate(columns)}).hash_rows())
        return pl.concat(hashes).to_numpy()

    @cached_property
    def best(self) -> dict[str, list[tuple[str, str, float]]]:
        """The id, name and score of each series' best player, or players in a tie."""
        series = self.series_by_player.frame
        best: dict[str, list[tuple[str, str, float]]] = {}
        for key, *player in (
            series.filter("best")["series", "player", "name", "score"].rows() if "best" in series else ()
        ):
            best.setdefault(key, []).append(tuple(player))
        return best

    @cached_property
    def boards(self) -> RowIndex:
        """The `board` of every scope, by its number."""
        rows, boards = self.site_data.rows, []
        rated = rows.hstack(self.site_data.ratings)
        for number, level in enumerate(self.site_data.scopes.levels):
            with silenced():
                board = self._ranked(rows, [level]) if number else self._overall
            boards.append(self._with_records(board, rated, [level]).rename({level: "scope"}).drop_nulls("scope"))
        return RowIndex(pl.concat(boards, how="vertical_relaxed"), "scope")

    @cached_property
    def places(self) -> RowIndex:
        """Each player's rows of the boards, with the number of each one's `scope`."""
        return RowIndex(self.boards.frame, "player")

    def board(self, scope: Scope) -> pl.DataFrame:
        """The library's leaderboard for the rows in a scope, with `role_rank`, the `records` and any `rating`."""
        number = self.site_data.scopes.number.get(scope)
        return self._other_board(scope) if number is None else self.boards[number].drop("scope")

    def boards_by_pick(self, scope: Scope, picks: Iterable[str]) -> pl.DataFrame:
        """The same for each `pick` of these, in turn."""
        chosen = pl.col("pick").is_in(pl.Series(list(picks), dtype=pl.String).implode())
        return self._board(scope, chosen, ["pick"])

    def awards_in(self, rows: pl.DataFrame, every: Every | None) -> pl.DataFrame:
        """The `winners` among some rows that have their periods, with their `records`."""
        with silenced():
            return winners(self._with_records(self._ranked(rows, PERIOD), rows, PERIOD), every)

    def _board(self, scope: Scope, chosen: pl.Expr | bool = True, within: Sequence[str] = ()) -> pl.DataFrame:
        rows = scope.of(self.site_data.rows.hstack(self.site_data.ratings)).filter(chosen)
        with suppress(ModelError), silenced():
            if rows.height:
                return self._with_records(self._ranked(rows, within), rows, within)
        return self.boards[None].drop("scope").with_columns(pl.lit("").alias(key) for key in within)

    def _ranked(self, rows: pl.DataFrame, within: Sequence[str]) -> pl.DataFrame:
        table = Table.of(self.site_data.profile, rows)
        return with_role_ranks(leaderboard(self.scorer, self.model.population, table, within=within), within)

    def _with_records(self, board: pl.DataFrame, rows: pl.DataFrame, within: Sequence[str]) -> pl.DataFrame:
        keys = ["player", *within]
        found = [records(rows, self.site_data.profile, keys, self.site_data.plain_stats)]
        for each in [*found, *([last_ratings(rows, keys)] if "rating" in rows else [])]:
            board = board.join(each, on=keys, how="left", nulls_equal=True, maintain_order="left")
        return board

    def scored(self, positions: Ints) -> pl.DataFrame:
        """Some of the site's rows, with their `score` and any ratings."""
        places = positions.astype(np.uint32)
        return self.site_data.rows[places].hstack(
            [each.gather(places) for each in (self._score, *self.site_data.ratings)]
        )

    def rows_of(self, players: Iterable[str]) -> pl.DataFrame:
        """Each player's `scored` rows in turn, in order of play, with their `form`."""
        return with_form(self.scored(self.site_data.by_player.positions(players)))

    @cached_property
    def team_board(self) -> pl.DataFrame:
        """The teams in order of rating or else of score, with their `team_id`, `games`, `win_rate` and `score`."""
        rows, teams = self.site_data.rows, self.site_data.teams
        assert teams
        if (board := teams.ranking) is None:
            with silenced():
                board = with_team_ids(by_name(team_scores(self.scorer, Table.of(self.site_data.profile, rows))))
        own = team_records(rows.hstack([self._score]).drop_nulls("team"), "team").rename({"team": "team_id"})
        return board.drop("games", "score", strict=False).join(own, on="team_id", maintain_order="left")

    @cached_property
    def team_leagues(self) -> dict[str, str | None]:
        """By slug, the leagues that the teams can be narrowed to."""
        leagues = self.team_board["league"].drop_nulls().unique().to_list() if "league" in self.team_board else []
        several = sorted(leagues, key=str.casefold) if len(leagues) > 1 else []
        return {ALL: None} | {slug(Scope(league), league): league for league in several}


class Site:
    """Everything that pages are made from. The first method view is the front page's."""

    def __init__(self, site_data: SiteData, models: Sequence[Model], *, saved_model: bool = False) -> None:
        first, *others = models
        self.site_data, self.saved_model = site_data, saved_model
        self.front = MethodView(site_data, first, saved_model)
        self.method_views = {first.method.name: self.front}
        for model in others:
            with suppress(ModelError), silenced():
                self.method_views[model.method.name] = MethodView(site_data, model, saved_model)


def with_other_methods(model: Model, sample: Table) -> list[Model]:
    """The model, then one for each other method that suits the sample."""
    models = [model]
    for name in METHODS:
        if name != model.method.name:
            with suppress(PullweightError), silenced():
                models.append(fit(sample, name))
    return models
