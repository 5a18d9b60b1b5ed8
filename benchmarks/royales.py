"""Simulated battle royales: how near the rating and OpenSkill's Plackett-Luce come to the true skills."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl

import pullweight as pw
from benchmarks.harness import report

RESULTS_ALONE = {"columns": {key: key for key in ("player", "game", "team", "date", "place")}}
PROFILE = RESULTS_ALONE | {"stats": {"kills": "kills", "damage": "damage"}}


def royales(games=200, teams=16, size=3, players=96, seed=0, squads=False, matched=False, luck="normal", spread=1.0):
    """Box scores, and each player's `skill`.

    Players keep to their `squads` or are drawn afresh, at random or `matched` with others of about their skill. With
    "gumbel" `luck`, places follow the Plackett-Luce model itself.
    """
    random = np.random.default_rng(seed)
    skill, unit = random.normal(0, spread, players), size if squads else 1
    keys = random.random((games, players // unit))
    if matched:
        level = skill.reshape(-1, unit).mean(axis=1)
        keys = abs(level + random.normal(0, spread / 2, keys.shape) - random.choice(level, (games, 1)))
    drawn = random.permuted(np.argsort(keys)[:, : teams * size // unit], axis=1)
    slots = (drawn[:, :, None] * unit + np.arange(unit)).reshape(games, teams, size)
    form = skill[slots] + random.normal(0, 1, slots.shape)
    if luck == "gumbel":
        showing = skill[slots].mean(axis=2) + random.gumbel(size=(games, teams))
    else:
        showing = form.mean(axis=2) + random.normal(0, 1, (games, teams))
    place = 1 + (-showing).argsort().argsort()[:, :, None]
    # Those who last longer fight more.
    shown = 0.35 * (form - form.mean(axis=(1, 2), keepdims=True)) + 1 - place / teams
    columns = {
        "game": np.arange(games)[:, None, None],
        "team": slots[:, :, :1] if squads else np.arange(teams)[:, None],
        "player": slots,
        "place": place,
        "kills": random.poisson(0.6 * np.exp(shown)),
        "damage": random.gamma(3, 100 * np.exp(shown)).round(),
    }
    rows = pl.DataFrame({name: np.broadcast_to(values, slots.shape).ravel() for name, values in columns.items()})
    rows = rows.with_columns(date=datetime(2024, 1, 1) + pl.col("game") * timedelta(hours=8))
    return rows, pl.DataFrame({"player": np.arange(players).astype(str), "skill": skill})


def plackett_luce(rows):
    """Each player's mean in the openskill package."""
    from openskill.models import PlackettLuce

    model, ratings = PlackettLuce(), {}
    lineups = rows.group_by("game", "team", maintain_order=True).agg(
        pl.col("player").cast(pl.String), pl.first("place")
    )
    for teams, places in lineups.group_by("game", maintain_order=True).agg("player", "place").drop("game").rows():
        rated = model.rate([[ratings.get(player) or model.rating() for player in team] for team in teams], ranks=places)
        for team, updated in zip(teams, rated, strict=True):
            ratings.update(zip(team, updated, strict=True))
    return pl.DataFrame({"player": list(ratings), "rating": [each.mu for each in ratings.values()]})


def nearness(players, skills):
    return players.join(skills, on="player").select(pl.corr("rating", "skill")).item()


CASES = {
    "16 trios, drawn afresh": {},
    "the same, 40 games": {"games": 40},
    "the same, matched by skill": {"matched": True, "players": 240},
    "the same, Plackett-Luce places": {"luck": "gumbel"},
    "16 fixed squads of 4": {"squads": True, "size": 4},
    "8 players, each alone": {"teams": 8, "size": 1, "players": 40},
    "the same, Plackett-Luce places ": {"teams": 8, "size": 1, "players": 40, "luck": "gumbel"},
    "60 players, each alone": {"teams": 60, "size": 1, "players": 300, "games": 100},
    "2 pairs": {"teams": 2, "size": 2, "players": 16},
    "1 against 1, far apart": {"teams": 2, "size": 1, "players": 20, "games": 600, "spread": 2},
}


def main(seeds=5):
    for label, case in CASES.items():
        found = []
        for seed in range(seeds):
            rows, skills = royales(seed=100 + seed, **case)
            boards = [pw.rate(rows, profile=profile).players() for profile in (PROFILE, RESULTS_ALONE)]
            found.append([nearness(board, skills) for board in (*boards, plackett_luce(rows))])
        ours, alone, theirs = np.mean(found, axis=0)
        figures = f"{ours:.3f}, on results alone {alone:.3f}"
        report(f"correlation with skill, {label.strip()}", figures, f"{theirs:.3f}", min(ours, alone) >= theirs)


if __name__ == "__main__":
    main()
