"""Writing each stat so that it means the same in every row, with its direction and weight."""

import re
from dataclasses import dataclass, field

import numpy as np

from pullweight.core.arrays import Floats
from pullweight.diagnose.guess import vocabulary as v
from pullweight.diagnose.guess.columns.setting import Setting
from pullweight.diagnose.guess.deeds import Deed
from pullweight.diagnose.guess.draft import Draft, Entry
from pullweight.diagnose.guess.sheet import Column
from pullweight.diagnose.guess.stats.directions import UNSETTLED

_MOST_FOR_IMPACT = 10
_MISTAKE_WEIGHT, _MAIN_WEIGHT = 0.25, 2


@dataclass
class Stat:
    plain_name: str
    formula: str
    values: Floats
    deed: Deed | None
    notes: list[str] = field(default_factory=list)
    of_failures: bool = False
    direction: Entry = UNSETTLED
    per: str = ""
    """The unit of time that it is divided by, if any."""

    @property
    def name(self) -> str:
        return f"{self.plain_name}_per_{self.per}" if self.per else self.plain_name


def write_stats(
    stats: dict[Column, Stat], for_impact: dict[Column, Stat], timed: set[Column], draft: Draft, setting: Setting
) -> None:
    """`timed` are the columns that the input also gave as a rate."""
    _write(stats, draft.stats, timed, draft, setting)
    if not setting.totals:
        _write_for_impact(for_impact, timed, draft, setting)
        _name_the_scoring(list(stats.values()), draft)
    _weigh(list(stats.values()), draft, setting)
    _allow_for_gaps(draft, [stat.values for stat in stats.values()])


def _write_for_impact(stats: dict[Column, Stat], timed: set[Column], draft: Draft, setting: Setting) -> None:
    """Only those whose names settle their direction."""
    known = [(column, stat, stat.deed) for column, stat in stats.items() if stat.deed and stat.deed.sure]
    for column, stat, deed in known[:_MOST_FOR_IMPACT]:
        stat.direction = Entry("higher" if deed.good else "lower")
        _write({column: stat}, draft.section("impact.stats"), timed, draft, setting)
        draft.bring_back(column)


def _name_the_scoring(stats: list[Stat], draft: Draft) -> None:
    if scoring := [stat.name for stat in stats if stat.deed and stat.deed.scoring and stat.direction.value == "higher"]:
        draft.section("impact")["scoring"] = Entry(
            scoring, "what wins games; if you delete the stat, delete it here too"
        )


def _write(
    stats: dict[Column, Stat], entries: dict[str, Entry], timed: set[Column], draft: Draft, setting: Setting
) -> None:
    length = setting.duration if setting.duration and setting.duration.of_game else None
    for column, stat in stats.items():
        if setting.totals and setting.totals.operand != "1" and setting.totals.is_average(column):
            stat.formula = f"{_operand(stat.formula)} * {setting.totals.operand}"
            stat.notes.append("an average already, so this undoes the division by games")
        elif length and (column in timed or _grows(column, stat, length.values, setting)):
            stat.per = length.unit
            stat.formula = f"{_operand(stat.formula)} / {_operand(length.formula)}"
        while stat.name in draft.section("directions"):
            stat.plain_name += "_"
        entries[stat.name] = Entry(column.plain(stat.formula), "; ".join(stat.notes))
        draft.section("directions")[stat.name] = stat.direction


def _weigh(stats: list[Stat], draft: Draft, setting: Setting) -> None:
    own_time = setting.duration.values if setting.duration and not setting.duration.of_game else None
    for stat in stats:
        if (
            own_time is not None
            and stat.direction.value == "lower"
            and setting.correlation(stat.values, own_time) > 0.2
        ):
            draft.section("sheep.weights")[stat.name] = Entry(_MISTAKE_WEIGHT)
        elif stat.deed and stat.deed.main and sum(not (each.deed and each.deed.main) for each in stats) >= 3:
            draft.section("sheep.weights")[stat.name] = Entry(_MAIN_WEIGHT)


def _grows(column: Column, stat: Stat, length: Floats, setting: Setting) -> bool:
    """Whether a count grows with the game's length, and its rate depends on the length less."""
    if column.mentions(v.RATE) or (stat.values < 0).any():
        return False
    length = np.where(length > 0, length, np.nan)
    as_count, as_rate = (setting.correlation(values, length) for values in (stat.values, stat.values / length))
    return as_count > max(0.1, abs(as_rate))


def _operand(formula: str) -> str:
    """A formula that can stand beside * or /."""
    return f"({formula})" if re.search(" [-+/*] ", re.sub(r""""[^"]*"|'[^']*'""", "", formula)) else formula


def _allow_for_gaps(draft: Draft, values: list[Floats]) -> None:
    """A row needs half of the stats by default, which the rows of one mode or position may never have."""
    held = np.sum(~np.isnan(values), axis=0)
    if not held.any():
        return
    common = np.quantile(held[held > 0], 0.02, method="lower")
    usual = int(held[held >= min(common, len(values) / 4)].min())
    if usual < (len(values) + 1) // 2:
        draft.settings["min_stats"] = Entry(usual, "some rows have only some of the stats")
