"""Simulated seasons in which every figure of an evaluation has a known answer."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl

from tests.support import profile_for


def seasons_profile(*stats, **settings):
    keys = {"game": "game", "team": "team", "date": "date", "role": "role", "cohort": ["role"]}
    return profile_for(*(stats or "ab"), **(keys | settings))


def seasons(teams=20, rounds=40, *, skill=0.5, spirit=0.0, effect=1.0, draft=False, roles=(1, 1, 1), seed=0):
    """Each team plays once a round, with a player in each role. With `draft`, players are dealt anew half-way.

    The stat `a` is a player's skill (of SD `skill`, times their role's entry in `roles`), plus their team's `spirit`,
    plus luck of SD 1. Teams with more of it win more, by `effect`. The stat `b` is `a` with as much noise again, and
    `c` is noise alone.
    """
    random, size = np.random.default_rng(seed), len(roles)
    talent = (random.normal(0, skill, (teams, size)) * roles).ravel()
    rosters = np.tile(np.arange(teams * size).reshape(teams, size), (rounds, 1, 1))
    if draft:
        rosters[rounds // 2 :] = random.permuted(rosters[0], axis=0)
    # Everything below is [round, game, side, role].
    shape = rounds, teams // 2, 2, size
    team = random.permuted(np.tile(np.arange(teams), (rounds, 1)), axis=1)
    player = rosters[np.arange(rounds)[:, None], team].reshape(shape)
    team = team.reshape(*shape[:3], 1)
    a = talent[player] + random.normal(0, spirit, teams)[team] + random.normal(size=shape)
    strength = effect * a.sum(axis=3, keepdims=True) + random.normal(size=team.shape)
    columns = {
        "player": player,
        "team": team,
        "game": np.arange(rounds * teams // 2).reshape(rounds, -1, 1, 1),
        "round": np.arange(rounds).reshape(-1, 1, 1, 1),
        "role": np.arange(size),
        "win": (strength > strength[:, :, ::-1]).astype(int),
        "a": a,
        "b": a + random.normal(size=shape),
        "c": random.normal(size=shape),
    }
    rows = pl.DataFrame({name: np.broadcast_to(values, shape).ravel() for name, values in columns.items()})
    return rows.with_columns(date=pl.lit(datetime(2024, 1, 1)) + pl.col("round") * timedelta(days=1))
