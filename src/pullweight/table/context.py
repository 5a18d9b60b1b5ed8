"""The game around a row: who is its opposite number, its lane partner and its team."""

import polars as pl

from pullweight.core.errors import ProfileError
from pullweight.profile import Profile

OPPONENT, PARTNER, TEAM, GAME = "context:opponent", "context:partner", "context:team", "context:game"


def context_steps(profile: Profile, wanted: set[str], plain_outcome: bool) -> list[list[pl.Expr]]:
    """Rounds of columns that end with the `wanted` ones. Each holds the number of a row of the same game.

    Without `team` or `side`, a `plain_outcome` (one that needs no context itself) tells the teams apart.
    """
    if not wanted:
        return []
    columns = profile.columns
    if not columns.game:
        raise ProfileError("Expressions that look at other players need `game` in [columns].")
    if wanted & {OPPONENT, PARTNER} and not columns.role:
        raise ProfileError("OPPONENT and PARTNER need `role` in [columns].")
    if not (columns.team or columns.side or plain_outcome):
        raise ProfileError("An outcome that looks at other players needs `team` in [columns].")
    if PARTNER in wanted and not profile.partners:
        raise ProfileError('PARTNER needs the roles that share a lane, as in partners = [["bot", "support"]].')

    row, game, team = pl.col("context:row"), pl.col(GAME), pl.col(TEAM)
    side = pl.col("team" if columns.team else "side" if columns.side else "outcome")
    first = {"context:row": pl.int_range(pl.len())}
    last = {}
    if wanted & {OPPONENT, PARTNER}:
        first["context:role"] = pl.col("role").cast(pl.String).str.to_lowercase()
    role = pl.col("context:role")
    if OPPONENT in wanted:
        last[OPPONENT] = _other_of_pair(row, within=(game, role), differing=team)
    if PARTNER in wanted:
        lanes = {name.lower(): lane for lane, pair in enumerate(profile.partners) for name in pair}
        lane = role.replace_strict(lanes, default=None, return_dtype=pl.Int64)
        last[PARTNER] = _other_of_pair(row, within=(team, lane), differing=role)
    groups = {
        GAME: row.first().over("game"),
        TEAM: pl.when(side.is_not_null()).then(row.first().over("game", side)),
    }
    return [[expr.alias(name) for name, expr in step.items()] for step in (first, groups, last) if step]


def _other_of_pair(row: pl.Expr, within: tuple[pl.Expr, pl.Expr], differing: pl.Expr) -> pl.Expr:
    """The other row, where exactly two share the values `within` and they differ in `differing`."""
    other = pl.when((pl.len() == 2) & (differing.first() != differing.last())).then(row.sum())
    known = within[0].is_not_null() & within[1].is_not_null()
    return pl.when(known).then(other.over(within) - row)


def total(value: pl.Expr, group: str) -> pl.Expr:
    """The sum over a team or game; missing if any of its values is."""
    return pl.when(pl.col(group).is_not_null()).then(value.fill_null(float("nan")).sum().over(group)).fill_nan(None)
