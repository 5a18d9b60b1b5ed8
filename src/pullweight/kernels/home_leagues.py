"""Which competitions are leagues, and which one each team is at home in, from the games so far.

A league is where teams play week after week. A cup's teams stay only briefly, or go back to their leagues in between.
`rating.homes` describes the records.
"""

from typing import Any

import numpy as np

from pullweight.kernels.compiled import kernel

# A team is a regular once it has played in this many weeks, without a game at home elsewhere in between.
_REGULAR_WEEKS = 5
# After this many days without a game, a season or an edition is over.
BREAK_DAYS = 45
# In mid-season, a team that plays in another league for this many weeks has moved. Fewer may be a promotion play-off.
_MOVING_WEEKS = 3
# A team that has no league yet is at home where it has played most, unless that was this long ago.
_LAPSE_DAYS = 300
# In a league, at most one team in this many comes and goes from another.
_TEAMS_PER_GUEST = 10
_FIRST_MONDAY = 4


def _home(here: int, day: float, team: Any, spell: Any, competitions: Any) -> int:
    if not team.games:
        return here
    home: int = team.home
    if competitions[here].league_since <= day:
        moved = day - team.day > BREAK_DAYS or (spell.weeks >= _MOVING_WEEKS and spell.day > team.day)
        return here if moved or competitions[home].league_since > day else home
    if competitions[home].league_since <= day or competitions[here].stated_cup:
        return home
    outgrown = competitions[home].stated_cup or spell.games >= team.games or day - team.day > _LAPSE_DAYS
    return here if outgrown else home


def _count(here: int, day: float, competition: Any, team: Any, spell: Any) -> None:
    """Note a team's game in a competition, and whether that makes it a league."""
    if day - competition.day > BREAK_DAYS:
        competition.start, competition.entrants, competition.regulars, competition.guests = day, 0, 0, 0
    if spell.day < competition.start:
        competition.entrants += 1
        spell.weeks, spell.regular, spell.guest = 0, 0, 0
    elif team.home != here and team.day > spell.day:
        competition.guests += 1 - spell.guest
        spell.weeks, spell.guest = 0, 1
    elif day - spell.day > BREAK_DAYS:
        spell.weeks = 0
    if not spell.weeks or np.floor((day - _FIRST_MONDAY) / 7) != np.floor((spell.day - _FIRST_MONDAY) / 7):
        spell.weeks += 1
    if spell.weeks >= _REGULAR_WEEKS and not spell.regular:
        spell.regular = 1
        competition.regulars += 1
        if 2 * competition.regulars > competition.entrants >= _TEAMS_PER_GUEST * competition.guests:
            competition.league_since = np.inf if competition.stated_cup else min(competition.league_since, day + 1)
    competition.day = spell.day = day
    spell.games += 1


@kernel
def follow(lineups: Any, competitions: Any, teams: Any, spells: Any, last_homes: Any, homes: Any, origins: Any) -> None:
    """Fill in each line-up's home, and for each row the home that its player has just left. Fixtures change nothing."""
    for lineup in range(len(homes)):
        here, day, stated = lineups.competition[lineup], lineups.day[lineup], lineups.stated[lineup]
        team, spell = teams[lineups.team[lineup]], spells[lineups.spell[lineup]]
        homes[lineup] = home = stated if stated >= 0 else _home(here, day, team, spell, competitions)
        if not lineups.played[lineup]:
            continue
        if stated >= 0:
            competitions[home].league_since = min(competitions[home].league_since, day)
        if stated < 0 or home == here:
            _count(here, day, competitions[here], team, spell)
        if home == here or stated >= 0:
            team.home, team.day, team.games = home, day, max(1, spell.games)
        spell.visiting = home != here
        for row in range(lineups.starts[lineup], lineups.starts[lineup + 1]):
            player = lineups.player[row]
            if last_homes[player] != home:
                origins[row], last_homes[player] = last_homes[player], home
