"""The fields of a tank's row, and which rows hold no real figures."""

import polars as pl

from pullweight.providers.base import ORIGIN
from pullweight.table.keys import id_numbers
from pullweight.table.layout import SESSION_COLUMNS

# The stats that only the counted battles add to; `battle_life_time` also runs in other modes.
BATTLE_STATS = (
    *("damage_dealt", "damage_received", "frags", "hits", "shots", "spotted"),
    *("capture_points", "dropped_capture_points"),
)
CORE_TOTALS = ("battles", "wins", "battle_life_time", *BATTLE_STATS)
OTHER_TOTALS = ("losses", "survived_battles", "win_and_survived", "frags8p", "xp")

NO_STATS_REASON = "with battles but no stats"

SESSION_START, SESSION_END = SESSION_COLUMNS
FROM_REPLY = "from:reply"
ACCOUNT = "account:number"
KEY = (ACCOUNT, "tank_id")

WITHOUT_STATS = (
    (pl.col("battles") > 0)
    & (pl.max_horizontal(BATTLE_STATS) == 0)
    # A real battle in which a player did nothing still has a length and a date.
    & ((pl.col("battle_life_time").fill_null(0) == 0) | pl.col("last_battle_time").is_null())
)
EMPTY = pl.col("battles").fill_null(0) <= 0


def place_of_row(label: pl.Expr) -> pl.Expr:
    """Where a row stands in a reply or a store, neither of which numbers its rows."""
    return pl.format("{}, account {}, tank {}", label, "account_id", "tank_id").alias(ORIGIN)


def with_account_numbers(frame: pl.DataFrame) -> pl.DataFrame:
    """Add `ACCOUNT`: the same integer for an id whether it was read as text or as a number."""
    numbers = id_numbers(frame.get_column("account_id"))
    return frame.with_columns_seq(numbers.alias(ACCOUNT), pl.col("tank_id").cast(pl.Int64, strict=False))
