"""The leaderboard."""

from collections.abc import Sequence
from itertools import starmap

import numpy as np
import polars as pl

from pullweight.core.arrays import Floats, Ints
from pullweight.core.errors import ModelError
from pullweight.model.scorer import Scorer, column, identity
from pullweight.model.totals import mean_scores
from pullweight.stats.groups import group_codes
from pullweight.stats.shrinkage import Population, fit_population, tells_skill_from_luck
from pullweight.table import Table

_FEWEST_TO_SHOW_LUCK, _ENOUGH_TO_SHOW_LUCK = 10, 20_000


def described_by(table: Table) -> list[str]:
    """The columns that say who a player usually is, as far as the table has them."""
    columns = table.profile.columns
    keys = ("name", "team_name" if columns.team_name else "team", "role", "league")
    return [key for key in keys if getattr(columns, key)]


def leaderboard(
    scorer: Scorer,
    population: Population,
    table: Table,
    parts: bool = False,
    within: Sequence[str] = (),
    split_by: Sequence[str] = (),
) -> pl.DataFrame:
    """A row for each player, ranked by the shrunk estimate within their usual league.

    With columns to rank `within`, each of their values has such a leaderboard of its own rows. With columns to
    `split_by`, a player has a row on the one leaderboard for each of their values.
    """
    means = mean_scores(scorer, table, ["player", *within, *split_by], described_by(table), parts)
    if population.self_compared_games and _are_the_sample(population, means):
        raise ModelError(
            "Each cohort holds only one player, who would be ranked against nobody but themself. Use a --model that "
            "was fitted on other players, or a wider cohort. Scores per row still show their better and worse games."
        )
    adjusted, margin = _estimates(population, means)
    order, rank = ranked(means, adjusted if population.players else _allowing_for_luck(means, within), within)
    means, adjusted, margin = means[order], adjusted.take(order), margin.take(order)
    placed = {"adjusted": adjusted, "low": adjusted - margin, "high": adjusted + margin}
    placed["percentile"] = population.percentile(adjusted)
    if not population.players:
        placed = dict.fromkeys(placed, np.full(means.height, np.nan))
    return pl.DataFrame(
        [
            pl.Series("rank", rank),
            *identity(means, "team", "role", "league"),
            *(means[key] for key in within),
            *(means[key].cast(pl.String) for key in split_by),
            means["games"],
            means["score"],
            *(column(name, values) for name, values in placed.items()),
            *starmap(column, scorer.method.totals(means["score"].to_numpy(), means["games"].to_numpy()).items()),
            *means.get_columns()[means.get_column_index("score") + 1 :],
        ]
    )


def with_role_ranks(board: pl.DataFrame, within: Sequence[str] = ()) -> pl.DataFrame:
    """A `leaderboard` with each player's `role_rank`: their rank among those who usually have the same role."""
    if "role" not in board:
        return board
    among = [*within, "role", *(["league"] if "league" in board else [])]
    return board.with_columns(role_rank=pl.col("rank").rank("min").over(among))


def _are_the_sample(population: Population, means: pl.DataFrame) -> bool:
    games = means["games"].to_numpy()
    found = games.sum(), np.average(means["score"].to_numpy(), weights=games)
    return np.allclose(found, (population.self_compared_games, population.mean), rtol=1e-9)


def _estimates(population: Population, means: pl.DataFrame) -> tuple[Floats, Floats]:
    """Without a population to shrink toward, the score stands as it is."""
    score = means["score"].to_numpy()
    return population.shrink(score, means["games"].to_numpy()) if population.players else (score, score * 0)


def _allowing_for_luck(means: pl.DataFrame, within: Sequence[str] = ()) -> Floats:
    """Where the model knows nothing of luck, these players' own scatter keeps a few good games from ranking first."""
    if within:
        estimates = np.empty(means.height)
        for board in means.with_row_index("row").partition_by(within):
            estimates[board["row"].to_numpy()] = _allowing_for_luck(board)
        return estimates
    score, games = means["score"].to_numpy(), means["games"].to_numpy().astype(np.float64)
    some = np.argsort(score)[:: len(score) // _ENOUGH_TO_SHOW_LUCK + 1]
    if len(some) < _FEWEST_TO_SHOW_LUCK or not tells_skill_from_luck(players := np.arange(len(some)), games[some]):
        return score
    return fit_population(players, games[some], score[some]).shrink(score, games)[0]


def ranked(
    players: pl.DataFrame, estimate: Floats, within: Sequence[str] = (), ties_by: str = "player"
) -> tuple[Ints, Ints]:
    """The players' order, by league and then best first, and their ranks in it. Ties share a rank, in order of id."""
    order, rank = np.argsort(-estimate), np.arange(1, players.height + 1)
    if apart := [*within, *(["league"] if "league" in players else [])]:
        places = (players[key].cast(pl.String).rank("dense").fill_null(players.height + 1).to_numpy() for key in apart)
        board = group_codes(*places).codes
        order = order[np.argsort(board[order], kind="stable")]
        rank -= np.searchsorted(board[order], board[order])
    estimate = estimate.take(order)
    repeats = np.flatnonzero((estimate[1:] == estimate[:-1]) & (rank[1:] > 1)) + 1
    if len(repeats):
        tied = np.union1d(repeats - 1, repeats)
        first_equal = np.maximum.accumulate(np.where(np.isin(tied, repeats), 0, tied))
        ties = pl.DataFrame([pl.Series("tie", first_equal), players[ties_by].gather(order[tied]).cast(pl.String)])
        order[tied] = order[tied][ties.select(pl.arg_sort_by("tie", ties_by)).to_series().to_numpy()]
        rank[tied] = rank[first_equal]
    return order, rank
