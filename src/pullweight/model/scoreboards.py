"""Everyone's score in one game or series, each with its parts."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from pullweight.core.arrays import Floats
from pullweight.methods import Reason
from pullweight.model.explanation import over_games
from pullweight.model.scorer import Scorer
from pullweight.stats.groups import group_codes, group_means
from pullweight.table.keys import key_hashes


@dataclass(frozen=True)
class Scoreboard:
    """Means over each player's scored games, with NaN where there are none. Players are in order of appearance."""

    rows: list[list[int]]
    """The positions of each player's rows."""
    score: Floats
    by_stat: dict[str, Floats]
    """[stat, player]: `value`, `typical`, `standing`, `weight`, `points` and `effect`."""
    terms: dict[str, Floats]
    cohorts: list[list[str]]
    reasons: list[str]
    """Why each player's first row has no score, or an empty text."""


def scoreboard(scorer: Scorer, frame: pl.DataFrame) -> Scoreboard:
    """The scoreboard of some canonical rows of single games."""
    method, scores = scorer.method, scorer.scores(frame, explain=True)
    players, firsts = group_codes(key_hashes([frame.get_column("player")]), in_key_order=False)
    rows = [np.flatnonzero(players == player).tolist() for player in range(len(firsts))]

    def means(table: Floats) -> Floats:
        return group_means(players, np.where(scores.reason == Reason.NONE, table, np.nan))

    tables = {name: scores.by_stat[name] for name in ("typical", "standing", "weight")}
    tables |= {"value": method.values(frame), "points": scores.by_stat["part"]}
    by_stat = over_games(method, players, tables, scores.reason == Reason.NONE, np.ones(frame.height))
    cohorts = scorer.baseline.cohorts.named(scores.cohort, frame.get_column("pick", default=None)).to_list()
    return Scoreboard(
        rows,
        means(scores.score),
        by_stat,
        {name: means(values) for name, values in scores.terms.items()},
        [list(dict.fromkeys(filter(None, (cohorts[row] for row in own)))) for own in rows],
        [method.reason_texts()[scores.reason[own[0]]] for own in rows],
    )
