"""Rows that sum up many games: how many, how many were won, and which figures are averages already."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pullweight.core.arrays import Flags, Floats
from pullweight.diagnose.grouping import share
from pullweight.diagnose.guess import vocabulary as v
from pullweight.diagnose.guess.draft import Draft
from pullweight.diagnose.guess.sheet import Column, Sheet
from pullweight.diagnose.leaks import GIVES_RESULT_AWAY


class Totals(NamedTuple):
    operand: str
    """The games played, as an expression to multiply by."""
    games: Floats
    win_rate: Floats

    def is_average(self, column: Column) -> bool:
        """Whether a figure is per game, or a ratio. A total grows in step with the games; these do not."""
        values = np.abs(column.numbers)
        known = ~np.isnan(values) & (self.games > 0)
        values, games = values[known], self.games[known]
        if column.mentions(v.RATE) or "/" in column.name or column.distinct.str.ends_with("%").any():
            return True
        whole = _is_whole(values)
        growth = _growth(values, games, games > games.mean()) if len(games) else None
        if growth is None:
            return not whole
        if not whole:
            # Regulars also do more in each game, so averages grow somewhat too.
            return growth < 0.85
        # Relief pitchers play the most games and do little in each, but those with the fewest have small totals.
        growth = max(growth, _growth(values, games, games > np.quantile(games, 0.1)) or growth)
        return growth < (0.3 if values.mean() > 5 else 0)


def _is_whole(values: Floats) -> bool:
    """But for a few slips, as real files have."""
    return share(values % 1 > 0) < 0.002


def _growth(values: Floats, games: Floats, many: Flags) -> float | None:
    """The power of the games by which values grow from the other rows to the `many`; None if there is no telling."""
    if not (values[many].any() and values[~many].any()):
        return None
    more_games, more = (np.log(each[many].mean() / each[~many].mean()) for each in (games, values))
    return float(more / more_games) if more_games >= 0.2 else None


def guess_totals(sheet: Sheet, draft: Draft) -> Totals | None:
    """Set `games` and `outcome`, if there are wins or a win rate to be found."""
    own, related = (
        replace(
            sheet, columns={name: each for name, each in sheet.columns.items() if (name in draft.context) == joined}
        )
        for joined in (False, True)
    )
    if sheet.called([v.GAME[0], *v.OPPONENT]):
        return None
    games = _from_own_record(own, draft) or _from_team_record(own, related, draft)
    if not games:
        return None
    counts = sheet.numbers(games)
    counts = np.where(counts > 0, counts, np.nan)
    return Totals(games, counts, sheet.numbers(draft.formula("outcome")) / counts)


def _from_team_record(own: Sheet, related: Sheet, draft: Draft) -> str | None:
    """A season's totals beside a table of standings: players win as often as their team did."""
    played, wins, losses = (
        next(iter(_counts(sheet, names)), None)
        for sheet, names in ((own, v.GAMES), (related, ("team (wins?|won)",)), (related, ("team (loss(es)?|lost)",)))
    )
    if not (played and wins and losses) or own.called(v.DATE[0]):
        return None
    draft.take("games", played, "each row sums up this many games")
    won = f"{played.quoted} * {wins.quoted} / ({wins.quoted} + {losses.quoted})"
    draft.write("outcome", won, "games won, at the team's rate", wins, losses)
    draft.doubts.append("Players have no wins of their own, so each is taken to have won as often as their team.")
    return played.quoted


def _from_own_record(sheet: Sheet, draft: Draft) -> str | None:
    """Returns the formula for the games."""
    wins, losses, draws = (next(iter(_counts(sheet, names)), None) for names in (v.WINS, v.LOSSES, v.DRAWS))
    rate = next(iter(sheet.called(v.WIN_RATE, "number")), None)
    if not (wins or rate or losses):
        return None
    decided = sum(np.nan_to_num(each.numbers) for each in (wins, losses) if each)
    played = next((each for each in _counts(sheet, v.GAMES) if share(each.numbers < decided) < 0.05), None)
    if draws and len(draws.words) == 1:
        # D is also deaths, and T tackles. Draws stand with the wins and losses.
        places = [list(sheet).index(each) for each in (wins, losses, draws) if each]
        adds_up = not played or share(decided + draws.numbers == played.numbers) > 0.9
        draws = draws if len(places) == 3 and np.ptp(places) == 2 and adds_up else None
    results = [each for each in (wins, losses, draws) if each]

    if played:
        games = played.quoted
        draft.take("games", played, "each row sums up this many games")
    elif wins and losses:
        games = f"({' + '.join(each.quoted for each in results)})"
        draft.write("games", games[1:-1], "each row sums up this many games")
    elif rate:
        games = "1"
        draft.write("games", games, "unknown")
        draft.doubts.append("There is a win rate but no count of games, so each row weighs as one game.")
    else:
        return None

    if wins and losses and played and np.sum(decided) < 0.6 * np.nansum(played.numbers) and not draws:
        # A pitcher wins or loses only some of his games, and a reliever hardly any.
        won = f"{games} * {wins.quoted} / ({wins.quoted} + {losses.quoted})"
        draft.write("outcome", won, "games won, at the rate of those that were decided")
    elif wins and games != "1":
        drawn = draws and not draws.mentions("otl|ot")
        draft.write("outcome", f"{wins.quoted} + {draws.quoted} / 2" if draws and drawn else wins.name, "games won")
    elif rate:
        percent = " / 100" if np.nanmax(rate.numbers) > 1 else ""
        draft.write("outcome", f"{rate.quoted}{percent} * {games}", "games won, from the win rate", rate)
    elif losses:
        draft.write("outcome", f"{games} - {losses.quoted}", "games won")
    for column in results:
        if column is wins:
            draft.used.add(column.name)
        else:
            draft.leave_out(column, GIVES_RESULT_AWAY)
    return games


def _counts(sheet: Sheet, names: tuple[str, ...]) -> list[Column]:
    return [
        column
        for column in sheet.called(names, "number")
        if (column.numbers >= 0).any() and not (column.numbers < 0).any() and _is_whole(column.numbers)
    ]
