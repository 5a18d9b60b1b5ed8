"""Games among any number of teams or players, whose result is a finishing place."""

import numpy as np
import polars as pl

from pullweight.core.arrays import Floats
from pullweight.diagnose.grouping import Grouping, share
from pullweight.diagnose.guess import vocabulary as v
from pullweight.diagnose.guess.draft import Draft
from pullweight.diagnose.guess.sheet import Column, Sheet

_MOST_PLACES = 200


def place_columns(sheet: Sheet, has_result: bool) -> list[Column]:
    """A `rank` or a `position` may be something else, and is one only where there is no other result."""
    named = sheet.called(v.PLACE[:1] if has_result else v.PLACE)
    return [each for each in named if share(~np.isnan(places := _places(each))) > 0.6 and _runs_from_one(places)]


def _places(column: Column) -> Floats:
    return column.cells.str.extract(r"^\D{0,2}(\d+)(?:\.0)?(?:\D{0,2}$|[-/ ])").cast(pl.Float64).to_numpy()


def _runs_from_one(places: Floats) -> bool:
    return bool(np.nanmin(places) == 1 and 2 < np.nanmax(places) <= _MOST_PLACES)


def guess_place(sheet: Sheet, draft: Draft, columns: list[Column]) -> Floats | None:
    """Set `place`. Returns about the share of their rivals that each row beat."""
    for column in columns:
        places = _places(column)
        if sheet.games and np.median(sheet.games.distinct(column.cells)) > 2:
            firsts = Grouping(sheet.games.codes.set(pl.Series(places != 1), None))
            if len(firsts.sizes) < 0.5 * len(sheet.games.sizes) or _is_shared_by_rivals(sheet, column):
                continue
            if sheet.per_team(column) is False:
                # Drivers of one stable race each other.
                sheet.teams = None
                for key in ("team", "team_name", "side"):
                    draft.columns.pop(key, None)
            if not sheet.teams and firsts.usual_size > 1:
                draft.write("team", f"'#' || {column.quoted}", "those who share a place are one team")
                sheet.teams = Grouping(sheet.games.codes, column.cells)
        elif column.is_called(v.PLACE[0]) and sheet.per_game(column):
            counted = next(
                (each for each in sheet.called(v.ENTRANTS, "number") if not (each.numbers < places).any()), None
            )
            most = f"{np.nanmax(places):.0f}"
            draft.write("entrants", counted.name if counted else most, "the teams in a game", *filter(None, [counted]))
            if not counted:
                draft.doubts.append(
                    f"Each game is taken to have {most} teams, as that is the worst place. Check `entrants`."
                )
        else:
            continue
        draft.take("place", column, "1 is the winner")
        return 1 - (places - 1) / (np.nanmax(places) - 1)
    return None


def _is_shared_by_rivals(sheet: Sheet, column: Column) -> bool:
    """As a batting order is, where each of two teams has a first, a second and so on."""
    if not (sheet.games and sheet.teams):
        return False
    return share(Grouping(sheet.games.codes, column.cells).distinct(sheet.teams.codes) > 1) > 0.3
