"""Game ids that start again each season, league or day, and so stand for several games."""

from collections.abc import Sequence

import polars as pl

from pullweight.stats.groups import group_codes
from pullweight.table.keys import key_hashes
from pullweight.table.layout import GAME_AS_WRITTEN

# Two games with this many rows each, all alike, are one game under two dates.
_ROWS_BEYOND_CHANCE = 4
# Longer than any one game lasts.
_LONGEST_GAME = pl.duration(days=7)
_FEW_ROWS = 100
_OCCURRENCE = "game:occurrence"


def with_distinct_games(frame: pl.DataFrame, figures: Sequence[str]) -> pl.DataFrame:
    """Add the day, period or league to each id that stands for more than one game. `figures` tell rows apart."""
    when = [name for name in ("date", "period", "league") if name in frame]
    if not when or not _varies_within_a_game(frame, when):
        return frame
    side = next((name for name in ("team", "side", "outcome") if name in frame), "game")
    marks = [pl.col("date").dt.date() if name == "date" else folded(name) for name in when]
    rows = frame.with_columns(pl.struct(marks).alias(_OCCURRENCE))
    doubtful = rows.filter(pl.col(_OCCURRENCE).n_unique().over("game") > 1)

    # Rows that merely lack a date, or have a wrong one, share no player with the rest and are not a game of their own.
    line = pl.struct(folded("player"), *figures).hash() // 1024
    occurrences = (
        doubtful.with_columns(again=pl.col(_OCCURRENCE).n_unique().over("game", folded("player")) > 1)
        .group_by("game", _OCCURRENCE)
        .agg(pl.col("again").any(), sides=pl.col(side).n_unique(), lines=line.unique().sum(), rows=line.n_unique())
        .unnest(_OCCURRENCE)
    )
    differ = [pl.col(name).drop_nulls().n_unique() > 1 for name in when]
    one_copied = (pl.col("lines").n_unique() == 1) & (pl.col("rows").min() >= _ROWS_BEYOND_CHANCE) & bool(figures)
    several = (pl.col("again").any() | ((pl.col("sides") > 1).sum() > 1)) & pl.any_horizontal(differ) & ~one_copied
    verdicts = occurrences.group_by("game").agg(
        several.alias("several"), *(test.alias(name) for name, test in zip(when, differ, strict=True))
    )

    def among(flag: pl.Expr) -> pl.Expr:
        return pl.col("game").is_in(verdicts.filter(flag)["game"].implode())

    if "date" in frame:
        usual = pl.col("date").sort(nulls_last=True).get((pl.col("date").count().cast(pl.Int64) - 1) // 2).over("game")
        mistyped = among(~pl.col("several")) & ((pl.col("date") - usual).abs() > _LONGEST_GAME)
        first = pl.col("date").count().over("game", folded("player")) == 1
        frame = frame.with_columns(date=pl.when(mistyped & first).then(usual).otherwise("date"))
    if not verdicts["several"].any():
        return frame

    # The day is enough, unless two leagues or periods use the id on one day.
    day = pl.col("date").dt.date() if "date" in frame else pl.lit(None, pl.Date)
    others = [
        pl.when(folded(name).n_unique().over("game", day) > 1).then(folded(name)) for name in when if name != "date"
    ]
    label = pl.concat_str(day, *others, separator=", ", ignore_nulls=True)
    written = pl.col("game").cast(pl.String)
    distinct = pl.when(among(pl.col("several"))).then(pl.format("{} ({})", written, label)).otherwise(written)
    return frame.with_columns(written.alias(GAME_AS_WRITTEN), distinct.alias("game"))


def folded(name: str) -> pl.Expr:
    """A column as text without letter case."""
    return pl.col(name).cast(pl.String).str.to_lowercase()


def _varies_within_a_game(frame: pl.DataFrame, names: Sequence[str]) -> bool:
    if frame.height <= _FEW_ROWS:
        rows = set(zip(*(frame.get_column(name).to_list() for name in ("game", *names)), strict=True))
        return len(rows) > len({row[0] for row in rows})
    games, firsts = group_codes(key_hashes([frame.get_column("game")]), in_key_order=False)
    marks = key_hashes([frame.get_column(name).to_physical() for name in names])
    return bool((marks != marks[firsts][games]).any())
