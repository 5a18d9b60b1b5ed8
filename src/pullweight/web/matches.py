"""The games and series of a site."""

from typing import Any, NamedTuple

import polars as pl

from pullweight.model.series import with_distinct_series
from pullweight.profile import Profile
from pullweight.table import Table
from pullweight.web.addresses import Slugs
from pullweight.web.indexes import RowIndex, Scope

MATCHES_ON_A_PAGE = 240


class Page(NamedTuple):
    """Some of a scope's matches, and the slugs of the pages on either side."""

    scope: Scope
    start: int
    newer: str | None
    older: str | None


class Matches:
    """Whole games, in series. A game outside any series is a series of one."""

    def __init__(self, rows: pl.DataFrame, profile: Profile, scopes: Slugs[Scope]) -> None:
        outcome = pl.col("outcome")
        result = pl.when(outcome > 0.5).then(pl.lit("Winners")).when(outcome < 0.5).then(pl.lit("Opponents"))
        known = [key for key in ("team", "side") if key in rows]
        lineup = pl.coalesce(*known, result, pl.lit("Players"))
        rows = rows.with_columns(
            lineup=lineup,
            lineup_name=pl.coalesce(*(["team_name"] if "team_name" in rows else []), lineup),
            # Only teams keep their identity from game to game.
            series="series" if "series" in rows and "team" in rows else pl.lit(None, pl.String),
        )
        rows = with_distinct_series(rows)
        self.table = Table.of(profile, rows)
        self.by_series = RowIndex(rows, "series")

        about = [key for key in ("date", "league", "season", "split") if key in rows]
        sides = rows.group_by("series", "game", "lineup", maintain_order=True).agg(
            pl.col("lineup_name", *about).first(), won=outcome.mean() > 0.5
        )
        self.series_of: dict[str, str] = dict(sides.select("game", "series").iter_rows())
        teams = sides.group_by("series", "lineup", maintain_order=True).agg(
            pl.col("lineup_name", "game", *about).min(), wins=pl.col("won").sum(), games=pl.len()
        )
        listing = teams.group_by("series", maintain_order=True).agg(
            pl.col("game", *about).min(), pl.col("games").max(), "lineup", "wins", teams="lineup_name"
        )
        self.listing = (
            listing.sort("date", "series", descending=True, nulls_last=True) if "date" in rows else listing.reverse()
        )
        """A row for each series, newest first, with lists of its `teams` and their `wins`."""
        self.summaries = RowIndex(self.listing, "series")
        self.games = Slugs((game, game) for game in self.series_of)
        self.series = Slugs((name, name) for name in listing.filter(pl.col("games") > 1)["series"])
        self.pages = _pages(listing, scopes)

    def address(self, summary: dict[str, Any]) -> str:
        """The page of a row of `listing`."""
        if summary["games"] > 1:
            return f"series/{self.series.of[summary['series']]}"
        return f"game/{self.games.of[summary['game']]}"


def _pages(listing: pl.DataFrame, scopes: Slugs[Scope]) -> dict[str, Page]:
    counts = listing.group_by(key for key in ("league", "season", "split") if key in listing).len()
    pages = {}
    for scope, slug in scopes.of.items():
        if not scope.pick:
            starts = range(0, int(scope.of(counts)["len"].sum()) or 1, MATCHES_ON_A_PAGE)
            slugs = [slug, *(f"{slug}-{number + 1}" for number in range(1, len(starts)))]
            for own, start, newer, older in zip(slugs, starts, [None, *slugs], [*slugs[1:], None], strict=False):
                pages[own] = Page(scope, start, newer, older)
    return pages
