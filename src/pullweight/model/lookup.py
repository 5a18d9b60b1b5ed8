"""Finding rows: one player's by id or name, and a game's by its id."""

from functools import partial

import polars as pl

from pullweight.core.errors import UsageError
from pullweight.core.names import counted, listed, suggestion
from pullweight.model.scorer import identity
from pullweight.table import Table
from pullweight.table.layout import GAME_AS_WRITTEN

_MOST_CANDIDATES = 12
_MOST_NAMES_SEARCHED = 50_000


def rows_of(table: Table, who: str, game: str | None = None) -> pl.DataFrame:
    """The rows of the player with this id or name. An id wins over a name, and exact letter case over any other."""
    who = who.strip()
    rows = pl.concat(table.map(partial(_resembling, who.lower()), "Searching"), how="vertical_relaxed")
    if rows.is_empty():
        raise UsageError(f"There is no player {who!r}.{suggestion(who, _names(table))}")
    if game is not None:
        if "game" not in rows:
            raise UsageError("Explaining one game needs `game` in the profile's [columns].")
        games, meant = rows["game"].cast(pl.String), games_called(rows, game)
        if len(meant) > 1:
            raise UsageError(f"{who!r} played in several games with the id {game!r}. Give one of {listed(meant)}.")
        if not meant:
            raise UsageError(f"{who!r} has no row in game {game!r}.{suggestion(game, games)}")
        rows = rows.filter(games == meant[0])

    player, name = identity(rows)
    ids = next(player.filter(found) for found in (player == who, name == who, player == player) if found.any()).unique()
    rows = rows.filter(player.is_in(ids.implode()))
    if len(ids) > 1:
        raise UsageError(f"{who!r} could be any of {len(ids)} players. Give one of these ids:\n{_candidates(rows)}")
    if game is None and "name" in rows:
        # The player may have gone by other names too.
        rows = matching(table, pl.col("player").cast(pl.String) == ids[0])
    return rows


def matching(table: Table, test: pl.Expr) -> pl.DataFrame:
    """The rows that pass, of a table that may not fit in memory."""
    return pl.concat(table.map(lambda frame: frame.filter(test), "Searching"), how="vertical_relaxed")


def games_called(rows: pl.DataFrame, game: str) -> list[str]:
    """The ids of the games that a user may mean by this one. An id that recurs has had its day added."""
    ids = rows["game"].cast(pl.String)
    if game in ids:
        return [game]
    return sorted(ids.filter(rows.get_column(GAME_AS_WRITTEN, default=ids).cast(pl.String) == game).unique())


def only_player(table: Table) -> str:
    """The id of the one player whom the rows are all of."""
    players = pl.concat(table.map(lambda frame: frame["player"].unique().cast(pl.String), "Searching")).unique()
    if len(players) > 1:
        raise UsageError(f"Name a player: the rows are of {counted(len(players), 'player')}.")
    return str(players[0])


def _resembling(who: str, frame: pl.DataFrame) -> pl.DataFrame:
    tests = [pl.lit(False)]
    for key in ("player", "name"):
        if key in frame and not (frame[key].dtype.is_integer() and not who.lstrip("-").isdecimal()):
            tests.append(pl.col(key).cast(pl.String).str.to_lowercase() == who)
    return frame.filter(pl.any_horizontal(tests))


def _names(table: Table) -> set[str]:
    names: set[str] = set()
    for some in table.map(lambda frame: identity(frame)[1].unique(), "Searching"):
        names.update(some.head(_MOST_NAMES_SEARCHED))
        if len(names) >= _MOST_NAMES_SEARCHED:
            break
    return names


def _candidates(rows: pl.DataFrame) -> str:
    about = pl.DataFrame([*identity(rows, "team", "role", "league"), rows["games"]])
    players = about.group_by("player").agg(pl.exclude("games").drop_nulls().mode().min(), pl.col("games").sum())
    players = players.sort("games", "player", descending=[True, False]).head(_MOST_CANDIDATES)
    return "\n".join(
        f"  {player}  {', '.join(filter(None, usual))}, {counted(games, 'game')}"
        for player, *usual, games in players.rows()
    )
