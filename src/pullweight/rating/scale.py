"""From the filter's log-odds and variances to rating points with intervals."""

from datetime import datetime
from math import erf, sqrt

import numpy as np
import polars as pl

from pullweight.core.arrays import Floats, Ints
from pullweight.kernels.league_levels import level_variance
from pullweight.kernels.rating_filter import aged
from pullweight.rating.beliefs import POINTS_PER_LOG_ODDS, TRACE, Z_95, Dynamics, Records
from pullweight.rating.pool import Pool, days
from pullweight.rating.settings import Settings
from pullweight.stats.groups import group_means

AVERAGE = 1500.0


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
        now["home"], now["role"], now["involvement"] = players["home"], players["role"], players["involvement"]
        now["league_variance"] = level_variance(home, day, dynamics)
        self._settings, self._teams, self._group = settings, players["team"], pool.homes.group
        self._average = now["skill"][rated].mean()
        homes = players["home"][rated]
        self._league_means = np.nan_to_num(group_means(homes, now["skill"][rated], groups=len(leagues)))
        # The average moves with each league's level, so a lone league's level is no source of doubt.
        self._league_share = _against_average(homes, len(leagues))
        self._group_share = _against_average(self._group[homes], len(leagues))[self._group]
        # Stats are measured against the role, and the few players in a role can be better than average by chance.
        peers = np.bincount(players["role"][rated], minlength=len(pool.role_ids)).clip(1)
        spread = now["skill"][rated].var() + settings.own_noise * now["own_variance"][rated].mean()
        self._role_variance = spread * (1 / peers - 1 / rated.sum())

    def points(self, trace: Records, *, within_league: bool = False) -> dict[str, Floats]:
        """The `rating`, `low` and `high` of each point of a trace and, if wanted, `league_low` and `league_high`."""
        settings, home, lead = self._settings, trace["home"], trace["skill"] - self._average
        own = (
            settings.margin_noise * trace["shared_variance"]
            + settings.own_noise * trace["own_variance"]
            + self._role_variance[trace["role"]]
        )
        level = trace["league_variance"] * self._league_share[home] + self._unknown(trace) * self._group_share[home]
        variances = {"": own + settings.margin_noise * level + settings.doubt * lead**2}
        if within_league:
            variances["league_"] = own + settings.doubt * (trace["skill"] - self._league_means[home]) ** 2
        rating = AVERAGE + POINTS_PER_LOG_ODDS * lead
        return {"rating": rating} | {
            prefix + end: rating + sign * POINTS_PER_LOG_ODDS * Z_95 * np.sqrt(variance)
            for prefix, variance in variances.items()
            for end, sign in (("low", -1), ("high", 1))
        }

    def lead(self, one: int, other: int) -> dict[str, float]:
        """How far one player of the pool is above another, with a 95% interval, and the chance that they are better.

        What is unsure of a team, a role or a league that both share does not count.
        """
        settings, pair = self._settings, self.now[[one, other]]
        homes, lead = pair["home"], pair["skill"][0] - pair["skill"][1]
        shared = pair["shared_variance"].sum()
        if self._teams[one] == self._teams[other]:
            shared -= 2 * pair["shared_variance"].min()
        shared += (homes[0] != homes[1]) * pair["league_variance"].sum()
        shared += (self._group[homes[0]] != self._group[homes[1]]) * self._unknown(pair).sum()
        deviation = sqrt(
            settings.margin_noise * shared
            + settings.own_noise * pair["own_variance"].sum()
            + (pair["role"][0] != pair["role"][1]) * self._role_variance[pair["role"]].sum()
            + settings.doubt * lead**2
        )
        ends = {"lead": lead, "lead_low": lead - Z_95 * deviation, "lead_high": lead + Z_95 * deviation}
        chance = (1 + erf(lead / deviation / sqrt(2))) / 2
        return {"better_probability": chance} | {name: POINTS_PER_LOG_ODDS * end for name, end in ends.items()}

    def _unknown(self, trace: Records) -> Floats:
        """The variance that a league's level has against other groups, beyond what it has within its own."""
        return np.asarray((self._settings.dynamics["league_variance"] - trace["league_variance"]).clip(0))


def _against_average(parts: Ints, count: int) -> Floats:
    """For each part of the players, how much of an equal doubt in every part's level is left against the average."""
    shares = np.bincount(parts, minlength=count) / len(parts)
    return np.asarray((1 - 2 * shares + shares @ shares).clip(0))
