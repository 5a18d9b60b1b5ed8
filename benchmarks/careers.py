"""A simulated league that is unlike `pullweight.simulate`: no roles, skills that drift, and changing rosters."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl

STATS = ("points", "assists", "errors", "noise")
PROFILE = {
    "columns": {key: key for key in ("player", "game", "team", "date", "league", "side")} | {"outcome": "win"},
    "stats": {stat: stat for stat in STATS},
}
_ROUNDS_PER_SEASON = 30


def careers(teams=10, rounds=120, size=5, leagues=1, seed=0, spread=1.0, clarity=1.0, turnover=0.15):
    """Box scores, and each active player's final `skill` in log-odds.

    `spread` is the standard deviation of skill, and `clarity` how well stats show form. Between seasons a share
    `turnover` of players retires and twice as many move. Every tenth round is played across the leagues.
    """
    random = np.random.default_rng(seed)
    league = np.arange(teams) % leagues
    level = random.normal(0, 0.7, leagues)[league].repeat(size)
    skill, ids = level + random.normal(0, spread, teams * size), np.arange(teams * size)
    frames = []
    for day in range(rounds):
        if day and day % _ROUNDS_PER_SEASON == 0:
            movers = np.flatnonzero(random.random(len(ids)) < 2 * turnover)
            places = random.permutation(movers)
            skill[movers], ids[movers] = skill[places], ids[places]
            new = np.flatnonzero(random.random(len(ids)) < turnover)
            skill[new] = level[new] + random.normal(-0.3, spread, len(new))
            ids[new] = ids.max() + 1 + np.arange(len(new))
        skill += random.normal(0, 0.05 * spread, len(skill))
        order = np.argsort(random.random(teams) + league * (day % 10 != 9))
        slots = order.reshape(-1, 2, 1) * size + np.arange(size)
        # Luck in form and in the game add up to about a logistic's spread, which puts skill in log-odds.
        form = skill[slots] + random.normal(0, 1.2 * np.sqrt(size / 2), slots.shape)
        lead = form[:, 0].mean(axis=1) - form[:, 1].mean(axis=1) + 0.2 + random.normal(0, 1.2, len(slots))
        lead = np.stack([lead, -lead], axis=1)[:, :, None]
        shown = clarity * (form - form.mean(axis=(1, 2), keepdims=True)) / 2 + 0.1 * lead
        columns = {
            "player": ids[slots],
            "game": day * teams + np.arange(len(slots))[:, None, None],
            "team": slots // size,
            "league": league[slots[:, :1, :1] // size] if day % 10 != 9 else leagues * (leagues > 1),
            "side": np.array(["home", "away"])[:, None],
            "win": (lead > 0).astype(int),
            "points": random.poisson(np.exp(2 + 0.3 * shown)),
            "assists": random.poisson(np.exp(1 + 0.2 * shown)),
            "errors": random.poisson(np.exp(1 - 0.3 * shown)),
            "noise": random.normal(size=slots.shape),
        }
        frame = pl.DataFrame({name: np.broadcast_to(values, slots.shape).ravel() for name, values in columns.items()})
        frames.append(frame.with_columns(date=datetime(2024, 1, 1) + timedelta(days=4 * day)))
    return pl.concat(frames), pl.DataFrame({"player": ids.astype(str), "skill": skill})
