"""Means of scored rows, weighted by games: the one aggregation behind series and players."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from pullweight.core.arrays import Floats, Ints
from pullweight.core.errors import ModelError
from pullweight.core.names import counted
from pullweight.core.progress import log
from pullweight.model.scorer import Scorer, column, whole_games
from pullweight.stats.groups import GroupCoder, GroupMeans, group_codes, group_sums, long_runs
from pullweight.table import Table
from pullweight.table.keys import key_hashes, taken

UNSCORED = "unscored_games"


@dataclass
class _Batch:
    """Scored rows, or the means of runs of them."""

    keys: pl.DataFrame
    hashes: Ints
    names: list[str]
    figures: Floats
    """[figure, row], with NaN where there is no score."""
    games: Floats
    lacking: Counter[str]
    unscored_rows: Ints
    unscored_games: Floats


def mean_scores(scorer: Scorer, table: Table, by: Sequence[str], usual: Sequence[str], parts: bool) -> pl.DataFrame:
    """A row for each value of `by` that has a score.

    Its columns are `by`, the `usual` ones at their most played value, the scored `games`, `score`, any other figures,
    and last `UNSCORED`.
    """
    coder, means, unscored, keys = GroupCoder(), None, GroupMeans(1), []
    lacking: Counter[str] = Counter()
    for batch in table.map(partial(_scored, scorer, [*by, *usual], parts), "Scoring"):
        codes, new_rows = coder.codes(batch.hashes)
        means = means or GroupMeans(len(batch.names))
        means.add(codes, batch.figures, batch.games, coder.size)
        keys.append(taken(batch.keys, new_rows))
        if batch.lacking:
            rows, games = batch.unscored_rows, batch.unscored_games
            unscored.add(codes[rows], np.zeros((1, len(rows))), games, coder.size)
            lacking += batch.lacking

    why = "; ".join(f"{count:,} because {reason}" for reason, count in lacking.most_common())
    if not (means and means.weights()[0].any()):
        raise ModelError(f"No row gets a score from this model: {why}.")
    if lacking:
        log.info("No score for %s: %s.", counted(lacking.total(), "row"), why)
    groups, missed = pl.concat(keys, how="vertical_relaxed", rechunk=True), np.zeros(coder.size)
    missed[: unscored.weights().shape[1]] = unscored.weights()[0]
    # An id that one file has as a number and another as text has been two groups so far.
    if usual or any(each.schema != keys[0].schema for each in keys):
        groups, codes = _by_usual(groups, means.weights()[0], by, usual)
        means, missed = GroupMeans.of(codes, means.means(), means.weights(), groups.height), group_sums(codes, missed)
    played, left = (whole_games(pl.Series(*each)) for each in (("games", means.weights()[0]), (UNSCORED, missed)))
    result = groups.hstack([played, *map(column, batch.names, means.means()), left])
    return result.filter(played > 0) if lacking else result


def _scored(scorer: Scorer, keys: Sequence[str], parts: bool, frame: pl.DataFrame) -> _Batch:
    scores = scorer.scores(frame, explain=parts)
    figures = {"score": scores.score, **scores.extras}
    for part in scorer.parts(scores):
        # A stat that a row lacks adds no points to it.
        figures[part.name] = (part.fill_null(0) if part.name.endswith("_part") else part).to_numpy()
    table = np.array(list(figures.values())) if len(figures) > 1 else scores.score[None]
    lacking = scorer.unscored(scores.reason)
    unscored = np.flatnonzero(scores.reason if lacking else ())
    table[:, unscored] = np.nan
    columns, games = pl.DataFrame([frame.get_column(key) for key in keys]), frame.get_column("games").to_numpy()
    hashes = key_hashes(columns.get_columns())
    batch = _Batch(columns, hashes, list(figures), table, games, lacking, unscored, games[unscored])
    # Here it is done on every core, while the rows are in cache.
    if runs := long_runs(hashes):
        means = GroupMeans.of(runs.codes, table, games, len(runs.first_rows))
        batch.keys, batch.hashes = taken(columns, runs.first_rows), hashes[runs.first_rows]
        batch.figures, batch.games, batch.unscored_rows = means.means(), means.weights(), runs.codes[unscored]
    return batch


def _by_usual(
    groups: pl.DataFrame, games: Floats, by: Sequence[str], usual: Sequence[str]
) -> tuple[pl.DataFrame, Ints]:
    """Join the groups that differ only in the usual columns, and say which each has joined."""
    codes, first_rows = GroupCoder().codes(key_hashes([groups.get_column(key) for key in by]))
    if len(first_rows) < groups.height:
        values = [most_played(codes, groups.get_column(key), games) for key in usual]
        groups = groups.drop(usual)[first_rows].hstack(values)
    return groups, codes


def most_played(codes: Ints, values: pl.Series, games: Floats) -> pl.Series:
    """Each group's most played value. Ties go to the first in the alphabet, so that row order does not matter."""
    pairs, first_rows = group_codes(codes, key_hashes([values]), in_key_order=False)
    values, codes = values.gather(first_rows), codes[first_rows]
    played = np.where(values.is_null().to_numpy(), -1, group_sums(pairs, games))
    most = np.full(codes.max() + 1, -1.0)
    np.maximum.at(most, codes, played)
    leaders = np.flatnonzero(played == most[codes])
    tied = leaders[np.bincount(codes[leaders])[codes[leaders]] > 1]
    chosen = np.empty(len(most), np.intp)
    for rows in (leaders, tied[values.gather(tied).arg_sort(descending=True).to_numpy()]):
        chosen[codes[rows]] = rows
    return values.gather(chosen)
