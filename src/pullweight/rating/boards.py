"""Ranking and narrowing the leaderboards of players and teams."""

import polars as pl

from pullweight.core.errors import UsageError
from pullweight.core.names import fold, listed
from pullweight.table import Table
from pullweight.table.ordering import with_enough_games


def ranked(board: pl.DataFrame, active: pl.Expr, min_games: int | None) -> pl.DataFrame:
    """Players or teams, best first. Each group of leagues that can be compared has ranks of its own."""
    rank, group = pl.struct(~active, -pl.col("rating")).rank("min"), ["group"] if "group" in board else []
    rank = (rank.over(group) if group else rank).alias("rank")
    return with_enough_games(board, min_games).select(rank, pl.all()).sort(*group, "rank", pl.nth(1))


def in_chosen_roles(table: Table, players: pl.DataFrame) -> pl.Expr:
    """A filter on roles means those who usually have them, not all who once filled in."""
    roles = {fold(role): role for role in players.get_column("role", default=pl.Series()).drop_nulls().unique()}
    # Numbers could as well be teams or patches.
    chosen = (
        [fold(value) for value in values]
        for selection in table.selections
        for column, values in selection.where.items()
        if fold(column) in ("role", fold(table.profile.columns.role or "")) or not "".join(values).isdecimal()
    )
    tests = [pl.col("role").is_in([roles[each] for each in some]) for some in chosen if some and {*some} <= {*roles}]
    return pl.all_horizontal(pl.lit(True), *tests)


def in_tier(board: pl.DataFrame, tier: int | None) -> pl.DataFrame:
    if tier is None:
        return board
    tiers = board["tier"].drop_nulls().unique().sort() if "tier" in board else ()
    if tier not in tiers:
        known = f"The tiers are {listed(tiers)}." if len(tiers) else "The profile gives none of these leagues a tier."
        raise UsageError(f"Nobody is in tier {tier}. {known}")
    return board.filter(tier=tier)
