"""The column that names the players, made fit to show."""

import polars as pl

from pullweight.diagnose.grouping import Grouping, share
from pullweight.diagnose.guess import vocabulary as v
from pullweight.diagnose.guess.sheet import Column, Sheet, literal

# What box scores put after a name: `(c)`, `(56')`, a star, or an age and a position.
_DECORATION = r"\s*([(\[*†]|\s\d+,).*"
_SLUG = r"^\p{L}+([_-][\p{L}'.]+)+([_-]\d+)?$"


def player_name(sheet: Sheet) -> Column | None:
    """The likeliest name, from one column or from two."""
    first, last = sheet.called(v.FIRST_NAME, "text"), sheet.called(v.LAST_NAME, "text")
    names = [
        column
        for column in sheet.called(v.PLAYER_NAME, "text")
        if not column.mentions(v.NOT_THE_PLAYER) and not (first and column in last) and not _names_other(sheet, column)
    ]
    if names and last and not first and _is_given_name(names[0], last[0]):
        first, names = names[:1], []
    if names and not (first and last and _spell_it_out(first[0], last[0], names[0])):
        name = next((each for each in names if each.filled > 0.9 * max(other.filled for other in names)), names[0])
        others = (each for each in sheet if each.kind == "text" and each.mentions(v.NAMING))
        return next((each for each in others if _is_inside(each, name)), None) or _undecorated(sheet, name)
    if first and last:
        given = first[0].quoted + " || ' '"
        given = given if first[0].filled == 1 else f"COALESCE({given}, '')"
        return sheet.derive("full name", f"{given} || {last[0].quoted}", first[0], last[0])
    return next(iter(last), None)


def _names_other(sheet: Sheet, name: Column) -> bool:
    """Whether a bare `name` goes one to one with the hero or the team, over many games."""
    others = sheet.called([*v.CHARACTER, *v.TEAM_ID, *v.TEAM_NAME]) if name.words == "name" else []
    return (name.groups.usual_size > 2 and len(name.distinct) > 2) and any(
        name.groups.agreement(each.cells) > 0.99 and each.groups.agreement(name.cells) > 0.99 for each in others
    )


def _is_given_name(name: Column, last: Column) -> bool:
    """`name` beside `surname` is the first name. A nickname is called one, and a whole name holds the surname."""
    holds_it = pl.select(pl.lit(name.lowered).str.contains(pl.lit(last.lowered), literal=True)).to_series()
    return name.mentions("name|nombre|nome") and not name.mentions("nick|user|display") and share(holds_it) < 0.2


def _spell_it_out(first: Column, last: Column, name: Column) -> bool:
    """`Ann Lee` is better than `A. Lee`, but a whole name as in a passport is not."""
    plain = share(first.distinct.str.contains(" ")) < 0.2 and min(first.filled, last.filled) >= name.filled
    return plain and share(name.distinct.str.contains(r"^\w{1,2}\. ?\w")) > 0.8


def _is_inside(plain: Column, name: Column) -> bool:
    """Whether one column is the other without something that changes from game to game."""
    if plain is name or plain.mentions(v.NOT_THE_PLAYER) or len(plain.distinct) > 0.85 * len(name.distinct):
        return False
    rests = pl.select(pl.lit(name.cells).str.strip_prefix(pl.lit(plain.cells))).to_series()
    inside = pl.select(pl.lit(name.cells).str.contains(pl.lit(plain.cells), literal=True)).to_series()
    return share(inside) > 0.95 and share(rests.str.contains(r"^$|[\d(\[*†,]")) > 0.8


def _undecorated(sheet: Sheet, name: Column) -> Column:
    """Without decorations, if those split players up, and do not tell namesakes apart."""
    plain = name.cells.str.replace(_DECORATION, "")
    if plain.n_unique() > 0.97 * name.cells.n_unique() or share(plain == "") > 0.01:
        return name
    for game in sheet.called([*v.GAME[:3], v.DATE[0]])[:1]:
        if len(Grouping(game.cells, plain).sizes) < 0.999 * len(Grouping(game.cells, name.cells).sizes):
            return name
    return sheet.derive("full name", f"REGEXP_REPLACE({name.quoted}, {literal(_DECORATION)}, '')", name)


def readable(name: Column) -> str | None:
    """A formula that turns names such as `lee_ann_1998` into `Ann Lee`; None if they are not of that kind."""
    if share(name.distinct.str.contains(_SLUG)) < 0.9:
        return None
    mark = "_" if share(name.distinct.str.contains("_")) > 0.5 else "-"
    parts = name.distinct.str.replace(r"[_-]\d+$", "").str.split(mark)
    # Given names recur more than family names do.
    family_first = parts.list.first().n_unique() > 1.2 * parts.list.last().n_unique()
    if family_first:
        formula = f"REGEXP_REPLACE({name.quoted}, '^(\\D+){mark}([^{mark}\\d]+)({mark}\\d+)?$', '$2 $1')"
    else:
        formula = f"REGEXP_REPLACE({name.quoted}, '^([^{mark}]+){mark}(\\D+)({mark}\\d+)?$', '$1 $2')"
    for _ in range(min(max(parts.list.len().to_list()) - 2, 2)):
        formula = f"REGEXP_REPLACE({formula}, '{mark}', ' ')"
    return f"INITCAP({formula})" if name.distinct.equals(name.distinct.str.to_lowercase()) else formula
