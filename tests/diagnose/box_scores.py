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

# The same league with ids, and as related tables.
NUMBER = col("player").str.slice(7).cast(int)
ROWS = GAMES.with_columns(
    player_id=NUMBER + 1, team_id=NUMBER // 5 + 1, slot=NUMBER % 5 + 1, round=(col("game_id") - 7000) // 3 + 1
).with_columns(col("damage").cast(int))
DECIDED = ROWS.filter(col("result") != "D")
FIXTURES = ROWS.filter(HOME, slot=1).select(
    "date", "round", id="game_id", home_team="team", away_team="opponent", home_score="own", away_score="other"
)
PEOPLE = ROWS.select(id="player_id", name="player", position="role").unique(maintain_order=True)


def either(test, yes, no):
    return pl.when(test).then(yes).otherwise(no)


def table_of(rows):
    return pw.read(rows, profile=pw.guess_profile(rows))


def careers():
    played = box_scores(400, 8).filter(pl.int_range(pl.len()).hash(0) % 50 < 8 + col("player").hash(0) % 42)
    return played.group_by("player", maintain_order=True).agg(
        col(*FIGURES).sum(), games=pl.len(), wins=WON.sum(), losses=(~WON).sum()
    )


def lines(table):
    """Who did what with which result, however players and games are numbered."""
    frame = table.frame
    who = "name" if "name" in frame else "player"
    assert frame["game"].unique_counts().unique().len() == 1
    return sorted(frame.select(who, "outcome", *(f"stat:{name}" for name in FIGURES)).rows())


def expected(rows):
    outcome = col("result").replace_strict({"W": 1.0, "D": 0.5, "L": 0.0})
    return sorted(rows.select("player", outcome, *FIGURES).rows())


def folder(path, **tables):
    for name, rows in tables.items():
        rows.write_csv(path / f"{name}.csv")
    return path
