"""What is still to be played: the fixtures of the data and of tournaments, and those tournaments' odds."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any

import polars as pl

from pullweight.core.errors import UsageError
from pullweight.core.names import listed
from pullweight.web.addresses import Slugs, slug
from pullweight.web.teams import Teams, with_team_ids

if TYPE_CHECKING:
    from pullweight.rating import Tournament

MOST_PREVIEWS = 240
_SCORELINE = re.compile(r"\d+-\d+")
# Two forecasts that differ by less than pages show are of the same line-ups and sides.
_SAME_CHANCE = 0.0005


class Previews:
    """Nothing here depends on a method."""

    def __init__(self, teams: Teams | None, tournaments: Sequence["Tournament"]) -> None:
        self._ratings = ratings = teams and teams.ratings
        names = [each.name for each in tournaments]
        if tournaments and not ratings:
            raise UsageError("A tournament needs a rating: games with dates, and teams that last from game to game.")
        if repeated := {name for name in names if names.count(name) > 1}:
            raise UsageError(f"Several tournaments are called {listed(repeated)}. Give each its own `name`.")
        self.tournaments: Slugs[str] = Slugs((name, name or "odds") for name in names)
        self.odds: dict[str, pl.DataFrame] = {}
        self.fixtures = pl.DataFrame()
        """Soonest first, each with any `tournament`, and the `slug` of its page if it has one."""
        self.pages: dict[str, dict[str, Any]] = {}
        self.scorelines = cache(self._scorelines)
        if not (teams and ratings):
            return
        self.odds = {each.name: ratings.odds(each) for each in tournaments}
        own = with_team_ids(ratings.fixtures()).with_columns(tournament=pl.lit(None, pl.String))
        own = own.filter(pl.any_horizontal(pl.col("team_id", "opponent_id").is_in(list(teams.names))))
        scheduled = [
            with_team_ids(ratings.fixtures(each)).with_columns(tournament=pl.lit(each.name)) for each in tournaments
        ]
        fixtures = pl.concat([*scheduled, own], how="diagonal_relaxed")
        # The data may list the games of a tournament's match too.
        match = pl.concat_list("team_id", "opponent_id").list.sort().list.join("\n"), pl.col("date").dt.date()
        fixtures = fixtures.filter(pl.col("tournament").is_not_null() | (pl.col("tournament").count().over(match) == 0))
        fixtures = fixtures.sort("date", nulls_last=True, maintain_order=True)
        for each in fixtures.head(MOST_PREVIEWS).iter_rows(named=True):
            key = tuple(each.get(name) for name in ("tournament", "round", "date", "game", "team_id", "opponent_id"))
            first = own_slug = slug(key, f"{each['team']} v {each['opponent']}")
            while own_slug in self.pages:
                own_slug = f"{first}-{len(self.pages)}"
            self.pages[own_slug] = each | {"slug": own_slug}
        slugs = pl.Series("slug", list(self.pages), pl.String).extend_constant(None, fixtures.height - len(self.pages))
        self.fixtures = fixtures.with_columns(slugs)

    def _scorelines(self, page: str) -> dict[str, float]:
        """The chance of each final score of a series, if it is yet to start and is between the current line-ups."""
        fixture = self.pages[page]
        if not self._ratings or fixture["best_of"] <= 1 or fixture.get("score"):
            return {}
        for side in (None, "home"):
            with suppress(UsageError):
                sides = self._ratings.series(
                    fixture["team_id"], fixture["opponent_id"], best_of=fixture["best_of"], side=side
                )
                first = sides.row(0, named=True)
                if abs(first["win_probability"] - fixture["win_probability"]) < _SAME_CHANCE:
                    return {name: chance for name, chance in first.items() if _SCORELINE.fullmatch(name)}
        return {}
