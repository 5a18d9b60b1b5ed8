"""Who played with whom, against whom and when: the sample as line-ups."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from pullweight.core.arrays import Floats, Ints
from pullweight.profile import Profile
from pullweight.stats.groups import group_codes, group_means, group_sums
from pullweight.table.context import side_column
from pullweight.table.keys import id_numbers, key_hashes, numbers

# Where the rows do not say who played together.
_USUAL_SIZE = 5


def codes_of(rows: pl.DataFrame, *names: str) -> Ints:
    """A number from 0 for each combination of those of these columns that the rows have."""
    keys = [key_hashes([rows.get_column(name)]) for name in names if name in rows]
    return group_codes(*keys, in_key_order=False).codes if keys else np.zeros(rows.height, np.intp)


def lasting_variance(player: Ints, values: Floats, time: Floats | None = None) -> Floats:
    """[...]: how much players differ in centred `values` [..., row] for each unit of `time`, without the luck.

    It is the mean product of two different games of one player.
    """
    time = np.ones(len(player)) if time is None else time
    products = (group_sums(player, values) ** 2).sum(axis=-1) - np.einsum("...r,...r->...", values, values)
    pairs = (group_sums(player, time) ** 2).sum() - time @ time
    lasting: Floats = products / pairs if pairs > 1e-9 * (time @ time) else products * 0
    return lasting


@dataclass
class Lineups:
    """A line-up is one team in one game. Without games, each row stands alone."""

    player: Ints
    """[row]"""
    career: Ints
    """[row]: a player in one league, since standing out is easier in some."""
    stint: Ints
    """[row]: a career's games for one team in one season."""
    lineup: Ints
    """[row]"""
    when: Floats
    """[row]: the date, or else anything that keeps a game together."""
    game: Ints
    """[line-up]"""
    outcome: Floats
    """[line-up], or NaN."""

    @classmethod
    def of(cls, profile: Profile, rows: pl.DataFrame, game: Ints) -> "Lineups":
        lineup, firsts = group_codes(game, codes_of(rows, side_column(profile)), in_key_order=False)
        career = codes_of(rows, "player", "league")
        stint = group_codes(career, codes_of(rows, "team"), _seasons(rows), in_key_order=False).codes
        if "date" in rows and rows.get_column("date").count():
            when = numbers(rows.get_column("date").to_physical().cast(pl.Float64))
        else:
            when = id_numbers(rows.get_column("game")).to_numpy() * 1.0 if "game" in rows else np.zeros(rows.height)
        outcome = group_means(lineup, numbers(rows.get_column("outcome")))
        return cls(codes_of(rows, "player"), career, stint, lineup, when, game[firsts], outcome)

    @cached_property
    def _rivals(self) -> Ints:
        """[line-up]: how many others its game has."""
        rivals: Ints = np.bincount(self.game)[self.game] - 1
        return rivals

    @property
    def has_rivals(self) -> bool:
        return bool(np.mean(self._rivals > 0) > 0.5)

    @cached_property
    def has_teams(self) -> bool:
        """Whether the rows say who played with or against whom."""
        return self.has_rivals or bool(np.median(np.bincount(self.lineup)) > 1)

    @cached_property
    def size(self) -> float:
        """The players in a usual line-up."""
        return float(np.median(np.bincount(self.lineup))) if self.has_teams else _USUAL_SIZE

    @cached_property
    def evidence(self) -> Floats:
        """[line-up]: how much of an observation it is. Two teams' results are one, and so are team-mates' lone rows."""
        shares = np.where(self._rivals > 0, self._rivals / (self._rivals + 1), 1.0)
        lone_rows = (self._rivals == 0) & (np.bincount(self.lineup) == 1)
        return np.where(np.isfinite(self.outcome), np.where(lone_rows, 1 / self.size, shares), 0.0)

    @cached_property
    def results(self) -> Floats:
        """[line-up]: the outcome less the usual one, or 0."""
        return self.centred(np.nan_to_num(self.outcome)) * (self.evidence > 0)

    @cached_property
    def noise(self) -> float:
        """The variance of a result. A game's worth of coin tosses keeps it positive."""
        return float((self.evidence @ self.results**2 + 0.25) / (self.evidence.sum() + 1))

    def centred(self, figures: Floats) -> Floats:
        centred: Floats = figures - (figures @ self.evidence)[..., None] / (self.evidence.sum() or 1)
        return centred

    def edges(self, values: Floats) -> Floats:
        """[..., line-up]: its sum of `values` [..., row], less the mean of its rivals' sums."""
        sums = group_sums(self.lineup, values)
        others = group_sums(self.game, sums)[..., self.game] - sums
        return self.centred(sums - others / np.maximum(self._rivals, 1))


def _seasons(rows: pl.DataFrame) -> Ints:
    """Years that start in the quietest month. A `period` may be a patch, so it serves only without dates."""
    if "date" not in rows:
        return codes_of(rows, "period")
    date = rows.get_column("date")
    months = (date.dt.year().cast(pl.Int64) * 12 + date.dt.month()).fill_null(0).to_numpy()
    seasons: Ints = (months - np.bincount(months % 12, minlength=12).argmin()) // 12
    return seasons
