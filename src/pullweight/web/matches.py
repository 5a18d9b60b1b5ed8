"""The games and series of a site, and the pages that list them."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import polars as pl

from pullweight.model.matches import game_results, series_results, with_lineups
from pullweight.profile import Profile
from pullweight.table import Table
from pullweight.web.addresses import Slugs, slug
from pullweight.web.indexes import RowIndex
from pullweight.web.scopes import KEYS, Scope, Scopes

MATCHES_ON_A_PAGE = 240


class Page(NamedTuple):
    """Some of the matches of a scope, or of one team in it, and the slugs of the pages on either side."""

    scope: Scope
    team: str | None
    start: int
    newer: str | None
    older: str | None


class Matches:
    """Whole games, in series. A game outside any series is a series of one."""

    def __init__(self, rows: pl.DataFrame, profile: Profile, scopes: Scopes) -> None:
        self._scopes, self.has_teams = scopes, "team" in rows
        rows = with_lineups(rows)
        self.table = Table.of(profile, rows)
        self.by_series, self.by_game = RowIndex(rows, "series"), RowIndex(rows, "game")

        about = [key for key in KEYS if key in rows]
        self.results = game_results(rows, profile, about)
        self.results_by_series = RowIndex(self.results, "series")
        self.series_of: dict[str, str] = dict(self.results.select("game", "series").iter_rows())
        listing = series_results(rows, self.results, about)
        self.games = Slugs((game, game) for game in self.series_of)
        self.series = Slugs((name, name) for name in listing.filter(pl.col("games") > 1)["series"])
        self.listing = scopes.assigned(listing).with_row_index("position")
        self.summaries = RowIndex(self.listing, "series")

    def address(self, summary: Mapping[str, Any]) -> str:
        """The page of a row of `listing`."""
        if summary["games"] > 1:
            return f"series/{self.series.of[summary['series']]}"
        return f"game/{self.games.of[summary['game']]}"

    @cached_property
    def names(self) -> dict[str | None, str]:
        """Each team's latest name, by id. Namesakes are told apart."""
        latest = self.results.unique("lineup", keep="last", maintain_order=True)
        name = pl.col("lineup_name")
        distinct = pl.when(name.is_unique()).then(name).otherwise(pl.format("{} ({})", name, "lineup"))
        return dict(latest.select("lineup", distinct).iter_rows())

    @cached_property
    def listed(self) -> dict[Scope, dict[str | None, list[int]]]:
        """The places in `listing` of each scope's matches: all of them under None, and then each team's."""
        every = self._scopes.memberships(self.listing, "position", "lineup")
        sides = [every.with_columns(lineup=pl.lit(None, pl.String)), *([every.explode("lineup")] * self.has_teams)]
        groups = pl.concat(sides).group_by("scope", "lineup").agg(pl.col("position").unique().sort())
        name = pl.col("lineup").replace(self.names)
        found: dict[Scope, dict[str | None, list[int]]] = {scope: {None: []} for scope in self._scopes.all}
        for number, team, places in groups.sort(name.str.to_lowercase(), "lineup").iter_rows():
            found[self._scopes.all[number]][team] = places
        return found

    def first_page(self, scope: Scope, team: str | None) -> str:
        return slug((scope, team), f"{self.names[team]} {scope}") if team else self._scopes.slugs.of[scope]

    @cached_property
    def pages(self) -> dict[str, Page]:
        pages = {}
        for scope, teams in self.listed.items():
            for team, places in teams.items():
                first, starts = self.first_page(scope, team), range(0, len(places) or 1, MATCHES_ON_A_PAGE)
                slugs = [first, *(f"{first}-{number + 1}" for number in range(1, len(starts)))]
                for own, start, newer, older in zip(slugs, starts, [None, *slugs], [*slugs[1:], None], strict=False):
                    pages[own] = Page(scope, team, start, newer, older)
        return pages
