"""A simulated league in which each stat's true worth is known."""

import numpy as np
import polars as pl

from tests.support import profile_for

# Points of win chance for each one. Winners are handed `loot` afterwards, and some players take more of it.
WORTH = {"goals": 3.0, "steals": 4.0, "passes": 0.4, "errors": -2.0, "loot": 0.0}
_RATES = np.array([2.0, 1.0, 10.0, 2.0, 3.0])
SIZE = 5


def known_league(seasons=4, games=150, teams=10, seed=0, greed=0.3):
    """Players are dealt out afresh each season. Those on for longer do more, and are no better for each minute."""
    random, count = np.random.default_rng(seed), seasons * games
    habits = _RATES * random.lognormal(0, [0.3, 0.4, 0.3, 0.3, greed], (teams * SIZE, len(WORTH)))
    season = np.arange(count) // games
    rosters = np.array([random.permutation(teams * SIZE).reshape(teams, SIZE) for _ in range(seasons)])
    team = random.random((count, teams)).argsort()[:, :2]
    player = rosters[season[:, None], team]
    minutes = 150 * random.dirichlet(np.full(SIZE, 8), (count, 2))
    usual = habits[player] * minutes[..., None] / 30
    stats = random.poisson(usual)
    strength = (stats @ np.array(list(WORTH.values()))).sum(axis=2) / 100
    first_wins = random.random(count) < 0.5 + strength[:, 0] - strength[:, 1]
    win = np.stack([first_wins, ~first_wins], axis=1)[..., None]
    stats[..., -1] = random.poisson(usual[..., -1] * (0.5 + win))
    day = np.datetime64("2020-02-01") + season * 365 + np.arange(count) % games * 200 // games
    columns = {"game": np.arange(count)[:, None, None], "date": day[:, None, None], "team": team[..., None]}
    columns |= {"player": player, "role": player % 2, "minutes": minutes, "win": win * 1}
    columns |= dict(zip(WORTH, np.moveaxis(stats, -1, 0), strict=True))
    return pl.DataFrame({name: np.broadcast_to(values, player.shape).ravel() for name, values in columns.items()})


def known_profile(without=(), **settings):
    columns = {"game": "game", "team": "team", "date": "date", "duration": "minutes", "cohort": ["role"]}
    directions = {stat: "lower" if worth < 0 else "higher" for stat, worth in WORTH.items()}
    keys = {"method": "impact", "directions": directions, **columns, **settings}
    return profile_for(*WORTH, **{key: value for key, value in keys.items() if key not in without})
