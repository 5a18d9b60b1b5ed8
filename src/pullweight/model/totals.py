"""Means of scored rows, weighted by games: the one aggregation behind series and players."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from pullweight.core.arrays import Floats, Ints, ratio
from pullweight.core.errors import ModelError
from pullweight.core.names import counted
from pullweight.core.progress import log
from pullweight.kernels.grouping import Grouper
from pullweight.model.scorer import Scorer, column, unscored, whole_games
from pullweight.table import Table
from pullweight.table.keys import key_hashes, taken

_FEW_ROWS = 50_000


@dataclass
class _Batch:
    keys: pl.DataFrame
    hashes: Ints
    games: Floats
    names: list[str]
    figures: Floats
    lacking: Counter[str]


def mean_scores(scorer: Scorer, table: Table, by: Sequence[str], usual: Sequence[str], parts: bool) -> pl.DataFrame:
    """A row for each value of `by`: the `usual` columns at their most played value, `games`, `score`, and the rest."""
    totals, keys = None, []
    lacking: Counter[str] = Counter()
    for batch in table.map(partial(_scored, scorer, [*by, *usual], parts), "Scoring"):
        totals = totals or Grouper(len(batch.names))
        keys.append(taken(batch.keys, totals.codes(batch.hashes, batch.games, batch.figures)[1]))
        lacking += batch.lacking

    why = "; ".join(f"{count:,} because {reason}" for reason, count in lacking.most_common())
    if not (totals and totals.size):
        raise ModelError(f"No row gets a score from this model: {why}.")
    if lacking:
        log.info("No score for %s: %s.", counted(lacking.total(), "row"), why)
    figures = [pl.Series(name, sums) for name, sums in zip(["games", *batch.names], totals.sums(), strict=True)]
    sums = pl.concat(keys, how="vertical_relaxed", rechunk=True).hstack(figures)
    # An id that one file has as a number and another as text has been summed twice so far.
    if usual or any(each.schema != keys[0].schema for each in keys):
        sums = _with_usual(sums, by, usual)
    return _means(sums)


def _scored(scorer: Scorer, keys: Sequence[str], parts: bool, frame: pl.DataFrame) -> _Batch:
    scores = scorer.scores(frame, explain=parts)
    figures = {"score": scores.score, **scores.extras}
    for part in scorer.parts(scores):
        figures[part.name] = part.fill_null(0).to_numpy()
        if part.name.endswith("_standing"):
            figures[f"games:{part.name}"] = part.is_not_null().to_numpy().astype(np.float64)
    table = np.array(list(figures.values())) if len(figures) > 1 else scores.score[None]
    frame, lacking = pl.DataFrame([frame.get_column(key) for key in (*keys, "games")]), unscored(scores.reason)
    if lacking:
        frame, table = frame.filter(scores.reason == 0), table[:, scores.reason == 0]
    *key_columns, games = frame.get_columns()
    return _Batch(pl.DataFrame(key_columns), key_hashes(key_columns), games.to_numpy(), list(figures), table, lacking)


def _with_usual(sums: pl.DataFrame, by: Sequence[str], usual: Sequence[str]) -> pl.DataFrame:
    """Sum the rows that differ only in the usual columns."""
    several = pl.Series(key_hashes([sums.get_column(key) for key in by])).is_duplicated()
    if not several.any():
        return sums
    single, sums = sums.filter(~several), sums.filter(several)
    # Ties go to the first in the alphabet, so that row order does not matter.
    played = {f"played:{key}": pl.col("games").sum().over(*by, key) * pl.col(key).is_not_null() for key in usual}
    most_played = [
        pl.when(pl.col(games) == pl.col(games).max().over(by)).then(key).alias(key)
        for key, games in zip(usual, played, strict=True)
    ]
    groups = sums.lazy().with_columns(**played).with_columns(most_played).group_by(by)
    query = groups.agg(*(pl.col(key).min() for key in usual), pl.exclude(*by, *usual, *played).sum())
    return pl.concat([single, query.collect(engine="in-memory" if sums.height < _FEW_ROWS else "streaming")])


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
