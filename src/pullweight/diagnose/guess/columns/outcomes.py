"""Who won a game: the likeliest of the readings that the columns allow."""

import numpy as np

from pullweight.core.arrays import Floats
from pullweight.diagnose.grouping import Grouping, pearson, share
from pullweight.diagnose.guess import vocabulary as v
from pullweight.diagnose.guess.columns.outcome_readings import Reading, readings, results
from pullweight.diagnose.guess.columns.places import guess_place, place_columns
from pullweight.diagnose.guess.deeds import deed_in
from pullweight.diagnose.guess.draft import Draft
from pullweight.diagnose.guess.sheet import Column, Sheet, literal


def guess_outcome(sheet: Sheet, draft: Draft) -> Floats | None:
    """Take the first reading under which team-mates share a result and opponents do not."""
    if (beaten := guess_place(sheet, draft, place_columns(sheet, has_result=True))) is not None:
        return beaten
    if found := _likeliest(sheet, draft):
        outcome, values = found
        draft.write("outcome", outcome.formula, outcome.why, *outcome.sources)
        if (odd := _without_a_winner(sheet, values)) > 0.01:
            draft.doubts.append(
                f"In about {odd:.0%} of games both teams lost, or both won. Are those draws, or is a team misspelled?"
            )
        if outcome.doubtful:
            draft.doubts.append(f"No column plainly holds the result, so the outcome is {outcome.why}.")
        return values
    if (beaten := guess_place(sheet, draft, place_columns(sheet, any(results(sheet))))) is not None:
        return beaten
    for column in results(sheet):
        if column.kind == "outcome" and len(column.distinct) > 1:
            # Wins and losses that are spelled out are surer than the guess at which rows make a game.
            draft.take("outcome", column)
            draft.doubts.append(f"Team-mates or opponents disagree about {column.name!r}. Are `game` and `team` right?")
            sheet.games = sheet.teams = None
            return sheet.numbers(column.name, "outcome")
    flags = [each for each in sheet if 2 <= len(each.distinct) <= 3 and sheet.per_team(each) is not False]
    # A result changes from one of a player's games to the next, and their stronger foot does not.
    players = draft.players_in(sheet)
    flags = [each for each in flags if players.usual_size > 1 and not players.shares(each.cells)]
    named = [*sheet.called(v.RESULT), *sheet.called(v.SCORELINE), *sheet.called(v.OWN_SCORE[:-1])]
    candidates = [
        column for column in dict.fromkeys(named + flags) if column.name not in draft.used and not column.formula
    ]
    example = next(iter(candidates), None)
    how = f"{example.quoted} = {literal(example.distinct[0])}" if example else "scored > conceded"
    draft.cannot_tell(
        "who won",
        candidates,
        f"Set `outcome` in [columns] to a column of wins and losses, or to a test for a win such as: {how}. "
        "For totals, set it to the number of wins, and `games` to the games played. If the file has no results, add "
        "them: what each stat is worth is learnt from winning.",
    )
    return None


def _likeliest(sheet: Sheet, draft: Draft) -> tuple[Reading, Floats] | None:
    """The first that can be a result, unless that is a series' or has gaps, and a later stated one is better."""
    team, best = sheet.columns.get(draft.formula("team")), None
    sides = Grouping(sheet.series.codes, team.lowered) if sheet.series and team else None

    def of_series(values: Floats) -> bool:
        return bool(sides and sides.spread_within(values) < 0.01)

    for outcome in readings(sheet, draft):
        if best and outcome.doubtful:
            continue
        values = sheet.numbers(outcome.formula, "outcome")
        if not _is_result(sheet, values) or (outcome.sources and _is_reversed(sheet, values)):
            continue
        if not best or (of_series(best[1]) and not of_series(values)) or _fills_gaps(values, best[1]):
            best = outcome, values
        if not (of_series(best[1]) or np.isnan(best[1]).any()):
            break
    return best


def _fills_gaps(values: Floats, other: Floats) -> bool:
    """As scores do, where a draw has no winner's name."""
    known = ~np.isnan(other)
    return bool(np.isnan(values).sum() < np.isnan(other).sum()) and share(values[known] == other[known]) > 0.995


def _is_result(sheet: Sheet, values: Floats) -> bool:
    known = values[~np.isnan(values)]
    if len(known) < sheet.height / 3 or np.ptp(known) == 0 or share(known == 0.5) > 0.6:
        return False
    if sheet.teams and sheet.teams.spread_within(values) > 0.1:
        return False
    return _without_a_winner(sheet, values) < 0.2


def _without_a_winner(sheet: Sheet, values: Floats) -> float:
    """The share of games in which the two teams' results contradict each other."""
    first, second = sheet.opponents()
    totals = values[first] + values[second]
    return share(totals[~np.isnan(totals)] != 1)


def _main_deeds(sheet: Sheet) -> list[Column]:
    return [
        each for each in sheet if each.kind == "number" and (deed := deed_in(each.words)) and deed.main and deed.good
    ]


def _is_reversed(sheet: Sheet, values: Floats) -> bool:
    """Whether those who would have lost scored clearly more."""
    links = [r for each in _main_deeds(sheet) if not np.isnan(r := pearson(each.numbers, values))]
    return bool(links) and max(links) < -max(0.05, 4 / np.sqrt(sheet.height))
