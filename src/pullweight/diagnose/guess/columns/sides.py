"""Rows that describe both sides of their game, as `home_team` and `away_team` do, and which side the player is on."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import polars as pl

from pullweight.diagnose.grouping import Grouping, share
from pullweight.diagnose.guess import vocabulary as v
from pullweight.diagnose.guess.sheet import Column, Sheet, literal
from pullweight.profile.layout import SLOT

_MOSTLY = 0.9
_WORKED_OUT = ("player team name", "player team id")
_RESPELLED, _MOST_RESPELLINGS = "team full name", 40


class Sides(NamedTuple):
    """Each side as a pattern for the words that stand for it, and a condition for the rows of the first."""

    first: str
    second: str
    test: str

    def pairs(
        self, sheet: Sheet, pattern: str | tuple[str, ...], kind: str | None = None
    ) -> list[tuple[Column, Column]]:
        """The two sides' columns with a name, in which `{side}` stands for the side."""
        patterns = [pattern] if isinstance(pattern, str) else pattern
        own, other = (sheet.called([each.replace("{side}", side) for each in patterns], kind) for side in self[:2])
        alike = ((a, b) for a in own for b in other if a is not b and (a.kind == "number") == (b.kind == "number"))
        return [(a, b) for a, b in alike if _rest(a, self.first) == _rest(b, self.second)]

    def choice(self, first: str, second: str) -> str:
        """A formula for one thing on the first side and another on the second; where that is unknown, neither."""
        if self.test.startswith(f"{SLOT} "):
            return f"CASE WHEN {self.test} THEN {first} ELSE {second} END"
        other = self.test.replace(" = ", " != ") if self.test.count(" = ") == 1 else f"NOT {self.test}"
        return f"CASE WHEN {self.test} THEN {first} WHEN {other} THEN {second} END"


def _rest(column: Column, side: str) -> list[str]:
    """A name without its side. Where words run together, as in `FTHG`, names are told apart by their patterns alone."""
    rest = v.compiled(side).sub("", column.words, count=1)
    return rest.split() if rest != column.words else []


def sides_in(sheet: Sheet) -> Iterator[Sides]:
    """The ways in which the rows may be on one of two sides, likeliest first."""
    if sheet.sides:
        yield from (
            sheet.sides,
            Sides(sheet.sides.second, sheet.sides.first, sheet.sides.test.replace(" IN ", " NOT IN ", 1)),
        )
    teams = [each for each in sheet if each.meaning == _RESPELLED] + _stated_teams(sheet)
    for pair in [*v.SIDES, *_unknown_sides(sheet, teams)]:
        for first, second in (pair, pair[::-1]):
            yield from (Sides(first, second, test) for test in _tests(sheet, teams, first, second))


def _stated_teams(sheet: Sheet) -> list[Column]:
    return [
        each for each in sheet.called([*v.TEAM_ID, *v.TEAM_NAME]) if not each.formula or each.meaning in _WORKED_OUT
    ]


def fixtures(sheet: Sheet) -> list[tuple[Column, Column]]:
    """The pairs of columns that name a game's two teams."""
    pairs = [pair for sides in (v.HOME, v.NUMBERED, ("a", "b")) for pair in Sides(*sides, "").pairs(sheet, v.SIDE_TEAM)]
    return [
        (one, other)
        for one, other in pairs
        if max(len(one.distinct), len(other.distinct)) > 2 and (one.kind == "text" or one.mentions("id"))
    ]


def derive_unstated_team(sheet: Sheet, players: Grouping) -> None:
    """Where only the fixtures name teams, the player's is the one that is no opponent, or that is in every game."""
    if sheet.is_wide or sheet.called([*v.TEAM_ID, *v.TEAM_NAME]):
        return
    for one, other in fixtures(sheet):
        meaning = _WORKED_OUT[one.mentions("id")]
        for rival in sheet.called(v.OPPONENT):
            if share((rival.lowered == one.lowered) != (rival.lowered == other.lowered)) > _MOSTLY:
                a, b = one.quoted, other.quoted
                sheet.derive(meaning, f"CASE {rival.quoted} WHEN {a} THEN {b} WHEN {b} THEN {a} END", one, other)
                return
        club = pl.concat([one.cells, other.cells]).drop_nulls().mode().sort()
        if len(club) == 1 and share((one.cells == club[0]) != (other.cells == club[0])) > 0.98:
            # The club's opponents may have rows too, and those players meet nobody else.
            others = pl.select(pl.when(one.cells == club[0]).then(other.cells).otherwise(one.cells)).to_series()
            if share(players.distinct(others) > 1) > 0.5:
                sheet.derive(meaning, literal(club[0]))
            return


def respell_teams(sheet: Sheet) -> None:
    """Add the team as the fixtures spell it. `BOS` is `Boston` if that is the one name in all of its games."""
    teams = [each for each in _stated_teams(sheet) if len(each.distinct) > 3]
    found = {
        (team, one, other): share((team.lowered == one.lowered) | (team.lowered == other.lowered))
        for team in teams
        for one, other in fixtures(sheet)
    }
    if not found or max(found.values()) == 1:
        return
    team, one, other = max(found, key=found.__getitem__)
    games = pl.DataFrame({"team": team.cells, "one": one.cells, "other": other.cells}).drop_nulls().unique()
    branches = []
    for (own,), rows in sorted(games.partition_by("team", as_dict=True).items()):
        (name, count), *rest = Counter([*rows["one"], *rows["other"]]).most_common(2)
        if name.lower() != own.lower() and count > _MOSTLY * rows.height and rest and rest[0][1] < count:
            branches.append(f"WHEN {literal(own)} THEN {literal(name)}")
    if 0 < len(branches) <= _MOST_RESPELLINGS:
        sheet.derive(_RESPELLED, f"CASE {team.quoted} {' '.join(branches)} ELSE {team.quoted} END", team)


def _tests(sheet: Sheet, teams: list[Column], first: str, second: str) -> Iterator[str]:
    """Conditions that may hold for the rows of the side called `first`."""
    # `team_a` is the away team beside `team_h`, and not beside `team_b`.
    opposed = sheet.called(v.SIDE_TEAM.replace("{side}", second))
    for named in sheet.called(v.SIDE_TEAM.replace("{side}", first)):
        if not opposed and len(min(named.words.split(), key=len)) == 1:
            continue
        for team in teams:
            if 0.1 < share(named.lowered == team.lowered) < _MOSTLY and len(named.distinct) > 1:
                yield f"{team.quoted} = {named.quoted}"
    named_sides = sheet.called([*v.SIDE, *v.TEAM_NAME, *v.TEAM_ID])
    for side in (each for each in sheet if 2 <= len(each.distinct) <= 3 and not each.formula):
        if side.kind in ("number", "outcome") and side.is_called(v.SIDE_FLAG.replace("{side}", first)):
            if side.kind == "number" and set(side.read("number").drop_nulls()) == {0, 1}:
                yield f"{side.quoted} = 1"
            yield from (f"{side.quoted} = 'y'" for _ in side.vocabulary & {"y"})
        cells = [
            sorted(filter(v.compiled(f"((team|side) )?({each})( side| team)?").fullmatch, side.vocabulary))
            for each in (first, second)
        ]
        if all(cells) and (side in named_sides or len(cells[0][0]) > 1):
            yield f"{side.quoted} = {literal(cells[0][0])}"
    for slot in sheet.called("player slot", "number") if first == "radiant" else ():
        yield f"{slot.quoted} < 128"


def _unknown_sides(sheet: Sheet, teams: list[Column]) -> Iterator[tuple[str, str]]:
    """Two columns of which just one is the player's team. The words in which their names differ are the sides."""
    known = v.compiled("|".join(side for pair in v.SIDES for side in pair))
    for team in teams:
        alike = [each for each in sheet if len(each.distinct) > 2 and 0.2 < share(each.cells == team.cells) < 0.8]
        for one, other in combinations(alike, 2):
            first, second = _own_words(one, other), _own_words(other, one)
            exclusive = share((one.cells == team.cells) != (other.cells == team.cells)) > _MOSTLY
            if exclusive and first and second and not (known.fullmatch(first) and known.fullmatch(second)):
                yield first, second


def _own_words(column: Column, other: Column) -> str:
    return " ".join(word for word in column.words.split() if word not in other.words.split())


def derive_own_side(sheet: Sheet) -> None:
    """Add the player's team and side as columns, where the rows only have them for both sides."""
    for sides in sides_in(sheet):
        for own, other in sides.pairs(sheet, v.SIDE_TEAM):
            is_id = own.kind == "number" or own.mentions("id")
            has_one = sheet.called(v.TEAM_ID) if is_id else sheet.called(v.TEAM_NAME, "text")
            lacking = not any(len(each.distinct) > 3 or each.formula for each in has_one)
            if lacking and len(own.distinct) > 2 and (own.kind == "text" or own.mentions(f"id|{v.TEAM}")):
                sheet.derive("team id" if is_id else "team name", sides.choice(own.quoted, other.quoted), own, other)
        labels = [side.partition("|")[0] for side in sides[:2]]
        if any(sides.first in pair for pair in v.PLAYING_SIDES) and not any(each.meaning == "side" for each in sheet):
            sheet.derive("side", sides.choice(*map(literal, labels)))
    if not sheet.sides or any(len(each.distinct) > 3 for each in sheet.called([*v.TEAM_ID, *v.TEAM_NAME])):
        return
    # Being on the winners' side is no advantage to learn, so those are always teams.
    if not sheet.sides_are_stated or (len(sheet.lineups[0]) > 2 and sheet.sides.first != v.WINNERS[0]):
        if not any(each.meaning == "side" for each in sheet):
            sheet.derive("side", sheet.sides.choice("'first'", "'second'"))
    else:
        names = ([sheet.columns[name].quoted for name in lineup] for lineup in sheet.lineups)
        teams = (" || ' / ' || ".join(each) if len(each) <= 2 else f"{each[0]} || ' and others'" for each in names)
        sheet.derive("team name", sheet.sides.choice(*teams))
