"""Copies among rows without a game id, where the same line can also come twice by chance."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from pullweight.core.arrays import has_repeats
from pullweight.core.errors import InputError
from pullweight.table.game_ids import folded
from pullweight.table.keys import key_hashes
from pullweight.table.plan import Plan

WHO, LINE, FILE = "overlap:who", "overlap:line", "overlap:file"
_ABOUT = ("date", "period", "league", "team", "pick")
# The share of the matches that chance may account for, if all of them are to count as copies.
_BY_CHANCE = 0.05
_NEARLY_ALL = 0.9
_FEW_COLUMNS, _FEW_ROWS = 5, 1_000


class Matches(NamedTuple):
    """Pairs of rows of one player on one date."""

    pairs: int
    equal: int
    chance: float
    """That two rows of different players or dates have the same line."""

    @property
    def are_copies(self) -> bool:
        return self.equal > 0 and self.chance * self.pairs <= _BY_CHANCE * self.equal

    @property
    def nearly_all_equal(self) -> bool:
        return self.equal >= max(5, _NEARLY_ALL * self.pairs) and self.chance < 0.5

    @property
    def hide_copies(self) -> bool:
        """Whether chance cannot explain them all, though it may explain any one."""
        return self.equal > 3 * self.chance * self.pairs + 10


def line_columns(plan: Plan) -> list[str]:
    return [*plan.figures, "outcome", "games"]


def fingerprints(frame: pl.DataFrame, figures: Sequence[str], cohorts: Sequence[str]) -> pl.DataFrame:
    """For each row, a hash of whom and when it is about, and one of its figures."""
    about = [folded(name) if name != "date" else pl.col(name).dt.date() for name in _ABOUT if name in frame]
    who = frame.select("player", *about, *map(folded, cohorts))
    lines = key_hashes([frame[name].cast(pl.Float32) for name in figures])
    return pl.DataFrame({WHO: key_hashes(who.get_columns()), LINE: lines})


def may_overlap(frame: pl.DataFrame, figures: Sequence[str]) -> bool:
    """Whether any row stands twice. A few columns usually show that none does."""
    names = ["player", *figures]
    tries = (names[:_FEW_COLUMNS], names) if frame.height > _FEW_ROWS and len(names) > _FEW_COLUMNS else (names,)
    return all(has_repeats(frame[some].hash_rows().to_numpy()) for some in tries)


def matches(prints: pl.DataFrame) -> tuple[Matches, Matches]:
    """Those across files, and those within one."""

    def pairs(*keys: str) -> int:
        sizes = np.unique_counts(key_hashes([prints.get_column(key) for key in keys])).counts
        return int((sizes * (sizes - 1) // 2).sum())

    same_player, equal = pairs(WHO), pairs(WHO, LINE)
    chance = (pairs(LINE) - equal + 1) / (prints.height * (prints.height - 1) // 2 - same_player + 1)
    if prints[WHO].n_unique() == 1:
        # With nobody else to go by, lines that came by chance are as likely among the player's other games.
        within = prints.unique([FILE, LINE]).height
        chance = (pairs(FILE, LINE) + 1) / (pairs(FILE) + 1) if within > 1 else 1.0
    within_pairs, within_equal = pairs(WHO, FILE), pairs(WHO, LINE, FILE)
    return Matches(same_player - within_pairs, equal - within_equal, chance), Matches(
        within_pairs, within_equal, chance
    )


def copies_among(prints: pl.DataFrame, origins: pl.Series, dated: bool) -> pl.Series:
    """Which rows repeat an earlier one. A line that one file has twice stays twice, if chance can explain that."""
    prints = prints.with_columns(origins.str.replace(r", row \d+$", "").alias(FILE), origin=origins)
    across, within = matches(prints)
    overlap = across.are_copies or across.nearly_all_equal
    if across.hide_copies and not overlap:
        raise overlap_error(prints.filter(pl.col(FILE).n_unique().over(WHO, LINE) > 1))
    if dated and overlap and across.equal >= max(5, across.pairs / 2):
        # The files hold the same games, so a player's only row of a day in each of them is one row.
        alone = (pl.len() == pl.col(FILE).n_unique()) & (pl.col(LINE).n_unique() > 1)
        if (changed := prints.filter(alone.over(WHO))).height:
            places = changed.filter(pl.col(WHO) == changed[WHO][0])["origin"].sort()
            raise InputError(
                f"{places[0]} and {places[1]} are one player's on one date, and disagree, while the other rows that "
                "these files share are the same. Remove the one that is wrong, or set `game` in [columns]."
            )
    nth = pl.lit(0) if within.are_copies else pl.int_range(pl.len()).over(WHO, LINE, FILE)
    keys = [WHO, LINE, "nth", *([] if overlap else [FILE])]
    return prints.with_columns(nth=nth).select(~pl.struct(keys).is_first_distinct()).to_series()


def overlap_error(repeated: pl.DataFrame | None = None) -> InputError:
    example = ""
    if repeated is not None:
        places = repeated.filter(pl.col(WHO) == repeated[WHO][0], pl.col(LINE) == repeated[LINE][0])["origin"].sort()
        example = f", such as {places[0]} and {places[-1]}"
    return InputError(
        f"These files overlap: they share more identical rows than chance explains{example}. Give each row once, or "
        "set `game` in [columns], so that a copy can be told from another game with the same figures."
    )
