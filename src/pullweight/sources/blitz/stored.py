"""The snapshots in a store, as flat rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from pullweight.names import fold
from pullweight.sources.values import typed
from pullweight.store import Store
from pullweight.store.manifest import Keys
from pullweight.store.tables import TANKS
from pullweight.table import Needs, Piece, Rows

_OF_PLAYERS = ("nickname", "clan", "region", "sampled")


@dataclass(frozen=True)
class StoredTanks:
    """Each piece holds all the rows of its accounts. If `complete` is needed, each snapshot adds a row with no tank."""

    store: Store
    label: str
    accounts: Sequence[int] = ()
    """Only these, if there are any."""

    columns = (*TANKS.columns, "seen_at", "complete", *_OF_PLAYERS, "tank_name", "tier", "type", "nation", "is_premium")

    def pieces(self, needs: Needs) -> list[Piece]:
        vehicles = self.store.vehicles().drop("seen_at").rename({"name": "tank_name"})
        groups: Sequence[Keys] = [self.accounts] if self.accounts else self.store.account_spans()
        return [partial(self._load, accounts, vehicles, needs) for accounts in groups]

    def narrowed(self, where: Mapping[str, Sequence[str]]) -> "StoredTanks":
        """Without accounts that cannot pass the filters, where an index says which those are."""
        for column, values in where.items():
            if accounts := self._accounts(fold(column), [value.strip() for value in values]):
                return replace(self, accounts=accounts)
        return self

    def _accounts(self, column: str, values: Sequence[str]) -> list[int]:
        if column in ("accountid", "player"):
            ids = pl.Series(values, dtype=pl.String).str.strip_suffix(".0").cast(pl.Int64, strict=False)
            return self.store.players(ids.drop_nulls().to_list())["account_id"].to_list()
        if column in ("nickname", "name"):
            return self.store.named(values)["account_id"].to_list()
        if column in ("clan", "team"):
            clans = self.store.clans().filter(pl.col("tag").str.to_lowercase().is_in([tag.lower() for tag in values]))
            return [member for members in clans["members"].to_list() for member in members or ()]
        return []

    def _load(self, accounts: Keys, vehicles: pl.DataFrame, needs: Needs) -> Rows:
        wanted = {need.column for need in needs.values()}
        rows = self.store.tanks(accounts)
        if "complete" in wanted:
            snapshots = self.store.snapshots(accounts).select("account_id", "seen_at", "complete")
            rows = pl.concat([rows, snapshots], how="diagonal")
        players = self.store.players(accounts).select("account_id", *_OF_PLAYERS)
        rows = rows.join(players, on="account_id", how="left", maintain_order="left")
        vehicles = vehicles.select(name for name in vehicles.columns if name in {*wanted, "tank_id", "region"})
        rows = rows.join(vehicles, on=["tank_id", "region"], how="left", maintain_order="left", nulls_equal=True)
        return Rows(typed(rows, needs, self.label, 1))
