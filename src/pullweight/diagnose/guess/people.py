"""Who a row is about: the player and their team."""

from pullweight.core.names import listed
from pullweight.diagnose.grouping import Grouping, share
from pullweight.diagnose.guess import vocabulary as v
from pullweight.diagnose.guess.draft import Draft
from pullweight.diagnose.guess.sheet import Column, Sheet, literal

_MOSTLY = 0.9


def guess_player(sheet: Sheet, draft: Draft) -> None:
    """Set `player` and `name`. An id is preferred, unless it stands for several people."""
    name, parts = _name(sheet)
    names = sheet.value(name, "text") if name else None
    for column in sheet.called(v.PLAYER_ID):
        if column in parts or column.filled < 0.5 or len(column.distinct) < 2 or column.mentions(v.NOT_THE_PLAYER):
            continue
        if names is not None and not _stands_for(column, Column("", names)):
            continue
        if names is not None and (column.cells.is_null() & names.is_not_null()).any():
            draft.write("player", f"COALESCE({column.quoted}, {_operand(name, parts)})", "some rows have no id", column)
        elif name or column.words != "id" or (len(column.distinct) < sheet.height / 2 and _alternates(column)):
            draft.take("player", column)
        else:
            continue
        if name:
            draft.write("name", name, "", *parts)
        return
    if names is None:
        _guess_unnamed_player(sheet, draft)
    elif names.str.to_lowercase().n_unique() < names.n_unique():
        draft.write("player", f"LOWER({_operand(name, parts)})", "some names are typed in more than one way")
        draft.write("name", name, "", *parts)
    else:
        draft.write("player", name, "", *parts)


def _name(sheet: Sheet) -> tuple[str, list[Column]]:
    """The formula for a player's name, and the columns in it."""
    first, last = sheet.called(v.FIRST_NAME, "text"), sheet.called(v.LAST_NAME, "text")
    for column in sheet.called(v.PLAYER_NAME, "text"):
        if not column.mentions(v.NOT_THE_PLAYER) and not (first and column in last):
            return column.name, [column]
    if first and last:
        given = first[0].quoted + " || ' '"
        given = given if first[0].filled == 1 else f"COALESCE({given}, '')"
        return f"{given} || {last[0].quoted}", [first[0], last[0]]
    return (last[0].name, last[:1]) if last else ("", [])


def _operand(name: str, parts: list[Column]) -> str:
    return parts[0].quoted if len(parts) == 1 else name


def _stands_for(ids: Column, names: Column) -> bool:
    """Whether ids and names go one to one, but for some namesakes and changes of name."""
    if ids.words == "id" and len(ids.distinct) > 1.02 * len(names.distinct):
        return False
    return (
        len(ids.distinct) <= 1.5 * len(names.distinct) and share(Grouping(ids.cells).distinct(names.cells) <= 1) > 0.7
    )


def _alternates(column: Column) -> bool:
    return share(column.cells != column.cells.shift()) > _MOSTLY


def _guess_unnamed_player(sheet: Sheet, draft: Draft) -> None:
    """Names are the text that changes from each row to the next, or else has the most values."""
    known = [*v.TEAM_NAME, *v.OPPONENT, *v.GAME, *v.ROLE, *v.CHARACTER, *v.MODE, *v.LEAGUE, *v.GAME_OF_SERIES]
    others = sheet.called(known)
    texts = [
        column
        for column in sheet
        if column.kind == "text" and column.filled > _MOSTLY and len(column.distinct) > 2 and column not in others
    ]
    texts.sort(key=lambda column: (not _alternates(column), -len(column.distinct)))
    if not texts:
        draft.cannot_tell(
            "which column is the player",
            [column for column in sheet if column.kind == "text" or column.mentions(v.IDENTIFIER)],
            "Each row must be one player's; set `player` in [columns].",
        )
        return
    draft.take("player", texts[0])
    rivals = f" It could also be {listed(column.name for column in texts[1:4])}." if texts[1:] else ""
    draft.doubts.append(f"No column is named like a player, so {texts[0].name!r} was chosen by its values.{rivals}")


def guess_team(sheet: Sheet, draft: Draft) -> None:
    """Set `team`, and `team_name` beside an id."""
    _split_matchups(sheet)
    names = [column for column in sheet.called(v.TEAM_NAME) if column.filled > 0.5]
    names += [column for column in sheet.called("side", "text") if len(column.distinct) > 3]
    opponents = set().union(*(column.vocabulary for column in sheet.called(v.OPPONENT, "text")))
    names += [each for each in sheet.called(v.NATION) if 2 * len(each.vocabulary & opponents) > len(each.vocabulary)]
    ids = [column for column in sheet.called(v.TEAM_ID) if column.filled > 0.5]
    # Some exports number the two sides of each game, and call that the team's id.
    ids = [column for column in ids if not names or 2 * len(column.distinct) >= len(names[0].distinct)]
    team = max(ids[:1] + names[:1], key=lambda column: round(column.filled, 2), default=None)
    draft.take("team", team)
    if team in ids:
        draft.take("team_name", next((column for column in names if column.kind == "text"), None))


def _split_matchups(sheet: Sheet) -> None:
    """Take the teams out of cells such as `LVA @ NYL`, `LVA vs. NYL` and `v India`."""
    for column in sheet.called(v.MATCHUP, "text"):
        if column.distinct.str.contains(r"^\S+ (@|vs\.?) \S+$").all() and column.distinct.str.contains("@").any():
            sheet.derive("team abbreviation", f"SPLIT_PART({column.quoted}, ' ', 1)")
            sheet.derive("opponent", f"SPLIT_PART({column.quoted}, ' ', 3)")
    for column in sheet.called(v.OPPONENT, "text"):
        for mark in ("v ", "vs ", "vs. "):
            if column.distinct.str.starts_with(mark).all():
                sheet.derive("opponent", f"SPLIT_PART({column.quoted}, '{mark}', 2)")


def guess_unnamed_team(sheet: Sheet, draft: Draft) -> Column | None:
    """The column that splits each game in two, and that players stay with."""
    assert sheet.games
    players = Grouping(sheet.value(draft.formula("player"), "text"))
    for column in sheet:
        if column.kind == "text" and column.name not in draft.used and len(column.distinct) > 2:
            halves = share(sheet.games.distinct(column.cells) == 2) > _MOSTLY
            if halves and share(column.cells.gather(players.pairs[0]) == column.cells.gather(players.pairs[1])) > 0.6:
                draft.take("team", column, "it splits each game in two")
                return column
    return None


def tell_namesakes_apart(sheet: Sheet, draft: Draft, team: Column) -> None:
    """Where only names are known and one turns up on both teams of a game, the team becomes part of the id."""
    assert sheet.games
    player = draft.formula("player")
    column = sheet.columns.get(player)
    if column and column.kind == "text" and "name" not in draft.columns:
        both = Grouping(sheet.games.codes, column.cells).distinct(team.lowered) > 1
        if share(both) > 0.002:
            draft.take("name", column)
            formula = f"{column.quoted} || {literal(', ')} || {team.quoted}"
            draft.write("player", formula, "different teams have players of the same name")
