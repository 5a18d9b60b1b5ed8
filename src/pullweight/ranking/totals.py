"""Means of scored rows, weighted by games: the one aggregation behind series and players."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from pullweight.errors import ModelError
from pullweight.names import counted
from pullweight.progress import log
from pullweight.ranking.scorer import Scorer, column, unscored, whole_games
from pullweight.stats.arrays import Floats, Ints, ratio
from pullweight.stats.grouping import GroupSums
from pullweight.table import Table
from pullweight.table.keys import key_hashes

_FEW_ROWS = 50_000


@dataclass
class _Batch:
    keys: pl.DataFrame
    hashes: Ints
    figures: dict[str, Floats]
    """`games`, then each figure times the games."""
    lacking: Counter[str]


def mean_scores(scorer: Scorer, table: Table, by: Sequence[str], usual: Sequence[str], parts: bool) -> pl.DataFrame:
    """A row for each value of `by`: the `usual` columns at their most played value, `games`, `score`, and the rest."""
    totals, keys = GroupSums(), []
    lacking: Counter[str] = Counter()
    for batch in table.map(partial(_weighted, scorer, [*by, *usual], parts), "Scoring"):
        keys.append(batch.keys[totals.add(batch.hashes, list(batch.figures.values()))])
        lacking += batch.lacking

    why = "; ".join(f"{count:,} because {reason}" for reason, count in lacking.most_common())
    if not totals.size:
        raise ModelError(f"No row gets a score from this model: {why}.")
    if lacking:
        log.info("No score for %s: %s.", counted(lacking.total(), "row"), why)
    figures = [pl.Series(name, sums) for name, sums in zip(batch.figures, totals.result().T, strict=True)]
    sums = pl.concat(keys, how="vertical_relaxed", rechunk=True).hstack(figures)
    # An id that one file has as a number and another as text has been summed twice so far.
    if usual or any(each.schema != keys[0].schema for each in keys):
        sums = _with_usual(sums, by, usual)
    return _means(sums)


def _weighted(scorer: Scorer, keys: Sequence[str], parts: bool, frame: pl.DataFrame) -> _Batch:
    scores = scorer.scores(frame, explain=parts)
    games = frame.get_column("games").to_numpy()
    figures = {"games": games} | {name: each * games for name, each in {"score": scores.score, **scores.extras}.items()}
    for part in scorer.parts(scores):
        figures[part.name] = part.fill_null(0).to_numpy() * games
        if part.name.endswith("_standing"):
            figures[f"games:{part.name}"] = part.is_not_null().to_numpy() * games
    frame, lacking = pl.DataFrame([frame.get_column(key) for key in keys]), unscored(scores.reason)
    if lacking:
        scored = scores.reason == 0
        frame, figures = frame.filter(scored), {name: each[scored] for name, each in figures.items()}
    return _Batch(frame, key_hashes(frame.get_columns()), figures, lacking)


def _with_usual(sums: pl.DataFrame, by: Sequence[str], usual: Sequence[str]) -> pl.DataFrame:
    """Sum the rows that differ only in the usual columns."""
    if len(np.unique(key_hashes([sums.get_column(key) for key in by]))) == sums.height:
        return sums
    # Ties go to the first in the alphabet, so that row order does not matter.
    played = {f"played:{key}": pl.col("games").sum().over(*by, key) * pl.col(key).is_not_null() for key in usual}
    most_played = [
        pl.when(pl.col(games) == pl.col(games).max().over(by)).then(key).alias(key)
        for key, games in zip(usual, played, strict=True)
    ]
    groups = sums.lazy().with_columns(**played).with_columns(most_played).group_by(by)
    query = groups.agg(*(pl.col(key).min() for key in usual), pl.exclude(*by, *usual, *played).sum())
    return query.collect(engine="in-memory" if sums.height < _FEW_ROWS else "streaming")


def _means(sums: pl.DataFrame) -> pl.DataFrame:
    """Divide the columns after `games` by it. A standing is divided by the games in which it was known."""
    first = sums.get_column_index("games")
    columns = sums.get_columns()
    games = columns[first]
    means = [
        column(
            total.name,
            ratio(total.to_numpy(), sums.get_column(f"games:{total.name}", default=games).to_numpy(), np.nan),
        )
        for total in columns[first + 1 :]
        if not total.name.startswith("games:")
    ]
    return pl.DataFrame([*columns[:first], whole_games(games), *means])
