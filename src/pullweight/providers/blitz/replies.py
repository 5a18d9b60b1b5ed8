"""Saved replies of Wargaming's API: tank statistics, tank lists, and the accounts and clans that name players."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any

import numpy as np
import polars as pl
from msgspec import Meta, Struct, defstruct, structs

from pullweight.core.arrays import Floats
from pullweight.files.inputs import FrameInput
from pullweight.files.values import asks_origin
from pullweight.providers.base import with_own_origins
from pullweight.providers.blitz.fields import CORE_TOTALS, FROM_REPLY, OTHER_TOTALS, place_of_row
from pullweight.providers.decoding import decode_each
from pullweight.table import ColumnRequests, Input, Partition

_Integer = Annotated[int, Meta(ge=-(1 << 53), le=1 << 53)]
_UNDER_ALL = [name for name in (*CORE_TOTALS, *OTHER_TOTALS, "max_xp", "max_frags") if name != "battle_life_time"]
_Totals: Any = defstruct("_Totals", [(name, _Integer | None, None) for name in _UNDER_ALL], gc=False)
_ROW_FIELDS = ("account_id", "tank_id", "seen_at", "last_battle_time", "battle_life_time", "mark_of_mastery")

_DEPTHS = r"\.data\[.*\]\[\d+\]\.(all\.|tank_id|last_battle_time|battle_life_time)"

TANK_LIST = pl.Schema({"tank_id": pl.Int64, "tank_name": pl.String, "tier": pl.Int64, "type": pl.String})


class _Tank(Struct, gc=False):
    tank_id: _Integer
    all: _Totals | None
    last_battle_time: _Integer | None = None
    battle_life_time: _Integer | None = None
    mark_of_mastery: _Integer | None = None


class _Member(Struct):
    account_id: int
    account_name: str | None = None


class _Entry(Struct):
    """A vehicle, an account or a clan."""

    name: str | None = None
    tank_id: _Integer | None = None
    tier: _Integer | None = None
    type: str | None = None
    account_id: int | None = None
    nickname: str | None = None
    tag: str | None = None
    members_ids: list[int] | None = None
    members: dict[str, _Member] | None = None


class _Error(Struct):
    # Not `value`, which can echo the key.
    message: str


class _Reply(Struct):
    status: str | None = None
    error: _Error | None = None
    data: dict[_Integer, list[_Tank] | _Entry | None] | list[_Entry] | None = None

    def __post_init__(self) -> None:
        if not (isinstance(self.data, dict) or (self.status and (self.data is not None or self.error))):
            raise ValueError("not a reply")


@dataclass
class Replies:
    """What some replies hold."""

    rows: list[tuple[str, Floats]] = field(default_factory=list)
    """Each file's label, and its tank rows."""
    vehicles: dict[int, tuple[Any, ...]] = field(default_factory=dict)
    nicknames: dict[str, str] = field(default_factory=dict)
    clans: dict[str, str] = field(default_factory=dict)
    errors: Counter[str] = field(default_factory=Counter)
    without_tanks: int = 0

    label = "the replies"
    columns = (*_ROW_FIELDS, *_UNDER_ALL, FROM_REPLY)

    def partitions(self, requests: ColumnRequests) -> list[Partition]:
        """The tank rows, as an `Input`."""
        columns = zip(self.columns[:-1], np.concatenate([rows for _, rows in self.rows]).T, strict=True)
        table = pl.DataFrame([pl.Series(name, values).cast(pl.Int64, strict=False) for name, values in columns])
        table = table.with_columns_seq(**{FROM_REPLY: 1})
        if asks_origin(requests):
            labels = pl.concat(pl.repeat(label, len(rows), eager=True) for label, rows in self.rows)
            table = table.with_columns(place_of_row(pl.lit(labels)))
        return FrameInput(table, self.label).partitions(with_own_origins(requests))

    @property
    def tank_list(self) -> pl.DataFrame:
        return pl.DataFrame(list(self.vehicles.values()), TANK_LIST, orient="row")

    def _add(self, reply: _Reply) -> None:
        if reply.error:
            self.errors[reply.error.message] += 1
        entries = reply.data.items() if isinstance(reply.data, dict) else [(None, each) for each in reply.data or ()]
        for key, entry in entries:
            if isinstance(entry, _Entry):
                self._add_entry(entry.tank_id or entry.account_id or key, entry)
            elif not entry:
                self.without_tanks += 1

    def _add_entry(self, key: int | None, entry: _Entry) -> None:
        if entry.tag:
            members = (entry.members or {}).values()
            self.nicknames |= {str(each.account_id): each.account_name for each in members if each.account_name}
            ids = [*(entry.members_ids or ()), *(each.account_id for each in members)]
            self.clans |= dict.fromkeys(map(str, ids), entry.tag)
        elif key and entry.nickname:
            self.nicknames[str(key)] = entry.nickname
        elif key and (entry.tank_id or (entry.tier and entry.type)):
            self.vehicles[key] = (key, entry.name, entry.tier, entry.type)


def read_replies(inputs: Sequence[Input]) -> tuple[Replies, list[Input]]:
    """The contents of the inputs that are replies, and the other inputs."""
    digests, others = decode_each(inputs, _Reply | list[_Reply], _DEPTHS, _digest)
    replies = Replies()
    for label, rows, documents in digests:
        replies.rows += [(label, rows)] if len(rows) else []
        for reply in documents:
            replies._add(reply)
    return replies, others


def _digest(document: _Reply | list[_Reply], label: str) -> tuple[str, Floats, list[_Reply]]:
    """The tank rows, with NaN for null, and the replies without them."""
    replies = document if isinstance(document, list) else [document]
    rows = [row for reply in replies for row in _take_rows(reply)]
    return label, np.array(rows, np.float64), replies


def _take_rows(reply: _Reply) -> Iterator[tuple[int | None, ...]]:
    if not isinstance(reply.data, dict):
        return
    for account, tanks in list(reply.data.items()):
        if isinstance(tanks, list) and tanks:
            del reply.data[account]
            # A reply has no date, but nothing in it has changed since its last battle.
            seen_at = max(tank.last_battle_time or 0 for tank in tanks)
            for tank in tanks:
                about = tank.tank_id, seen_at, tank.last_battle_time, tank.battle_life_time, tank.mark_of_mastery
                yield account, *about, *structs.astuple(tank.all or _Totals())
