"""One account's snapshot, and the note that lets an interrupted fetch of many resume."""

import hashlib
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from math import inf
from typing import Any

import polars as pl

from pullweight.fetch.wargaming import Account
from pullweight.store import Store
from pullweight.store.tables import TANK_FIELDS, TANK_TOTALS

# Under a day, so that each run of a daily job starts afresh.
DAILY_SECONDS = 20 * 3600
_LAST_BATTLE = TANK_FIELDS.index("last_battle_time")


@dataclass(frozen=True)
class Snapshot:
    account: Account
    seen_at: datetime
    complete: bool
    last_battle_time: int | None
    tanks: Sequence[tuple[int | None, ...]] = ()

    @classmethod
    def of(cls, account: Account, tanks: list[tuple[int | None, ...]] | None) -> "Snapshot":
        # No tanks is the whole truth only for an account that has never played.
        complete = bool(tanks) or account.battles == 0
        last_battle = max((tank[_LAST_BATTLE] or 0 for tank in tanks or ()), default=None)
        return cls(account, datetime.now(UTC), complete, last_battle, tanks or ())


def snapshot_tables(snapshots: Sequence[Snapshot], region: str, *, sampled: bool) -> dict[str, pl.DataFrame]:
    heads = pl.DataFrame(
        {
            "account_id": [each.account.account_id for each in snapshots],
            "nickname": pl.Series([each.account.nickname for each in snapshots], dtype=pl.String),
            "battles": [each.account.battles for each in snapshots],
            "last_battle_time": [each.last_battle_time for each in snapshots],
            "complete": [each.complete for each in snapshots],
            "seen_at": [each.seen_at for each in snapshots],
        }
    )
    rows = [tank for each in snapshots for tank in each.tanks]
    owners = pl.Series([place for place, each in enumerate(snapshots) for _ in each.tanks], dtype=pl.UInt32)
    tanks = pl.DataFrame(rows, schema=dict.fromkeys((*TANK_FIELDS, *TANK_TOTALS), pl.Int64), orient="row")
    return {
        "snapshots": heads.with_columns(region=pl.lit(region), sampled=sampled),
        "tanks": tanks.hstack(heads.select("account_id", "seen_at")[owners]),
    }


class Bookmark:
    """Where a fetch of `size` accounts has got to. It is saved with each batch of snapshots, so the two agree."""

    def __init__(self, store: Store, request: object, size: int) -> None:
        self._name = f"fetch {hashlib.sha256(repr(request).encode()).hexdigest()[:16]}"
        # A small fetch is quick to repeat, so its first half should not be allowed to grow old.
        self._lifetime = min(600 + 10 * size, DAILY_SECONDS)
        self._expired = [name for name, note in store.notes.items() if note.get("expires", inf) < time.time()]
        self.resumed = self._name in store.notes and self._name not in self._expired
        self.state: dict[str, Any] = dict(store.notes[self._name]) if self.resumed else {"started": time.time()}

    def notes(self, *, finished: bool) -> dict[str, dict[str, Any] | None]:
        expired, self._expired = self._expired, []
        note = None if finished else {**self.state, "expires": time.time() + self._lifetime}
        return {**dict.fromkeys(expired), self._name: note}
