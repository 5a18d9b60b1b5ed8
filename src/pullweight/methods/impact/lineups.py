"""Who played with whom, against whom and when: the sample as line-ups."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from pullweight.core.arrays import Floats, Ints
from pullweight.profile import Profile
from pullweight.stats.groups import GroupCodes, group_codes, group_means, group_sums
from pullweight.table.context import side_column
from pullweight.table.keys import id_numbers, key_hashes, numbers

# Where the rows do not say who played together.
_USUAL_SIZE = 5
# The variance of such strength as a squad has of its own, as a share of that of a result.
_SQUAD_VARIANCE = 0.01


def dot(table: Floats, line: Floats) -> Floats:
    """Along the last axis. BLAS would wake its threads for each, which takes far longer on a busy machine."""
    product: Floats = np.einsum("...r,...r->...", table, line)
    return product


def combined(weights: Floats, table: Floats) -> Floats:
    """The sum of a table's lines, each times its weight."""
    return dot(table.T, weights)


def codes_of(rows: pl.DataFrame, name: str) -> Ints:
    """A number from 0 for each value of a column, if the rows have it."""
    if name not in rows:
        return np.zeros(rows.height, np.intp)
    return group_codes(key_hashes([rows.get_column(name)]), in_key_order=False).codes


def _pairs(one: Ints, other: Ints) -> GroupCodes:
    """A number for each pair of such codes, in one pass."""
    return group_codes(one.astype(np.int64) << 32 | other, in_key_order=False)


def lasting_variance(player: Ints, values: Floats, time: Floats | None = None) -> float:
    """How much players differ in centred `values` for each unit of `time`, without the luck.

    It is the mean product of two different games of one player.
    """
    time = np.ones(len(player)) if time is None else time
    products, pairs = (np.sum(group_sums(player, each) ** 2) - dot(each, each) for each in (values, time))
    return float(products / pairs) if pairs > 1e-9 * dot(time, time) else 0.0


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
    squad: Ints
    """[line-up]: its team in that season. Where teams have no names, each line-up is one."""
    outcome: Floats
    """[line-up], or NaN."""

    @classmethod
    def of(cls, profile: Profile, rows: pl.DataFrame, game: Ints) -> "Lineups":
        player, team, side = codes_of(rows, "player"), codes_of(rows, "team"), side_column(profile)
        sides = team if side == "team" else codes_of(rows, side)
        if (column := rows.get_column(side)).has_nulls():
            unnamed = codes_of(rows, "player" if profile.columns.place else "outcome")
            sides = np.where(column.is_null().to_numpy(), sides.max() + 1 + unnamed, sides)
        lineup, firsts = _pairs(game, sides)
        career = _pairs(player, codes_of(rows, "league")).codes if "league" in rows else player
        squad = _pairs(team[firsts], _seasons(rows, firsts)).codes
        stint = _pairs(career, squad[lineup]).codes
        squad = squad if team.any() else np.arange(len(firsts))
        if "date" in rows and rows.get_column("date").count():
            when = numbers(rows.get_column("date").to_physical().cast(pl.Float64))
        else:
            when = id_numbers(rows.get_column("game")).to_numpy() * 1.0 if "game" in rows else np.zeros(rows.height)
        outcome = group_means(lineup, numbers(rows.get_column("outcome")))
        return cls(player, career, stint, lineup, when, game[firsts], squad, outcome)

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
    def shares(self) -> Floats:
        """[line-up]: how much of an edge is its own doing, and not its rivals'."""
        return np.where(self._rivals > 0, self._rivals / (self._rivals + 1), 1.0)

    @cached_property
    def evidence(self) -> Floats:
        """[line-up]: how much of an observation it is. Two teams' results are one, and so are team-mates' lone rows."""
        lone_rows = (self._rivals == 0) & (np.bincount(self.lineup) == 1)
        known = np.isfinite(self.outcome)
        # Results that are all alike say nothing.
        known &= known.any() and np.ptp(self.outcome[known]) > 0
        return np.where(known, np.where(lone_rows, 1 / self.size, self.shares), 0.0)

    @cached_property
    def results(self) -> Floats:
        """[line-up]: the outcome less the usual one, or 0."""
        return self._centre(np.nan_to_num(self.outcome)) * (self.evidence > 0)

    @cached_property
    def noise(self) -> float:
        """The variance of a result. A game's worth of coin tosses keeps it positive."""
        return float((dot(self.evidence, self.results**2) + 0.25) / (self.evidence.sum() + 1))

    def _centre(self, figures: Floats) -> Floats:
        """In place."""
        figures -= dot(figures, self.evidence)[..., None] / (self.evidence.sum() or 1)
        return figures

    def edges(self, values: Floats) -> Floats:
        """[..., line-up]: its sum of `values` [..., row], less the mean of its rivals' sums."""
        return self.against_rivals(group_sums(self.lineup, values))

    def against_rivals(self, figures: Floats) -> Floats:
        """[..., line-up]: its figure, less the mean of its rivals'."""
        edges = group_sums(self.game, figures).take(self.game, axis=-1)
        edges -= figures
        edges *= -1 / np.maximum(self._rivals, 1)
        edges += figures
        return self._centre(edges)

    def independent(self, figures: Floats) -> Floats:
        """Edges or results [..., line-up], less so much of their squads' means that a regression may trust them.

        A squad has strengths that no box score shows, so its forty games are not forty pieces of evidence.
        """
        games = group_sums(self.squad, 1.0 * (self.evidence > 0))
        share = 1 - 1 / np.sqrt(1 + games * _SQUAD_VARIANCE)
        means = group_sums(self.squad, figures * (self.evidence > 0)) * share / np.maximum(games, 1)
        return figures - self.against_rivals(means.take(self.squad, axis=-1))


def _seasons(rows: pl.DataFrame, some: Ints) -> Ints:
    """Of `some` rows: years from the quietest month. A `period` may be a patch, so dates come first."""
    if "date" not in rows:
        return codes_of(rows, "period")[some]
    dates = rows.get_column("date")[some].to_numpy()
    months = np.where(np.isnat(dates), 0, dates.astype("datetime64[M]").astype(np.int64))
    seasons: Ints = (months - np.bincount(months % 12, minlength=12).argmin()) // 12
    return seasons - int(seasons.min())
