"""Replies, flat files and stores as one input with the columns of the `blitz` profile."""

import operator
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import cached_property, lru_cache, partial
from itertools import groupby

import numpy as np
import polars as pl

from pullweight.core.errors import InputError
from pullweight.core.names import counted, find_column, fold, listed
from pullweight.core.progress import log
from pullweight.files.inputs import all_columns, all_partitions
from pullweight.files.values import typed
from pullweight.profile.expression import Kind
from pullweight.providers.base import Detected, StoreInput, View
from pullweight.providers.blitz import history, regions, tanks
from pullweight.providers.blitz.fields import (
    ACCOUNT,
    CORE_TOTALS,
    EMPTY,
    FROM_REPLY,
    NO_STATS_REASON,
    OTHER_TOTALS,
    WITHOUT_STATS,
    with_account_numbers,
)
from pullweight.providers.blitz.period import Period
from pullweight.providers.blitz.replies import Replies, read_replies
from pullweight.providers.blitz.sessions import played_in
from pullweight.providers.blitz.stored import StoredTanks
from pullweight.table import ColumnRequest, ColumnRequests, Input, Partition, Rows
from pullweight.table.assembly import HELD_PARTITIONS
from pullweight.table.buckets import bucketed
from pullweight.table.layout import ROW, SESSION_COLUMNS
from pullweight.table.partitions import in_threads, load_all, slices
from pullweight.table.selection import Moment, Where

_FEWEST_SAMPLED = 100
# A filter on one of these chooses its own sample of people.
_ABOUT_WHO = {"player", "name", "team", "accountid", "nickname", "clan", "sampled"}
_SIGNATURE = ("account_id", "tank_id", "battles", "wins", "damage_dealt")
_IDS: dict[str, Kind] = {"account_id": "text", "tank_id": "number"}
_ALWAYS: dict[str, Kind] = {
    **_IDS,
    **dict.fromkeys(CORE_TOTALS, "number"),
    **dict.fromkeys(("seen_at", "last_battle_time"), "date"),
    **dict.fromkeys(("nickname", "clan"), "text"),
}
_FLAGS = ("complete", FROM_REPLY)
_OTHER_NAMES = {
    "seen_at": ("date",),
    "nickname": ("account_name",),
    "clan": ("clan_tag",),
    "type": ("class",),
    "tank_name": ("tank",),
}
_DTYPES: dict[Kind, pl.DataType] = {"text": pl.String(), "number": pl.Int64(), "date": pl.Datetime("us")}


def detect(inputs: Sequence[Input]) -> Detected | None:
    """A view of the Blitz data among the inputs."""
    replies, rest = read_replies(inputs)
    tables: list[Input] = []
    others: list[Input] = []
    for each in rest:
        if isinstance(each, StoreInput) and each.store.has_snapshots:
            tables.append(StoredTanks(each.store, each.label))
            others.append(each)
        elif not lacking(each.columns):
            tables.append(each)
        else:
            others.append(each)
    if replies.rows:
        tables.append(replies)
    unusable = _unusable(replies)
    if not tables:
        if (unusable or replies.vehicles or replies.nicknames) and not others:
            raise InputError(
                f"No tank statistics are in these replies of Wargaming's API{unusable and ': '}{unusable}."
            )
        return None
    notes = [f"Left out {unusable}."] if unusable else []
    columns = all_columns(tables)
    if absent := [name for name in CORE_TOTALS if not _source(name, columns)]:
        notes.append(f"The Blitz rows have no {listed(absent)}. They are scored on their other stats.")
    details = _Details(replies.tank_list, {"nickname": replies.nicknames, "clan": replies.clans})
    own_names = {name: own for name in (*_ALWAYS, *OTHER_TOTALS) if (own := _source(name, columns))}
    return Detected(Snapshots(tables, details, notes, own_names), others)


def own_columns() -> list[ColumnRequest]:
    return [ColumnRequest(name, _ALWAYS[name]) for name in ("account_id", "nickname", "tank_id", *CORE_TOTALS)]


def lacking(columns: Sequence[str]) -> list[str]:
    return [name for name in _SIGNATURE if not _source(name, columns)]


def _unusable(replies: Replies) -> str:
    faults = [f"{counted(replies.errors.total(), 'error')} ({listed(replies.errors)})"] if replies.errors else []
    if replies.without_tanks:
        faults.append(f"{counted(replies.without_tanks, 'account')} without tanks (unknown, or hidden)")
    return " and ".join(faults)


def _source(name: str, columns: Sequence[str]) -> str | None:
    """The column that holds a field. A flattened reply has `all.frags`, and a `frags` that is empty."""
    return _first_spelling(name, tuple(columns))


@lru_cache(maxsize=256)
def _first_spelling(name: str, columns: tuple[str, ...]) -> str | None:
    spellings = (f"all.{name}", f"all_{name}", name, *_OTHER_NAMES.get(name, ()))
    return next(filter(None, (find_column(spelling, columns) for spelling in spellings)), None)


@dataclass(frozen=True)
class _Details:
    """What other replies say about tanks and players."""

    tank_list: pl.DataFrame
    of_players: Mapping[str, Mapping[str, str]]


@dataclass(frozen=True)
class Snapshots(View):
    """The newest row of each player and tank or, with a `period`, what they added in it."""

    tables: Sequence[Input]
    details: _Details
    notes: Sequence[str] = field()
    own_names: Mapping[str, str] = field()
    period: Period | None = None
    _replaced: list[Sequence[history.Bits | None]] = field(default_factory=list, init=False)
    """Kept once found, for reading again with other columns."""

    label = "the Blitz data"
    baseline_columns = ("sampled",)

    @property
    def columns(self) -> Sequence[str]:
        ours = [*_ALWAYS, *self._worked_out]
        theirs = all_columns(self.tables)
        ours += [name for name in OTHER_TOTALS if _source(name, theirs)]
        return [*ours, *(name for name in theirs if fold(name) not in set(map(fold, ours)))]

    @property
    def _worked_out(self) -> list[str]:
        return ["date", *tanks.SUPPLIED, *(SESSION_COLUMNS if self.period else ())]

    @property
    def _stores(self) -> list[StoredTanks]:
        return [each for each in self.tables if isinstance(each, StoredTanks)]

    def baseline_filter(self, filtered: Collection[str]) -> Where | None:
        """A store's random accounts, if it has enough. People who ask a bot, and their clans, are not typical."""
        if len(self._stores) < len(self.tables) or not _ABOUT_WHO.isdisjoint(map(fold, filtered)):
            return None
        drawn = [flags for each in self._stores for flags in each.sampled()]
        sampled = sum(int(flags.sum()) for flags in drawn)
        if not _FEWEST_SAMPLED <= sampled < sum(map(len, drawn)):
            return None
        log.info("The baseline is the %s drawn at random.", counted(sampled, "account"))
        return {"sampled": "true"}

    def narrowed(self, where: Mapping[str, Sequence[str]]) -> "Snapshots":
        """A store reads only the accounts that may pass the filters."""
        alone = len(self.tables) == 1
        tables = [each.narrowed(where, alone) if isinstance(each, StoredTanks) else each for each in self.tables]
        return self if all(map(operator.is_, tables, self.tables)) else replace(self, tables=tables)

    def session(self, start: Moment | timedelta, until: Moment | None) -> "Snapshots":
        return replace(self, period=Period.of(start, until))

    def partitions(self, requests: ColumnRequests) -> list[Partition]:
        wanted = {request.column for request in requests.values()}
        totals = [*CORE_TOTALS, *(name for name in OTHER_TOTALS if name in wanted)]
        fields: dict[str, Kind] = {**_ALWAYS, **dict.fromkeys([*totals, *(_FLAGS if self.period else ())], "number")}
        known = {*fields, *self._worked_out}
        passed = {alias: request for alias, request in requests.items() if request.column not in known}
        own = all_columns(self.tables)
        descriptions = {
            name: ColumnRequest(found, "text") for name in tanks.DESCRIPTIONS if (found := _source(name, own))
        }
        partitions = self._partitions(fields, passed | descriptions)
        finish = partial(_finished, self.details, requests, fields)

        whole_accounts = len(self._stores) == len(self.tables) == 1
        if not whole_accounts and len(partitions) <= HELD_PARTITIONS:
            held = load_all(partitions)
            partitions, whole_accounts = [partial(Rows, held.frame, held.left_out)], True
        if self.period:
            rows = self._session(self.period, partitions, totals, whole_accounts)
            first, *others = slices(rows.frame)
            return [partial(finish, Rows(first, rows.left_out)), *(partial(finish, Rows(other)) for other in others)]
        if whole_accounts:
            return [partial(_newest, finish, partition) for partition in partitions]
        if not self._replaced:
            self._replaced.append(history.replaced_across(partitions, self._partitions(_IDS, {})))
        return [
            partial(_unflagged, finish, partition, bits)
            for partition, bits in zip(partitions, self._replaced[0], strict=True)
        ]

    @cached_property
    def _shared_ids(self) -> pl.Series:
        requests = {name: ColumnRequest(name, "text") for name in ("account_id", "region")}
        files = [each for each in self.tables if not isinstance(each, StoredTanks) and _source("region", each.columns)]
        stored = [partition for each in self._stores for partition in each.regions()]
        return regions.shared_ids([*stored, *all_partitions(files, requests)])

    def _partitions(self, fields: Mapping[str, Kind], extra: ColumnRequests) -> list[Partition]:
        shared = self._shared_ids
        fields = {**fields, "region": "text"} if len(shared) else fields
        partitions: list[Partition] = []
        # Inputs that spell the fields alike are read together, so that small files share a partition.
        for spellings, tables in groupby(self.tables, lambda table: [_source(name, table.columns) for name in fields]):
            found = {
                name: ColumnRequest(column, fields[name])
                for name, column in zip(fields, spellings, strict=True)
                if column
            }
            absent = {name: kind for name, kind in fields.items() if name not in found}
            partitions += [
                partial(_filled, partition, absent, shared)
                for partition in all_partitions(list(tables), {**found, **extra})
            ]
        return partitions

    def _session(
        self, period: Period, partitions: Sequence[Partition], totals: Sequence[str], whole_accounts: bool
    ) -> Rows:
        count = 0

        def numbered(frame: pl.DataFrame) -> pl.DataFrame:
            nonlocal count
            count += frame.height
            return frame.with_columns(pl.int_range(count - frame.height, count).alias(ROW))

        def loaded() -> Iterator[pl.DataFrame]:
            return (numbered(rows.frame) for rows in in_threads(operator.call, partitions))

        def sorted_on_disk() -> Callable[[], Iterator[pl.DataFrame]]:
            buckets = bucketed(partitions, operator.itemgetter(ACCOUNT), history.SORTING, prepare=numbered)
            return partial(in_threads, lambda bucket: bucket().frame, buckets)

        buckets = loaded if whole_accounts else sorted_on_disk()
        return played_in(period, buckets, totals, live=bool(self._stores))


def _filled(partition: Partition, absent: Mapping[str, Kind], shared_ids: pl.Series) -> Rows:
    rows = partition()
    frame = rows.frame.with_columns_seq(pl.lit(None, _DTYPES[kind]).alias(name) for name, kind in absent.items())
    frame = regions.told_apart(frame, shared_ids) if len(shared_ids) else frame
    return Rows(with_account_numbers(frame).select_seq(sorted({*frame.columns, ACCOUNT})), rows.left_out)


def _newest(finish: Callable[..., Rows], partition: Partition) -> Rows:
    rows = partition()
    return finish(rows, history.replaced(rows.frame))


def _unflagged(finish: Callable[..., Rows], partition: Partition, bits: history.Bits | None) -> Rows:
    rows = partition()
    return finish(rows, None if bits is None else pl.Series(np.unpackbits(bits, count=rows.frame.height).view(bool)))


def _finished(
    details: _Details,
    requests: ColumnRequests,
    fields: Mapping[str, Kind],
    rows: Rows,
    replaced: pl.Series | None = None,
) -> Rows:
    """The columns of `requests`, for the rows that count."""
    faults = {"with no tank": pl.col("tank_id").is_null(), "with no battles": EMPTY, NO_STATS_REASON: WITHOUT_STATS}
    rows = rows.without(faults if replaced is None else faults | {"in older snapshots": pl.lit(replaced)})
    frame = rows.frame.with_columns_seq(
        *(
            pl.coalesce(name, pl.col("account_id").cast(pl.String).replace_strict(known, default=None))
            for name, known in details.of_players.items()
            if known
        ),
        date=pl.coalesce("last_battle_time", "seen_at"),
    )
    of_tanks = {alias: request for alias, request in requests.items() if request.column in tanks.SUPPLIED}
    columns = tanks.described(frame, details.tank_list, of_tanks).get_columns() if of_tanks else []
    for alias, request in requests.items():
        if alias in frame:
            columns.append(frame.get_column(alias))
        elif request == ("account_id", "raw") and regions.GIVEN_ID in frame:
            columns.append(frame.get_column(regions.GIVEN_ID).alias(alias))
        elif ("text" if request.kind == "id" else request.kind) == fields.get(
            request.column, "date"
        ) and alias not in of_tanks:
            columns.append(frame.get_column(request.column).alias(alias))
        elif alias not in of_tanks:
            columns += typed(frame, {alias: request}, Snapshots.label, 1).get_columns()
    return Rows(pl.DataFrame(columns), rows.left_out)
