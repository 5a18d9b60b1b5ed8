"""From the filter's log-odds and variances to rating points with intervals."""

from datetime import datetime

import numpy as np
import polars as pl

from pullweight.core.arrays import Floats
from pullweight.kernels.rating_filter import aged, level_variance
from pullweight.rating.beliefs import TRACE, Dynamics, Records
from pullweight.rating.pool import Pool, days
from pullweight.rating.settings import Settings

AVERAGE = 1500.0
# Elo's scale: 400 points are odds of 10 to 1.
POINTS_PER_LOG_ODDS = 400 / np.log(10)
_Z_95 = 1.959964


class Scale:
    """Measures skill against the average rated player on one date."""

    def __init__(self, settings: Settings, pool: Pool, date: datetime) -> None:
        players, leagues, day = pool.players, pool.leagues, days(pl.Series([date]))[0]
        dynamics, rated = Dynamics(**settings.dynamics), players["games"] > 0
        home = leagues[players["home"]]
        skills = players["offset"] + home["level"]
        self.now = now = TRACE.zeros(len(players))
        """Every player in the pool on that date."""
        now["skill"], now["own_variance"], now["shared_variance"] = aged(
            players, skills, home["level"] + home["mean_offset"], day, dynamics
        )
        now["home"], now["role"] = players["home"], players["role"]
        now["league_variance"] = level_variance(home, day, dynamics)
        self._settings = settings
        self._average = now["skill"][rated].mean()
        self._shares = np.bincount(players["home"][rated], minlength=len(leagues)) / rated.sum()
        # Stats are measured against the role, and the few players in a role can be better than average by chance.
        peers = np.bincount(players["role"][rated], minlength=len(pool.role_ids)).clip(1)
        spread = now["skill"][rated].var() + settings.own_noise * now["own_variance"][rated].mean()
        self._role_variance = spread * (1 / peers - 1 / rated.sum())

    def points(self, trace: Records) -> dict[str, Floats]:
        """The `rating`, `low` and `high` of each point of a trace."""
        settings, lead = self._settings, trace["skill"] - self._average
        # The average moves with each league's level, so a lone league's level is no source of doubt.
        against_average = 1 - 2 * self._shares[trace["home"]] + self._shares @ self._shares
        variance = (
            settings.margin_noise * (trace["shared_variance"] + trace["league_variance"] * against_average.clip(0))
            + settings.own_noise * trace["own_variance"]
            + self._role_variance[trace["role"]]
            + settings.doubt * lead**2
        )
        rating, reach = AVERAGE + POINTS_PER_LOG_ODDS * lead, POINTS_PER_LOG_ODDS * _Z_95 * np.sqrt(variance)
        return {"rating": rating, "low": rating - reach, "high": rating + reach}
