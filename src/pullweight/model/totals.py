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
from pullweight.model.scorer import Scorer, column, unscored, whole_games
from pullweight.stats.groups import GroupCoder, GroupMeans, group_codes, group_sums
from pullweight.table import Table
from pullweight.table.keys import key_hashes, taken

UNSCORED = "unscored_games"


@dataclass
class _Batch:
    keys: pl.DataFrame
    hashes: Ints
    games: Floats
    names: list[str]
    figures: Floats
    """[figure, row], with NaN in a row that has no score."""
    lacking: Counter[str]


def mean_scores(scorer: Scorer, table: Table, by: Sequence[str], usual: Sequence[str], parts: bool) -> pl.DataFrame:
    """A row for each value of `by`: the `usual` columns at their most played value, `games`, `score`, and the rest."""
    coder, means, keys = GroupCoder(), None, []
    lacking: Counter[str] = Counter()
    for batch in table.map(partial(_scored, scorer, [*by, *usual], parts), "Scoring"):
        codes, new_rows = coder.codes(batch.hashes)
        means = means or GroupMeans(len(batch.names))
        means.add(codes, batch.figures, batch.games, coder.size)
        keys.append(taken(batch.keys, new_rows))
        lacking += batch.lacking

    why = "; ".join(f"{count:,} because {reason}" for reason, count in lacking.most_common())
    if not (means and coder.size):
        raise ModelError(f"No row gets a score from this model: {why}.")
    if lacking:
        log.info("No score for %s: %s.", counted(lacking.total(), "row"), why)
    groups = pl.concat(keys, how="vertical_relaxed", rechunk=True)
    # An id that one file has as a number and another as text has been two groups so far.
    if usual or any(each.schema != keys[0].schema for each in keys):
        groups, means = _by_usual(groups, means, by, usual)
    figures = map(column, batch.names, means.means())
    return groups.hstack([whole_games(pl.Series("games", means.weights()[0])), *figures])


def _scored(scorer: Scorer, keys: Sequence[str], parts: bool, frame: pl.DataFrame) -> _Batch:
    scores = scorer.scores(frame, explain=parts)
    figures = {"score": scores.score, **scores.extras}
    for part in scorer.parts(scores):
        # A stat that a row lacks adds no points to it.
        figures[part.name] = (part.fill_null(0) if part.name.endswith("_part") else part).to_numpy()
    table = np.array(list(figures.values())) if len(figures) > 1 else scores.score[None]
    frame, lacking = pl.DataFrame([frame.get_column(key) for key in (*keys, "games")]), unscored(scores.reason)
    if lacking:
        frame, table = frame.filter(scores.reason == 0), table[:, scores.reason == 0]
    *key_columns, games = frame.get_columns()
    return _Batch(pl.DataFrame(key_columns), key_hashes(key_columns), games.to_numpy(), list(figures), table, lacking)


def _by_usual(
    groups: pl.DataFrame, means: GroupMeans, by: Sequence[str], usual: Sequence[str]
) -> tuple[pl.DataFrame, GroupMeans]:
    """Join the groups that differ only in the usual columns, each of which takes its most played value."""
    codes, first_rows = GroupCoder().codes(key_hashes([groups.get_column(key) for key in by]))
    if len(first_rows) == groups.height:
        return groups, means
    most_played = [_most_played(codes, groups.get_column(key), means.weights()[0]) for key in usual]
    return groups.select(by)[first_rows].hstack(most_played), means.joined(codes, len(first_rows))


def _most_played(codes: Ints, values: pl.Series, games: Floats) -> pl.Series:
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
