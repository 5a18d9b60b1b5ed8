"""Rows that are not one player's whole game: team totals, breakdowns, and players who sat out."""

from collections.abc import Callable

import numpy as np
import polars as pl

from pullweight.core.arrays import Flags
from pullweight.core.errors import InputError
from pullweight.core.names import listed
from pullweight.diagnose.grouping import share
from pullweight.diagnose.guess import vocabulary as v
from pullweight.diagnose.guess.deeds import deed_in
from pullweight.diagnose.guess.draft import Draft, Entry
from pullweight.diagnose.guess.sheet import Column, Sheet, literal, literals

_DID_NOT_PLAY = "players who did not play"


def refuse_other_layouts(sheet: Sheet) -> None:
    """No profile can read a table whose rows do not stand on their own."""
    if (labels := sheet.called(v.STAT_LABEL, "text")) and sheet.called(v.STAT_VALUE[0], "number"):
        raise InputError(
            f"Each row holds one stat, named in {labels[0].name!r}, but no columns tell a player's games apart. "
            "Add the game, or sum the rows up so that a player has each stat once in each game."
        )
    shared = sheet.called([v.GAME[0], v.GAME[2], v.DATE[0], *v.TEAM_NAME, *v.OPPONENT, v.RESULT[0]])
    if merged := [column.name for column in shared if _heads_blocks(column)]:
        raise InputError(
            f"Only the first row of each game or team has a value in {listed(merged)}, as with merged cells. "
            "Unmerge them and fill the values down, so that every row has its own."
        )


def _heads_blocks(column: Column) -> bool:
    filled = column.cells.is_not_null().arg_true()
    gaps = filled.diff().drop_nulls()
    return len(filled) > 1 and filled[0] == 0 and gaps.is_between(2, 60).all() and column.filled > 1 / 60


def keep_players(sheet: Sheet, draft: Draft) -> None:
    """Leave out team totals, and the stand-in id of everyone who is anonymous."""
    who = [sheet.columns[name] for key in ("name", "player") if (name := draft.formula(key)) in sheet.columns]
    for column in [*who, *sheet.called(v.ROLE, "text")]:
        if totals := column.vocabulary & v.TOTAL_ROWS:
            _keep(sheet, draft, f"{_or_blank(column)} NOT IN {literals(totals)}", "team totals")
    for column in who[:1]:
        for team in sheet.called(v.TEAM_NAME, "text")[:1]:
            alike = sheet.columns[column.name].lowered == team.lowered
            if 0.02 < share(alike) < 0.5 and team.cells.filter(alike).n_unique() > len(team.distinct) / 2:
                _keep(sheet, draft, f"{_or_blank(column)} != {team.quoted}", "rows named after the team")
    if ids := sheet.columns.get(draft.formula("player")):
        counts = ids.lowered.drop_nulls().value_counts(sort=True, name="rows").head(2).rows()
        if len(counts) == 2 and counts[0][0] in v.NOBODY and counts[0][1] > 2 * counts[1][1]:
            _keep(sheet, draft, f"{ids.quoted} != {literal(counts[0][0])}", "anonymous players")


def keep_whole_games(sheet: Sheet, draft: Draft) -> None:
    """Where rows for `all` stand beside their breakdown, keep the maps of a match, but the sum of a map's halves."""
    for name in [column.name for column in sheet if len(column.distinct) <= 100 and column.kind == "text"]:
        column = sheet.columns[name]
        wholes = column.vocabulary & v.WHOLE
        if len(wholes) != 1 or len(column.vocabulary) < 2 or name in draft.used:
            continue
        (whole,) = wholes
        players = draft.players_in(sheet)
        is_whole = (column.lowered == whole).fill_null(False).to_numpy()
        has_parts, has_whole = players.sums(~is_whole) > 0, players.sums(is_whole) > 0
        if column.mentions("team|tm") or share(has_whole[has_parts]) < 0.9 or share(is_whole) > 0.6:
            continue
        # A result, or a map's name, that only the parts have shows that they are the games.
        marks = [each.cells.is_not_null().to_numpy() for each in sheet.called([*v.RESULT, *v.GAME_OF_SERIES[:2]])]
        of_parts = any(share(mark[is_whole]) < 0.1 and share(mark[~is_whole]) > 0.9 for mark in marks)
        if of_parts or any(map(column.is_called, v.GAME_OF_SERIES)):
            _keep(sheet, draft, f"{_or_blank(column)} != {literal(whole)}", "rows that sum up several games")
        else:
            _keep(sheet, draft, f"{column.quoted} = {literal(whole)}", f"the breakdown by {name}")
            draft.used.add(name)


def keep_those_with_time(sheet: Sheet, draft: Draft) -> None:
    """Leave out those who have no time played, if they have next to no figures either."""
    times = sheet.called([*v.TIME_PLAYED, *v.ROUNDS], "number")
    idle = _test_for_idle(_own_figures(sheet, draft)) if times else None
    for column in times:
        blank, zero = np.isnan(column.numbers), column.numbers == 0
        if idle and (idle(blank) or idle(zero)):
            time = column.quoted if idle(blank) or not blank.any() else f"COALESCE({column.quoted}, 1)"
            _keep(sheet, draft, f"{time} > 0", _DID_NOT_PLAY)
            return


def keep_those_who_played(sheet: Sheet, draft: Draft) -> None:
    """By time played if there is any, else by a flag, else by a row's having no figures at all."""
    keep_those_with_time(sheet, draft)
    if _DID_NOT_PLAY in draft.settings.get("keep", Entry("")).why or not (own := _own_figures(sheet, draft)):
        return
    idle = _test_for_idle(own)
    for pattern, absent in ((v.ABSENT, 1), (v.PRESENT, 0)):
        for column in sheet.called(pattern, "number"):
            if idle(column.numbers == absent):
                _keep(sheet, draft, f"COALESCE({column.quoted}, {1 - absent}) != {absent}", _DID_NOT_PLAY)
                return
    empty = np.mean([np.isnan(column.numbers) for column in own], axis=0) > 0.7
    for column in sorted(own, key=lambda each: not deed_in(each.words)) if idle(empty) else ():
        present = column.numbers >= 0
        if not (present & empty).any() and share(present[~empty]) > 0.998:
            _keep(sheet, draft, f"{column.quoted} >= 0", _DID_NOT_PLAY)
            return


def _own_figures(sheet: Sheet, draft: Draft) -> list[Column]:
    figures = [each for each in sheet if each.kind == "number" and each.name not in draft.used | draft.context]
    return [
        each for each in figures if not each.mentions(f"{v.IDENTIFIER}|{v.CIRCUMSTANCE}") and not sheet.per_team(each)
    ]


def _test_for_idle(figures: list[Column]) -> Callable[[Flags], bool]:
    """Whether some rows have far fewer figures than the others."""
    activity = np.mean([np.nan_to_num(column.numbers) != 0 for column in figures] or [[0]], axis=0)
    return lambda rows: bool(
        figures and 0 < share(rows) < 0.98 and activity[rows].mean() < 0.5 * activity[~rows].mean()
    )


def _or_blank(column: Column) -> str:
    return column.quoted if column.filled == 1 else f"COALESCE({column.quoted}, '')"


def _keep(sheet: Sheet, draft: Draft, condition: str, why: str) -> None:
    rows: pl.Series = sheet.value(condition, "condition").fill_null(False)
    if rows.any():
        draft.keep(condition, why)
        sheet.keep(rows)
