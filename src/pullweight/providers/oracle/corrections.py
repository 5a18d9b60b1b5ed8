"""From the files' rows to the supplied columns. The work is done for each game or distinct value, not for each row."""

import operator
from collections.abc import Collection, Mapping
from functools import partial
from itertools import chain

import numpy as np
import polars as pl

from pullweight.core.arrays import Flags, Ints, has_repeats
from pullweight.providers.codes import Coded
from pullweight.providers.oracle.games import REMAKE, faults
from pullweight.providers.oracle.players import player_columns
from pullweight.providers.oracle.series import with_series
from pullweight.table import Rows
from pullweight.table.partitions import in_threads

_ROLES = {"jng": "jungle", "sup": "support", "adc": "bot", "middle": "mid"}
_RENAMED_LEAGUES = {
    "EU LCS": "LEC",
    "NA LCS": "LCS",
    "LTA N": "LCS",
    "LTA S": "CBLOL",
    "WCS": "WLDs",
    "LCS.A": "LCSA",
    "LCK CL": "LCKC",
    "LVP DDH": "DDH",
    "SL": "LVP SL",
}
_RESPELLED = {
    "league": pl.col("league").str.to_uppercase().replace_strict(_RENAMED_LEAGUES, default=pl.col("league")),
    # The patch went through a number: 13.1 stands for 13.10, and 13.01 for 13.1.
    "patch": pl.col("patch").str.replace(r"\.(\d)$", ".${1}0"),
}
_POSITION = pl.col("position").str.to_lowercase()
_PLACE = {"side": pl.col("side").str.to_titlecase(), "position": _POSITION, "role": _POSITION.replace(_ROLES)}
_OF_PLAYERS, _OF_GAMES = ("player_id", "player_name"), ("series_id", "series_games", *_RESPELLED)
# One of these that is 0 for everyone in a game was not recorded.
_NEVER_ALL_ZERO = {"damage", "damage_share", "gold", "cs", "vision"}


class Corrected:
    """The rows of some files, coded by their game and by their side and position."""

    def __init__(self, rows: Rows) -> None:
        frame, self._left_out = rows.frame, rows.left_out
        slots = Coded.of(frame, "side", "position")
        written, slots = slots.distinct, slots._replace(distinct=slots.distinct.select_seq(**_PLACE))
        respelled = (name for name in written.columns if not written[name].equals(slots.distinct[name]))
        self._frame, self._slots = frame.with_columns_seq(slots.spread(pl.col(name)) for name in respelled), slots
        self._games = Coded.of(frame, "gameid")

        def flags(condition: pl.Expr) -> Flags:
            return slots.distinct.select_seq(condition.fill_null(False)).to_series().to_numpy()[slots.codes]

        self.team_totals, self._blue = flags(pl.col("position") == "team"), flags(pl.col("side") == "Blue")
        if frame.get_column("side").has_nulls():
            self._blue |= frame.select(pl.col("side").is_null() & pl.col("result").eq_missing(1)).to_series().to_numpy()
        self.players = ~self.team_totals & frame.get_column("gameid").is_not_null().to_numpy()
        places = self._games.codes.astype(np.int64) << 32 | Coded.of(slots.distinct, "side", "role").codes[slots.codes]
        self.has_repeats = has_repeats(places[self.players])

    def player_rows(self) -> Rows:
        """The players' rows, spelled alike so that copies can be compared."""
        rows = self._without({})
        respelled = {name: value for name, value in _RESPELLED.items() if name in rows.frame}
        return Rows(rows.frame.with_columns(self._roles(self.players), **respelled), rows.left_out)

    def supplied(self, wanted: Mapping[str, str | None], passed: Collection[str]) -> Rows:
        """The rows that count, with the `passed` columns and the `wanted` ones, each given with the one behind it."""
        frame, game = self._frame, self._games.codes
        names = frame.get_column("teamname")
        if len(nameless := names.is_null().arg_true()):
            names = names.clone().scatter(nameless, frame.get_column("teamid")[nameless].fill_null("unknown team"))
        games = self._described(names)
        flags = faults(frame, game, games, self.players, self._blue)
        kept = ~np.logical_or.reduce(list(flags.values()))
        games = games.with_columns_seq(kept=kept, remake=flags[REMAKE])

        self._frame = frame.with_columns_seq(names).drop("teamid", *_RESPELLED, strict=False)
        rows = self._without({reason: flag[game] for reason, flag in flags.items()})
        counted = self.players & kept[game]
        of_games = Coded(game[counted], games)
        frame = rows.frame.with_columns_seq(self._roles(counted), team=_teams(rows.frame, of_games))

        jobs = [partial(_game_columns, of_games, wanted), partial(_row_columns, frame, of_games.codes, wanted)]
        if wanted.keys() & _OF_PLAYERS:
            jobs.insert(0, partial(player_columns, frame, of_games.codes))
        made = chain.from_iterable(in_threads(operator.call, jobs))
        return Rows(pl.DataFrame([*made, *map(frame.get_column, passed)]), rows.left_out)

    def _roles(self, rows: Flags) -> pl.Series:
        return Coded(self._slots.codes[rows], self._slots.distinct).spread(pl.col("role"))

    def _without(self, faults: Mapping[str, Flags]) -> Rows:
        flags = {"team totals": self.team_totals, "with no game id": ~self.players, **faults}
        rows = Rows(self._frame, self._left_out)
        return rows.without({reason: pl.lit(pl.Series(flag)) for reason, flag in flags.items()})

    def _described(self, teams: pl.Series) -> pl.DataFrame:
        """The games with what their players' rows have in common, their teams and their winner."""
        frame, (game, games) = self._frame, self._games

        def a_row(chosen: Flags) -> pl.Series:
            rows, among = np.full(games.height, -1), np.flatnonzero(self.players & chosen)
            rows[game[among]] = among
            return pl.Series(rows).replace(-1, None)

        blue, red = a_row(self._blue), a_row(~self._blue)
        either = red.fill_null(blue)

        def shared(name: str) -> pl.Series:
            column = frame.get_column(name)
            column = column.gather(a_row(column.is_not_null().to_numpy()) if column.has_nulls() else either)
            return Coded.of(column.to_frame(), name).spread(_RESPELLED[name]) if name in _RESPELLED else column

        won = (frame.get_column("result") == 1).fill_null(False).to_numpy()
        about = {name: shared(name) for name in ("date", "game", "gamelength", *_RESPELLED) if name in frame}
        sides = {"blue": teams.gather(blue), "red": teams.gather(red), "winner": teams.gather(a_row(won))}
        return games.with_columns_seq(**about, **sides).with_columns_seq(
            first_team=pl.min_horizontal("blue", "red"), second_team=pl.max_horizontal("blue", "red")
        )


def _game_columns(games: Coded, wanted: Collection[str]) -> list[pl.Series]:
    if "series_id" in wanted or "series_games" in wanted:
        games = games._replace(distinct=with_series(games.distinct))
    return [games.spread(pl.col(name)) for name in _OF_GAMES if name in wanted]


def _row_columns(frame: pl.DataFrame, game: Ints, wanted: Mapping[str, str | None]) -> list[pl.Series]:
    columns = [frame.get_column("team"), frame.get_column("role")]
    for name, own in wanted.items():
        if name not in ("team", "role", *_OF_PLAYERS, *_OF_GAMES):
            column = frame.get_column(own) if own else pl.Series(dtype=pl.Float64).clear(frame.height)
            column = _if_recorded(column, game) if name in _NEVER_ALL_ZERO else column
            columns.append((column / 60 if name == "minutes" else column).alias(name))
    return columns


def _teams(frame: pl.DataFrame, games: Coded) -> pl.Series:
    """The team's name, with its side in a game where both sides have one name."""
    teams = frame.get_column("teamname")
    shared = (games.distinct.get_column("blue") == games.distinct.get_column("red")).fill_null(False).to_numpy()
    if not len(rows := np.flatnonzero(shared[games.codes])):
        return teams
    told_apart = frame.select("teamname", "side")[rows].select(pl.format("{} ({})", "teamname", "side"))
    return teams.clone().scatter(rows, told_apart.to_series())


def _if_recorded(column: pl.Series, game: Ints) -> pl.Series:
    positive = (column > 0).fill_null(False).to_numpy()
    if positive.all():
        return column
    recorded = np.zeros(game.max() + 1, bool)
    recorded[game[positive]] = True
    return column.clone().scatter(np.flatnonzero(~recorded[game]), None)
