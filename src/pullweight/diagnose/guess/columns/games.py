"""Which rows make a game, and which side each is on."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from pullweight.diagnose.grouping import Grouping, share
from pullweight.diagnose.guess import vocabulary as v
from pullweight.diagnose.guess.columns.schedule import dates
from pullweight.diagnose.guess.draft import Draft
from pullweight.diagnose.guess.sheet import Column, Sheet
from pullweight.files.inputs import INPUT_NAME
from pullweight.profile.layout import INPUT_ROW

_MOST_FAULTS = 0.05
_MOST_PLAYERS = 120
_MOST_KEY_COLUMNS = 5


class _Key(NamedTuple):
    """Formulas that together may identify a game."""

    parts: tuple[str, ...]
    sources: tuple[Column, ...]
    why: str = ""

    @classmethod
    def of(cls, *columns: Column, why: str = "") -> "_Key":
        return cls(tuple(column.caseless for column in columns), columns, why)

    def plus(self, column: Column) -> "_Key":
        why = self.why or f"{self.sources[0].name} alone holds several games"
        return _Key((*self.parts, column.quoted), (*self.sources, column), why)

    @property
    def formula(self) -> str:
        return self.sources[0].name if len(self.sources) == 1 else " || ' ' || ".join(self.parts)


def guess_game(sheet: Sheet, draft: Draft, team: Column | None, has_places: bool) -> None:
    """Take the likeliest key under which no player repeats and, without places, no more than two teams meet."""
    if sheet.is_wide:
        _take(_key_of_lines(sheet), sheet, draft)
        return
    players = sheet.value(draft.formula("player"), "text")
    # Rows that are there twice, or have no player, say nothing against a key.
    unnumbered = [column.cells for column in sheet if len(column.distinct) < sheet.height]
    single = pl.DataFrame(unnumbered or [players]).hash_rows().is_first_distinct()
    single &= players.is_not_null()
    who = Grouping(players, *([team.lowered.fill_null("")] if team else [])).codes

    # One row a game is a log of one player, or else a row number.
    smallest = 1 if players.n_unique() < 3 or sheet.sampled else 2

    def faults(key: _Key) -> float:
        cells = sheet.value(key.formula, "text")
        games = Grouping(cells.filter(single))
        if not len(games.sizes) or games.usual_size > _MOST_PLAYERS * (1 + has_places) or games.usual_size < smallest:
            return math.inf
        repeated = games.sizes.sum() / games.distinct(who.filter(single)).sum() - 1
        crowded = share(games.distinct(team.lowered.filter(single)) > 2) if team and not has_places else 0
        # Rows without a game are left out, so a key that is made up must cover them all.
        return float(repeated + crowded + share(cells.is_null()) * (10 if key.why else 1))

    extras = [
        *sheet.called(v.GAME_OF_SERIES),
        *sheet.called(v.PERIOD),
        *dates(sheet),
        *sheet.called([*v.ROUND, *v.LEAGUE, v.EVENT]),
    ]
    for key in _keys(sheet, draft, team):
        least = faults(key)
        for extra in extras:
            if least > 0.002 and extra not in key.sources and (fewer := faults(key.plus(extra))) < least / 2:
                key, least = key.plus(extra), fewer
        if least < _MOST_FAULTS:
            _take(key, sheet, draft)
            return
    moments = [each for each in sheet.called(v.PART_OF_GAME) if len(each.distinct) > 1]
    repeated = [each for each in sheet.called(v.GAME[0])[:1] if Grouping(each.cells, players).usual_size > 1]
    if repeated or moments:
        sign = f"players have several for one {repeated[0].name!r}" if repeated else "each seems to be a part of a game"
        advice = "Sum them up, so that a row is one player's whole game, or set `game` in [columns]."
        draft.cannot_tell(f"what a row is: {sign}", [*moments, *sheet.called(v.ROUND)], advice)
        return
    draft.doubts.append(
        "Cannot tell which rows make a game. Scores work without `game` in [columns], but `rate` needs it."
    )


def _take(key: _Key, sheet: Sheet, draft: Draft) -> None:
    draft.write("game", key.formula, key.why, *key.sources)
    sheet.games = Grouping(sheet.value(key.formula, "text"))
    rest = [each.cells for each in key.sources if not any(map(each.is_called, v.GAME_OF_SERIES[:2]))]
    sheet.series = Grouping(*rest) if 0 < len(rest) < len(key.sources) else None


def _key_of_lines(sheet: Sheet) -> _Key:
    """In a wide file each line is a game. Columns are added to the key until it tells the lines apart."""
    lines = sheet.columns[INPUT_ROW]
    named = [*sheet.called(v.GAME), *dates(sheet), *(sheet.columns[lineup[0]] for lineup in sheet.lineups)]
    named += sheet.called([v.EVENT, *v.GAME_OF_SERIES, *v.ROUND, *v.PERIOD, *v.LEAGUE, v.GENDER])
    usable = [
        each for each in dict.fromkeys(named) if each.filled > 0.999 and lines.groups.agreement(each.cells, 1) == 1
    ]
    chosen: list[Column] = []
    while usable and len(chosen) < _MOST_KEY_COLUMNS:
        counts = [len(Grouping(*(each.cells for each in (*chosen, other))).sizes) for other in usable]
        chosen.append(usable.pop(counts.index(max(counts))))
        # An id may stand twice, for a game that was saved twice.
        if max(counts) >= len(lines.distinct) * (
            0.98 if len(chosen) == 1 and chosen[0].is_called(v.GAME[0]) else 0.9995
        ):
            return _Key.of(*sorted(chosen, key=named.index), why="there is no game id" if chosen[1:] else "")
    return _Key.of(lines, why="each line is one game")


def _keys(sheet: Sheet, draft: Draft, team: Column | None) -> Iterator[_Key]:
    for column in sheet.called(v.GAME):
        if column.name not in draft.used and len(column.distinct) > 1:
            yield _Key.of(column)
    why = "there is no game id"
    source = sheet.columns.get(INPUT_NAME)
    # A file for each team in each game is no file for each game.
    if source and (not team or len(team.vocabulary) == 1 or share(source.groups.distinct(team.lowered) == 2) > 0.9):
        yield _Key.of(source, why="each file or sheet is one game")
    opponents = sheet.called(v.OPPONENT)
    unnamed = _unnamed_keys(sheet, draft)
    if not team and not opponents:
        yield from unnamed
    for when in [*sorted(dates(sheet), key=lambda column: -len(column.distinct))[:1], *sheet.called(v.ROUND)]:
        for first, _ in (v.HOME, v.NUMBERED, ("a", "b")):
            for host in sheet.called(v.SIDE_TEAM.replace("{side}", first)):
                if (
                    len(host.distinct) > 2
                    and host.mentions("team|home|club")
                    and (host.kind == "text" or host.mentions("id"))
                ):
                    yield _Key.of(when, host, why=why)
        for own in [*sheet.called([*v.TEAM_NAME, *v.TEAM_ID]), team] if team else ():
            for other in opponents:
                if len(own.vocabulary & other.vocabulary) > len(own.vocabulary) / 2 and len(own.distinct) > 1:
                    a, b = own.quoted, other.quoted
                    pair = f"CASE WHEN LOWER({a}) < LOWER({b}) THEN {a} || ' v ' || {b} ELSE {b} || ' v ' || {a} END"
                    spellings = {*own.distinct, *other.distinct}
                    pair = f"LOWER({pair})" if len(own.vocabulary | other.vocabulary) < len(spellings) else pair
                    yield _Key((when.quoted, pair), (when, own, other), why)
        if opponents and (not team or len(team.distinct) == 1):
            yield _Key.of(when, opponents[0], why=why)
        if not opponents:
            yield _Key.of(when, why=why)
        if team:
            yield _Key.of(when, team, why=f"{why}, and nothing to match a team with its opponent")
    if opponents and (not team or len(team.distinct) == 1):
        yield _Key.of(opponents[0], why=why)
    yield from unnamed


def _unnamed_keys(sheet: Sheet, draft: Draft) -> Iterator[_Key]:
    for column in sheet:
        if column.name not in draft.used and 2 < len(column.distinct) == len(column.cells.rle()) <= sheet.height / 3:
            yield _Key.of(column, why="its rows stand together, with each player once")


def guess_side(sheet: Sheet, draft: Draft, team: Column | None) -> Column | None:
    """A column of two values (and perhaps `neutral`) that team-mates share and opponents do not."""
    assert sheet.games
    pairs = [f"({first})( side| team)?|({second})( side| team)?|neutral|n" for first, second in v.PLAYING_SIDES]
    unnamed = [
        column
        for column in sheet
        if len(column.distinct) == 2 and any(all(map(v.compiled(pair).fullmatch, column.vocabulary)) for pair in pairs)
    ]
    for column in sorted([*sheet.called(v.SIDE), *unnamed], key=lambda column: bool(column.formula)):
        if 2 <= len(column.vocabulary) <= 3 and sheet.per_team(column) is not False:
            opposed = sheet.games.distinct(team.lowered) > 1 if team else sheet.games.sizes > 0
            if not team or not opposed.any() or share(sheet.games.distinct(column.cells)[opposed] > 1) > 0.7:
                draft.take("side", column)
                return column
    return None
