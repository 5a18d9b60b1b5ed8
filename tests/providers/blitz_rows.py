"""Blitz rows, replies and stores, written for the tests."""

from datetime import UTC, datetime, timedelta

import polars as pl

from pullweight.store import StoreWriter

PER_BATTLE = {
    "battle_life_time": 150,
    "capture_points": 1,
    "damage_dealt": 1000,
    "damage_received": 900,
    "dropped_capture_points": 2,
    "frags": 1,
    "hits": 5,
    "shots": 7,
    "spotted": 1,
}
DAY = 86_400
EPOCH = 1_700_006_400  # midnight


def tank(tank_id, battles, day=0.0, *, played=None, account=7, **changes):
    """A flat row, seen on `day` and last played an hour before unless `played` names another day."""
    seen = EPOCH + round(day * DAY)
    return {
        "account_id": account,
        "tank_id": tank_id,
        "seen_at": seen,
        "last_battle_time": seen - 3600 if played is None else EPOCH + round(played * DAY),
        "battles": battles,
        "wins": battles // 2,
        **{stat: each * battles for stat, each in PER_BATTLE.items()},
        **changes,
    }


def without_stats(tank_id, battles, day=0.0):
    return tank(tank_id, battles, day, last_battle_time=0, **dict.fromkeys(PER_BATTLE, 0))


def reply(*rows):
    """The `tanks/stats` reply that holds these flat rows of one account."""
    top = ("tank_id", "account_id", "last_battle_time", "battle_life_time")
    tanks = [
        {**{key: row[key] for key in top}, "frags": None, "all": {k: v for k, v in row.items() if k not in top}}
        for row in rows
    ]
    return {"status": "ok", "meta": {"count": 1}, "data": {str(rows[0]["account_id"]): tanks}}


def tank_list(tank_ids, language="Tank"):
    """An encyclopedia in which tanks take turns through two tiers and two classes."""
    data = {
        str(each): {"tank_id": each, "name": f"{language} {each}", "tier": 7 + n % 2, "type": kind}
        for n, each in enumerate(tank_ids)
        for kind in [("heavyTank", "AT-SPG")[n // 2 % 2]]
    }
    return {"status": "ok", "data": data}


def add_snapshot(folder, days_ago, rows, nickname="Ace", *, account=7, complete=True, region="eu"):
    """Store `rows`, each a tank and its battles, as one fetch of an account."""
    seen = datetime.now(UTC) - timedelta(days=days_ago)
    day = (seen.timestamp() - EPOCH) / DAY
    about = {"account_id": account, "region": region, "nickname": nickname, "complete": complete, "seen_at": seen}
    tanks = pl.DataFrame([tank(*row, day, account=account) for row in rows]).with_columns(seen_at=pl.lit(seen))
    StoreWriter(folder).add(snapshots=pl.DataFrame([about]), **({"tanks": tanks} if rows else {}))


def battles(table):
    """Each row's battles, by the tank's name or id."""
    return {name.lstrip("#"): int(games) for name, games in table.frame.select("pick", "games").rows()}
