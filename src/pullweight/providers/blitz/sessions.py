"""What was played in a period: for each player and tank, the totals at its end less those at its start."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime, timedelta

import polars as pl

from pullweight.core.errors import InputError
from pullweight.core.names import counted
from pullweight.core.progress import log
from pullweight.providers.blitz.fields import (
    ACCOUNT,
    FROM_REPLY,
    KEY,
    NO_STATS_REASON,
    SESSION_END,
    SESSION_START,
    WITHOUT_STATS,
)
from pullweight.providers.blitz.period import Period
from pullweight.table import Rows
from pullweight.table.layout import ROW

_SEEN = pl.col("seen_at")
_REPLACED = "in older snapshots"
# A daily snapshot never falls exactly on the start of a period.
_SLACK = 0.05
# A snapshot can start a period from this far before it, or from half its length if that is more.
_REACH = timedelta(hours=26)


def played_in(period: Period, buckets: Callable[[], Iterable[pl.DataFrame]], totals: Sequence[str], live: bool) -> Rows:
    """The session's rows, from frames that each hold their accounts whole. A `live` period ends now."""
    latest = datetime.now(UTC).replace(tzinfo=None) if live or period.until else _newest(buckets())
    start, end = period.bounds(latest)
    oldest = start - min(max(_REACH, (end - start) / 2), start - datetime.min)
    parts = [_differences(frame, totals, oldest, start, period.until if live else end) for frame in buckets()]
    rows = Rows.joined(parts)
    between = f"from {start:%Y-%m-%d %H:%M} to {end:%Y-%m-%d %H:%M} UTC"
    if rows.frame.is_empty():
        reasons = "; ".join(f"{count:,} {why}" for why, count in rows.left_out.most_common() if why != _REPLACED)
        raise InputError(
            f"No battles are known {between}{f' (tanks: {reasons})' if reasons else ''}. A session is the difference "
            "between two snapshots of a player: take another after playing, or choose a longer period."
        )
    log.info("The session runs %s.", between)
    _say_where_snapshots_miss_the_start(rows.frame, start, end)
    return Rows(rows.frame.sort(ROW).with_columns(pl.lit(end).alias(SESSION_END)), rows.left_out)


def _newest(buckets: Iterable[pl.DataFrame]) -> datetime:
    """When the record ends: at the last snapshot that follows another of its player, if any does."""
    ends = pl.concat(
        _dated(frame)
        .group_by(ACCOUNT)
        .agg(followed=_SEEN.min() < _SEEN.max(), end=_SEEN.max())
        .group_by("followed")
        .agg(pl.col("end").max())
        for frame in buckets
    )
    if ends.is_empty():
        raise InputError("A session needs snapshots with dates: `seen_at` or `last_battle_time`.")
    newest: datetime = ends.sort("followed", "end")["end"][-1]
    return newest


def _dated(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.with_columns(_SEEN.fill_null(pl.col("last_battle_time"))).drop_nulls("seen_at")


def _differences(
    frame: pl.DataFrame, totals: Sequence[str], oldest: datetime, start: datetime, until: datetime | None
) -> Rows:
    dated = _dated(frame)
    rows = Rows(_with_history(dated, oldest, start), Counter({"with no date": frame.height - dated.height}))
    if until:
        rows = rows.without({"after the period": pl.col("since") > until})

    # The rows of a tank are now together and in order of time.
    position, first = pl.int_range(pl.len()), ~_same_tank(1).fill_null(False)
    at_start = pl.when(first | (pl.col("since") <= start) | pl.col("after_gap")).then(position).forward_fill()
    frame = rows.frame.with_columns(base=at_start, last=~_same_tank(-1).fill_null(False), position=position)

    def then(value: pl.Expr) -> pl.Expr:
        return value.gather(pl.col("base"))

    begun_late = then(pl.col("since")) > start
    new = begun_late & then(pl.col("new") & ~pl.col("after_gap"))
    following = pl.when(new).then("base").otherwise(pl.min_horizontal(pl.col("base") + 1, "position"))
    begins = pl.col("before").gather(following)
    late_start = pl.max_horizontal(pl.lit(start), "first_seen", pl.when(begun_late & ~new).then(begins))
    frame = frame.with_columns(
        pl.when(begins < start).then(begins).otherwise(late_start).alias(SESSION_START),
        *(pl.col(name) - pl.when(new).then(0).otherwise(then(pl.col(name))) for name in totals),
        unknown=begun_late & ~new & (pl.col("base") == pl.col("position")),
        no_stats=pl.col("no_stats") | (~new & then(pl.col("no_stats"))),
    )
    backwards = pl.any_horizontal(pl.col(name) < 0 for name in totals if name != "battle_life_time")
    unchanged = pl.col("battles").fill_null(0) == 0
    return Rows(frame, +rows.left_out).without(
        {
            _REPLACED: ~pl.col("last"),
            "with only a snapshot from long before the period to subtract": pl.col("unknown") & pl.col("after_gap"),
            "with no earlier snapshot to subtract": pl.col("unknown"),
            "not played in the period": unchanged,
            NO_STATS_REASON: pl.col("no_stats"),
            "with counters that went backwards": backwards,
        }
    )


def _same_tank(step: int) -> pl.Expr:
    return pl.all_horizontal(pl.col(name) == pl.col(name).shift(step) for name in KEY)


def _with_history(frame: pl.DataFrame, oldest: datetime, start: datetime) -> pl.DataFrame:
    """Each tank's rows in order of time, with what the account's other snapshots say about them.

    `before` is the account's previous snapshot; `new` says that some earlier one was complete; and `since` is when the
    row's totals were reached, which is its last battle. `after_gap` says that the tank was last looked at before
    `oldest`, so that the battles since then cannot be placed in the period. The account is then `first_seen` anew.
    """
    # A log of changes looks at the tanks that it leaves out, too. Within the period that cannot be told from one
    # snapshot whose rows have different times.
    look = pl.col("complete") | (pl.col("logged") & (start >= _SEEN))
    last_look = pl.when(look).then(_SEEN).forward_fill().shift().over(ACCOUNT)
    snapshots = _snapshots(frame).with_columns(after_gap=(last_look < oldest).fill_null(False))
    resumes = pl.col("after_gap") & (oldest <= _SEEN) & (pl.col("complete") | (pl.col("tanks") > 0))
    earlier = snapshots.select(
        ACCOUNT,
        "seen_at",
        "after_gap",
        before=_SEEN.shift().over(ACCOUNT),
        new=pl.col("complete").cum_max().shift().over(ACCOUNT).fill_null(False),
        first_seen=pl.coalesce(pl.when(resumes).then(_SEEN).min().over(ACCOUNT), _SEEN.min().over(ACCOUNT)),
    )
    rows = frame.drop_nulls("tank_id").join(earlier, on=[ACCOUNT, "seen_at"]).sort(*KEY, "seen_at", "battles", ROW)
    last_battle, follows = pl.col("last_battle_time"), _same_tank(1).fill_null(False)
    added = pl.col("battles").ne_missing(pl.col("battles").shift())
    # Battles that were added after a look at the tank cannot have been played before it.
    looked = pl.when(follows).then(pl.when(added).then(_SEEN.shift())).when("new").then("before")
    since = pl.when(last_battle <= looked).then(_SEEN).otherwise(pl.min_horizontal(last_battle, _SEEN))
    moved = ~follows | added | (last_battle > last_battle.shift())
    after_gap = pl.col("after_gap") & ~(follows & (_SEEN.shift() >= oldest))
    return rows.with_columns(
        after_gap, since=pl.when(moved).then(since).forward_fill(), no_stats=WITHOUT_STATS.fill_null(False)
    )


def _snapshots(frame: pl.DataFrame) -> pl.DataFrame:
    """Each account's snapshots in order, and whether each is `complete`, or at least `logged` some tank then.

    Where the input does not say, a snapshot must hold every tank known to have been played by then. That is enough for
    a reply. In a flat file, which may log only what changed, it must also hold several, and the next must pass too.
    """
    # A row that is dated by its last battle may have been written down at any time until the tank's next row.
    timely = (pl.col("last_battle_time") < _SEEN).fill_null(True) | (_SEEN.max().over(KEY) > _SEEN)
    snapshots = (
        frame.with_columns(logged=timely & pl.col("tank_id").is_not_null())
        .group_by(ACCOUNT, "seen_at")
        .agg(
            pl.col("complete", FROM_REPLY).max() > 0,
            pl.col("logged").any(),
            tanks=pl.col("tank_id").drop_nulls().n_unique(),
        )
        .sort(ACCOUNT, "seen_at")
    )
    if not snapshots["complete"].has_nulls():
        return snapshots
    played = (
        frame.drop_nulls("tank_id")
        .group_by(KEY)
        .agg(seen_at=pl.min_horizontal("last_battle_time", _SEEN).min())
        .sort(ACCOUNT, "seen_at")
        .select(ACCOUNT, "seen_at", known=pl.int_range(1, pl.len() + 1).over(ACCOUNT))
    )
    holds_all = pl.col("tanks") >= pl.col("known")
    regular = (pl.col("tanks") > 1) & holds_all.shift(-1).over(ACCOUNT)
    return snapshots.join_asof(played, on="seen_at", by=ACCOUNT, check_sortedness=False).with_columns(
        complete=pl.coalesce("complete", holds_all & (pl.col(FROM_REPLY) | regular), False)
    )


def _say_where_snapshots_miss_the_start(rows: pl.DataFrame, start: datetime, end: datetime) -> None:
    slack = (end - start) * _SLACK
    late = rows.filter(pl.col(SESSION_START) > start + slack)
    if late.height:
        log.info(
            "No snapshot is as old as that for %s, or only far older ones. Their session begins on %s or later.",
            counted(late[ACCOUNT].n_unique(), "player"),
            f"{late[SESSION_START].min()!s:.16}",
        )
    early = rows.filter(pl.col(SESSION_START) < start - slack)
    if early.height:
        log.info(
            "For %s the last snapshot before it is older, so battles from as far back as %s may be included.",
            counted(early[ACCOUNT].n_unique(), "player"),
            f"{early[SESSION_START].min()!s:.16}",
        )
