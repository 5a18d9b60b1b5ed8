"""When and where games were played: date, period, league and series."""

from collections.abc import Iterator

import numpy as np

from pullweight.diagnose.grouping import Grouping
from pullweight.diagnose.guess import vocabulary as v
from pullweight.diagnose.guess.draft import Draft
from pullweight.diagnose.guess.sheet import Column, Sheet

_MOST_LEAGUES = 100
_MOST_SERIES_GAMES = 9
# Two seasons, or most of them.
_SEASONS_DAYS = 400


def dates(sheet: Sheet) -> list[Column]:
    """The columns that may say when a game was played."""
    named = [each for each in sheet.called(v.DATE) if each.kind == "date" or _counts_time(each)]
    found = dict.fromkeys([*named, *(each for each in sheet if each.kind == "date")])
    return [each for each in found if not each.mentions(v.NOT_THE_GAMES_DATE)]


def _counts_time(column: Column) -> bool:
    """Day 1, 2 and 3 of an event are no dates, and nor are seconds played."""
    return column.reads_as("date") and (column.kind != "number" or bool(np.nanmedian(column.numbers) > 20_000))


def guess_schedule(sheet: Sheet, draft: Draft, players: Grouping) -> None:
    """Set `date`, `period`, `league` and `series`."""

    def varying(columns: list[Column]) -> Iterator[Column]:
        return (each for each in columns if len(each.distinct) > 1 and each.filled > 0.5 and sheet.per_game(each))

    # A few seasons with dates are enough to rate.
    for column in (each for each in dates(sheet) if len(each.distinct) > 1 and each.filled > 0.2):
        if column.reads_as("date") and sheet.per_game(column):
            draft.take("date", column)
            break
        if sheet.per_game(column):
            draft.doubts.append(
                f"The dates in {column.name!r} can be read in more than one way. Write them as 2024-01-31."
            )
    draft.take("period", next(varying(sheet.called(v.PERIOD)), None))
    if "period" not in draft.columns and (date := sheet.columns.get(draft.formula("date"))):
        _guess_seasons(date, sheet, draft)
    for column in varying(sheet.called(v.LEAGUE)):
        if len(column.distinct) <= _MOST_LEAGUES and players.agreement(column.cells, 1) > 0.7:
            draft.take("league", column, "players are ranked within each league")
            break
    for column in varying(sheet.called(v.SERIES)) if sheet.games else ():
        assert sheet.games
        games = Grouping(column.cells).distinct(sheet.games.codes)
        # An id that recurs from one event to the next still names a series.
        # `A v B` recurs too, but for another meeting.
        together = len(column.cells.rle()) < 1.2 * len(column.distinct) and np.median(games) <= _MOST_SERIES_GAMES
        if games.mean() > 1.2 and (column.mentions("id") or column.kind == "number" or together):
            draft.take("series", column)
            sheet.series = column.groups
            break


def _guess_seasons(date: Column, sheet: Sheet, draft: Draft) -> None:
    """Seasons are calendar years, unless play runs over the new year: then they start after the quietest month."""
    days = date.read("date").drop_nulls().dt.date().sort()
    if (days[-1 - len(days) // 50] - days[len(days) // 50]).days < _SEASONS_DAYS:
        return
    rows = np.bincount(days.dt.month().to_numpy() - 1, minlength=12)
    quiet = rows <= rows.min() + 0.01 * len(days)
    has_break = rows.min() < 0.03 * len(days) and not (quiet[0] or quiet[-1])
    # The months before a season are quiet too, but a late finish must not spill into the next.
    start = 2 + int(np.flatnonzero(quiet)[-1]) if has_break else 1
    season = sheet.derive("season", f"SEASON({date.quoted}, {start})")
    draft.take("period", season, "" if start == 1 else f"seasons start in month {start}")
