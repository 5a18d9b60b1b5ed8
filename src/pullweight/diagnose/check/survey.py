"""One pass over a table: exact counts, and a sample of whole games for the figures that need no more."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl

from pullweight.core.arrays import Ints
from pullweight.model.group_sample import GroupSample
from pullweight.table import Table, cohort_columns, stat_columns
from pullweight.table.keys import key_hashes
from pullweight.table.layout import GAME_AS_WRITTEN

MOST_SAMPLE_ROWS = 400_000
_MOST_NAMES = 2_000_000


@dataclass
class Survey:
    missing: Counter[str]
    zeros: Counter[str]
    cohorts: Counter[tuple[str | None, ...]]
    sparse: int
    """Rows with too few stats for a score."""
    players: int
    games: int | None
    repeated: int
    sample: pl.DataFrame
    names: pl.DataFrame
    """Each distinct `player` and `name`."""
    game_ids: pl.DataFrame
    """Each `game` whose id has been added to, and that id as `written`."""


def survey(table: Table) -> Survey:
    profile = table.profile
    stats, cohort = stat_columns(profile), cohort_columns(profile)
    unit = "game" if profile.columns.game else "player"

    def count(frame: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame, dict[str, Ints], pl.DataFrame]:
        counts = frame.select(
            pl.all().null_count().name.prefix("missing "),
            (pl.col(stats) == 0).sum().name.prefix("zeros "),
            sparse=(pl.sum_horizontal(pl.col(stats).is_not_null()) < profile.stats_needed).sum(),
        )
        sizes = frame.group_by(cohort).len() if cohort else frame.select(pl.len())
        sizes = sizes.with_columns(pl.col(cohort).cast(pl.String))
        hashes = {key: key_hashes([frame[key]]) for key in {"player", unit}}
        # With a game id, repeats have been left out already.
        rows = {} if profile.columns.game else {"row": frame.hash_rows().to_numpy().view(np.int64)}
        return counts, sizes, hashes | rows, frame

    totals: Counter[str] = Counter()
    cohorts: Counter[tuple[str | None, ...]] = Counter()
    spellings: dict[str, tuple[str | None, ...]] = {}
    seen: dict[str, list[pl.Series]] = {}
    names, game_ids = (
        [pl.DataFrame(schema=dict.fromkeys(keys, pl.String))] for keys in (("player", "name"), ("game", "written"))
    )
    sample = GroupSample(unit, MOST_SAMPLE_ROWS, MOST_SAMPLE_ROWS, whole_rows=MOST_SAMPLE_ROWS)
    for counts, sizes, hashes, frame in table.map(count, "Checking"):
        totals.update(counts.row(0, named=True))
        for *key, rows in sorted(sizes.rows(), key=repr):
            cohorts[spellings.setdefault(repr(key).casefold(), tuple(key))] += rows
        for name, values in hashes.items():
            seen.setdefault(name, []).append(pl.Series(values).unique())
        sample.add(frame)
        if "name" in frame and sum(map(len, names)) < _MOST_NAMES:
            names.append(frame.select("player", "name").unique().cast(pl.String))
        if GAME_AS_WRITTEN in frame:
            ids = frame.select("game", written=GAME_AS_WRITTEN).unique().cast(pl.String)
            game_ids.append(ids.filter(pl.col("game") != pl.col("written")))

    def figures(prefix: str) -> Counter[str]:
        return Counter({key.removeprefix(prefix): rows for key, rows in totals.items() if key.startswith(prefix)})

    distinct = {name: pl.concat(parts).n_unique() for name, parts in seen.items()}
    return Survey(
        figures("missing "),
        figures("zeros "),
        cohorts,
        totals["sparse"],
        distinct["player"],
        distinct.get("game"),
        len(table) - distinct.get("row", len(table)),
        sample.rows(),
        pl.concat(names).unique(),
        pl.concat(game_ids).unique(),
    )
