"""The ratings that ours is measured against, run on the same ordered rows.

Each gives, for every game, what it knew before the game. `calibrated` turns that into a forecast with a logistic
regression fitted on the tuning games, so a peer gets the side advantage and the best scale for its ratings.
"""

from itertools import groupby

import numpy as np
import polars as pl
from openskill.models import PlackettLuce
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier


def as_games(rows, scores=None):
    """Each game as (date, the two teams' players, the first team's result, its players' scores)."""
    rows = rows.with_columns(score=0.0 if scores is None else scores)
    lineups = (
        rows.group_by("lineup", maintain_order=True).agg(pl.col("date", "result").first(), "player", "score").rows()
    )
    return [(a[1], (a[3], b[3]), a[2], a[4] + b[4]) for a, b in zip(lineups[::2], lineups[1::2], strict=True)]


def plain_pass(games):
    """The least that the openskill package must do: one forecast and one update a game."""
    model, ratings = PlackettLuce(), {}
    for _, teams, result, _ in games:
        rated = [[ratings.get(player) or model.rating() for player in team] for team in teams]
        model.predict_win(rated)
        for team, updated in zip(teams, model.rate(rated, ranks=[1 - result, result]), strict=True):
            ratings.update(zip(team, updated, strict=True))


def openskill(games, *, free_for_all=False):
    """Plackett-Luce on wins, or with all of a game's players ranked by score.

    For each game: the package's own forecast in log-odds, and the teams' differences in mean rating and uncertainty.
    Games at one time inform only later ones.
    """
    model, ratings, known = PlackettLuce(), {}, []

    def current(team):
        return [ratings.get(player) or model.rating() for player in team]

    for _, together in groupby(games, key=lambda game: game[0]):
        together = list(together)
        for _, teams, _, _ in together:
            rated = [current(team) for team in teams]
            chance = np.clip(model.predict_win(rated)[0], 1e-6, 1 - 1e-6)
            first, second = (np.mean([(each.mu, each.sigma) for each in team], axis=0) for team in rated)
            known.append([np.log(chance / (1 - chance)), *(first - second)])
        for _, teams, result, scores in together:
            entrants = [[player] for team in teams for player in team] if free_for_all else teams
            updated = model.rate(
                [current(each) for each in entrants], scores=scores if free_for_all else [result, 1 - result]
            )
            for each, new in zip(entrants, updated, strict=True):
                ratings.update(zip(each, new, strict=True))
    return np.array(known)


def performance_scores(rows, stats, tuning):
    """PandaSkill's score: the percentile, within role, of a monotone XGBoost model's chance that the player won."""
    values, won, scores = rows.select(stats).to_numpy(), rows["outcome"].to_numpy() > 0.5, np.zeros(rows.height)
    roles = rows["role"].fill_null("")
    for role in roles.unique():
        own = (roles == role).to_numpy()
        known = own & tuning
        spread = np.nan_to_num(values[known] - np.nanmean(values[known], axis=0))
        directions = tuple(int(sign) for sign in np.sign((won[known] - 0.5) @ spread))
        model = XGBClassifier(n_estimators=400, learning_rate=0.05, monotone_constraints=directions, n_jobs=1)
        chances = model.fit(values[known], won[known]).predict_proba(values)[:, 1]
        scores[own] = np.searchsorted(np.sort(chances[known]), chances[own]) / known.sum()
    return scores


def calibrated(known, side, results, tuning):
    """The first team's chance in every game. Each game is fitted from both teams' points of view."""
    features = np.column_stack([known, side])
    decided = tuning & (results != 0.5)
    model = make_pipeline(StandardScaler(), LogisticRegression())
    model.fit(np.vstack([features[decided], -features[decided]]), np.r_[results[decided], 1 - results[decided]])
    return model.predict_proba(features)[:, 1]
