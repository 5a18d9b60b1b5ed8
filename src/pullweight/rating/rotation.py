"""The line-ups that a team can be expected to field over the coming weeks.

Where changes are transfers, as in most esports, that is its current one. Where players rest and return, it is a mix of
its last few, so that one game without a star does not decide a season's odds.
"""

from collections.abc import Sequence
from datetime import timedelta

import numpy as np
import polars as pl

from pullweight.core.arrays import Floats, Ints
from pullweight.rating.labels import label_codes
from pullweight.rating.lineups import Members
from pullweight.rating.rosters import clubs
from pullweight.rating.runs import Run
from pullweight.rating.schedule import PLAYED

_GAMES = 6
_SAME_SPELL = timedelta(days=60)
_MEMORIES = np.arange(5) / 5
# A mix must foretell line-ups better than the latest one does by this much, in squared error for each place.
_CLEARLY_BETTER = 0.01


def memory(run: Run) -> float:
    """What a line-up counts for beside the one after it: the share that best foretells who plays the next few games."""
    rows = _played(run)
    turns = rows.select("team", turn=pl.col("lineup").rank("dense").over("team").cast(pl.Int64))
    left = turns.select(pl.col("turn").max().over("team") - pl.col("turn")).to_series().to_numpy()
    spells = np.unique(label_codes(rows["team"]) << 32 | label_codes(rows["player"]), return_inverse=True)[1]
    keys = np.sort(spells << 32 | turns["turn"].to_numpy())
    # The chance that one who plays a game also plays so many games later.
    again = np.array([_shared(keys, keys + gap) / max(1, int((left >= gap).sum())) for gap in range(2 * _GAMES)])
    ages = np.arange(_GAMES)
    among, ahead = again[np.abs(ages[:, None] - ages)], again[np.add.outer(ages, ages + 1)].mean(axis=1)
    weights = _MEMORIES[:, None] ** ages
    weights /= weights.sum(axis=1, keepdims=True)
    errors = 1 - 2 * weights @ ahead + ((weights @ among) * weights).sum(axis=1)
    return float(_MEMORIES[errors.argmin()]) if errors.min() < errors[0] - _CLEARLY_BETTER else 0.0


def expected_lineups(
    run: Run, teams: Sequence[Members], fixed: Sequence[bool], kept: float
) -> tuple[list[Members], Floats]:
    """Line-ups, and each team's [team, line-up] share of them. A `fixed` team has only the one that it comes with.

    `kept` is the `memory`.
    """
    lineups, owners, weights = list(teams), list(range(len(teams))), [1.0] * len(teams)
    if kept:
        rows = _played(run)
        numbers = {team.team_id: number for number, team in enumerate(teams) if not fixed[number]}
        age = pl.col("lineup").rank("dense", descending=True).over("team") - 1
        earlier = (
            rows.filter(pl.col("date") > pl.col("date").max().over("team") - _SAME_SPELL)
            .with_columns(pl.col("team", "player").cast(pl.String), age=age)
            .filter(pl.col("team").is_in([*filter(None, numbers)]), pl.col("age").is_between(1, _GAMES - 1))
            .join(clubs(run), on="player")
            .group_by("team", "age")
            .agg(pl.col("player").filter(pl.col("club") == pl.col("team")).sort(), size=pl.len())
            .filter(2 * pl.col("player").list.len() > pl.col("size"))
            .sort("team", "age")
        )
        for team, games_ago, players, _ in earlier.iter_rows():
            lineups.append(teams[numbers[team]]._replace(players=players))
            owners.append(numbers[team])
            weights.append(kept**games_ago)
    shares = np.eye(len(teams))[:, owners] * weights
    return lineups, shares / shares.sum(axis=1, keepdims=True)


def _played(run: Run) -> pl.DataFrame:
    return run.rows.select("team", "player", "lineup", "date", "result").filter(PLAYED)


def _shared(ordered: Ints, others: Ints) -> int:
    return int(np.count_nonzero(ordered.take(ordered.searchsorted(others), mode="clip") == others))
