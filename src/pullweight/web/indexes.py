"""Ways to choose rows quickly."""

from typing import NamedTuple

import polars as pl


class Scope(NamedTuple):
    """Which rows a leaderboard totals. A `split` is a season, or a part of one."""

    league: str | None = None
    split: str | None = None
    pick: str | None = None

    def __str__(self) -> str:
        return " · ".join(filter(None, self))

    def of(self, frame: pl.DataFrame) -> pl.DataFrame:
        tests = [pl.col(key) == value for key, value in (("league", self.league), ("pick", self.pick)) if value]
        if self.split:
            tests.append((pl.col("season") == self.split) | (pl.col("split") == self.split))
        return frame.filter(tests) if tests else frame


class RowIndex:
    """A frame's rows by the value of one column, without a search each time."""

    def __init__(self, frame: pl.DataFrame, key: str) -> None:
        groups = frame.select(key).with_row_index("row").group_by(key).agg("row")
        self.frame = frame
        self._group = {value: index for index, value in enumerate(groups[key].to_list())}
        self._rows = groups["row"].explode().to_numpy()
        self._starts = [0, *groups["row"].list.len().cum_sum().to_list()]

    def __getitem__(self, value: str) -> pl.DataFrame:
        index = self._group.get(value)
        if index is None:
            return self.frame.clear()
        return self.frame[self._rows[self._starts[index] : self._starts[index + 1]]]
