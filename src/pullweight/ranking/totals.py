"""Means of scored rows, weighted by games: the one aggregation behind series and players."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

import polars as pl

from pullweight.errors import ModelError
from pullweight.names import counted
from pullweight.progress import log
from pullweight.ranking.scorer import Scorer, column, unscored, whole_games
from pullweight.table import Table

# Summed rows wait until there are this many, and are then summed again.
_WAITING_ROWS = 4_000_000
_FEW_ROWS = 50_000


def mean_scores(scorer: Scorer, table: Table, by: Sequence[str], usual: Sequence[str], parts: bool) -> pl.DataFrame:
    """A row for each value of `by`: the `usual` columns at their most played value, `games`, `score`, and the rest."""
    waiting: list[pl.DataFrame] = []
    lacking: Counter[str] = Counter()
    limit = _WAITING_ROWS
    for weighted, reasons in table.map(partial(_weighted, scorer, [*by, *usual], parts), "Scoring"):
        waiting.append(weighted)
        lacking += reasons
        if sum(map(len, waiting)) > limit:
            waiting = [_summed(pl.concat(waiting, how="vertical_relaxed"), [*by, *usual])]
            limit = max(limit, 2 * len(waiting[0]))
    sums = _summed(pl.concat(waiting, how="vertical_relaxed"), [*by, *usual])

    why = "; ".join(f"{count:,} because {reason}" for reason, count in lacking.most_common())
    if sums.is_empty():
        raise ModelError(f"No row gets a score from this model: {why}.")
    if lacking:
        log.info("No score for %s: %s.", counted(lacking.total(), "row"), why)
    return _means(_with_usual(sums, by, usual))


def _weighted(
    scorer: Scorer, keys: Sequence[str], parts: bool, frame: pl.DataFrame
) -> tuple[pl.DataFrame, Counter[str]]:
    scores = scorer.scores(frame, explain=parts)
    games = frame.get_column("games")
    weights = games.to_numpy()
    columns = [*map(frame.get_column, keys), games]
    columns += [pl.Series(name, values * weights) for name, values in {"score": scores.score, **scores.extras}.items()]
    for part in scorer.parts(scores):
        columns.append((part * games).fill_null(0))
        if part.name.endswith("_standing"):
            columns.append((part.is_not_null() * games).alias(f"games:{part.name}"))
    weighted, lacking = pl.DataFrame(columns), unscored(scores.reason)
    return weighted.filter(column("", scores.reason == 0)) if lacking else weighted, lacking


def _summed(frame: pl.DataFrame, keys: Sequence[str]) -> pl.DataFrame:
    return _collected(frame, frame.lazy().group_by(keys).sum())


def _collected(source: pl.DataFrame, query: pl.LazyFrame) -> pl.DataFrame:
    return query.collect(engine="in-memory" if source.height < _FEW_ROWS else "streaming")


def _with_usual(sums: pl.DataFrame, by: Sequence[str], usual: Sequence[str]) -> pl.DataFrame:
    if not usual:
        return sums
    # Ties go to the first in the alphabet, so that row order does not matter.
    played = {f"played:{key}": pl.col("games").sum().over(*by, key) * pl.col(key).is_not_null() for key in usual}
    most_played = [
        pl.when(pl.col(games) == pl.col(games).max().over(by)).then(key).alias(key)
        for key, games in zip(usual, played, strict=True)
    ]
    query = sums.lazy().with_columns(**played).with_columns(most_played).group_by(by)
    return _collected(sums, query.agg(pl.col(usual).min(), pl.exclude(*by, *usual, *played).sum()))


def _means(sums: pl.DataFrame) -> pl.DataFrame:
    """Divide the columns after `games` by it. A standing is divided by the games in which it was known."""
    first = sums.get_column_index("games")
    columns = sums.get_columns()
    games = columns[first]
    means = [
        (total / sums.get_column(f"games:{total.name}", default=games)).fill_nan(None)
        for total in columns[first + 1 :]
        if not total.name.startswith("games:")
    ]
    return pl.DataFrame([*columns[:first], whole_games(games), *means])
