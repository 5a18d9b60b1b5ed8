"""Career totals by player and tank, with the field names of World of Tanks Blitz."""

import numpy as np
import polars as pl

from pullweight.core.errors import UsageError
from pullweight.core.forks import starting_polars
from pullweight.profile import Columns, Profile
from pullweight.simulate.simulation import Simulation

# Per battle in a middling tank: the mean; then, on a log scale, its response to skill, the spread between tanks and
# the spread of players' habits; last, one battle's deviation as a share of the mean.
_STATS = {
    "battle_life_time": (165, 0.06, 0.05, 0.07, 0.4),
    "capture_points": (0.9, -0.05, 0.3, 0.45, 6.0),
    "damage_dealt": (1000, 0.24, 0.45, 0.06, 0.7),
    "damage_received": (900, -0.05, 0.45, 0.05, 0.4),
    "dropped_capture_points": (1.0, 0.2, 0.2, 0.25, 6.0),
    "frags": (0.85, 0.27, 0.1, 0.07, 1.2),
    "hits": (5.6, 0.13, 0.3, 0.06, 0.6),
    "shots": (7.4, 0.09, 0.3, 0.06, 0.55),
    "spotted": (1.1, 0.13, 0.3, 0.22, 1.2),
}
# How much of a stat's luck is the luck that also decides battles.
_SHARED_LUCK = {"damage_dealt": 0.8, "frags": 0.7, "hits": 0.7, "shots": 0.65, "battle_life_time": 0.5}
_WIN_RATE_PER_SKILL = 0.055
_FIRST_ACCOUNT = 500_000_000

_PROFILE = Profile(
    Columns(player="account_id", outcome="wins", games="battles", cohort=("tank_id",)),
    {stat: stat for stat in _STATS},
)


def tank_totals(
    players: int = 2_000,
    tanks: int = 60,
    tanks_per_player: int = 10,
    *,
    battles: int | None = None,
    seed: int = 0,
    batch: int = 0,
) -> Simulation:
    """Simulate a row for each of `players` in each of their tanks.

    Parameters
    ----------
    players, tanks, tanks_per_player : int
        How many of each.
    battles : int, optional
        In each row. By default, a skewed number with a median of 40.
    seed : int
        One seed always gives the same tanks, and the same players in them whatever the battles.
    batch : int
        Each has other players, so that any amount of data can be made partition by partition.

    Returns
    -------
    Simulation

    Examples
    --------
    >>> import pullweight as pw
    >>> pw.simulate.tank_totals(players=50, tanks=6, tanks_per_player=3).rows.height
    150
    """
    starting_polars()
    if players < 1 or not 1 <= tanks_per_player <= tanks or (battles is not None and battles < 1):
        raise UsageError("Simulated totals need a player, a battle, and from 1 to `tanks` tanks for each player.")
    garage, people, luck = (np.random.default_rng([seed, stream, batch * bool(stream)]) for stream in range(3))
    count = players * tanks_per_player
    skill = people.normal(size=players)
    player = np.repeat(np.arange(players), tanks_per_player)
    strides = people.integers(1, tanks // tanks_per_player + 1, (players, tanks_per_player)).cumsum(axis=1)
    tank = ((people.integers(tanks, size=(players, 1)) + strides) % tanks).ravel()
    ability = skill[player] + people.normal(0, 0.3, count)

    played = np.full(count, battles) if battles else np.ceil(np.exp(luck.normal(3.7, 1.3, count))).astype(np.int64)
    root = np.sqrt(played)
    shared = luck.normal(size=count)
    win_rate = 0.5 + garage.normal(0, 0.02, tanks)[tank] + _WIN_RATE_PER_SKILL * ability + 0.15 * shared / root
    account = _FIRST_ACCOUNT + batch * players + np.arange(players)
    columns = {
        "account_id": account[player],
        "tank_id": tank * 16 + 1,
        "battles": played,
        "wins": luck.binomial(played, win_rate.clip(0, 1)),
    }
    for stat, (mean, to_skill, between_tanks, habits, noise) in _STATS.items():
        level = garage.normal(0, between_tanks, tanks)[tank] + people.normal(0, habits, players)[player]
        expected = played * mean * np.exp(level + to_skill * ability)
        share = _SHARED_LUCK.get(stat, 0.0)
        draw = share * shared + np.sqrt(1 - share**2) * luck.normal(size=count)
        # Lognormal luck with a mean of 1, then rounding that keeps the mean too.
        variance = np.log1p(noise**2 / played)
        columns[stat] = (expected * np.exp(np.sqrt(variance) * draw - variance / 2) + luck.random(count)).astype(
            np.int64
        )
    columns["hits"] = np.minimum(columns["hits"], columns["shots"])
    return Simulation(pl.DataFrame(columns), pl.DataFrame({"player": account.astype(str), "skill": skill}), _PROFILE)
