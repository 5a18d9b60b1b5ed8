"""Refusing fractions where a model was fitted on percentages. Values that are too large pass its limits instead."""

import numpy as np
import polars as pl

from pullweight.core.errors import InputError
from pullweight.model.scorer import Scorer
from pullweight.table import Table, stat_column
from pullweight.table.extremes import Limits
from pullweight.table.slips import limit_name, stat_limit_name

_LEAST_LIMIT, _FEWEST_ROWS, _MOST_ROWS = 10, 5, 2_000
# Around a hundred, as a few rows stray far from what is typical.
_TOO_SMALL_BY = (20, 500)


def refuse_fractions(scorer: Scorer, limits: Limits, table: Table) -> None:
    """One small value can be real, so it takes several, unless the profile says that the stat is a percentage."""
    whole, profile = table.whole, scorer.method.profile
    if profile.columns.games or not whole.spans:
        return
    for stat, column in profile.stats.items():
        name = limit_name(f"number:{column}")
        low, high = whole.spans.get(name, (0, 0))
        # A model of version 1 has limits on its stats alone.
        limit = (limits.get(name) or limits.get(stat_limit_name(profile, stat), (0, 0)))[1]
        if not (0 < max(-low, high) <= 1 and limit >= _LEAST_LIMIT and stat in scorer.method.stats):
            continue
        rows = whole.partitions[0]().frame.filter(pl.col(stat_column(stat)) % 1 != 0).head(_MOST_ROWS)
        if rows.height < (1 if stat in profile.show.percentages else _FEWEST_ROWS):
            continue
        typical = scorer.scores(rows, explain=True).by_stat["typical"][scorer.method.stats.index(stat)]
        values, known = rows[stat_column(stat)].to_numpy(), np.isfinite(typical)
        if known.any() and _TOO_SMALL_BY[0] < typical[known].sum() / np.abs(values[known]).sum() < _TOO_SMALL_BY[1]:
            raise InputError(
                f"The values of {column!r}, such as {values[0]:g}, are fractions, but the model's are about "
                f"{typical[known].mean():.3g}. Give them as percentages, as in {100 * values[0]:g}, or fit a new model."
            )
