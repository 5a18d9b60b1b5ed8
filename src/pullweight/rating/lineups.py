"""Line-ups that the user imagines: from names to players, and whether the game ever has such a line-up."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from pullweight.core.arrays import Ints
from pullweight.core.errors import UsageError
from pullweight.core.names import counted, fold, listed, suggestion
from pullweight.model.lookup import rows_of
from pullweight.rating.labels import numbered
from pullweight.rating.rosters import played_lineups
from pullweight.rating.runs import Run
from pullweight.rating.schedule import PLAYED
from pullweight.table import Table

Lineup = str | Sequence[str]

# The rarest line-ups at each extreme are games with rows missing or doubled.
_SLIPS = 0.003
# Fewer line-ups than this have not shown the limits of a number that varies.
_ENOUGH_LINEUPS = 200
# A player can fill a role that they have had in this share of their games, or in this many, or in their last.
_ROLE_SHARE = 0.2
_ROLE_GAMES = 10


class Vacancy(NamedTuple):
    """A line-up's empty places, in rating points."""

    share: float = 0.0
    """Of the line-up's weight."""
    points: float = 0.0
    """What their replacements are expected to add to its rating."""
    variance: float = 0.0


class Members(NamedTuple):
    label: str
    players: list[str]
    """Their ids."""
    team_id: str | None = None
    """If it was named as a team."""
    vacancy: Vacancy = Vacancy()

    @classmethod
    def of(cls, team: Mapping[str, Any]) -> "Members":
        """From a row of `current_teams`."""
        return cls(team["team"], team["members"], team["team_id"], Vacancy(**team["vacancy"]))


class Lineups:
    """Finds the players and teams that the user names, among the leaderboards `players` and `teams`."""

    def __init__(self, run: Run, players: pl.DataFrame, teams: pl.DataFrame) -> None:
        self._run, self._players, self._teams = run, players, teams
        self._table = Table.of(run.state.profile, players)

    def player(self, who: str, among: Sequence[str] = ()) -> str:
        """The id of the player with this id or name. Of namesakes, the one `among` some ids."""
        near = [player for player in among if fold(self._names[player]) == fold(str(who))]
        if len(near) == 1:
            return near[0]
        return str(rows_of(self._table, str(who))["player"][0])

    def names(self, players: Sequence[str]) -> list[str]:
        return [self._names[player] for player in players]

    def listing(self, lineup: Members) -> str:
        empty = self.size(lineup) - len(lineup.players)
        return ", ".join([*self.names(lineup.players), *[f"{empty} vacant"] * bool(empty)])

    def has_team(self, name: str) -> bool:
        return fold(name) in self._team_places

    def team(self, name: str) -> pl.DataFrame:
        """The row of the team with this name or id. Of namesakes, the only one that still plays."""
        places = self._team_places.get(fold(name))
        if not places:
            raise UsageError(f"There is no team {name!r}.{suggestion(name, self._teams['team'])}")
        found = self._teams[places]
        for preferred in (pl.col("team_id") == name, pl.col("active")):
            found = found.filter(preferred) if found.height > 1 and found.filter(preferred).height else found
        if found.height > 1:
            raise UsageError(f"Several teams are called {name!r}. Give one of these ids: {listed(found['team_id'])}.")
        return found

    def of_team(self, name: str) -> Members:
        team = self.team(name).row(0, named=True)
        if not team["intact"]:
            raise UsageError(
                f"{team['team']} has no line-up now: half or more of those who played its last game, on "
                f"{team['last_game']:%F}, belong to other teams. Name the players, or rate up to an earlier date."
            )
        return Members.of(team)

    def members(self, lineup: Lineup) -> Members:
        """A team's current line-up, or else the players in a list or in text with commas."""
        if isinstance(lineup, str):
            if self.has_team(lineup):
                return self.of_team(lineup)
            if "," not in lineup and fold(lineup) not in map(fold, [*self._names, *self._names.values()]):
                hint = suggestion(lineup, {*self._teams["team"], *self._names.values()})
                raise UsageError(f"There is no team or player {lineup!r}.{hint}")
            lineup = [name for name in lineup.split(",") if name.strip()]
        if not len(lineup):
            raise UsageError("A line-up needs at least one player.")
        players = [self.player(who) for who in lineup]
        return Members(", ".join(self.names(players)), players)

    def opposed(self, lineup: Lineup, against: Lineup) -> tuple[Members, Members]:
        """Two line-ups that could meet."""
        pair = self.members(lineup), self.members(against)
        if pair[0].team_id is not None and pair[0].team_id == pair[1].team_id:
            raise UsageError(f"{pair[0].label} cannot play itself.")
        self.check_distinct([*pair[0].players, *pair[1].players])
        for each in pair:
            if each.team_id is None:
                self.check_whole(each)
        smaller, larger = sorted(map(self.size, pair))
        if not all(each.team_id for each in pair) and larger - smaller > self._widest_gap:
            most = f"differ by at most {self._widest_gap}" if self._widest_gap else "are the same size"
            raise UsageError(f"No game has {larger} players against {smaller}: in this data, a game's line-ups {most}.")
        return pair

    def size(self, lineup: Members) -> int:
        """A team will fill the places of those who have left."""
        return len(lineup.players) if lineup.team_id is None else int(self.team(lineup.team_id)["size"].item())

    def check_distinct(self, players: Sequence[str]) -> None:
        if twice := [player for player, count in Counter(players).items() if count > 1]:
            raise UsageError(f"A player can only be named once: {listed(self.names(twice))}.")

    def check_whole(self, lineup: Members) -> None:
        """Refuse a line-up that the game never has."""
        if lineup.team_id is None:
            self._check_size(lineup)
        self._check_roles(lineup.players, self.size(lineup) - len(lineup.players))

    def _check_roles(self, players: Sequence[str], vacancies: int) -> None:
        """Refuse players who cannot be given roles that they know, in numbers that line-ups have."""
        if not self._role_bounds:
            return
        usual, known = zip(*map(self._roles_of, players), strict=True)
        counts, bounds = Counter(usual), self._role_bounds
        odd = [role for role, (least, most) in bounds.items() if not least <= counts[role] <= most]
        required = [role for role, (least, _) in bounds.items() for _ in range(least)]
        allowed = [role for role, (_, most) in bounds.items() for _ in range(most)]
        known_roles = [roles for roles in known if roles]
        free = vacancies + len(known) - len(known_roles)
        # If the players can fill the required places, and also all fit in the allowed ones, they can do both at once.
        if odd and (
            _matched(known_roles, required) + free < len(required) or _matched(known_roles, allowed) < len(known_roles)
        ):
            has = ", ".join(f"{counts[role]} {role}" for role in odd)
            wanted = ", ".join(f"{_span(*bounds[role])} {role}" for role in odd)
            raise UsageError(
                f"No team plays with {listed(self.names(players))}: by their usual roles that is {has}, "
                f"and line-ups in this data have {wanted}."
            )

    def _check_size(self, lineup: Members) -> None:
        least, most = _bounds(self._sizes["size"].to_numpy())
        if not least <= len(lineup.players) <= most:
            raise UsageError(
                f"No team plays with {counted(len(lineup.players), 'player')} ({lineup.label}): line-ups in this data "
                f"have {_span(least, most)}. Name a whole line-up or a team, or swap a player into a team."
            )

    def _roles_of(self, player: str) -> tuple[str | None, set[str]]:
        """A player's usual role, and all that they can fill."""
        roles = self._roles.filter(player=player)["role"].to_list()
        counts = Counter(roles)
        known = {role for role, games in counts.items() if games >= min(_ROLE_GAMES, _ROLE_SHARE * len(roles))}
        usual = self._players.filter(player=player)["role"].item()
        return usual, known | {*roles[-1:], usual} - {None}

    @cached_property
    def _names(self) -> dict[str, str]:
        return dict(self._players.select("player", "name").iter_rows())

    @cached_property
    def _team_places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for place, labels in enumerate(self._teams.select("team", "team_id").iter_rows()):
            for label in set(map(fold, labels)):
                places.setdefault(label, []).append(place)
        return places

    @cached_property
    def _sizes(self) -> pl.DataFrame:
        return played_lineups(self._run).select("game", "size")

    @cached_property
    def _widest_gap(self) -> int:
        gaps = self._sizes.group_by("game").agg(pl.col("size").max() - pl.col("size").min())["size"].to_numpy()
        least, most = _bounds(self._sizes["size"].to_numpy())
        return max(_bounds(gaps)[1], (most - least) * (len(gaps) < _ENOUGH_LINEUPS))

    @cached_property
    def _roles(self) -> pl.DataFrame:
        return self._run.rows.filter(PLAYED).select("player", "lineup", "role").drop_nulls()

    @cached_property
    def _role_bounds(self) -> dict[str, tuple[int, int]]:
        if self._roles.is_empty():
            return {}
        codes, roles = numbered(self._roles["role"], [])
        lineups = self._roles["lineup"].rle_id().to_numpy()
        count = int(lineups[-1]) + 1
        return {role: _bounds(np.bincount(lineups[codes == code], minlength=count)) for code, role in enumerate(roles)}


def _bounds(counts: Ints) -> tuple[int, int]:
    """The least and the most that line-ups really have."""
    ordered, slips = np.sort(counts), int(_SLIPS * len(counts))
    least, most = int(ordered[slips]), int(ordered[-1 - slips])
    slack = least < most and len(counts) < _ENOUGH_LINEUPS
    return max(0, least - slack), most + slack


def _span(least: int, most: int) -> str:
    return str(least) if least == most else f"{least} to {most}"


def _matched(players: Sequence[set[str]], places: Sequence[str]) -> int:
    """How many of the places can be filled at once, each by a player who knows its role."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import maximum_bipartite_matching

    fits = np.array([[role in known for role in places] for known in players], bool).reshape(len(players), len(places))
    return int((maximum_bipartite_matching(csr_array(fits)) >= 0).sum())
