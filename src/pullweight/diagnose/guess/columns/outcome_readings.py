"""The ways to read who won: from a result, a winner's name, two scores, or what the players scored."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pullweight.diagnose.grouping import pearson, share
from pullweight.diagnose.guess import vocabulary as v
from pullweight.diagnose.guess.columns.sides import Sides, fixtures, sides_in
from pullweight.diagnose.guess.deeds import deed_in
from pullweight.diagnose.guess.draft import Draft
from pullweight.diagnose.guess.sheet import Column, Sheet, literal, literals

_MOSTLY = 0.9
# After a score: `OT`, or the score at half time in brackets.
_REMARK = r"( *[(A-Za-z].*)"
_FIRST_WORDS = {"1": {"w", "win", "won"}, "0": {"l", "loss", "lost"}, "0.5": {"draw", "drawn", "drew", "tie", "tied"}}
_OTHER_CONTEST = "toss|pistol|opp(onent)?|face off|duels?|tackles?|aerials?|game winning|goals?"


class Reading(NamedTuple):
    formula: str
    why: str
    sources: tuple[Column, ...]
    doubtful: bool = False


def results(sheet: Sheet) -> Iterator[Column]:
    """The columns that hold wins and losses as they are."""
    # Y and N can be read as an outcome too, but could be the answer to anything.
    spelled = [each for each in sheet if each.kind == "outcome" and any(cell[0] in "wv" for cell in each.vocabulary)]
    named = [each for each in sheet.called(v.RESULT) if each.kind in ("number", "outcome")]
    for column in dict.fromkeys(named + spelled):
        possible = not column.mentions(_OTHER_CONTEST) and column.reads_as("outcome")
        if possible and set(column.read("outcome").unique().drop_nulls()) <= {0, 0.5, 1}:
            yield column


def readings(sheet: Sheet, draft: Draft) -> Iterator[Reading]:
    sided = [v.SIDE_WIN.replace("{side}", side) for pair in v.SIDES[:-1] for side in pair]
    for column in results(sheet):
        if not any(map(column.is_called, sided)):
            yield Reading(column.name, "", (column,))
    for column in sheet.called(v.DEFEAT, "number"):
        if np.nanmax(column.numbers) == 1:
            yield Reading(f"1 - {column.quoted}", "the opposite of a loss", (column,))
    yield from _from_winner(sheet, draft)
    yield from _from_sides(sheet)
    yield from _from_scores(sheet)
    yield from _from_reports(sheet)
    yield from _from_codes(sheet)
    if len(sheet.opponents()[0]):
        yield from _from_players(sheet)
    elif sheet.teams and sheet.teams.usual_size >= 5:
        for column in sheet.called(v.PLUS_MINUS, "number"):
            formula = f"(1 + SIGN(TEAM_SUM(COALESCE({column.quoted}, 0)))) / 2"
            yield Reading(formula, f"a win where the team's {column.name} adds up to more than 0", (), True)


def _higher(own: str, other: str) -> str:
    return f"CASE SIGN({own} - {other}) WHEN 1 THEN 1 WHEN 0 THEN 0.5 WHEN -1 THEN 0 END"


def _from_winner(sheet: Sheet, draft: Draft) -> Iterator[Reading]:
    """A column that names the winning team or side."""
    teams = [*sheet.called([*v.TEAM_ID, *v.TEAM_NAME, *v.SIDE])]
    teams += [sheet.columns[name] for key in ("team", "side") if (name := draft.formula(key)) in sheet.columns]
    for report in sheet.called(v.RESULT, "text"):
        for verb in (" won", " beat ", " def"):
            if share(report.cells.str.contains(verb, literal=True)) > 0.5:
                sheet.derive("winner", f"SPLIT_PART({report.quoted}, '{verb}', 1)")
    for winner in sheet.called(v.RESULT):
        if winner.mentions(_OTHER_CONTEST) or not sheet.per_game(winner):
            continue
        for team, named in (dict.fromkeys(teams, 1) | dict.fromkeys(sheet.called(v.OPPONENT), 0)).items():
            if 0.1 < share(winner.lowered == team.lowered) < _MOSTLY:
                branches = [*_without_strangers(sheet, team), f"WHEN {winner.quoted} = {team.quoted} THEN {named}"]
                for cells, result in ((v.DRAWN, "0.5"), (v.UNDECIDED, "NULL")):
                    if found := (winner.vocabulary & cells) - team.vocabulary:
                        branches.append(f"WHEN {winner.quoted} IN {literals(found)} THEN {result}")
                formula = f"CASE {' '.join(branches)} WHEN {winner.quoted} != {team.quoted} THEN {1 - named} END"
                yield Reading(formula, "the winner is named", (winner,))


def _without_strangers(sheet: Sheet, team: Column) -> Iterator[str]:
    """A player's present club need not have been in their earlier games, and then it did not lose them."""
    for one, other in fixtures(sheet):
        if 0 < share((team.lowered != one.lowered) & (team.lowered != other.lowered)) < 0.5:
            yield f"WHEN {team.quoted} != {one.quoted} AND {team.quoted} != {other.quoted} THEN NULL"


def _from_sides(sheet: Sheet) -> Iterator[Reading]:
    """A result or scores that are given for home and away, or the like."""
    for sides in sides_in(sheet):
        if sides.first == v.WINNERS[0] and (sheet.is_wide or not fixtures(sheet)):
            yield Reading(sides.test, "the winners and the losers have columns of their own", ())
        for win in sheet.called(v.SIDE_WIN.replace("{side}", sides.first), "number"):
            formula = sides.choice(win.quoted, f"1 - {win.quoted}")
            yield Reading(formula, f"from {win.name} and the player's side", (win,))
        leads = list(_winning_sides(sheet, sides.first, sides.second))
        named = sides.pairs(sheet, v.SIDE_SCORE, "number")
        scores = [*named, *_scores_by_value(sheet, sides), *_scores_by_place(sheet, sides)]
        leads += [(f"{a.quoted} - {b.quoted}", (a, b)) for a, b in scores]
        if sides.first in (v.HOME[0], v.NUMBERED[0]) and (len(sheet.opponents()[0]) or fixtures(sheet)):
            leads += [(" - ".join(halves), (line,)) for line, halves in _scorelines(sheet)]
        for lead, sources in leads:
            formula = f"(1 + SIGN({lead}) * {sides.choice('1', '-1')}) / 2"
            yield Reading(formula, "the side with the higher score wins", sources)


def _scores_by_value(sheet: Sheet, sides: Sides) -> Iterator[tuple[Column, Column]]:
    """Whatever they are called, a figure for each side is the score if the players' goals mostly add up to it."""
    for scored in _scoring(sheet)[:1] if sheet.teams else ():
        total = sheet.numbers(f"TEAM_SUM(COALESCE({scored.quoted}, 0))")
        for one, other in sides.pairs(sheet, r".*\b({side})\b.*", "number"):
            if share((sheet.numbers(sides.choice(one.quoted, other.quoted)) == total)[total > 0]) > 0.7:
                yield one, other


def _scores_by_place(sheet: Sheet, sides: Sides) -> Iterator[tuple[Column, Column]]:
    """Scores that only their place shows: `Home` beside `Home team`, and each `PTS` in `Visitor, PTS, Home, PTS`."""
    for bare in sides.pairs(sheet, "({side})( final| total)?", "number") if fixtures(sheet) and sheet.games else ():
        if all(sheet.per_game(each) and len(each.words) > 1 and len(each.distinct) > 2 for each in bare):
            yield bare
    following = dict(pairwise(sheet))
    for teams in sides.pairs(sheet, v.SIDE_TEAM, "text"):
        after = [each for team in teams if (each := following.get(team)) and each.kind == "number"]
        if len(after) == 2 and all(each.mentions(v.ANY_SCORE) and sheet.per_game(each) for each in after):
            yield after[0], after[1]


def _winning_sides(sheet: Sheet, first: str, second: str) -> Iterator[tuple[str, tuple[Column, ...]]]:
    """Results such as H, D and A, each with a formula for the lead of the side called `first`."""
    for column in sheet.called(v.RESULT):
        leads = dict.fromkeys(column.vocabulary & v.DRAWN, 0)
        for side, lead in ((first, 1), (second, -1)):
            leads |= dict.fromkeys(
                filter(v.compiled(f"(team )?({side})( team)?( win)?").fullmatch, column.vocabulary), lead
            )
        if leads.keys() == column.vocabulary and {1, -1} <= set(leads.values()) and sheet.per_game(column):
            branches = " ".join(f"WHEN {literal(cell)} THEN {leads[cell]}" for cell in sorted(leads))
            yield f"CASE {column.quoted} {branches} END", (column,)


def _scorelines(sheet: Sheet) -> list[tuple[Column, tuple[str, str]]]:
    """Columns of scores such as 3-1, each with the formulas for its two halves."""
    found = []
    for column in sheet.called(v.SCORELINE):
        for dash in "-:\N{EN DASH}":
            if share(column.cells.str.contains(rf"^\d+ ?{dash} ?\d+{_REMARK}?$")) > _MOSTLY:
                remarked = column.distinct.str.contains(rf"\d{_REMARK}$").any()
                line = f"REGEXP_REPLACE({column.quoted}, '{_REMARK}$', '')" if remarked else column.quoted
                own, other = (f"SPLIT_PART({line}, '{dash}', {half})" for half in (1, 2))
                found.append((column, (own, other)))
    return found


def _from_scores(sheet: Sheet) -> Iterator[Reading]:
    """The team's score beside the opponent's."""
    why = "the higher score wins"
    others = sheet.called(v.OTHER_SCORE, "number")
    for own in [*sheet.called(v.OWN_SCORE, "number"), *_clubs_score(sheet, others)]:
        # Points are compared with points, and goals with goals.
        for other in sorted(others, key=lambda each: set(each.words.split()).isdisjoint(own.words.split())):
            alike = sheet.teams or sheet.per_game(own) == sheet.per_game(other)
            if alike and sheet.per_team(own) is not False and sheet.per_team(other) is not False:
                yield Reading(_higher(own.quoted, other.quoted), why, (own, other))
    for column, halves in _scorelines(sheet):
        yield Reading(_higher(*halves), f"read from {column.name}, with the player's own team first", (column,), True)
    for column in sheet.called("(team |final )?(margin|(point|goal|score)s? diff(erence|erential)?)", "number"):
        yield Reading(f"(1 + SIGN({column.quoted})) / 2", "a positive margin wins", (column,))
    for column in sheet.called(v.RESULT[0], "number"):
        codes = set(np.unique(column.numbers[~np.isnan(column.numbers)]))
        if codes <= {-1, 0, 1}:
            yield Reading(f"(1 + {column.quoted}) / 2", "1 is a win and -1 a loss", (column,))
        elif codes in ({0, 1, 3}, {0, 3}):
            yield Reading(
                f"CASE {column.quoted} WHEN 3 THEN 1 WHEN 1 THEN 0.5 WHEN 0 THEN 0 END", "3 is a win", (column,)
            )
    for column in sheet.called("(team )?(placement|place|finish|rank)", "number"):
        if sheet.per_team(column) and set(np.unique(column.numbers)[:3]) == {1, 2}:
            yield Reading(f"{column.quoted} = 1", f"a win for first place in {column.name}", (column,))


def _clubs_score(sheet: Sheet, others: list[Column]) -> list[Column]:
    """A club names its own score after itself: `Reds score` beside `Opponent score`, or `Reds` just before that."""
    figures = [each for each in sheet if each.kind == "number"]
    for other in (each for each in others if sheet.games and each.mentions(v.OF_AN_OPPONENT) and sheet.per_game(each)):
        at, noun = figures.index(other), other.words.split()[-1]
        named = [each for each in figures if each.words.endswith(f" {noun}") and not each.mentions(v.OF_ONE_SIDE)]
        unfit = f"{v.IDENTIFIER}|{v.CIRCUMSTANCE}|{v.STANDING}|{v.OF_ONE_SIDE}"
        before = [each for each in figures[max(at - 1, 0) : at] if not (each.mentions(unfit) or deed_in(each.words))]
        found = [each for each in named or before if sheet.per_game(each)]
        if len(found) == 1 and 1 / 3 < np.nanmean(found[0].numbers) / (np.nanmean(other.numbers) or np.nan) < 3:
            return found
    return []


def _from_reports(sheet: Sheet) -> Iterator[Reading]:
    """Results such as `Won on penalties`. Where the first word does not tell, as in `No result`, there is none."""
    for column in sheet.called(v.RESULT[0], "text"):
        first = set(column.lowered.str.split(" ").list.first())
        if first & _FIRST_WORDS["1"] and first & _FIRST_WORDS["0"]:
            meanings = [(word, result) for result, words in _FIRST_WORDS.items() for word in sorted(words & first)]
            branches = " ".join(f"WHEN '{word}' THEN {result}" for word, result in meanings)
            yield Reading(f"CASE SPLIT_PART({column.quoted}, ' ', 1) {branches} END", "by its first word", (column,))


def _from_codes(sheet: Sheet) -> Iterator[Reading]:
    """A result in codes or in another language. The winners are those with the better figures."""
    figures = [each for each in sheet if each.kind == "number" and not sheet.per_team(each)]
    figures = [each for each in figures if not each.mentions(f"{v.IDENTIFIER}|{v.CIRCUMSTANCE}|{v.STANDING}")]
    figures = [each for each in figures if (deed := deed_in(each.words)) and deed.good] or figures
    for column in sheet.called(v.RESULT):
        if 2 <= len(column.vocabulary) <= 3 and not column.mentions(_OTHER_CONTEST) and figures:
            rows = {code: (column.lowered == code).cast(float).to_numpy() for code in sorted(column.vocabulary)}
            merit = {code: np.nansum([pearson(rows[code], each.numbers) for each in figures]) for code in rows}
            loss, *draw, win = sorted(merit, key=merit.__getitem__)
            meanings = {win: "1", **dict.fromkeys(draw, "0.5"), loss: "0"}
            branches = " ".join(f"WHEN {literal(code)} THEN {result}" for code, result in meanings.items())
            why = f"a win where {column.name} is {win!r}, since those rows have the better figures"
            yield Reading(f"CASE {column.quoted} {branches} END", why, (column,), True)


def _from_players(sheet: Sheet) -> Iterator[Reading]:
    """With both teams' rows at hand, their figures can be compared."""
    for column in sheet.called(v.OWN_SCORE, "number"):
        if sheet.per_team(column) or (sheet.teams and sheet.teams.usual_size == 1):
            other = f"OPPONENTS_SUM({column.quoted}) / OPPONENTS_SUM(1)"
            yield Reading(_higher(column.quoted, other), f"the higher {column.name} wins", (column,))
    # Of a score that is given by periods, the whole is the largest.
    scores = [each for each in sheet if each.mentions("score") and each.kind == "number" and sheet.per_team(each)]
    for column in sorted(scores, key=lambda each: -np.nanmean(each.numbers))[:1]:
        if not column.mentions(v.OF_AN_OPPONENT):
            other = f"OPPONENTS_SUM({column.quoted}) / OPPONENTS_SUM(1)"
            yield Reading(_higher(column.quoted, other), f"a win for the higher {column.name}", (column,), True)
    for column in [*_scoring(sheet), *sheet.called(v.PLUS_MINUS, "number")]:
        if not sheet.per_team(column):
            each = column.quoted if not np.isnan(column.numbers).any() else f"COALESCE({column.quoted}, 0)"
            why = f"a win for the team whose players have more {column.name}"
            yield Reading(_higher(f"TEAM_SUM({each})", f"OPPONENTS_SUM({each})"), why, (), True)


def _scoring(sheet: Sheet) -> list[Column]:
    """What players score. Points beat goals where some goals count double, but not where assists are points too."""
    found = [each for each in sheet.called(v.SCORING, "number") if not (each.numbers < 0).any()]
    goals, points = (next((each for each in found if each.is_called(name)), None) for name in v.SCORING[:2])
    if goals and points:
        extra = points.numbers - goals.numbers
        if not (extra < 0).any() and share(extra[goals.numbers == 0] > 0) < 0.01:
            return [points, *found]
    return found
