"""Choosing the stats, and writing each so that it means the same in every row."""

import re
from dataclasses import dataclass, field

import numpy as np

from pullweight.core.arrays import Floats
from pullweight.core.limits import MAX_STATS
from pullweight.core.names import listed
from pullweight.diagnose.grouping import Grouping, pearson, share
from pullweight.diagnose.guess import redundancy
from pullweight.diagnose.guess import vocabulary as v
from pullweight.diagnose.guess.draft import Draft, Entry
from pullweight.diagnose.guess.games import Length
from pullweight.diagnose.guess.recording import recorded
from pullweight.diagnose.guess.screening import objection, parts, stray_text, with_zeros
from pullweight.diagnose.guess.sheet import Column, Sheet
from pullweight.diagnose.guess.totals import Totals
from pullweight.diagnose.leaks import GIVES_RESULT_AWAY, leak_in
from pullweight.files.inputs import INPUT_NAME

_MOST_STATS = 40
_FEWEST_STATS = 3
_MISTAKE_WEIGHT = 0.25
_AROUND_NAME = re.compile(r"^(player.?)?stat(istic)?s\.|\(s\)$")
_REPEATS = "would count the same deeds twice"


@dataclass
class Setting:
    """What is known about the rows by the time that stats are chosen."""

    players: Grouping
    alike: Grouping
    """Rows of the same mode and role."""
    outcome: Floats
    mode: Column | None = None
    length: Length | None = None
    totals: Totals | None = None

    def per_game(self, column: Column) -> Floats:
        return column.numbers / self.divisor(column)

    def divisor(self, column: Column) -> Floats | float:
        return self.totals.games if self.totals and not self.totals.is_average(column) else 1.0

    def correlation(self, first: Floats, second: Floats) -> float:
        """Among rows of the same mode and role; 0 if there is none."""
        first, second = (np.where(np.isnan(first + second), np.nan, each) for each in (first, second))
        return float(np.nan_to_num(pearson(first - self.alike.means(first), second - self.alike.means(second))))


@dataclass
class _Stat:
    name: str
    formula: str
    values: Floats
    notes: list[str] = field(default_factory=list)


def guess_stats(sheet: Sheet, draft: Draft, setting: Setting) -> None:
    stats = _candidates(sheet, draft, setting)
    if not stats:
        draft.cannot_tell(
            "what the stats are", [], "Under [stats], name at least one column of a player's own figures."
        )
        return
    timed = _thin_out(stats, sheet, draft, setting)
    _write(stats, timed, sheet, draft, setting)
    _allow_for_gaps(draft, [stat.values for stat in stats.values()])


def _thin_out(stats: dict[Column, _Stat], sheet: Sheet, draft: Draft, setting: Setting) -> set[Column]:
    """Drop what repeats other stats. Returns those that the input also gave as a rate."""

    def drop(column: Column, reason: str, detail: str = "") -> None:
        if stats.pop(column, None):
            draft.leave_out(column, reason, detail)

    def strongest(count: int) -> None:
        strength = {column: abs(setting.correlation(stat.values, setting.outcome)) for column, stat in stats.items()}
        for column in sorted(strength, key=lambda column: -strength[column])[count:]:
            drop(column, f"goes less with winning than the {_MOST_STATS} stats that were kept")

    # Beside a bonus, the total is a fantasy league's.
    summary = v.SUMMARY + ("|^total points$" if sheet.called("bonus") else "")
    summaries = [column for column in stats if column.mentions(summary)]
    for column in summaries if len(stats) - len(summaries) >= _FEWEST_STATS else ():
        drop(column, "someone else's summary of the stats")
    if len(stats) > MAX_STATS:
        strongest(MAX_STATS)

    timed = set()
    times = sheet.called([*v.GAME_LENGTH, *v.TIME_PLAYED, *v.ROUNDS, v.GAMES[0]], "number")
    for column, above, below in list(redundancy.ratios(list(stats), times, setting.per_game)):
        if above in stats and (below in stats or below in times):
            drop(column, _REPEATS, f"follows from {above.name!r} and {below.name!r}")
            timed |= {above} if below in times else set()
    tried = redundancy.attempts(list(stats))
    for column, made in tried.items():
        stat = stats[column]
        stat.name = re.sub(r"_?(attempted|attempts?|att|taken|tried|a$)", "", stat.name).strip("_") + "_missed"
        stat.formula, stat.values = f"{stat.formula} - {stats[made].formula}", stat.values - stats[made].values
        stat.notes.append("attempts that failed")
    for column, detail in list(redundancy.repeats(list(stats), list(tried.values()), setting.per_game)):
        drop(column, _REPEATS, detail)
    if len(stats) > _MOST_STATS:
        strongest(_MOST_STATS)
    return timed


def _write(stats: dict[Column, _Stat], timed: set[Column], sheet: Sheet, draft: Draft, setting: Setting) -> None:
    length = sheet.numbers(setting.length.formula) if setting.length else None
    own_time = sheet.numbers(duration) if (duration := draft.formula("duration")) and not setting.length else None
    for column, stat in stats.items():
        if setting.totals and setting.totals.operand != "1" and setting.totals.is_average(column):
            stat.formula = f"{_operand(stat.formula)} * {setting.totals.operand}"
            stat.notes.append("an average already, so this undoes the division by games")
        elif setting.length and length is not None and (column in timed or _grows(column, stat, length, setting)):
            stat.name += f"_per_{setting.length.unit}"
            stat.formula = f"{_operand(stat.formula)} / {_operand(setting.length.formula)}"
        name = stat.name
        while name in draft.stats:
            name += "_"
        draft.stats[name] = Entry(column.plain(stat.formula), "; ".join(stat.notes))
        if own_time is not None and (
            setting.correlation(stat.values, setting.outcome) < 0 and setting.correlation(stat.values, own_time) > 0.2
        ):
            draft.sheep_weights[name] = Entry(_MISTAKE_WEIGHT)


def _candidates(sheet: Sheet, draft: Draft, setting: Setting) -> dict[Column, _Stat]:
    """The columns that are a player's own, recorded, and no leak."""
    totals, stats = setting.totals, {}
    occasions = [sheet.columns[name] for key in ("period", "league") if (name := draft.formula(key)) in sheet.columns]
    settled = draft.used.union(*draft.left_out.values(), [INPUT_NAME])
    unsettled = [column for column in sheet.columns.values() if column.name not in settled and not column.meaning]
    columns = [part for whole in unsettled for part in parts(sheet, whole) or [with_zeros(sheet, whole)]]
    strays = {column.name: cell for column in columns if (cell := stray_text(column))}
    for name, cell in list(strays.items())[:1]:
        others = f" So are {listed(list(strays)[1:])}, for the like." if len(strays) > 1 else ""
        draft.doubts.append(f"{name!r} is left out because of the cell {cell!r}.{others} Correct it and guess again.")
    for column in columns:
        if reason := objection(sheet, column, setting.players, bool(totals)):
            draft.leave_out(column, reason, f"has the cell {strays[column.name]!r}" if column.name in strays else "")
            continue
        formula, why, scope = recorded(sheet, column, setting.mode, occasions)
        values = (sheet.numbers(formula) if why else column.numbers) / setting.divisor(column)
        known = values[scope & ~np.isnan(values)]
        if len(known) < 0.1 * scope.sum() or share(known != 0) < 0.01:
            draft.leave_out(column, "0 or missing in nearly every row")
        elif leak := leak_in(values, setting.outcome, sheet.teams, bool(totals)):
            draft.leave_out(column, GIVES_RESULT_AWAY, leak)
        elif sheet.teams and sheet.teams.spread_within(values) < 0.05:
            draft.leave_out(column, "nearly the same for all team-mates")
        else:
            name = re.sub(r"[\W_]+", "_", _AROUND_NAME.sub("", v.spelled_out(column.name))).strip("_") or "stat"
            stats[column] = _Stat(name, formula, values, [why] if why else [])
    return stats


def _grows(column: Column, stat: _Stat, length: Floats, setting: Setting) -> bool:
    """Whether a count grows with the game's length, and its rate depends on the length less."""
    if column.mentions(v.RATE) or (stat.values < 0).any():
        return False
    length = np.where(length > 0, length, np.nan)
    as_count, as_rate = (setting.correlation(values, length) for values in (stat.values, stat.values / length))
    return as_count > max(0.1, abs(as_rate))


def _operand(formula: str) -> str:
    """A formula that can stand beside * or /."""
    return f"({formula})" if re.search(" [-+/] ", re.sub(r""""[^"]*"|'[^']*'""", "", formula)) else formula


def _allow_for_gaps(draft: Draft, values: list[Floats]) -> None:
    """A row needs half of the stats by default, which the rows of one mode or position may never have."""
    held = np.sum(~np.isnan(values), axis=0)
    if not held.any():
        return
    common = np.quantile(held[held > 0], 0.02, method="lower")
    usual = int(held[held >= min(common, len(values) / 4)].min())
    if usual < (len(values) + 1) // 2:
        draft.settings["min_stats"] = Entry(usual, "some rows have only some of the stats")
