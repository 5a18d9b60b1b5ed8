"""Files of Oracle's Elixir as one input with the columns of the `lol` profile."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby

import polars as pl

from pullweight.core.errors import InputError
from pullweight.core.names import find_column, fold
from pullweight.files.inputs import all_columns, all_partitions
from pullweight.files.values import typed
from pullweight.providers.base import View
from pullweight.providers.oracle.games import name_series, without_bad_games
from pullweight.providers.oracle.players import identify_players
from pullweight.table import ColumnRequest, ColumnRequests, Input, Partition, Rows
from pullweight.table.partitions import load_all

_TEXTS = (
    "gameid",
    "league",
    "patch",
    "side",
    "position",
    "playername",
    "playerid",
    "teamname",
    "teamid",
    "champion",
)
_NUMBERS = (
    *("game", "gamelength", "kills", "deaths", "assists", "teamkills", "pentakills", "damagetochampions"),
    *(
        "damageshare",
        "totalgold",
        "total cs",
        "cspm",
        "visionscore",
        "golddiffat15",
        "xpdiffat15",
        "csdiffat15",
    ),
)
_REQUESTS = (
    {name: ColumnRequest(name, "text") for name in _TEXTS}
    | {name: ColumnRequest(name, "number") for name in _NUMBERS}
    | {"date": ColumnRequest("date", "date"), "result": ColumnRequest("result", "outcome")}
)
# Old layouts have no ids: their `playerid` is the slot in the game, and names are in `player` and `team`.
_OLD_LAYOUT = {
    "playername": ColumnRequest("player", "text"),
    "teamname": ColumnRequest("team", "text"),
    "playerid": ColumnRequest("\0", "text"),
}

_ROLES = {"jng": "jungle", "sup": "support", "adc": "bot", "middle": "mid"}
_RENAMED_LEAGUES = {"EU LCS": "LEC", "NA LCS": "LCS", "LTA N": "LCS", "WCS": "WLDs"}


def _recorded(column: str) -> pl.Expr:
    """A figure that is 0 for everyone in a game was not recorded."""
    return pl.when(pl.col(column).max().over("gameid") > 0).then(column)


_SUPPLIED = {
    "game_id": pl.col("gameid"),
    "series_id": pl.col("series"),
    "game_number": pl.col("game"),
    "series_games": pl.col("game").max().over("series"),
    "date": pl.col("date"),
    "league": pl.col("league"),
    # The patch went through a number: 13.1 stands for 13.10, and 13.01 for 13.1.
    "patch": pl.col("patch").str.replace(r"\.(\d)$", ".${1}0"),
    "player_id": pl.col("player"),
    "player_name": pl.col("playername").fill_null("unknown player"),
    "team": pl.col("team"),
    "side": pl.col("side"),
    "role": pl.col("position").replace(_ROLES),
    "champion": pl.col("champion"),
    "win": pl.col("result"),
    "minutes": pl.col("gamelength") / 60,
    "kills": pl.col("kills"),
    "deaths": pl.col("deaths"),
    "assists": pl.col("assists"),
    "team_kills": pl.col("teamkills"),
    "pentakills": pl.col("pentakills"),
    "damage": _recorded("damagetochampions"),
    "damage_share": _recorded("damageshare"),
    "gold": _recorded("totalgold"),
    "cs": pl.coalesce(_recorded("total cs"), _recorded("cspm") * pl.col("gamelength") / 60),
    "vision": _recorded("visionscore"),
    "gold_diff": pl.col("golddiffat15"),
    "xp_diff": pl.col("xpdiffat15"),
    "cs_diff": pl.col("csdiffat15"),
    "crowd_control": pl.lit(None, pl.Float64),
    "solo_kills": pl.lit(None, pl.Float64),
}


@dataclass(frozen=True)
class OracleView(View):
    files: Sequence[Input]
    label = "the Oracle's Elixir data"

    @property
    def columns(self) -> Sequence[str]:
        return list(dict.fromkeys([*_SUPPLIED, *all_columns(self.files)]))

    def partitions(self, requests: ColumnRequests) -> list[Partition]:
        # One partition, because ids, series and repeats are settled across all the files.
        return [partial(self._load, requests)]

    def _load(self, requests: ColumnRequests) -> Rows:
        own_columns = {fold(column) for column in all_columns(self.files)}
        passed = {
            alias: request
            for alias, request in requests.items()
            if request.column not in _SUPPLIED or (request.kind == "raw" and fold(request.column) in own_columns)
        }
        runs = groupby(self.files, _layout)
        rows = load_all(
            partition for layout, files in runs for partition in all_partitions(list(files), layout | passed)
        )
        tidy = rows.frame.with_columns(pl.col(_TEXTS).cast(pl.String)).with_columns(
            pl.col("position").str.to_lowercase(),
            pl.col("side").str.to_titlecase(),
            pl.col("league").replace(_RENAMED_LEAGUES),
        )
        rows = Rows(tidy, rows.left_out).without({"team totals": pl.col("position") == "team"})
        if rows.frame.is_empty() and tidy.height:
            raise InputError(
                f"{self.files[0].label} has only team rows (position = team). Scores need the players' rows too."
            )
        rows = without_bad_games(rows)
        frame = name_series(identify_players(rows.frame))
        supplied = {alias: request for alias, request in requests.items() if alias not in passed}
        columns = frame.select(**{request.column: _SUPPLIED[request.column] for request in supplied.values()})
        return Rows(typed(columns, supplied, self.label, 1).hstack(frame.select(list(passed))), rows.left_out)


def _layout(file: Input) -> dict[str, ColumnRequest]:
    return _REQUESTS if find_column("playername", file.columns) else _REQUESTS | _OLD_LAYOUT
