"""Where teams are at home, which competitions are cups, and which leagues can be compared."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from pullweight.core.arrays import Flags, Floats, Ints
from pullweight.kernels.home_leagues import BREAK_DAYS, follow
from pullweight.rating.beliefs import Records, RecordType
from pullweight.rating.tiers import Tiers
from pullweight.stats.groups import group_codes

# The counts are of the teams in the edition that began on the day `start`.
_COMPETITION = RecordType("", "league_since day start", "stated_cup entrants regulars guests")
# `day` and `games` are those of its play at home.
_TEAM = RecordType("", "day", "home games")
# One team in one competition.
_SPELL = RecordType("", "day", "games weeks regular guest visiting")
# A competition that is no league is a cup if this share of its teams are at home elsewhere.
_CUP_VISITORS = 0.1
# Two leagues can be compared after this many games between them, which leave a doubt of about 160 points. A player who
# moves counts for half a game, since clubs pick whom to move.
_LINKS_NEEDED, _MOVE = 5.0, 0.5


class Lineups(NamedTuple):
    """Line-ups in order of play."""

    starts: Ints
    player: Ints
    """For each row."""
    game: Ints
    competition: Ints
    team: Ints
    day: Floats
    played: Flags
    stated: Ints
    """The home league that the input gives, or -1."""
    spell: Ints = np.zeros(0, np.int64)


@dataclass(frozen=True)
class Homes:
    """What the games so far say. Competitions are in the order of the pool's leagues."""

    competitions: Records = field(default_factory=lambda: _COMPETITION.zeros(0))
    teams: Records = field(default_factory=lambda: _TEAM.zeros(0))
    is_cup: Flags = field(default_factory=lambda: np.zeros(0, bool))
    group: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    """The same number for leagues that can be compared."""

    @classmethod
    def alike(cls, leagues: int) -> "Homes":
        """So many leagues, of which none is a cup and all can be compared."""
        return cls(_COMPETITION.zeros(leagues), _TEAM.zeros(0), np.zeros(leagues, bool), np.zeros(leagues, np.int64))

    def after(self, lineups: Lineups, tiers: Tiers) -> tuple["Homes", Ints, Flags]:
        """With more games. Also each line-up's home, and for each game whether its teams' homes could not be compared.

        Both are as they were known before the game.
        """
        size = len(tiers.tier)
        spell, firsts = group_codes(lineups.team * size + lineups.competition, in_key_order=False)
        competitions, spells = _COMPETITION.zeros(size), _SPELL.zeros(len(firsts))
        teams = _TEAM.zeros(max(len(self.teams), lineups.team.max(initial=-1) + 1))
        competitions["day"] = spells["day"] = -np.inf
        competitions["league_since"], competitions["stated_cup"] = np.where(tiers.tier, -np.inf, np.inf), tiers.is_cup
        competitions[: len(self.competitions)], teams[: len(self.teams)] = self.competitions, self.teams
        homes, origins = np.zeros(len(spell), np.int64), np.full(len(lineups.player), -1)
        last_homes = np.full(lineups.player.max(initial=-1) + 1, -1)
        follow(lineups._replace(spell=spell), competitions, teams, spells, last_homes, homes, origins)

        is_cup = tiers.is_cup | _cups(competitions, spells, lineups.competition[firsts])
        group = np.arange(size)
        group[: len(self.group)] = self.group
        group[tiers.tier > 0] = group[tiers.tier > 0][:1]
        apart = _join(group, lineups, homes, origins)
        return Homes(competitions, teams, is_cup, group), homes, apart


def _cups(competitions: Records, spells: Records, entered: Ints) -> Flags:
    """Those that are no leagues, and either draw on other homes or, beside real leagues, came to an early end."""
    visitors, entrants = (
        np.bincount(entered, each, len(competitions)) for each in (spells["visiting"], spells["games"] > 0)
    )
    is_league, days = competitions["league_since"] < np.inf, competitions["day"]
    over = is_league.any() & (days < days.max() - BREAK_DAYS)
    return np.asarray(~is_league & (over | (visitors > _CUP_VISITORS * entrants)))


def _join(group: Ints, lineups: Lineups, homes: Ints, origins: Ints) -> Flags:
    """Merge groups as games and moves link them. Returns, for each game, whether it was between groups at the time."""
    meetings = np.flatnonzero((np.diff(lineups.game) == 0) & (np.diff(group[homes]) != 0))
    moves = np.flatnonzero(origins >= 0)
    movers = np.searchsorted(lineups.starts, moves, "right") - 1
    # Going back and forth says no more than going once.
    low, high = np.sort([origins[moves], homes[movers]], axis=0)
    once = group_codes(lineups.player[moves], low, high, in_key_order=False).first_rows
    once = once[group[low[once]] != group[high[once]]]
    when = np.append(meetings, movers[once])
    ends = np.append(homes[meetings], low[once]), np.append(homes[meetings + 1], high[once])
    worth = np.append(lineups.played[meetings], np.full(len(once), _MOVE))
    order = np.argsort(when, kind="stable")

    apart = np.zeros(lineups.game.max(initial=-1) + 1, bool)
    groups = _Groups(group)
    events = (each[order].tolist() for each in (*ends, worth, lineups.game[when], np.arange(len(when)) < len(meetings)))
    for first, second, amount, game, is_meeting in zip(*events, strict=True):
        if groups.of[first] != groups.of[second]:
            apart[game] |= is_meeting
            groups.link(groups.of[first], groups.of[second], amount)
    group[:] = groups.of
    return apart


class _Groups:
    """Groups of leagues, which merge once they have enough links."""

    def __init__(self, group: Ints) -> None:
        self.of: list[int] = group.tolist()
        self._members: dict[int, list[int]] = defaultdict(list)
        self._links: dict[int, dict[int, float]] = defaultdict(dict)
        for league, each in enumerate(self.of):
            self._members[each].append(league)

    def link(self, one: int, other: int, amount: float) -> None:
        waiting = [(one, other, amount)]
        while waiting:
            one, other, amount = waiting.pop()
            # A group goes by the number of one of its leagues, which leads to the group that has absorbed it.
            small, large = sorted((self.of[one], self.of[other]), key=lambda each: len(self._members[each]))
            if small == large:
                continue
            total = self._links[small][large] = self._links[large][small] = self._links[small].get(large, 0) + amount
            if total >= _LINKS_NEEDED:
                for league in self._members.pop(small):
                    self.of[league] = large
                    self._members[large].append(league)
                for third, links in self._links.pop(small).items():
                    del self._links[third][small]
                    waiting.append((large, third, links))
