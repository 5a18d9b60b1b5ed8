"""Text as codes, so that work is done once for each distinct value and not for every row."""

from typing import NamedTuple

import numpy as np
import polars as pl

from pullweight.core.arrays import Ints
from pullweight.stats.groups import GroupCoder
from pullweight.table.keys import key_hashes


class Coded(NamedTuple):
    codes: Ints
    """For each row, its row in `distinct`."""
    distinct: pl.DataFrame

    @classmethod
    def of(cls, frame: pl.DataFrame, *keys: str) -> "Coded":
        codes, first_rows = GroupCoder().codes(key_hashes([frame.get_column(key) for key in keys]))
        return cls(codes, frame.select_seq(keys)[first_rows])

    def spread(self, value: pl.Expr) -> pl.Series:
        """An expression of `distinct`, for each row."""
        return self.distinct.select_seq(value).to_series().gather(self.codes.view(np.uint32))
