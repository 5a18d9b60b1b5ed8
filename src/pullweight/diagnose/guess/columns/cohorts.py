"""Who is compared with whom: game mode, role and character."""

from collections.abc import Sequence

import polars as pl

from pullweight.core.arrays import Floats
from pullweight.diagnose.grouping import Grouping
from pullweight.diagnose.guess import vocabulary as v
from pullweight.diagnose.guess.columns.durations import Duration
from pullweight.diagnose.guess.columns.roles import farm_roles, role_columns, unnamed_roles
from pullweight.diagnose.guess.draft import Draft, Entry
from pullweight.diagnose.guess.sheet import Column, Sheet

FEWEST_ROWS = 10
"""With fewer, a cohort gets no scores."""
_USUAL_MIN_ROWS = 30
_MOST_ROLES = 40


def guess_cohort(
    sheet: Sheet, draft: Draft, outcome: Floats, players: Grouping, duration: Duration | None
) -> tuple[Column | None, Grouping]:
    """Set `role` and `cohort`. Returns the game mode, and the rows grouped by mode and role."""
    mode = _first([each for each in sheet.called(v.MODE) if sheet.per_game(each)], sheet, draft, _MOST_ROLES)
    roles = role_columns(sheet)
    role = _first(roles, sheet, draft, _MOST_ROLES)
    role = role or _first(
        [*unnamed_roles(sheet, draft, players), *farm_roles(sheet, players, duration)], sheet, draft, _MOST_ROLES
    )
    character = _first(sheet.called(v.CHARACTER), sheet, draft, sheet.height // FEWEST_ROWS)
    draft.take("role", role)
    picks = (each for each in sheet.called(v.CHARACTER) if len(each.distinct) > 1 and not sheet.per_team(each))
    draft.take("pick", character or next((each for each in picks if each.name not in draft.used), None))
    for column in roles if not role else ():
        if column.name not in draft.used and 0.05 < column.filled < 0.75:
            draft.doubts.append(f"{column.name!r} is empty in {1 - column.filled:.0%} of rows, so roles are not used.")

    gender = _gender(sheet, draft, players)
    levels: list[Column] = []
    for column in filter(None, (gender, mode, role, character)):
        groups = Grouping(*(each.lowered for each in (*levels, column)))
        if groups.sizes[groups.distinct(players.codes) == 1].sum() < sheet.height / 2 or len(players.sizes) == 1:
            levels.append(column)
        elif column is role:
            draft.doubts.append(
                f"Most values of {column.name!r} have one player, who would always be average there, so players are "
                f"compared across roles. To compare each one's games with their own, add {column.name!r} to `cohort`."
            )
    everyone = pl.repeat("", sheet.height, eager=True)
    alike = Grouping(everyone, *(column.lowered.fill_null("") for column in (gender, mode, role) if column))
    if not levels:
        return None, alike
    names, why = [column.name for column in levels], "rows are compared within these"
    widest = Grouping(levels[0].lowered)
    fitted = (widest.sizes >= FEWEST_ROWS) & (widest.distinct(pl.Series(outcome, nan_to_null=True)) > 1)
    if widest.sizes[fitted].sum() < sheet.height or sheet.sampled:
        # The first column is never dropped, so its rare and missing values would get no score.
        names.insert(0, "'all'")
        why += f"; where {levels[0].name} is rare or missing, with everyone"
        if widest.sizes[widest.sizes >= _USUAL_MIN_ROWS].sum() < widest.sizes[fitted].sum() / 2:
            draft.settings["min_rows"] = Entry(FEWEST_ROWS, "the sample is small")
    draft.write("cohort", names, why, *levels)
    return mode, alike


def _gender(sheet: Sheet, draft: Draft, players: Grouping) -> Column | None:
    """Men and women who never meet are compared, and ranked, apart."""
    spelled = [each for each in sheet if len(each.distinct) <= 4 and each.vocabulary <= v.GENDERS]
    for column in [*sheet.called(v.GENDER), *spelled]:
        if 1 < len(column.vocabulary) <= 3 and sheet.per_game(column) and players.agreement(column.lowered, 1) > 0.97:
            league = sheet.columns.get(draft.formula("league"))
            if not league:
                draft.take("league", column, "men and women are ranked apart")
            elif (league.groups.distinct(column.lowered) > 1).any():
                draft.write("league", f"{league.quoted} || ' ' || {column.quoted}", "men and women are ranked apart")
            return column
    return None


def _first(columns: Sequence[Column], sheet: Sheet, draft: Draft, most: int) -> Column | None:
    """The first that divides most rows into groups large enough to compare within."""
    for column in columns:
        if column.name not in draft.used and 1 < len(column.vocabulary) <= most:
            sizes = Grouping(column.lowered).sizes
            if sizes[sizes >= FEWEST_ROWS].sum() >= 0.75 * sheet.height:
                return column
    return None
