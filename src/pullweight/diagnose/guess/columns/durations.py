"""How long a game lasted, or how long each player was in it."""

from typing import NamedTuple

import numpy as np

from pullweight.core.arrays import Floats
from pullweight.diagnose.grouping import share
from pullweight.diagnose.guess import vocabulary as v
from pullweight.diagnose.guess.draft import Draft
from pullweight.diagnose.guess.sheet import Column, Sheet

_UNITS = {"set": "sets|sp", "quarter": "quarters|qtrs"}


class Duration(NamedTuple):
    formula: str
    values: Floats
    unit: str
    of_game: bool
    """Otherwise it is each player's own."""


def guess_duration(sheet: Sheet, draft: Draft) -> Duration | None:
    """Set `duration`, to the players' own time if they differ in it."""
    times = sheet.called([*v.TIME_PLAYED, *v.GAME_LENGTH], "number")
    found = [
        (column, duration)
        for column in [*times, *sheet.called(v.ROUNDS, "number")]
        if (duration := _duration(sheet, column, column in times))
    ]
    for column, duration in sorted(found, key=lambda each: each[1].of_game):
        own = f"each player's own {duration.unit}s; stats stay per game, as a cameo's rates are wild"
        why = f"in {duration.unit}s" if duration.of_game else own
        draft.write("duration", column.plain(duration.formula), why, column)
        return duration
    return None


def _duration(sheet: Sheet, column: Column, is_time: bool) -> Duration | None:
    positive = column.numbers[column.numbers > 0]
    if len(positive) < sheet.height / 2 or np.ptp(positive) == 0 or _is_time_of_day(column):
        return None
    usual = np.median(positive)
    if column.mentions("clock|remaining|left"):
        return None
    in_seconds = usual > 150 or column.mentions("s|secs?|seconds")
    divisor = 1 if not is_time else 60_000 if usual > 50_000 else 60 if in_seconds else 1
    if not is_time:
        unit = next((name for name, spelled in _UNITS.items() if column.mentions(spelled)), "round")
    else:
        unit = "share" if usual <= 1.5 or column.mentions("pct|percent(age)?|tog|ground") else "minute"
    of_game = bool(sheet.games and sheet.games.spread_within(column.numbers) < 0.05)
    of_game = of_game or any(map(column.is_called, v.GAME_LENGTH))
    if is_time and of_game and unit == "share":
        # No game lasts a minute: 0:45 is hours and minutes.
        return Duration(f"{column.quoted} * 60", column.numbers * 60, "minute", True)
    formula = f"{column.quoted} / {divisor}" if divisor > 1 else column.quoted
    return Duration(formula, column.numbers / divisor, unit, of_game)


def _is_time_of_day(column: Column) -> bool:
    return column.is_called("(game |match )?time") and share(column.cells.str.contains(r":\d[05]( ?[AaPp].*)?$")) > 0.9
