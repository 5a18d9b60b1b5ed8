"""The columns that may hold a player's position, made fit to compare by."""

import numpy as np
import polars as pl

from pullweight.diagnose.grouping import Grouping, share
from pullweight.diagnose.guess import vocabulary as v
from pullweight.diagnose.guess.columns.durations import Duration
from pullweight.diagnose.guess.draft import Draft
from pullweight.diagnose.guess.sheet import Column, Sheet, literal, literals


def role_columns(sheet: Sheet) -> list[Column]:
    """Those that are named so, likeliest first."""
    for column in filter(is_formation, sheet):
        sheet.derive("position group", f"'line ' || SPLIT_PART({column.quoted}, ':', 1)", column)
    named = [each for each in sheet.called(v.ROLE) if each.kind != "number" or not each.is_called("p|pos(ition)?")]
    named = [each for each in named if not each.is_called(v.OPPONENT[0]) and not each.vocabulary <= v.STATUSES]
    return [*_off_the_bench(sheet, named), *(_first_of_several(sheet, each) for each in named)]


def is_formation(column: Column) -> bool:
    """Whether its cells are places in a formation, such as `2:4` for the fourth player in the second line."""
    places = 8 < len(column.distinct) < 60 and column.distinct.str.contains(r"^[1-9]:[1-9]$").all()
    return places and "1:2" not in column.vocabulary


def _first_of_several(sheet: Sheet, column: Column) -> Column:
    """`FW,AM` is a forward. As it stands, it would make a tiny cohort of its own."""
    for mark in ",/-":
        firsts = column.distinct.str.split(mark).list.first().str.strip_chars()
        several = firsts.filter(column.distinct.str.contains(mark, literal=True))
        if len(several) > 1 and share(several.is_in(column.distinct.to_list())) > 0.7:
            return sheet.derive("role", f"SPLIT_PART({column.quoted}, {literal(mark)}, 1)", column)
    return column


def _off_the_bench(sheet: Sheet, columns: list[Column]) -> list[Column]:
    """Of positions at several moments, such as the start and the end, the first at which the player was on."""
    alike = [each for each in columns if len(each.vocabulary & columns[0].vocabulary) > 0.7 * len(each.vocabulary)]
    if len(alike) < 2:
        return []
    first = max(alike, key=lambda each: each.mentions("start(ing)?"))
    # Substitutes come on in some position, whereas S for a setter is the same throughout.
    moved = pl.DataFrame({each.name: each.lowered != first.lowered for each in alike}).max_horizontal()
    bench = [cell for cell in first.vocabulary & v.BENCH if share(moved.filter(first.lowered == cell)) > 0.3]
    if not bench:
        return []
    branches = (
        f"WHEN {each.quoted} NOT IN {literals(bench)} THEN {each.quoted}" for each in dict.fromkeys([first, *alike])
    )
    return [sheet.derive("role", f"CASE {' '.join(branches)} END", *alike)]


def farm_roles(sheet: Sheet, players: Grouping, duration: Duration | None) -> list[Column]:
    """In a game such as Dota, position is farm priority: of five, two are supports and one is the carry."""
    farm = next(iter(sheet.called(v.FARM, "number")), None)
    if not (farm and duration and duration.unit == "minute" and sheet.called(v.CHARACTER)):
        return []
    relative = f"{farm.quoted} / ({duration.formula})"
    low, high = np.nanquantile(sheet.numbers(relative), [0.4, 0.8])
    branches = {f"> {high:.1f}": "carry", f"> {low:.1f}": "core", ">= 0": "support"}
    formula = " ".join(f"WHEN {relative} {test} THEN '{role}'" for test, role in branches.items())
    role = sheet.derive("role", f"CASE {formula} END")
    return [role] if len(players.sizes) >= 10 and players.agreement(role.cells) > 0.55 else []


def unnamed_roles(sheet: Sheet, draft: Draft, players: Grouping) -> list[Column]:
    """A few labels that players keep, that every team has a mix of, and that go with very different figures."""
    if not sheet.teams:
        return []
    figures = [column.numbers for column in sheet if column.kind == "number" and column.name not in draft.used]
    labels = [each for each in sheet if each.kind == "text" and len(each.distinct) <= 12 and each.filled > 0.95]
    return [
        column
        for column in labels
        if players.shares(column.cells) and share(sheet.teams.distinct(column.cells) > 1) > 0.9
        if np.sum([column.groups.spread_within(values) < 0.7 for values in figures]) >= 2
    ]
