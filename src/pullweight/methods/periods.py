"""Patches or seasons, in order of time."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from pullweight.core.arrays import Floats, Ints
from pullweight.core.errors import InputError
from pullweight.methods.cohorts import Cohorts

MAX_PERIODS = 2_000


class Periods(NamedTuple):
    names: list[str]
    starts: Floats
    """Each one's first date in microseconds, or infinity. A sample without periods has one, without a name."""

    @classmethod
    def of(cls, frame: pl.DataFrame) -> "Periods":
        """The periods of some rows, by first date. Without dates, the numbers in their names order them."""
        if "period" not in frame or not frame.get_column("period").count():
            return cls([""], np.array([np.inf]))
        # Spellings are folded once they are few.
        first, name = pl.col("date").min().fill_null(np.inf), pl.col("period").cast(pl.String).str.to_lowercase()
        rows = pl.LazyFrame([frame.get_column("period"), _times(frame)])
        firsts = rows.group_by("period").agg(first).drop_nulls("period").group_by(name).agg(first).collect()
        if firsts.height > MAX_PERIODS:
            raise InputError(
                f"There are more periods than the limit of {MAX_PERIODS:,}. `period` should name a patch or season."
            )
        ordered = sorted(firsts.rows(), key=lambda row: (row[1], re.sub(r"\d+", lambda m: m[0].zfill(20), row[0])))
        return cls([name for name, _ in ordered], np.array([start for _, start in ordered]))

    def locate(self, frame: pl.DataFrame) -> Ints:
        """Each row's period. For an unknown one, that which starts nearest to the row's date, or else the last."""
        if "period" not in frame or len(self.names) == 1:
            return np.full(frame.height, len(self.names) - 1)
        found = Cohorts([(name,) for name in self.names], []).locate(frame, ["period"])
        unknown = np.flatnonzero(found < 0)
        if len(unknown):
            times = _times(frame).to_numpy()[unknown]
            found[unknown] = np.searchsorted((self.starts[:-1] + self.starts[1:]) / 2, times)
        return found


def _times(frame: pl.DataFrame) -> pl.Series:
    if "date" not in frame:
        return pl.repeat(None, frame.height, dtype=pl.Float64, eager=True).alias("date")
    return frame.get_column("date").to_physical().cast(pl.Float64)
