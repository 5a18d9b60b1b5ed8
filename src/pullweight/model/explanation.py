"""Where one player's score comes from."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pullweight.core.arrays import Floats
from pullweight.core.errors import ModelError
from pullweight.core.names import counted
from pullweight.methods import Reason
from pullweight.model.players import leaderboard
from pullweight.model.scorer import Scorer, column
from pullweight.stats.groups import group_codes, group_means, group_sums
from pullweight.stats.shrinkage import Population
from pullweight.table import Table


@dataclass(frozen=True, repr=False)
class Explanation:
    """One player's score, in one game or over many. Figures over many are means, weighted by games."""

    method: str
    game: str | None
    summary: dict[str, Any]
    """The player's row of the leaderboard for these games, without the rank."""
    stats: pl.DataFrame
    """A row for each stat: `value`, the cohort's `typical` value, `standing`, `weight`, and the `points` it adds."""
    cohorts: pl.DataFrame
    """A row for each cohort that the player was compared within: its `sample` in rows, `games` and `score`."""
    terms: dict[str, float]
    """Figures that apply to all the stats, such as the terms of the Sheep score's divisor."""

    @property
    def score(self) -> float:
        """Unrounded; the `points` add up to it."""
        return float(self.summary["score"])

    def __repr__(self) -> str:
        when = f"game {self.game}" if self.game else counted(self.summary["games"], "game")
        stats = self.stats.select("stat", "value", "typical", "standing", "weight", "points")
        with pl.Config(tbl_rows=-1, float_precision=2, tbl_hide_dataframe_shape=True, tbl_hide_column_data_types=True):
            return f"{self.summary['name']}: {self.method} {self.score:.1f} in {when}\n{stats}"


def explain_rows(scorer: Scorer, population: Population, table: Table, game: str | None) -> Explanation:
    """Explain some rows of one player."""
    rows = table.frame
    method, scores = scorer.method, scorer.scores(rows, explain=True)
    scored = scores.reason == Reason.NONE
    if not scored.any():
        raise ModelError(f"This player gets no score: {Reason(scores.reason[0])}.")
    games = np.where(scored, rows["games"].to_numpy(), 0.0)

    figures = {"value": method.values(rows), **scores.by_stat}
    # A stat that a game lacks adds no points in it.
    figures["part"] = np.nan_to_num(figures["part"])
    stats = pl.DataFrame(
        [
            pl.Series("stat", method.stats),
            *(column("points" if name == "part" else name, _usual(figure, games)) for name, figure in figures.items()),
        ]
    )

    within, first = group_codes(scores.cohort[scored])
    used = scores.cohort[scored][first]
    picks = rows["pick"].filter(scored).gather(first) if "pick" in rows else None
    cohorts = pl.DataFrame(
        {
            "cohort": scorer.baseline.cohorts.named(used, picks),
            "sample": [scorer.baseline.cohorts.rows[each] for each in used],
            "games": group_sums(within, games[scored]),
            "score": group_means(within, scores.score[scored], games[scored]),
        }
    ).sort("games", "cohort", descending=[True, False])

    summary = leaderboard(scorer, population, table).drop("rank").row(0, named=True)
    terms = {name: float(_usual(values[None], games)[0]) for name, values in scores.terms.items()}
    return Explanation(method.name, game, summary, stats, cohorts, terms)


def _usual(table: NDArray[Any], games: Floats) -> NDArray[Any]:
    """For each line of a table, the weighted mean of its numbers, or its text if that is always the same."""
    if table.dtype.kind != "f":
        texts = (set(line) - {None} for line in table)
        return np.array(["various" if len(each) > 1 else next(iter(each), None) for each in texts], object)
    return group_means(np.zeros(len(games), np.intp), table, games)[:, 0]
