"""Zeros that are not results: a stat of another game mode, or one that nobody recorded."""

from typing import NamedTuple

import numpy as np

from pullweight.core.arrays import Flags, Floats
from pullweight.core.names import counted
from pullweight.diagnose.grouping import Grouping, share
from pullweight.diagnose.guess.sheet import Column, Sheet, literal, literals

# So many were due that to see none is no accident.
_DUE = 15
_STRAYS = 0.002


class Recorded(NamedTuple):
    """A column with its false zeros made missing."""

    formula: str
    why: str
    scope: Flags
    """The rows that should have it."""


def recorded(sheet: Sheet, column: Column, mode: Column | None, spells: list[Column]) -> Recorded:
    """`spells` are columns such as the season, for all of one value of which a stat may be lacking."""
    values = column.numbers
    tests, reasons, scope = [], [], np.ones(sheet.height, bool)
    if mode and (absent := _never_in(mode, values, scope)):
        present = sorted(each for each in mode.distinct if each not in absent)
        tests.append(f"{mode.quoted} " + (f"IN {literals(present)}" if present[1:] else f"= {literal(present[0])}"))
        reasons.append(f"only in {', '.join(present)}")
        scope = mode.cells.is_in(present).fill_null(False).to_numpy()
    rows = scope.copy()
    for spell in spells:
        if absent := _never_in(spell, values, rows):
            tests.append(f"{spell.quoted} NOT IN {literals(absent)}")
            reasons.append(f"not recorded in {', '.join(absent)}")
            rows &= ~spell.cells.is_in(absent).fill_null(True).to_numpy()
    values = np.where(rows, values, np.nan)
    if sheet.games and (blank := _blank_games(sheet.games, values)):
        size = f"ABS({column.quoted})" if (values < 0).any() else column.quoted
        tests.append(f"GAME_SUM({f'COALESCE({size}, 0)' if np.isnan(column.numbers).any() else size}) > 0")
        reasons.append(f"0 for everyone in {counted(blank, 'game')}, so not recorded there")
    elif not sheet.games and _zero_stands_apart(values):
        tests.append(f"{column.quoted} != 0")
        reasons.append("0 is far from every other value, so it means not recorded")
    formula = f"CASE WHEN {' AND '.join(tests)} THEN {column.quoted} END" if tests else column.quoted
    return Recorded(formula, "; ".join(reasons), scope)


def _never_in(labels: Column, values: Floats, rows: Flags) -> list[str]:
    """The labels whose rows hold zeros only, though the other labels' rows would lead one to expect many more."""
    if len(labels.distinct) > 60:
        return []
    known = rows & ~np.isnan(values)
    groups = labels.groups
    some, sizes = groups.sums(known & (values != 0)), groups.sums(known)
    never = some <= _STRAYS * sizes
    if never.all():
        return []
    never &= sizes * np.median(some[~never] / sizes[~never]) >= _DUE
    return sorted(labels.cells.gather(groups.members[never]))


def _blank_games(games: Grouping, values: Floats) -> int:
    """How many games have zeros only, if that is far more than chance allows."""
    some, sizes = games.sums(np.nan_to_num(values) != 0), games.sums(~np.isnan(values))
    blank = (some == 0) & (sizes > 0)
    if not blank.any() or not some.any():
        return 0
    zero_share = 1 - some.sum() / sizes[~blank].sum()
    by_chance = (zero_share ** sizes[sizes > 0]).sum()
    # Games differ, so a stat that many players lack anyway will have a few honest blank ones.
    many = blank.sum() > 0.03 * np.count_nonzero(sizes)
    telling = (zero_share < 0.1 and (many or blank.sum() > 1)) or (zero_share < 0.6 and many and not (values < 0).any())
    return int(blank.sum()) if telling and blank.sum() > 20 * by_chance else 0


def _zero_stands_apart(values: Floats) -> bool:
    others = values[values > 0]
    if len(others) < 2 * _DUE or share(values == 0) < 0.01 or (values < 0).any():
        return False
    low, middle = np.quantile(others, [0.01, 0.5])
    return bool(low > 10 and low > middle / 4)
