"""The `[show]` section: the final score, and the plain figures that fans read in a box score."""

from collections.abc import Iterator, Mapping

import numpy as np

from pullweight.diagnose.grouping import share
from pullweight.diagnose.guess import vocabulary as v
from pullweight.diagnose.guess.columns.setting import Setting
from pullweight.diagnose.guess.columns.sides import sides_in
from pullweight.diagnose.guess.deeds import is_abbreviation
from pullweight.diagnose.guess.draft import Draft, Entry
from pullweight.diagnose.guess.sheet import Column, Sheet
from pullweight.diagnose.guess.stats.writing import Stat

_MOST_SHOWN = 7
_KDA = ("k|kills?|eliminations", "d|deaths?", "a|assists?")
_PERCENT = f"{v.PERCENT}|share|participation|accuracy|kast"


def guess_show(sheet: Sheet, draft: Draft, setting: Setting, stats: Mapping[Column, Stat]) -> None:
    show = draft.section("show")
    if (
        not setting.totals
        and "place" not in draft.columns
        and (score := next((each for each in _scores(sheet) if _decides(each, sheet, setting)), None))
    ):
        show["final_score"] = Entry(score)
    if setting.duration and setting.duration.of_game and setting.duration.unit == "minute":
        show["length"] = Entry(setting.duration.formula)
    plain = _box_score(sheet, setting, stats)
    percent = {
        stat.name: np.nanquantile(np.abs(stat.values), 0.95) for each, stat in stats.items() if each.mentions(_PERCENT)
    }
    for key, names in (
        ("shares", [name for name, most in percent.items() if most <= 1.5]),
        ("percentages", [name for name, most in percent.items() if 1.5 < most <= 150]),
    ):
        show |= {key: Entry(names)} if names else {}
    draft.section("show.stats").update(plain)
    labels = {name: _label(name) for name in [*plain, *draft.section("directions")]}
    draft.section("show.labels").update({name: Entry(label) for name, label in labels.items() if label})
    draft.section("show.nouns").update({key: Entry(noun) for key, noun in _nouns(sheet, draft)})


def _scores(sheet: Sheet) -> Iterator[str]:
    """Formulas that may give the score of each row's team."""
    for column in (each for each in sheet.called(v.OWN_SCORE, "number") if np.nanmax(each.numbers) > 1):
        if sheet.per_team(column) or (not sheet.teams and sheet.games and sheet.games.shares(column.cells)):
            yield column.plain(column.quoted)
    for sides in sides_in(sheet):
        yield from (sides.choice(own.quoted, other.quoted) for own, other in sides.pairs(sheet, v.SIDE_SCORE, "number"))
    for column in sheet.called(v.SCORING, "number") if len(sheet.opponents()[0]) else ():
        yield f"TEAM_SUM({column.quoted if column.filled == 1 else f'COALESCE({column.quoted}, 0)'})"


def _decides(score: str, sheet: Sheet, setting: Setting) -> bool:
    """Whether the team with more of it won. A scoreboard must not contradict its result."""
    values, (first, second) = sheet.numbers(score), sheet.opponents()
    if not len(first):
        return setting.correlation(values, setting.outcome) > 0.3
    lead, result = values[first] - values[second], setting.outcome[first] - setting.outcome[second]
    known = ~np.isnan(lead + result)
    return share(np.sign(lead[known]) == np.sign(result[known])) > 0.98


def _box_score(sheet: Sheet, setting: Setting, stats: Mapping[Column, Stat]) -> dict[str, Entry]:
    """Main deeds, and then the common ones that go most with winning, as the input has them."""
    shown: dict[str, Entry] = {}
    rest = {column: stat for column, stat in stats.items() if not stat.of_failures}
    kda = [next((each for each in rest if each.is_called(name)), None) for name in _KDA]
    if all(kda) and not setting.totals:
        shown["kda"] = Entry([each.plain(each.quoted) for each in kda if each])
        rest = {column: stat for column, stat in rest.items() if column not in kda}

    def merit(column: Column) -> tuple[bool, bool, bool, float]:
        deed, values = rest[column].deed, rest[column].values
        usual = share(values > 0) * (0.2 + setting.correlation(values, setting.outcome))
        good = bool(deed and deed.good)
        return good and any(map(column.is_called, v.SCORING)), good and bool(deed and deed.main), good, usual

    for column in sorted(rest, key=merit, reverse=True)[: _MOST_SHOWN - 1 - len(shown)]:
        formula = rest[column].formula if setting.totals else column.quoted
        shown[rest[column].plain_name] = Entry(column.plain(formula))
    if setting.duration and setting.duration.unit == "minute" and not setting.duration.of_game:
        shown.setdefault("minutes", Entry(setting.duration.formula))
    return shown


def _label(name: str) -> str | None:
    """For a name that titling would spoil, such as `kast` or `fg_missed`."""
    if name == "kda":
        return "K/D/A"
    first, *others = name.split("_")
    return " ".join([first.upper(), *others]).replace(" pct", "%") if is_abbreviation(first) else None


def _nouns(sheet: Sheet, draft: Draft) -> Iterator[tuple[str, str]]:
    for key, nouns in (("game", ("map", "match", "battle")), ("team", ("club", "clan")), ("pick", v.PICKS.split("|"))):
        spelled = v.words(draft.formula(key)).split()
        yield from [(key, noun) for noun in nouns if noun in spelled][:1]
