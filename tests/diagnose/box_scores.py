"""A made-up league, from which tests make exports of every shape."""

import numpy as np
import polars as pl
from polars import col

import pullweight as pw

FIGURES = ("kills", "deaths", "damage")
ROLES = ["top", "jungle", "mid", "bot", "support"]


def box_scores(games=90, teams=6, seed=0):
    """Five a side. Each round, every team plays once."""
    random = np.random.default_rng(seed)
    game, side, slot = np.indices((games, 2, 5)).reshape(3, -1)
    pairs = np.concatenate([random.permutation(teams) for _ in range(games)]).reshape(-1, 2)[:games]
    team, player = pairs[game, side], 5 * pairs[game, side] + slot
    form = random.normal(size=5 * teams)[player] / 2 + random.normal(size=len(game))
    score = random.poisson(3 * np.exp(form.reshape(games, 2, 5).mean(axis=2)))
    own, other = score[game, side], score[game, 1 - side]
    names = np.array([f"Club {letter}" for letter in "ABCDEFGH"])
    return pl.DataFrame(
        {
            "game_id": 7000 + game,
            "date": (np.datetime64("2024-01-13") + game // (teams // 2)).astype(str),
            "team": names[team],
            "opponent": names[pairs[game, 1 - side]],
            "side": np.array(["home", "away"])[side],
            "player": [f"Player {each}" for each in player],
            "role": np.array(ROLES)[slot],
            "result": np.array(["L", "D", "W"])[1 + np.sign(own - other)],
            "own": own,
            "other": other,
            "kills": random.poisson(5 * np.exp(form / 3)),
            "deaths": random.poisson(5 * np.exp(-form / 4)),
            "damage": random.normal(3000 + 300 * form, 300).round(),
        }
    )


GAMES = box_scores()
PLAIN = GAMES.drop("own", "other")
OUTCOMES = GAMES["result"].replace_strict({"W": 1.0, "D": 0.5, "L": 0.0}).alias("outcome")
HOME, WON = col("side") == "home", col("result") == "W"
NOISE = pl.Series(np.random.default_rng(1).normal(size=GAMES.height))


def either(test, yes, no):
    return pl.when(test).then(yes).otherwise(no)


def table_of(rows):
    return pw.read(rows, profile=pw.guess_profile(rows))
