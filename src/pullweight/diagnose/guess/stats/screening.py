"""Columns that cannot be a player's stat, and why."""

import re

import numpy as np
import polars as pl

from pullweight.core.arrays import Floats
from pullweight.diagnose.grouping import share
from pullweight.diagnose.guess import vocabulary as v
from pullweight.diagnose.guess.columns.setting import Setting
from pullweight.diagnose.guess.deeds import deed_in
from pullweight.diagnose.guess.sheet import Column, Sheet
from pullweight.diagnose.leaks import GIVES_RESULT_AWAY, named_like_a_leak

_LARGEST = 1e12
_UNIX_SECONDS = (5e8, 4e9)
_EXPOSURE = (
    *v.GAME_LENGTH,
    *v.TIME_PLAYED,
    *v.ROUNDS,
    v.GAMES[0],
    "90 s|ip( outs)?|inn outs|innings pitched|bfp?|batters faced|overs( bowled)?|balls bowled",
    "stint( .*)?|.* (toi|time on ice)|shifts|shft|.* played|(num )?lives|(live|alive) time|time alive"
    "|(.* )?(games|matches|appearances|caps|jogos|partidos|snaps)",
)
_TIME = "minutes|mins|toi|minutos|minuten"


def objection(sheet: Sheet, column: Column, setting: Setting) -> str | None:
    """Why a column is no stat, judged by itself; None if it may be one."""
    if column.kind != "number":
        return "not numbers"
    values, players, totals, deed = column.numbers, setting.players, bool(setting.totals), deed_in(column.words)
    known = values[~np.isnan(values)]
    if not len(known) or np.ptp(known) == 0:
        return "empty, or the same in every row"
    if (
        column.mentions(v.IDENTIFIER)
        or np.abs(known).max() > _LARGEST
        or _counts_rows(known)
        or any(map(column.is_called, (*v.CHARACTER, v.PERSON)))
    ):
        return "ids, shirt numbers and row numbers"
    if _UNIX_SECONDS[0] < np.median(known) < _UNIX_SECONDS[1] and known.std() < known.mean() / 4:
        return "circumstances, not play"
    if named_like_a_leak(column.name, totals) or (totals and column.is_called(v.WIN_RATE[0])):
        return GIVES_RESULT_AWAY
    if sheet.games and sheet.games.shares(column.cells) and len(sheet.opponents()[0]):
        return "the same for everyone in a game"
    of_team = sheet.per_team(column)
    if of_team:
        return "the team's figure and not the player's, which can give the result away"
    if column.mentions(v.TEAM_FIGURE) and not column.mentions("share|pct|percent(age)?|participation"):
        return "named as a team's figure"
    if any(map(column.is_called, _EXPOSURE)) or (column.mentions(_TIME) and not (deed or column.mentions(v.RATE))):
        return "how long someone played, not how well"
    if column.mentions(v.STANDING):
        return "a rank or standing, which follows from results"
    if (
        column.mentions(v.CIRCUMSTANCE)
        or column.is_called(f"{v.PRESENT}|{v.ABSENT}")
        or column.vocabulary <= {"true", "false", "yes", "no"}
    ):
        return "circumstances, not play"
    if not totals and players.usual_size >= 3 and players.shares(column.cells):
        return "the same in all of a player's games"
    if sheet.games and column.is_called(v.SEASON_SO_FAR) and players.spread_within(values) < 0.5:
        return "the season's figure so far, not the game's"
    if not totals and _steadiness(values, setting) < (0.4 if deed else 0.6):
        return "a running figure, which hardly changes from one game to the next"
    if totals and column.mentions(v.RECORD):
        return "a record, which does not add up over games"
    return None


def _steadiness(values: Floats, setting: Setting) -> float:
    """The change to a player's next game, over that to any other of theirs. It is about 1 for what is played anew."""
    values = np.where(values == 0, np.nan, values)
    near, far = (
        np.abs(values[first] - values[second]) for first, second in (setting.successive, setting.players.pairs)
    )
    near, far = near[~np.isnan(near)], far[~np.isnan(far)]
    return float(near.mean() / far.mean()) if min(len(near), len(far)) >= 100 and far.any() else 1.0


def parts(sheet: Sheet, column: Column) -> list[Column]:
    """The figures in a column of cells such as 10/2/5 under `K/D/A`, 5-12 for made and attempted, or 24 (9)."""
    if column.kind == "number" or column.mentions(f"{v.IDENTIFIER}|{v.CIRCUMSTANCE}|score|result|record|date"):
        return []
    if len(column.distinct) and column.distinct.str.contains(r"^(\d+( ?\(\d+\))?|-+)$").all():
        formula = f"SPLIT_PART({column.quoted}, '(', 1)"
        name = column.name.partition("(")[0].strip() or column.name
        return [Column(name, sheet.value(formula, "number").cast(pl.String), formula)]
    # What is in brackets follows from the rest: `12-9 (+3)`, or `5/8 (63%)`.
    whole = f"SPLIT_PART({column.quoted}, '(', 1)" if column.distinct.str.ends_with(")").any() else column.quoted
    title = re.sub(r"(?<=\w)\s*\(.*\)$", "", column.name)
    for mark in ("-", "/", "of"):
        if share(column.cells.str.contains(rf"^\d+( ?{mark} ?\d+){{1,2}}( ?\(.*\))?$")) < 0.7:
            continue
        formulas = [f"SPLIT_PART({whole}, '{mark}', {position})" for position in (1, 2, 3)]
        figures = [sheet.value(formula, "number") for formula in formulas]
        names = list(column.name) if column.words in ("kda", "kad", "kd") else re.split("[-/]", title)
        if not figures[2].count() and (figures[0] <= figures[1]).all():
            stem = re.sub(r"(?i)(made|(?<=[a-z]{2})m)$", "", names[0].strip())
            names = [f"{stem} made", f"{stem} attempted"]
        if len(names) == (3 if figures[2].count() else 2):
            return [
                Column(name.strip(), each.cast(pl.String), formula)
                for name, each, formula in zip(names, figures, formulas, strict=False)
            ]
    return []


def save_share(sheet: Sheet, columns: list[Column]) -> tuple[Column, Column] | None:
    """Saves over shots faced, and the column that gives those. Saves alone favour the keeper of a poor team."""
    saves, faced, conceded = (
        next((each for each in sheet.called(name, "number") if each in columns and not sheet.per_team(each)), None)
        for name in (v.SAVES, v.SHOTS_FACED, v.CONCEDED)
    )
    other = faced or conceded
    if not (saves and other) or sheet.called(v.SAVE_SHARE) or (faced and (saves.numbers > faced.numbers).any()):
        return None
    shots = other.quoted if faced else f"({saves.quoted} + COALESCE({other.quoted}, 0))"
    formula = f"CASE WHEN {saves.quoted} > 0 THEN {saves.quoted} / {shots} END"
    return Column("save share", sheet.value(formula, "number").cast(pl.String), formula), other


def with_zeros(sheet: Sheet, columns: list[Column]) -> list[Column]:
    """A tally in which nobody ever wrote 0, though 1 is common, has its zeros left blank. So have those beside it."""
    tallies = [
        each
        for each in columns
        if each.kind == "number" and 0 < each.filled < 1 and each.distinct.str.contains(r"^[1-9][0-9]*(\.0)?$").all()
        if not (sheet.per_team(each) and len(each.distinct) > 1)
    ]
    ones = {each: share(each.numbers[~np.isnan(each.numbers)] == 1) for each in tallies}
    blank = [each for each in tallies if each.filled < 0.95 and ones[each] >= 0.1]
    blank = [each for each in tallies if ones[each]] if len(blank) >= 3 else blank
    return [
        Column(each.name, each.cells.fill_null("0"), f"COALESCE({each.quoted}, 0)", each.meaning)
        if each in blank
        else each
        for each in columns
    ]


def stray_text(column: Column) -> str | None:
    """A cell that keeps a column of numbers from being read as one."""
    if column.kind != "text":
        return None
    numeric = column.cells.cast(pl.Float64, strict=False).is_not_null()
    if share(numeric.filter(column.cells.is_not_null())) < 0.8:
        return None
    suspects = column.cells.filter(~numeric).drop_nulls().unique(maintain_order=True).head(20)
    return next((cell for cell in suspects if Column("", pl.Series([cell])).kind != "number"), None)


def _counts_rows(values: Floats) -> bool:
    return len(values) >= 10 and share(np.diff(values) == 1) > 0.8
