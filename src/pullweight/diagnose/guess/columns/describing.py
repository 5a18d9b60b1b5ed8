"""The order in which `keep` and [columns] are filled in. Each guess builds on those before it."""

import numpy as np

from pullweight.core.names import counted
from pullweight.diagnose.grouping import Grouping
from pullweight.diagnose.guess import vocabulary as v
from pullweight.diagnose.guess.columns import games, outcome_readings, outcomes, people, rows
from pullweight.diagnose.guess.columns.cohorts import guess_cohort
from pullweight.diagnose.guess.columns.durations import guess_duration
from pullweight.diagnose.guess.columns.places import place_columns
from pullweight.diagnose.guess.columns.schedule import guess_schedule
from pullweight.diagnose.guess.columns.setting import Setting
from pullweight.diagnose.guess.columns.totals import guess_totals
from pullweight.diagnose.guess.draft import Draft
from pullweight.diagnose.guess.sheet import Sheet


def describe_rows(sheet: Sheet, draft: Draft) -> Setting:
    """Fill in `keep` and [columns]."""
    rows.keep_players(sheet, draft)
    rows.keep_whole_games(sheet, draft)
    people.guess_team(sheet, draft)
    has_result = any(outcome_readings.results(sheet))
    totals = None if has_result else guess_totals(sheet, draft)
    if not totals:
        # Those who sat out often have no game, which must not count against its id.
        rows.keep_those_with_time(sheet, draft)
        _guess_games(sheet, draft, bool(place_columns(sheet, has_result)))
        people.tell_shirts_apart(sheet, draft)
        rows.keep_those_who_played(sheet, draft)
    players = draft.players_in(sheet)
    guess_schedule(sheet, draft, players)
    outcome = totals.win_rate if totals else outcomes.guess_outcome(sheet, draft)
    outcome = np.full(sheet.height, np.nan) if outcome is None else outcome
    if not totals and sheet.games and not sheet.teams and "outcome" in draft.columns:
        sheet.teams = Grouping(sheet.games.codes, sheet.value(draft.formula("outcome"), "outcome"))
    duration = None if totals else guess_duration(sheet, draft)
    mode, alike = guess_cohort(sheet, draft, outcome, players, duration)
    if totals:
        _note_repeats(sheet, draft, players)
    people.confirm_player(sheet, draft, players, bool(totals))
    dated = sheet.columns.get(draft.formula("date"))
    successive = players.successive(dated.read("date") if dated else None)
    return Setting(players, successive, alike, outcome, mode, duration, totals)


def _guess_games(sheet: Sheet, draft: Draft, has_places: bool) -> None:
    team = sheet.columns.get(draft.formula("team"))
    games.guess_game(sheet, draft, team, has_places)
    if not sheet.games:
        return
    team = team or people.guess_unnamed_team(sheet, draft)
    if team:
        sheet.teams = Grouping(sheet.games.codes, team.lowered)
    side = games.guess_side(sheet, draft, team)
    if side and not team:
        sheet.teams = Grouping(sheet.games.codes, side.lowered)


def _note_repeats(sheet: Sheet, draft: Draft, players: Grouping) -> None:
    splits = [
        each.cells.fill_null("") for each in sheet.called([*v.CHARACTER, *v.PERIOD, *v.MODE, *v.TEAM_NAME, *v.TEAM_ID])
    ]
    if repeated := int((Grouping(players.codes, *splits).sizes > 1).sum()):
        draft.doubts.append(
            f"{counted(repeated, 'player')} with more than one row: each gets one score, from all their rows. "
            "If those are different people, give them different names."
        )
