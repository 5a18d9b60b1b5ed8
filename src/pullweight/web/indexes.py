"""A way to choose rows quickly."""

from collections.abc import Hashable, Iterable

import numpy as np
import polars as pl

from pullweight.core.arrays import Ints


class RowIndex:
    """A frame's rows by the value of one column, without a search each time."""

    def __init__(self, frame: pl.DataFrame, key: str) -> None:
        groups = frame.select(key).with_row_index("row").group_by(key).agg("row")
        self.frame = frame
        self._group = {value: index for index, value in enumerate(groups[key].to_list())}
        self._rows = groups["row"].explode().to_numpy()
        self._starts = [0, *groups["row"].list.len().cum_sum().to_list()]

    def __getitem__(self, value: Hashable) -> pl.DataFrame:
        return self.of([value])

    def of(self, values: Iterable[Hashable]) -> pl.DataFrame:
        """The rows of each of the values in turn."""
        return self.frame[self.positions(values)]

    def positions(self, values: Iterable[Hashable]) -> Ints:
        groups = (self._group[value] for value in values if value in self._group)
        spans = (self._rows[self._starts[group] : self._starts[group + 1]] for group in groups)
        found: Ints = np.concatenate([self._rows[:0], *spans])
        return found
