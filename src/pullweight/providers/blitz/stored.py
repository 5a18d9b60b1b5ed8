"""The snapshots in a store, as flat rows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from pullweight.core.errors import InputError
from pullweight.core.names import fold, listed, suggestion
from pullweight.files.values import asks_origin, typed
from pullweight.providers.base import with_own_origins
from pullweight.providers.blitz.fields import place_of_row
from pullweight.providers.blitz.regions import LESTA_PREFIX
from pullweight.store import Store
from pullweight.store.manifest import Keys
from pullweight.store.tables import IS_LESTAS, TANKS
from pullweight.table import ColumnRequests, Partition, Rows

_OF_PLAYERS = ("nickname", "clan", "region", "sampled")
_OF_VEHICLES = ("tank_name", "tier", "type", "nation", "is_premium")
_VALUE = "value:"
_NAMING = {"accountid": "account", "nickname": "player", "clan": "clan"}
_MOST_NAMES_SEARCHED = 20_000
# Most stored rows are tanks, which a survey of the players does not read.
_ROWS_TO_SURVEY = 4_000_000


@dataclass(frozen=True)
class StoredTanks:
    """A partition holds its accounts whole. If `complete` is needed, each snapshot adds a row with no tank."""

    store: Store
    label: str
    accounts: Sequence[int] = ()
    """Only these, if there are any."""

    columns = (*TANKS.columns, "seen_at", "complete", *_OF_PLAYERS, *_OF_VEHICLES)

    def partitions(self, requests: ColumnRequests) -> list[Partition]:
        vehicles = self.store.vehicles().drop("seen_at").rename({"name": "tank_name"})
        groups: Sequence[Keys] = [self.accounts] if self.accounts else self.store.account_spans()
        return [partial(self._load, accounts, vehicles, requests) for accounts in groups]

    def regions(self) -> list[Partition]:
        """The `account_id` and `region` of each snapshot."""
        groups: Sequence[Keys] = [self.accounts] if self.accounts else self.store.account_spans(_ROWS_TO_SURVEY)
        return [partial(lambda accounts: Rows(self.store.snapshots(accounts)), some) for some in groups]

    def sampled(self) -> Iterator[pl.Series]:
        """Whether each account was drawn at random, a span of accounts at a time."""
        return (self.store.players(span)["sampled"] for span in self.store.account_spans(_ROWS_TO_SURVEY))

    def narrowed(self, where: Mapping[str, Sequence[str]], alone: bool) -> "StoredTanks":
        """Without accounts that cannot pass the filters, where an index says which those are.

        If the store is `alone`, nothing else can hold someone whom it lacks, so that is an error at once.
        """
        for column, values in where.items():
            if accounts := self._accounts(fold(column), [value.strip() for value in values]):
                return replace(self, accounts=accounts)
            if alone and values and fold(column) in _NAMING:
                raise self._lacks(_NAMING[fold(column)], values)
        return self

    def _lacks(self, noun: str, values: Sequence[str]) -> InputError:
        known: Iterable[str] = ()
        if noun == "clan":
            known = self.store.clans()["tag"].drop_nulls()
        elif noun == "player":
            first_few = self.store.account_spans(_ROWS_TO_SURVEY)[0]
            known = self.store.players(first_few)["nickname"].drop_nulls().head(_MOST_NAMES_SEARCHED)
        return InputError(
            f"No {noun} {listed(values)} has been fetched into {self.label}.{suggestion(values[0], known)}"
        )

    def _accounts(self, column: str, values: Sequence[str]) -> list[int]:
        if column in ("accountid", "player"):
            ids = (
                pl.Series(values, dtype=pl.String)
                .str.strip_prefix(LESTA_PREFIX)
                .str.strip_suffix(".0")
                .cast(pl.Int64, strict=False)
            )
            return self.store.players(ids.drop_nulls().to_list())["account_id"].to_list()
        if column in ("nickname", "name"):
            return self.store.named(values)["account_id"].to_list()
        if column in ("clan", "team"):
            clans = self.store.clans().filter(pl.col("tag").str.to_lowercase().is_in([tag.lower() for tag in values]))
            return [member for members in clans["members"].to_list() for member in members or ()]
        return []

    def _load(self, accounts: Keys, vehicles: pl.DataFrame, requests: ColumnRequests) -> Rows:
        wanted = {request.column for request in requests.values()}
        rows = self.store.tanks(accounts, {"account_id", "tank_id", "seen_at", *wanted})
        if "complete" in wanted:
            snapshots = self.store.snapshots(accounts).select("account_id", "seen_at", "complete")
            rows = pl.concat([rows, snapshots], how="diagonal")
        players, account = self.store.players(accounts), ["account_id"]
        if players["account_id"].is_duplicated().any():
            # Only a row's snapshot knows which of the two companies' accounts it is of.
            whose = self.store.snapshots(accounts).select("account_id", "seen_at", IS_LESTAS).unique()
            rows = rows.join(whose, on=["account_id", "seen_at"], how="left", maintain_order="left")
            players, account = players.with_columns(IS_LESTAS), ["account_id", "lesta"]
        if asks_origin(requests):
            rows, requests = rows.with_columns(place_of_row(pl.lit(self.label))), with_own_origins(requests)
        # A cast drops the zone for nothing, where a conversion would visit every row.
        rows = rows.cast({"seen_at": pl.Datetime("us")})
        of_players = {alias: request for alias, request in requests.items() if request.column in _OF_PLAYERS}
        of_vehicles = {alias: request for alias, request in requests.items() if request.column in _OF_VEHICLES}
        own = {alias: request for alias, request in requests.items() if alias not in of_players | of_vehicles}
        keys = rows.select(*account, "tank_id")
        for table, key, some in (
            (players, account, of_players),
            (vehicles, ["tank_id", "region"], of_vehicles),
        ):
            keys = keys.join(self._looked_up(table, key, some), on=key, how="left", maintain_order="left")
        looked_up = keys.select(pl.col(_VALUE + alias).alias(alias) for alias in of_players | of_vehicles)
        return Rows(pl.DataFrame([*typed(rows, own, self.label, 1), *looked_up]).select(list(requests)))

    def _looked_up(self, table: pl.DataFrame, key: Sequence[str], requests: ColumnRequests) -> pl.DataFrame:
        """The needed columns of players or vehicles, converted once for each and not for every row that has them."""
        keys = table.with_columns(pl.col("region").fill_null("").cast(pl.Categorical)).select(*{*key, "region"})
        values = typed(table, requests, self.label, 1)
        repeating = [
            each.name for each in values if each.dtype == pl.String and requests[each.name].column != "nickname"
        ]
        values = values.cast(dict.fromkeys(repeating, pl.Categorical))
        return keys.hstack([each.alias(_VALUE + each.name) for each in values])
