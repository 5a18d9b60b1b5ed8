"""How players differ, as learnt from a sample's scores or from several models."""

import numpy as np
import polars as pl
from msgspec.structs import replace

from pullweight.core.arrays import Ints
from pullweight.core.progress import log
from pullweight.methods import Reason, Scores
from pullweight.model.scorer import Scorer
from pullweight.stats.groups import GroupCoder
from pullweight.stats.shrinkage import NOBODY, Population, fit_population, tells_skill_from_luck
from pullweight.table.keys import key_hashes

LEFT_OUT = "So `adjusted`, intervals and percentiles are left out."


def population_of(scorer: Scorer, sample: pl.DataFrame, scores: Scores) -> Population:
    """From all the rows of some players. `NOBODY` where they cannot tell."""
    score, reason, cohorts = scores.score, scores.reason, scores.cohort
    scored = reason == Reason.NONE
    if not scored.any():
        # The model may still score other rows, and these may be worth a look for their reasons.
        log.info("No row gets a score: %s.", scorer.unscored(reason).most_common(1)[0][0])
        return NOBODY
    players = GroupCoder().codes(key_hashes([sample["player"]])[scored]).codes.astype(np.intp)
    games = sample["games"].to_numpy()[scored]
    if _each_alone(scorer, players, cohorts[scored]):
        return replace(
            NOBODY, mean=float(np.average(score[scored], weights=games)), self_compared_games=float(games.sum())
        )
    if not tells_skill_from_luck(players, games):
        log.info("Too few players have played twice to tell skill from luck. %s", LEFT_OUT)
        return NOBODY
    return fit_population(players, games, score[scored])


def _each_alone(scorer: Scorer, players: Ints, cohorts: Ints) -> bool:
    """Whether every cohort in use was fitted on the rows of one player."""
    someone = np.full(len(scorer.baseline.cohorts), -1)
    someone[cohorts] = players
    if not np.array_equal(someone[cohorts], players):
        return False
    # A parent also holds its children's rows, and a sample of players may lack others that the fit had.
    sizes = np.array(scorer.baseline.cohorts.rows)[cohorts]
    return players.max() == 0 or bool(np.all(sizes == np.bincount(cohorts)[cohorts]))
