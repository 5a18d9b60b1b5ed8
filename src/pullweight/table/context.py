"""The game around a row: who is its opposite number, its lane partner and its team."""

from collections import Counter
from collections.abc import Mapping
from math import ceil

import numpy as np
import polars as pl

from pullweight.core.arrays import Flags, Ints
from pullweight.core.errors import ProfileError
from pullweight.profile import Profile
from pullweight.stats.groups import group_codes
from pullweight.table.extremes import NO_LIMIT, Limits
from pullweight.table.keys import key_hashes

OPPONENT, PARTNER, TEAM, GAME = "context:opponent", "context:partner", "context:team", "context:game"
ROWS_IN = {TEAM: "rows:team", GAME: "rows:game"}
_LANE = "context:lane"
_FEWEST_GROUPS = 8


def side_column(profile: Profile) -> str:
    """The column that tells a game's teams apart."""
    columns = profile.columns
    return "team" if columns.team else "side" if columns.side else "player" if columns.place else "outcome"


def check_context(profile: Profile, wanted: set[str], plain_outcome: bool) -> None:
    """Refuse formulas that look at other rows, if the profile cannot find those. A `plain_outcome` looks at none."""
    columns = profile.columns
    if wanted and not columns.game:
        raise ProfileError("Expressions that look at other players need `game` in [columns].")
    if wanted & {OPPONENT, PARTNER} and not columns.role:
        raise ProfileError("OPPONENT and PARTNER need `role` in [columns].")
    if wanted and not (columns.team or columns.side or plain_outcome):
        raise ProfileError("An outcome that looks at other players needs `team` in [columns].")
    if PARTNER in wanted and not profile.partners:
        raise ProfileError('PARTNER needs the roles that share a lane, as in partners = [["bot", "support"]].')


def context_columns(frame: pl.DataFrame, profile: Profile, wanted: set[str]) -> list[pl.Series]:
    """A number for each row's game and team, how many rows these have, and the positions of the `wanted` players."""
    game, team, sided = _groups(frame, profile)
    columns = [pl.Series(GAME, game), _where(sided, TEAM, team)]
    columns += [pl.Series(ROWS_IN[name], np.bincount(codes)[codes]) for name, codes in ((GAME, game), (TEAM, team))]
    if wanted & {OPPONENT, PARTNER}:
        roles = frame.get_column("role")
        spelt, firsts = group_codes(key_hashes([roles]))
        names = [name and name.lower() for name in roles[firsts].cast(pl.String).to_list()]
        role = np.array([-1 if name is None else names.index(name) for name in names], np.int64)[spelt]
        lanes = {name.lower(): lane for lane, pair in enumerate(profile.partners) for name in pair}
        lane = np.array([lanes.get(name, -1) for name in names], np.int64)[spelt]
        columns.append(pl.Series(_LANE, lane))
        if OPPONENT in wanted:
            columns.append(_other_of_pair(OPPONENT, game * len(names) + role, sided & (role >= 0), team))
        if PARTNER in wanted:
            columns.append(_other_of_pair(PARTNER, team * len(profile.partners) + lane, sided & (lane >= 0), role))
    return columns


def _groups(frame: pl.DataFrame, profile: Profile) -> tuple[Ints, Ints, Flags]:
    side = frame.get_column(side_column(profile))
    game = group_codes(key_hashes([frame.get_column("game")]), in_key_order=False)[0].astype(np.int64)
    team = group_codes(game, key_hashes([side]), in_key_order=False)[0].astype(np.int64)
    return game, team, side.is_not_null().to_numpy() if side.has_nulls() else np.ones(frame.height, bool)


def _where(known: Flags, name: str, values: Ints) -> pl.Series:
    column = pl.Series(name, values)
    return column if known.all() else column.set(pl.Series(~known), None)


def _other_of_pair(name: str, group: Ints, known: Flags, differing: Ints) -> pl.Series:
    """The other row, where exactly two are in a group and they are `differing`."""
    row, group = np.arange(len(group)), np.where(known, group + 1, 0)
    paired = known & (np.bincount(group)[group] == 2)
    other = np.where(paired, np.bincount(group, row)[group].astype(np.int64) - row, 0)
    return _where(paired & (differing[other] != differing), name, other)


def total(value: pl.Expr, group: str) -> pl.Expr:
    """The sum over a team or game; missing if any of its values is."""
    return pl.when(pl.col(group).is_not_null()).then(value.fill_null(float("nan")).sum().over(group)).fill_nan(None)


def group_sizes(frame: pl.DataFrame, profile: Profile) -> dict[str, Counter[int]]:
    """How many teams, and how many games, have each number of rows."""
    game, team, _ = _groups(frame, profile)
    return {ROWS_IN[name]: Counter(np.bincount(codes).tolist()) for name, codes in ((GAME, game), (TEAM, team))}


def size_limits(sizes: Mapping[str, Counter[int]]) -> dict[str, tuple[float, float]]:
    """The fewest rows that a whole team, and a whole game, has: the fewest seen, but at least half the usual."""
    limits = {}
    for name, counts in sizes.items():
        if counts.total() >= _FEWEST_GROUPS:
            usual = max(sorted(counts), key=counts.__getitem__)
            limits[name] = float(max(min(counts), ceil(usual / 2))), NO_LIMIT
    return limits


def is_incomplete(wanted: set[str], limits: Limits) -> pl.Expr:
    """Whether the input lacks rows of the game that the `wanted` look-ups would have found."""
    team, game = pl.col(ROWS_IN[TEAM]), pl.col(ROWS_IN[GAME])
    tests = [
        pl.col(ROWS_IN[name]) < limits[ROWS_IN[name]][0] for name in wanted & {TEAM, GAME} if ROWS_IN[name] in limits
    ]
    if OPPONENT in wanted:
        tests.append(pl.col(OPPONENT).is_null() & (2 * team > game))
    if PARTNER in wanted:
        tests.append((pl.col(_LANE) >= 0) & (team == 1))
    return pl.any_horizontal(False, *tests)
