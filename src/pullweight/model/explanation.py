"""Where one player's score comes from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pullweight.core.arrays import Flags, Floats, Ints
from pullweight.core.display import Displayed
from pullweight.core.errors import ModelError
from pullweight.core.names import counted
from pullweight.methods import Method, Reason
from pullweight.model.players import leaderboard
from pullweight.model.scorer import Scorer, column
from pullweight.model.totals import UNSCORED
from pullweight.stats.groups import group_codes, group_means, group_sums
from pullweight.stats.shrinkage import Population
from pullweight.table import Table


@dataclass(frozen=True, repr=False)
class Explanation(Displayed):
    """One player's score, in one game or over many. Get one from `Model.explain`.

    Figures over many games are means, weighted by games.

    Attributes
    ----------
    method : str
        The method's name.
    game : str or None
        The game, if only one is explained.
    summary : dict
        The player's row of the leaderboard for these games, without the rank.
    stats : polars.DataFrame
        A row for each `stat`: its `value`, the cohort's `typical` value, its `standing` and `weight`, and the `points`
        that it adds. A method may add columns of its own.
    cohorts : polars.DataFrame
        A row for each `cohort` that the player was compared within: its `sample` in rows, `games` and `score`.
    terms : dict of str to float
        Figures that apply to all the stats, such as the terms of a divisor.
    effects : list of float
        For each row of `stats`, how far it lifts or lowers the score against a typical value: the length of its bar.
    adjustment : float
        How much of the score is due to the `terms`, such as what a divisor adds to a weighted mean of grades.

    Examples
    --------
    >>> import pullweight as pw
    >>> table = pw.read(pw.simulate.league(games=60).rows)
    >>> why = pw.fit(table).explain(table, player=1)
    >>> why.stats.columns
    ['stat', 'value', 'typical', 'standing', 'weight', 'points']
    >>> abs(why.stats["points"].sum() - why.score) < 1e-9
    True
    """

    method: str
    game: str | None
    summary: dict[str, Any]
    stats: pl.DataFrame
    cohorts: pl.DataFrame
    terms: dict[str, float]
    effects: list[float]
    adjustment: float = 0.0

    @property
    def score(self) -> float:
        """Unrounded; the `points` add up to it."""
        return float(self.summary["score"])

    def __repr__(self) -> str:
        when = f"game {self.game}" if self.game else counted(self.summary["games"], "game")
        if not self.game and self.summary[UNSCORED]:
            when = f"{self.summary['games']:,.0f} of {counted(self.summary['games'] + self.summary[UNSCORED], 'game')}"
        stats = self.stats.select("stat", "value", "typical", "standing", "weight", "points")
        with pl.Config(tbl_rows=-1, float_precision=2, tbl_hide_dataframe_shape=True, tbl_hide_column_data_types=True):
            return f"{self.summary['name']}: {self.method} {self.score:.1f} in {when}\n{stats}"


def explain_rows(scorer: Scorer, population: Population, table: Table, game: str | None) -> Explanation:
    """Explain some rows of one player."""
    rows = table.frame
    method, scores = scorer.method, scorer.scores(rows, explain=True)
    scored = scores.reason == Reason.NONE
    if not scored.any():
        raise ModelError(f"This player gets no score: {method.reason_texts()[scores.reason[0]]}.")
    games = np.where(scored, rows["games"].to_numpy(), 0.0)

    figures = {"value": method.values(rows)}
    figures |= {"points" if name == "part" else name: table for name, table in scores.by_stat.items()}
    numbers = {name: table for name, table in figures.items() if table.dtype.kind == "f"}
    means = over_games(method, np.zeros(rows.height, np.intp), numbers, scored, games)
    usual = (column(name, means[name][:, 0] if name in means else _shared(figures[name])) for name in figures)
    stats = pl.DataFrame([pl.Series("stat", method.stats), *usual])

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
    terms = {name: float(np.average(values[scored], weights=games[scored])) for name, values in scores.terms.items()}
    added = np.nansum(scores.by_stat["part"] - method.unadjusted_parts(scores.by_stat), axis=0)
    adjustment = float(np.average(added[scored], weights=games[scored]))
    return Explanation(method.name, game, summary, stats, cohorts, terms, means["effect"][:, 0].tolist(), adjustment)


def over_games(
    method: Method, players: Ints, tables: Mapping[str, Floats], scored: Flags, games: Floats
) -> dict[str, Floats]:
    """Tables [stat, row] as means [stat, player] over the scored rows, and each stat's `effect`."""

    def mean(table: Floats) -> Floats:
        return group_means(players, np.where(scored, table, np.nan), games)

    # A stat that a game lacks adds no points in it.
    tables = {**tables, "points": np.nan_to_num(tables["points"])}
    means = {name: mean(table) for name, table in tables.items()}
    means["standing"] = method.overall_standing(means)
    effect = np.nan_to_num(method.effects(means))
    if method.picks_best:
        # Over unlike cohorts or skewed values, a close call can go one way by the grades and the other by the values.
        direction = mean(np.sign((tables["value"] - tables["typical"]) * method.effects(tables)))
        effect[direction * (means["value"] - means["typical"]) * effect < 0] = 0
    return means | {"effect": effect}


def _shared(texts: NDArray[Any]) -> NDArray[Any]:
    """For each line of a table, its text if that is always the same."""
    distinct = (set(line) - {None} for line in texts)
    return np.array(["various" if len(each) > 1 else next(iter(each), None) for each in distinct], object)
