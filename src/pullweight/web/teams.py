"""The teams of a site, and what the rating says of them. Nothing here depends on a method."""

from collections.abc import Callable
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import polars as pl

from pullweight.core.errors import UsageError
from pullweight.core.names import fold, listed, suggestion
from pullweight.table import Table
from pullweight.web.addresses import Slugs, slug
from pullweight.web.indexes import RowIndex
from pullweight.web.scopes import Scope, Scopes

if TYPE_CHECKING:
    from pullweight.rating import Ratings


def with_team_ids(frame: pl.DataFrame) -> pl.DataFrame:
    """A table of the library has `team_id` only where it differs from the `team`'s name."""
    ids = {f"{key}_id": key for key in ("team", "opponent") if key in frame and f"{key}_id" not in frame}
    return frame.with_columns(**ids)


class Teams:
    """The teams of some rows, which are in order of play. `among` is their table, if more rows are rated."""

    def __init__(
        self, rows: pl.DataFrame, among: Table | None, scopes: Scopes, ratings: Callable[[], "Ratings | None"]
    ) -> None:
        self._among, self._ratings = among, ratings
        self.rows = RowIndex(rows, "team")
        name = pl.coalesce(pl.col(key).drop_nulls().last() for key in ("team_name", "team") if key in rows)
        found = rows.drop_nulls("team").group_by("team").agg(pl.col("season").unique().sort(), name=name).sort("team")
        self.names: dict[str, str] = dict(found["team", "name"].iter_rows())
        self.slugs: Slugs[str] = Slugs(self.names.items())
        self.seasons: dict[str, list[Scope]] = {
            team: [Scope(), *(each for each in (Scope(None, s) for s in seasons if s) if each in scopes.number)]
            for team, seasons in found["team", "season"].iter_rows()
        }
        """The scopes in which each team has a page."""
        self.lineup = cache(self._lineup)

    @property
    def ratings(self) -> "Ratings | None":
        return self._ratings()

    def page(self, team: str, scope: Scope) -> str:
        return slug((team, scope), f"{self.names[team]} {scope}") if scope.split else self.slugs.of[team]

    @cached_property
    def pages(self) -> dict[str, tuple[str, Scope]]:
        return {self.page(team, scope): (team, scope) for team, scopes in self.seasons.items() for scope in scopes}

    def address(self, team: str | None) -> str:
        """Of the team's page, or empty if it has none."""
        return f"team/{self.slugs.of[team]}.html" if team in self.slugs.of else ""

    def find(self, who: str) -> str:
        """The id of the team with this id or name. `UsageError` says why there is none."""
        named = [team for team, name in self.names.items() if fold(who) in (fold(team), fold(name))]
        found = [who] if who in self.names else [team for team in named if self.names[team] == who] or named
        if len(found) > 1:
            raise UsageError(f"Several teams are called {who!r}. Give one of these ids: {listed(found)}.")
        if not found:
            raise UsageError(f"There is no team {who!r}.{suggestion(who, self.names.values())}")
        return found[0]

    @cached_property
    def ranking(self) -> pl.DataFrame | None:
        """`Ratings.teams`, if there is a rating."""
        if not self.ratings:
            return None
        ranking = with_team_ids(self.ratings.teams(self._among))
        return ranking.filter(pl.col("team_id").is_in(list(self.names)))

    @cached_property
    def rated(self) -> dict[str, dict[str, Any]]:
        """The rows of `ranking`, by id."""
        return {} if self.ranking is None else {each["team_id"]: each for each in self.ranking.iter_rows(named=True)}

    @cached_property
    def history(self) -> RowIndex:
        assert self.ratings
        return RowIndex(with_team_ids(self.ratings.team_history(among=self._among)), "team_id")

    def _lineup(self, team: str) -> pl.DataFrame:
        return self.ratings.lineup(team) if self.ratings and team in self.rated else pl.DataFrame()
