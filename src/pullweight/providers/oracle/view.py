"""Files of Oracle's Elixir as one input with the columns of the `lol` profile."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import groupby
from types import MappingProxyType

import polars as pl

from pullweight.core.errors import InputError
from pullweight.core.names import find_column, fold
from pullweight.files.inputs import all_columns, all_partitions
from pullweight.files.values import typed
from pullweight.profile.expression import Kind
from pullweight.providers.base import ORIGIN, View
from pullweight.providers.oracle.corrections import Corrected
from pullweight.providers.oracle.games import FIGURES, STYLE
from pullweight.providers.oracle.repeats import without_repeats
from pullweight.table import ColumnRequest, ColumnRequests, Input, Partition, Rows
from pullweight.table.partitions import load_all

_TEXTS = ("league", "side", "position", "champion")
_IDS = ("gameid", "playername", "playerid", "teamname", "teamid")
# These say which rows count and who is who, and so are read whatever is asked for.
_ALWAYS: dict[str, Kind] = {
    **dict.fromkeys(_TEXTS, "text"),
    **dict.fromkeys(_IDS, "id"),
    **dict.fromkeys(("game", "cspm", *FIGURES, *STYLE), "number"),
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
_AS_WRITTEN = ("raw", "verbatim", "origin")
# Old layouts have no ids: their `playerid` is the slot in the game, and names are in `player` and `team`.
_OLD_LAYOUT = {
    "playername": ColumnRequest("player", "id"),
    "teamname": ColumnRequest("team", "id"),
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
        reads = {name: ColumnRequest(name, kind) for name, kind in (behind | _ALWAYS).items()} | passed

        data = Corrected(self._read(reads))
        if data.has_repeats:
            compared = [alias for alias, request in reads.items() if request.kind not in _AS_WRITTEN]
            compared = [alias for alias in compared if alias not in ("position", "cspm")]
            with_origins = partial(self._player_rows, reads | {ORIGIN: ColumnRequest("", "origin")})
            data = Corrected(without_repeats(data.player_rows(), compared, with_origins))
        if data.team_totals.any() and data.team_totals.all():
            raise InputError(
                f"{self.files[0].label} has only team rows (position = team). Scores need the players' rows too."
            )

        rows = data.supplied({request.column: _SUPPLIED[request.column][1] for request in supplied.values()}, passed)
        columns = rows.frame.select_seq(list(passed)).get_columns()
        for alias, request in supplied.items():
            if _SUPPLIED[request.column][0] == ("text" if request.kind == "id" else request.kind):
                columns.append(rows.frame.get_column(request.column).alias(alias))
            else:
                columns += typed(rows.frame, {alias: request}, self.label, 1).get_columns()
        return Rows(pl.DataFrame(columns), rows.left_out)

    def _read(self, reads: ColumnRequests) -> Rows:
        partitions: list[Partition] = []
        for old, files in groupby(self.files, lambda file: _is_old(tuple(file.columns))):
            partitions += all_partitions(list(files), {**reads, **_OLD_LAYOUT} if old else reads)
        rows = load_all(partitions)
        frame = rows.frame.with_columns_seq(
            pl.col(*_TEXTS, *_IDS, "^patch$").cast(pl.String),
            pl.col("total cs").fill_null((pl.col("cspm") * pl.col("gamelength") / 60).round()),
        )
        return Rows(frame.drop("cspm"), rows.left_out)

    def _player_rows(self, reads: ColumnRequests) -> pl.DataFrame:
        return Corrected(self._read(reads)).player_rows().frame


@lru_cache(maxsize=16)
def _is_old(header: tuple[str, ...]) -> bool:
    return not find_column("playername", header) and bool(find_column("player", header))
