"""Files of Oracle's Elixir as one input with the columns of the `lol` profile."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import groupby
from types import MappingProxyType

import polars as pl

from pullweight.core.errors import InputError
from pullweight.core.names import fold
from pullweight.files.inputs import all_columns, all_partitions
from pullweight.files.values import typed
from pullweight.profile.expression import Kind
from pullweight.providers.base import ORIGIN, View
from pullweight.providers.oracle.corrections import Corrected
from pullweight.providers.oracle.games import FIGURES, STYLE
from pullweight.providers.oracle.repeats import without_repeats
from pullweight.table import ColumnRequest, ColumnRequests, Input, Partition, Rows
from pullweight.table.partitions import load_all

_TEXTS = ("gameid", "league", "side", "position", "playername", "playerid", "teamname", "teamid", "champion")
# These say which rows count and who is who, and so are read whatever is asked for.
_ALWAYS: dict[str, Kind] = {
    **dict.fromkeys(_TEXTS, "text"),
    **dict.fromkeys(("game", *FIGURES, *STYLE), "number"),
    "date": "date",
    "result": "outcome",
}
# Each supplied column's kind, and the files' column behind it.
_SUPPLIED: dict[str, tuple[Kind, str | None]] = {
    "game_id": ("text", "gameid"),
    "series_id": ("text", None),
    "game_number": ("number", "game"),
    "series_games": ("number", None),
    "date": ("date", "date"),
    "league": ("text", "league"),
    "patch": ("text", "patch"),
    "player_id": ("text", "playerid"),
    "player_name": ("text", "playername"),
    "team": ("text", "teamname"),
    "side": ("text", "side"),
    "role": ("text", "position"),
    "champion": ("text", "champion"),
    "win": ("outcome", "result"),
    "minutes": ("number", "gamelength"),
    "kills": ("number", "kills"),
    "deaths": ("number", "deaths"),
    "assists": ("number", "assists"),
    "team_kills": ("number", "teamkills"),
    "pentakills": ("number", "pentakills"),
    "damage": ("number", "damagetochampions"),
    "damage_share": ("number", "damageshare"),
    "gold": ("number", "totalgold"),
    "cs": ("number", "total cs"),
    "vision": ("number", "visionscore"),
    "gold_diff": ("number", "golddiffat15"),
    "xp_diff": ("number", "xpdiffat15"),
    "cs_diff": ("number", "csdiffat15"),
    "crowd_control": ("number", None),
    "solo_kills": ("number", None),
}
# Old layouts have no ids: their `playerid` is the slot in the game, and names are in `player` and `team`.
_OLD_LAYOUT = {
    "playername": ColumnRequest("player", "text"),
    "teamname": ColumnRequest("team", "text"),
    "playerid": ColumnRequest("\0", "text"),
}


@dataclass(frozen=True)
class OracleView(View):
    files: Sequence[Input]

    label = "the Oracle's Elixir data"
    own_names = MappingProxyType({name: own for name, (_, own) in _SUPPLIED.items() if own})

    @cached_property
    def columns(self) -> Sequence[str]:
        return list(dict.fromkeys([*_SUPPLIED, *all_columns(self.files)]))

    def partitions(self, requests: ColumnRequests) -> list[Partition]:
        # One partition, because ids, series and repeats are settled across all the files.
        return [partial(self._load, requests)]

    def _load(self, requests: ColumnRequests) -> Rows:
        own_columns = set(map(fold, all_columns(self.files)))
        passed = {
            alias: request
            for alias, request in requests.items()
            if request.column not in _SUPPLIED or (request.kind == "raw" and fold(request.column) in own_columns)
        }
        supplied = {alias: request for alias, request in requests.items() if alias not in passed}
        behind = {own: kind for kind, own in (_SUPPLIED[request.column] for request in supplied.values()) if own}
        reads = {name: ColumnRequest(name, kind) for name, kind in (_ALWAYS | behind).items()} | passed

        data = Corrected(self._read(reads))
        if data.has_repeats:
            compared = [alias for alias, request in reads.items() if request.kind not in ("raw", "origin")]
            compared.remove("position")
            with_origins = partial(self._player_rows, reads | {ORIGIN: ColumnRequest("", "origin")})
            data = Corrected(without_repeats(data.player_rows(), compared, with_origins))
        if not data.players.any() and data.team_totals.any():
            raise InputError(
                f"{self.files[0].label} has only team rows (position = team). Scores need the players' rows too."
            )

        rows = data.supplied({request.column: _SUPPLIED[request.column][1] for request in supplied.values()}, passed)
        columns = rows.frame.select_seq(list(passed)).get_columns()
        for alias, request in supplied.items():
            if request.kind == _SUPPLIED[request.column][0]:
                columns.append(rows.frame.get_column(request.column).alias(alias))
            else:
                columns += typed(rows.frame, {alias: request}, self.label, 1).get_columns()
        return Rows(pl.DataFrame(columns), rows.left_out)

    def _read(self, reads: ColumnRequests) -> Rows:
        partitions: list[Partition] = []
        for header, files in groupby(self.files, lambda file: file.columns):
            names = set(map(fold, header))
            layout = dict(reads) if "playername" in names or "player" not in names else {**reads, **_OLD_LAYOUT}
            if by_rate := "totalcs" not in names:
                layout["total cs"] = ColumnRequest("cspm", "number")
            some = all_partitions(list(files), layout)
            partitions += [partial(_with_cs, each) for each in some] if by_rate else some
        rows = load_all(partitions)
        return Rows(rows.frame.with_columns_seq(pl.col(*_TEXTS, "^patch$").cast(pl.String)), rows.left_out)

    def _player_rows(self, reads: ColumnRequests) -> pl.DataFrame:
        return Corrected(self._read(reads)).player_rows().frame


def _with_cs(partition: Partition) -> Rows:
    rows = partition()
    return Rows(rows.frame.with_columns((pl.col("total cs") * pl.col("gamelength") / 60).round()), rows.left_out)
