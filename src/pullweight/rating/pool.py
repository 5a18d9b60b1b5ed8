"""Everyone whom the filter knows, and its beliefs about them."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from pullweight.core.arrays import Floats, Ints
from pullweight.profile import Profile
from pullweight.rating.beliefs import LEAGUE, PLAYER, Fixtures, Records
from pullweight.rating.homes import Homes, Lineups
from pullweight.rating.labels import numbered
from pullweight.rating.schedule import first_lineups, lineup_starts
from pullweight.rating.tiers import Tiers
from pullweight.stats.groups import group_codes

_SECONDS_PER_DAY = 86_400
# Between these days of a league's life, a new team comes to be a latecomer.
_OPENING_DAYS = (3, 14)


@dataclass(frozen=True)
class Pool:
    """Ids, in the order of the filter's records."""

    player_ids: list[str] = field(default_factory=list)
    team_ids: list[str] = field(default_factory=list)
    role_ids: list[str] = field(default_factory=lambda: [""])
    league_ids: list[str] = field(default_factory=list)
    players: Records = field(default_factory=lambda: PLAYER.zeros(0))
    leagues: Records = field(default_factory=lambda: LEAGUE.zeros(0))
    homes: Homes = field(default_factory=Homes)

    def entering(
        self, rows: pl.DataFrame, profile: Profile, sides: list[str], *, knows_cups: bool = True
    ) -> tuple["Pool", Fixtures]:
        """A copy with blank records for everyone who is new in these ordered rows, and the rows' fixtures.

        Unless it `knows_cups`, each team is at home wherever it plays.
        """
        starts = lineup_starts(rows)
        lineups = rows.select("team", "league", "home_league", "date", "side", "result")[starts[:-1]]
        games = first_lineups(rows, starts)
        heads, game = lineups[games[:-1]], np.arange(len(games) - 1).repeat(np.diff(games))
        player, player_ids = numbered(rows["player"], self.player_ids)
        role, role_ids = numbered(rows["role"], self.role_ids)
        team, team_ids = numbered(lineups["team"], self.team_ids)
        league, league_ids = numbered(heads["league"], self.league_ids)
        stated, is_stated = np.full(len(team), -1), lineups["home_league"].is_not_null().to_numpy()
        stated[is_stated], league_ids = numbered(lineups["home_league"].drop_nulls(), league_ids)
        day, tiers = days(heads["date"]), Tiers.of(profile, league_ids)

        homes, home, apart = Homes.alike(len(league_ids)), league[game], np.zeros(len(day), bool)
        if knows_cups and len(league_ids) > 1:
            played = lineups["result"].is_not_null().to_numpy()
            listed = Lineups(starts, player, game, home, team, day[game], played, stated)
            homes, home, apart = self.homes.after(listed, tiers)
            shared = np.minimum.reduceat(home, games[:-1]) == np.maximum.reduceat(home, games[:-1])
            league = np.where(shared, home[games[:-1]], league)
        lateness = _lateness(home, day[game]) if knows_cups else np.ones(len(home))
        side = lineups["side"].is_in(sides[:1]).fill_null(False).cast(pl.Float64).to_numpy()
        priors = homes.competitions["league_since"].copy(), tiers.level, tiers.variance, np.flatnonzero(tiers.tier)
        fixtures = Fixtures(games, starts, player, role, team, home, side, lateness, league, day, apart, *priors)
        players, leagues = PLAYER.zeros(len(player_ids)), LEAGUE.zeros(len(league_ids))
        players[: len(self.players)], leagues[: len(self.leagues)] = self.players, self.leagues
        return Pool(player_ids, team_ids, role_ids, league_ids, players, leagues, homes), fixtures

    def last_games(self) -> pl.Series:
        """When each player last played, to the second."""
        seconds = (self.players["day"] * _SECONDS_PER_DAY).round().astype(np.int64)
        return pl.Series(seconds * 1_000_000).cast(pl.Datetime("us"))


def _lateness(home: Ints, day: Floats) -> Floats:
    which, firsts = group_codes(home, in_key_order=False)
    return np.interp(day - day[firsts][which], _OPENING_DAYS, (0, 1))


def days(dates: pl.Series) -> Floats:
    """Dates as the filter counts them."""
    return np.asarray(dates.dt.epoch("us").to_numpy() / (1e6 * _SECONDS_PER_DAY))
