"""The tables of a store. A later format may add tables and columns, but never changes these."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

TIME = pl.Datetime("us", "UTC")

# Lesta, which runs the region `ru`, numbers its accounts apart from Wargaming: one id can be two people.
IS_LESTAS = pl.col("region").eq_missing("ru").alias("lesta")

# What `tanks/stats` sends for each tank: at the top level, and under `all`.
TANK_FIELDS = ("tank_id", "last_battle_time", "battle_life_time", "mark_of_mastery")
TANK_TOTALS = (
    "battles",
    "wins",
    "losses",
    "survived_battles",
    "win_and_survived",
    "damage_dealt",
    "damage_received",
    "frags",
    "frags8p",
    "spotted",
    "hits",
    "shots",
    "capture_points",
    "dropped_capture_points",
    "xp",
    "max_xp",
    "max_frags",
)


@dataclass(frozen=True, eq=False)
class StoredTable:
    name: str
    subject: tuple[str, ...]
    """The columns that say what a row is about. Files are sorted by them, and found by the first."""
    columns: Mapping[str, pl.DataType | type[pl.DataType]]
    keeps_repeats: bool = False
    """Whether a row is kept although it equals the one before it for its subject."""
    part_rows: int = 1 << 19

    @property
    def key(self) -> str:
        return self.subject[0]

    @property
    def schema(self) -> pl.Schema:
        return pl.Schema({**self.columns, "seen_at": TIME, "commit": pl.Int64})


SNAPSHOTS = StoredTable(
    "snapshots",
    ("account_id",),
    {
        "account_id": pl.Int64,
        "region": pl.String,
        "nickname": pl.String,
        "complete": pl.Boolean,
        "sampled": pl.Boolean,
        "battles": pl.Int64,
        "last_battle_time": pl.Int64,
    },
    keeps_repeats=True,
)
TANKS = StoredTable(
    "tanks", ("account_id", "tank_id"), dict.fromkeys(("account_id", *TANK_FIELDS, *TANK_TOTALS), pl.Int64)
)
NICKNAMES = StoredTable("nicknames", ("lowercase", "account_id"), {"lowercase": pl.String, "account_id": pl.Int64})
CLANS = StoredTable(
    "clans",
    ("clan_id", "region"),
    {"clan_id": pl.Int64, "region": pl.String, "tag": pl.String, "name": pl.String, "members": pl.List(pl.Int64)},
)
VEHICLES = StoredTable(
    "vehicles",
    ("tank_id", "region"),
    {
        "tank_id": pl.Int64,
        "region": pl.String,
        "name": pl.String,
        "tier": pl.Int64,
        "type": pl.String,
        "nation": pl.String,
        "is_premium": pl.Boolean,
    },
)
MATCHES = StoredTable(
    "matches",
    ("match_id",),
    {"match_id": pl.String, "region": pl.String, "match": pl.String, "timeline": pl.String},
    part_rows=64,
)

TABLES = (SNAPSHOTS, TANKS, NICKNAMES, CLANS, VEHICLES, MATCHES)
