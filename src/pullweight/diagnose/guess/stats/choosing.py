"""Which columns become stats."""

import numpy as np

from pullweight.core.arrays import Floats
from pullweight.core.limits import MAX_STATS
from pullweight.core.names import listed
from pullweight.diagnose.grouping import share
from pullweight.diagnose.guess import vocabulary as v
from pullweight.diagnose.guess.columns.setting import Setting
from pullweight.diagnose.guess.deeds import Deed, deed_among, deed_in
from pullweight.diagnose.guess.draft import Draft
from pullweight.diagnose.guess.sheet import Column, Sheet
from pullweight.diagnose.guess.stats import redundancy
from pullweight.diagnose.guess.stats.directions import UNSETTLED, directions
from pullweight.diagnose.guess.stats.naming import name_of_failures, plain_name, plain_names
from pullweight.diagnose.guess.stats.recording import recorded
from pullweight.diagnose.guess.stats.screening import objection, parts, save_share, stray_text, with_zeros
from pullweight.diagnose.guess.stats.writing import Stat, write_stats
from pullweight.diagnose.leaks import GIVES_RESULT_AWAY, leak_in
from pullweight.files.inputs import INPUT_NAME

_MOST_STATS = 40
_FEWEST_CASES = 10
_FEWEST_STATS = 2
_ENOUGH_STATS = 4
_RARE = "0 or missing in nearly every row"
_REPEATS = "would count the same deeds twice"


def guess_stats(sheet: Sheet, draft: Draft, setting: Setting) -> dict[Column, Stat]:
    """Fill in [stats] and [directions]."""
    stats, rare = _candidates(sheet, draft, setting)
    if (
        not stats
        and {"game", "date"} <= draft.columns.keys()
        and not any(deed_in(each.words) and each.name not in draft.used | draft.context for each in sheet)
    ):
        draft.doubts.append("There are results but no stats, so `rate` works and `score` does not.")
        return {}
    if not stats:
        draft.cannot_tell(
            "what the stats are", [], "Under [stats], name at least one column of a player's own figures."
        )
        return {}
    _keep_the_best(stats, draft, setting, MAX_STATS)
    timed = _drop_ratios(stats, sheet, draft, setting)
    summaries = [column for column in stats if _is_summary(column, sheet, setting)]
    summaries = summaries if len(stats) - len(summaries) >= _FEWEST_STATS else []
    for column in summaries:
        _drop(stats, draft, column, "someone else's summary of the stats")
    overlapping = _drop_repeats(stats, draft, setting)
    _keep_the_best(stats, draft, setting, _MOST_STATS)
    _direct(stats, summaries, draft, setting)
    write_stats(stats, overlapping | rare, timed, draft, setting)
    return stats


def _drop(stats: dict[Column, Stat], draft: Draft, column: Column, reason: str, detail: str = "") -> None:
    if stats.pop(column, None):
        draft.leave_out(column, reason, detail)


def _is_summary(column: Column, sheet: Sheet, setting: Setting) -> bool:
    if column.mentions(v.SUMMARY) or plain_name(column) == "score":
        return True
    if not column.mentions(v.POINTS):
        return False
    # Points that were scored are whole and never negative. A fantasy league's are not, or stand beside a bonus.
    odd = share(column.numbers < 0) > 0.002 or (share(column.numbers % 1 > 0) > 0.05 and not setting.totals)
    return (odd and not column.mentions("expected|pct|percent|share|per")) or bool(
        column.is_called("total points") and sheet.called("bonus")
    )


def _keep_the_best(stats: dict[Column, Stat], draft: Draft, setting: Setting, most: int) -> None:
    """Deeds come first. Other figures are many in some exports, and must not drown them."""
    known = sum(stat.deed is not None for stat in stats.values())
    others = known // 2 if len(stats) <= 3 * known else 0
    room = min(most, known + max(others, most - 4 * known))
    if len(stats) <= room:
        return

    def merit(stat: Stat) -> tuple[bool, bool, float]:
        return (
            bool(stat.deed),
            bool(stat.deed and stat.deed.main),
            abs(setting.correlation(stat.values, setting.outcome)),
        )

    for column in sorted(stats, key=lambda column: merit(stats[column]), reverse=True)[room:]:
        _drop(stats, draft, column, "one too many: known deeds come first, and then what goes most with winning")


def _drop_ratios(stats: dict[Column, Stat], sheet: Sheet, draft: Draft, setting: Setting) -> set[Column]:
    """Returns the stats that the input also gave as a rate."""
    timed = set()
    times = sheet.called([*v.GAME_LENGTH, *v.TIME_PLAYED, *v.ROUNDS, v.GAMES[0]], "number")
    for column, above, below in list(redundancy.ratios(list(stats), times, setting.per_game)):
        if above in stats and (below in stats or below in times):
            _drop(stats, draft, column, _REPEATS, f"follows from {above.name!r} and {below.name!r}")
            timed |= {above} if below in times else set()
    return timed


def _drop_repeats(stats: dict[Column, Stat], draft: Draft, setting: Setting) -> dict[Column, Stat]:
    """Attempts include the successes, so they become the failures.

    Returns the special kinds among what was dropped, such as made threes and offensive rebounds.
    """
    tried, before, special = redundancy.attempts(list(stats)), dict(stats), []
    for part, whole in redundancy.kinds_of_attempt(tried):
        special.append(tried[part])
        _drop(stats, draft, part, _REPEATS, f"its misses are among those of {whole.name!r}")
    for column, made in tried.items():
        if stat := stats.get(column):
            stat.plain_name, stat.of_failures = name_of_failures(stat.plain_name, made), True
            stat.formula, stat.values = f"{stat.formula} - {stats[made].formula}", stat.values - stats[made].values
            stat.deed, stats[made].deed = Deed(good=False), stats[made].deed or Deed(good=True)
            stat.notes.append("attempts that failed")
    kinds: dict[str, list[Column]] = {}
    for column, detail in list(redundancy.repeats(list(stats), list(tried.values()), setting.per_game)):
        _drop(stats, draft, column, _REPEATS, detail)
        if detail.startswith(redundancy.COUNTED_IN) and column not in tried.values():
            kinds.setdefault(detail, []).append(column)
    special += [min(parts, key=lambda each: np.nansum(each.numbers)) for parts in kinds.values()]
    return {column: before[column] for column in special if column not in stats}


def _direct(stats: dict[Column, Stat], summaries: list[Column], draft: Draft, setting: Setting) -> None:
    """A figure that could as well be bad as good is only noise, and stays only if there is little else."""
    found = directions(
        [each.deed for each in stats.values()], [each.values for each in stats.values()], summaries, setting
    )
    enough = sum(each is not UNSETTLED for each in found) >= _ENOUGH_STATS
    for column, direction in zip(list(stats), found, strict=True):
        stats[column].direction = direction
        if enough and direction is UNSETTLED:
            _drop(stats, draft, column, "neither the name nor the data says whether more is better")


def _candidates(sheet: Sheet, draft: Draft, setting: Setting) -> tuple[dict[Column, Stat], dict[Column, Stat]]:
    """The columns that are a player's own, recorded, and no leak: the common ones, and the rare."""
    totals, stats, rare = setting.totals, {}, {}
    spells = [sheet.columns[name] for key in ("period", "league") if (name := draft.formula(key)) in sheet.columns]
    conceded = _conceded(sheet)
    names, company = plain_names(_screened(sheet, draft, setting)), [each.words for each in sheet]
    for column, name in names.items():
        formula, why, scope = recorded(sheet, column, setting.mode, spells)
        values = (sheet.numbers(formula) if why else column.numbers) / setting.divisor(column)
        known = values[scope & ~np.isnan(values)]
        of_a_role = (setting.alike.sums(~np.isnan(values)) > 0.5 * setting.alike.sizes.clip(20)).any()
        stat = Stat(name, formula, values, deed_among(v.words(name), company), [why] if why else [])
        if (len(known) < 0.1 * scope.sum() and not of_a_role) or np.count_nonzero(known) < min(
            _FEWEST_CASES, 0.01 * len(known)
        ):
            draft.leave_out(column, _RARE)
        elif leak := leak_in(values, setting.outcome, sheet.teams, bool(totals)):
            draft.leave_out(column, GIVES_RESULT_AWAY, leak)
        elif (values > 1).sum() >= 20 and share((values == conceded)[values > 1]) > 0.7:
            draft.leave_out(column, GIVES_RESULT_AWAY, "it is the other team's score")
        elif sheet.teams and sheet.teams.spread_within(values) < 0.05:
            draft.leave_out(column, "nearly the same for all team-mates")
        elif share(known != 0) < 0.01:
            draft.leave_out(column, _RARE)
            rare[column] = stat
        else:
            stats[column] = stat
    return stats, rare


def _screened(sheet: Sheet, draft: Draft, setting: Setting) -> list[Column]:
    """The columns, and parts of columns, that have no other job and that nothing speaks against."""
    settled = draft.used.union(*draft.left_out.values(), draft.context, [INPUT_NAME])
    unsettled = [column for column in sheet.columns.values() if column.name not in settled and not column.formula]
    figures = [each for each in unsettled if each.kind == "number"]
    for part, whole in (*redundancy.breakdowns(figures), *redundancy.situations(figures)):
        if part in unsettled and whole in unsettled:
            unsettled.remove(part)
            draft.leave_out(part, "a part of a stat that is also given whole")
    if not setting.totals and (keeping := save_share(sheet, unsettled)):
        unsettled = [*(each for each in unsettled if each is not keeping[1]), keeping[0]]
        draft.leave_out(keeping[1], "it counts through the keeper's save share")
    columns = with_zeros(sheet, [part for whole in unsettled for part in parts(sheet, whole) or [whole]])
    strays = {column.name: cell for column in columns if deed_in(column.words) and (cell := stray_text(column))}
    for name, cell in list(strays.items())[:1]:
        others = f" So are {listed(list(strays)[1:])}, for the like." if len(strays) > 1 else ""
        draft.doubts.append(f"{name!r} is left out for cells such as {cell!r}.{others} Correct them and guess again.")
    reasons = {column: objection(sheet, column, setting) for column in columns}
    for column, reason in reasons.items():
        if reason:
            draft.leave_out(column, reason, f"has the cell {strays[column.name]!r}" if column.name in strays else "")
    return [column for column in columns if not reasons[column]]


def _conceded(sheet: Sheet) -> Floats:
    """What each row's opponents scored."""
    for scored in sheet.called(v.SCORING, "number")[:1] if sheet.games and sheet.teams else ():
        if not sheet.per_team(scored):
            return sheet.numbers(f"OPPONENTS_SUM(COALESCE({scored.quoted}, 0))")
    return np.full(sheet.height, np.nan)
