"""Who a row is about: the player and their team."""

import numpy as np

from pullweight.core.names import listed
from pullweight.diagnose.grouping import Grouping, share
from pullweight.diagnose.guess import vocabulary as v
from pullweight.diagnose.guess.columns.player_names import player_name, readable
from pullweight.diagnose.guess.columns.sides import derive_own_side, derive_unstated_team, fixtures, respell_teams
from pullweight.diagnose.guess.draft import Draft
from pullweight.diagnose.guess.sheet import Column, Sheet
from pullweight.files.inputs import INPUT_NAME

_MOSTLY = 0.9
_HOME_UNLESS_AT = "CASE {} WHEN '@' THEN 'away' WHEN 'n' THEN 'neutral' ELSE 'home' END"
# What stands between two teams, and what the parts are.
_FIXTURES = {r"(\d+ ?- ?\d+)": ("team 1", "score", "team 2"), "(?:[vV]s?[.]?|-)": ("team 1", "team 2")}
_ONE_PLAYER_A_ROW = "Each row must be one player's; set `player` in [columns]."


def guess_player(sheet: Sheet, draft: Draft) -> None:
    """Set `player` and `name`. An id is preferred, unless it stands for several people."""
    name = player_name(sheet)
    ids = _player_id(sheet, name)
    unnumbered = name and ids and (ids.cells.is_null() & name.cells.is_not_null()).any()
    if name and ids and unnumbered and _would_split(ids, name):
        ids = None
    if name and ids and unnumbered:
        draft.write("player", f"COALESCE({ids.quoted}, {name.quoted})", "some rows have no id", ids)
    elif ids:
        draft.take("player", ids)
    elif name and len(name.vocabulary) < len(name.distinct):
        draft.write("player", f"LOWER({name.quoted})", "some names are typed in more than one way")
    elif name:
        draft.take("player", name)
    else:
        _guess_unnamed_player(sheet, draft)
    if (shown := name or ids) and (formula := readable(shown)):
        draft.write("name", formula, "", shown)
    elif name and draft.formula("player") != name.name:
        draft.take("name", name)


def _would_split(ids: Column, name: Column) -> bool:
    """Whether more players have rows both with and without an id than the ids tell apart or keep together."""
    with_id = name.groups.distinct(ids.cells)
    split = (with_id > 0) & (name.groups.sums(ids.cells.is_null().to_numpy()) > 0)
    return bool(split.sum() > (with_id > 1).sum() + (ids.groups.distinct(name.cells) > 1).sum())


def _player_id(sheet: Sheet, name: Column | None) -> Column | None:
    for column in sorted(
        sheet.called(v.PLAYER_ID), key=lambda each: each.words != "id" and each.filled == 1, reverse=True
    ):
        if name and (column is name or column in name.sources or not _stands_for(column, name)):
            continue
        if column.filled < 0.5 or len(column.distinct) < 2 or column.mentions(v.NOT_THE_PLAYER):
            continue
        if name or column.words != "id" or (len(column.distinct) < sheet.height / 2 and _alternates(column)):
            return column
    return None


def _stands_for(ids: Column, names: Column) -> bool:
    """Whether ids and names go one to one, but for some namesakes and changes of name."""
    if ids.words == "id" and len(ids.distinct) > 1.02 * len(names.distinct):
        return False
    named_ids = ids.cells.filter(names.cells.is_not_null()).n_unique()
    return named_ids <= 1.5 * len(names.distinct) and share(ids.groups.distinct(names.cells) <= 1) > 0.7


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
        if column.name not in (INPUT_NAME, *draft.context) and column.words != "name"
    ]
    texts.sort(key=lambda column: (not _alternates(column), -len(column.distinct)))
    if not texts:
        draft.cannot_tell(
            "which column is the player",
            [column for column in sheet if column.kind == "text" or column.mentions(v.IDENTIFIER)],
            _ONE_PLAYER_A_ROW,
        )
        return
    draft.take("player", texts[0])
    draft.unsure_players = texts
    rivals = f" It could also be {listed(column.name for column in texts[1:4])}." if texts[1:] else ""
    draft.doubts.append(f"No column is named like a player, so {texts[0].name!r} was chosen by its values.{rivals}")


def guess_team(sheet: Sheet, draft: Draft) -> None:
    """Set `team`, and `team_name` beside an id."""
    _split_matchups(sheet)
    derive_unstated_team(sheet, draft.players_in(sheet))
    respell_teams(sheet)
    derive_own_side(sheet)
    names = [column for column in sheet.called(v.TEAM_NAME) if column.filled > 0.5]
    # `team` may only say which of the game's two teams it is.
    names.sort(key=lambda column: len(column.distinct) == 2)
    names += [column for column in sheet.called("side", "text") if len(column.distinct) > 3]
    opponents = set().union(*(column.vocabulary for column in sheet.called(v.OPPONENT, "text")))
    names += [each for each in sheet.called(v.NATION) if 2 * len(each.vocabulary & opponents) > len(each.vocabulary)]
    ids = [column for column in sheet.called(v.TEAM_ID) if column.filled > 0.5]
    # Some exports number the two sides of each game, and call that the team's id.
    ids = [column for column in ids if not names or 2 * len(column.distinct) >= len(names[0].distinct)]
    team = max(ids[:1] + names[:1], key=lambda column: round(column.filled, 2), default=None)
    draft.take("team", team)
    if team in ids:
        # A player's present club is not the name of the team that they played for.
        own = (each for each in names if each.kind == "text" and team and team.groups.agreement(each.cells, 1) > 0.8)
        draft.take("team_name", next(own, None))


def _split_matchups(sheet: Sheet) -> None:
    """Take the teams out of cells such as `LVA @ NYL`, `LVA vs. NYL`, `Reds 2-1 Blues` and `v India`."""
    for column in sheet.called(v.MATCHUP, "text"):
        if column.distinct.str.contains(r"^\S+ (@|vs\.?) \S+$").all() and column.distinct.str.contains("@").any():
            sheet.derive("team abbreviation", f"SPLIT_PART({column.quoted}, ' ', 1)")
            sheet.derive("opponent", f"SPLIT_PART({column.quoted}, ' ', 3)")
            sheet.derive("side", _HOME_UNLESS_AT.format(f"SPLIT_PART({column.quoted}, ' ', 2)"))
    for column in [] if fixtures(sheet) or sheet.called(v.OPPONENT) else sheet.called(v.FIXTURE, "text"):
        for middle, meanings in _FIXTURES.items():
            pattern = f"^(.+?) {middle} (.+)$"
            if share(column.cells.str.contains(pattern)) > _MOSTLY and not fixtures(sheet):
                for at, meaning in enumerate(meanings, 1):
                    sheet.derive(meaning, f"REGEXP_REPLACE({column.quoted}, '{pattern}', '${at}')")
    for column in sheet:
        if len(column.distinct) <= 3 and "@" in column.vocabulary <= {"@", "vs", "vs.", "n"}:
            sheet.derive("side", _HOME_UNLESS_AT.format(column.quoted), column)
    for column in sheet.called(v.OPPONENT, "text"):
        for mark in ("v ", "vs ", "vs. "):
            if column.distinct.str.starts_with(mark).all():
                sheet.derive("opponent", f"SPLIT_PART({column.quoted}, '{mark}', 2)")


def guess_unnamed_team(sheet: Sheet, draft: Draft) -> Column | None:
    """The column that splits each game in two, and that players stay with."""
    assert sheet.games
    players = draft.players_in(sheet)
    for column in sheet:
        if column.kind == "text" and column.name not in draft.used and len(column.distinct) > 2:
            halves = share(sheet.games.distinct(column.cells) == 2) > _MOSTLY
            if halves and players.agreement(column.cells) > 0.6:
                draft.take("team", column, "it splits each game in two")
                return column
    return None


def confirm_player(sheet: Sheet, draft: Draft, players: Grouping, totals: bool) -> None:
    """A column that was chosen by its values alone must also behave as people do. Heroes and referees do not."""
    if (ids := sheet.columns.get(draft.formula("player"))) and "name" not in draft.columns and _are_seats(ids, sheet):
        del draft.columns["player"]
        draft.cannot_tell(f"who played: {ids.name!r} only numbers the seats in each game", [], _ONE_PLAYER_A_ROW)
    team = sheet.columns.get(draft.formula("team"))
    if not draft.unsure_players:
        named = sheet.columns.get(draft.formula("name") or draft.formula("player"))
        if named and named.words == "name" and "player" in draft.columns and not totals and not sheet.is_wide:
            _confirm_bare_name(sheet, draft, named, team)
        return
    if totals:
        behaves = len(players.sizes) > sheet.height / 2
    elif team and len(team.distinct) > 2:
        behaves = bool(sheet.games and sheet.games.usual_size > 2) and players.agreement(team.cells) > 0.5
    else:
        behaves = bool(sheet.games and sheet.games.usual_size > 2) and len(draft.unsure_players) == 1
    if not behaves:
        del draft.columns["player"]
        draft.doubts.clear()
        draft.cannot_tell("which column is the player", draft.unsure_players, _ONE_PLAYER_A_ROW)


def _confirm_bare_name(sheet: Sheet, draft: Draft, name: Column, team: Column | None) -> None:
    """Teams and heroes have a `name` too."""
    game = next(iter(sheet.called(v.GAME[0])), None)
    opponents = set().union(*(each.vocabulary for each in sheet.called(v.OPPONENT, "text")))
    stays = name.groups.agreement(team.lowered, 1) if team else 1
    games = sheet.games or (game and game.groups)
    twice = (
        games and team and stays < 0.7 and share(Grouping(games.codes, name.cells).distinct(team.lowered) > 1) > 0.02
    )
    if 2 * len(name.vocabulary & opponents) > len(name.vocabulary) > 2:
        cause = "it names the same as the opponents, as teams would"
    elif twice:
        cause = "one name is often on both sides of a game, as heroes are"
    elif team and len(team.distinct) > 4 and stays < 2 / len(team.distinct):
        cause = "its names stay with no team, as heroes do not"
    else:
        return
    draft.columns.pop("name", None)
    del draft.columns["player"]
    draft.cannot_tell(
        f"whether {name.name!r} holds players: {cause}", [], "If it does, set `player` to it in [columns]."
    )


def tell_shirts_apart(sheet: Sheet, draft: Draft) -> None:
    """Where both teams of a game have a player 7, the id is a shirt number, and means nothing without the team."""
    ids, team = (sheet.columns.get(draft.formula(key)) for key in ("player", "team"))
    if ids and team and sheet.games and ids.kind == "number" and len(team.distinct) > 2:
        shared = Grouping(sheet.games.codes, ids.cells).distinct(team.lowered) > 1
        if share(shared) > 0.05:
            draft.write("player", f"{team.quoted} || ' #' || {ids.quoted}", "each team numbers its own players")


def _are_seats(ids: Column, sheet: Sheet) -> bool:
    """Whether every game has players 1 to 10, or the like."""
    if ids.kind != "number" or not sheet.games or not 2 <= len(ids.distinct) <= sheet.games.usual_size:
        return False
    return bool(np.nanmin(ids.numbers) <= 1 and (len(sheet.opponents()[0]) or not sheet.teams))
