"""Everyone whom the filter knows, and its beliefs about them."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from pullweight.core.arrays import Floats
from pullweight.rating.beliefs import LEAGUE, PLAYER, Fixtures, Records
from pullweight.rating.labels import numbered
from pullweight.rating.schedule import lineup_starts

_SECONDS_PER_DAY = 86_400


@dataclass(frozen=True)
class Pool:
    """Ids, in the order of the filter's records."""

    player_ids: list[str] = field(default_factory=list)
    team_ids: list[str] = field(default_factory=list)
    role_ids: list[str] = field(default_factory=lambda: [""])
    league_ids: list[str] = field(default_factory=list)
    players: Records = field(default_factory=lambda: PLAYER.zeros(0))
    leagues: Records = field(default_factory=lambda: LEAGUE.zeros(0))

    def entering(self, rows: pl.DataFrame, sides: list[str]) -> tuple["Pool", Fixtures]:
        """A copy with blank records for everyone who is new in these ordered rows, and the rows' fixtures."""
        starts = lineup_starts(rows)
        lineups = rows.select("team", "league", "date", "side")[starts[:-1]]
        player, player_ids = numbered(rows["player"], self.player_ids)
        role, role_ids = numbered(rows["role"], self.role_ids)
        team, team_ids = numbered(lineups["team"], self.team_ids)
        league, league_ids = numbered(lineups["league"].gather_every(2), self.league_ids)
        on_side = lineups["side"].is_in(sides[:1]).fill_null(False).cast(pl.Float64).to_numpy()
        fixtures = Fixtures(
            starts, player, role, team, league, days(lineups["date"].gather_every(2)), on_side[::2] - on_side[1::2]
        )
        players, leagues = PLAYER.zeros(len(player_ids)), LEAGUE.zeros(len(league_ids))
        players[: len(self.players)], leagues[: len(self.leagues)] = self.players, self.leagues
        return Pool(player_ids, team_ids, role_ids, league_ids, players, leagues), fixtures

    def last_games(self) -> pl.Series:
        """When each player last played, to the second."""
        seconds = (self.players["day"] * _SECONDS_PER_DAY).round().astype(np.int64)
        return pl.Series(seconds * 1_000_000).cast(pl.Datetime("us"))


def days(dates: pl.Series) -> Floats:
    """Dates as the filter counts them."""
    return np.asarray(dates.dt.epoch("us").to_numpy() / (1e6 * _SECONDS_PER_DAY))
