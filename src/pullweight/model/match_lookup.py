"""Finding the rows of one series or game."""

import re

import polars as pl

from pullweight.core.errors import UsageError
from pullweight.core.names import listed, suggestion
from pullweight.model.careers import in_order_of_play
from pullweight.model.lookup import games_called, matching
from pullweight.model.matches import with_lineups
from pullweight.model.series import with_distinct_series
from pullweight.table import Table
from pullweight.table.layout import GAME_AS_WRITTEN

_KEYS = ("game", GAME_AS_WRITTEN, "series", "team", "date", "game_number")
_game, _series = (pl.col(key).cast(pl.String) for key in ("game", "series"))
_MOST_NAMES_SEARCHED = 20_000


def match_rows(table: Table, series: object, game: object) -> tuple[pl.DataFrame, str | None]:
    """A whole series `with_lineups`: the named one, that of a game, or else the latest. Also the id of that game."""
    if not table.profile.columns.game:
        raise UsageError("A scoreboard needs `game` in the profile's [columns].")
    if series is not None and game is not None:
        raise UsageError("Name a series or a game, not both.")
    slim = table.map(lambda rows: rows.select(key for key in _KEYS if key in rows), "Searching")
    games = pl.concat(slim, how="vertical_relaxed")
    if game is not None:
        found = _game_called(games, str(game).strip())
    elif series is not None:
        found = _game_in(games, str(series).strip())
    else:
        found = str(in_order_of_play(games)["game"][-1])
    same = _game == found
    if "series" in games and (written := games.filter(same)["series"].drop_nulls().first()) is not None:
        same |= _series == str(written)
    rows = with_lineups(matching(table.whole, same))
    return rows.filter(series=rows.filter(game=found)["series"][0]), None if game is None else found


def _game_called(games: pl.DataFrame, game: str) -> str:
    meant = games_called(games, game)
    if len(meant) > 1:
        raise UsageError(f"Several games have the id {game!r}. Give one of {listed(meant)}.")
    if not meant:
        ids = games["game"].cast(pl.String).unique().head(_MOST_NAMES_SEARCHED)
        raise UsageError(f"There is no game {game!r}.{suggestion(game, ids)}")
    return meant[0]


def _game_in(games: pl.DataFrame, series: str) -> str:
    if "series" not in games:
        raise UsageError("The profile has no `series` in its [columns]. Name a game instead.")
    # A name is an id, an id with a number where that recurs, or that of a lone game.
    ids = list({series.lower(), re.sub(r" \(\d+\)$", "", series.lower())})
    alike = games.filter(_series.str.to_lowercase().is_in(ids) | (_game == series.removeprefix("game ")))
    alike = with_distinct_series(alike)
    for test in (_series == series, _series.str.to_lowercase() == series.lower()):
        if (found := alike.filter(test)).height:
            return str(found["game"][0])
    names = games["series"].drop_nulls().unique(maintain_order=True).cast(pl.String).tail(_MOST_NAMES_SEARCHED)
    raise UsageError(f"There is no series {series!r}.{suggestion(series, names)}")
