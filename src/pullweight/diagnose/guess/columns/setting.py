"""What is known about the rows by the time that stats are chosen."""

from dataclasses import dataclass

import numpy as np

from pullweight.core.arrays import Floats, Ints
from pullweight.diagnose.grouping import Grouping, pearson
from pullweight.diagnose.guess.columns.durations import Duration
from pullweight.diagnose.guess.columns.totals import Totals
from pullweight.diagnose.guess.sheet import Column


@dataclass
class Setting:
    players: Grouping
    successive: tuple[Ints, Ints]
    """Each row, and the same player's next."""
    alike: Grouping
    """Rows of the same mode and role."""
    outcome: Floats
    mode: Column | None = None
    duration: Duration | None = None
    totals: Totals | None = None

    def per_game(self, column: Column) -> Floats:
        return column.numbers / self.divisor(column)

    def divisor(self, column: Column) -> Floats | float:
        return self.totals.games if self.totals and not self.totals.is_average(column) else 1.0

    def correlation(self, first: Floats, second: Floats) -> float:
        """Among rows of the same mode and role; 0 if there is none."""
        first, second = (np.where(np.isnan(first + second), np.nan, each) for each in (first, second))
        return float(np.nan_to_num(pearson(first - self.alike.means(first), second - self.alike.means(second))))

    def for_the_time(self, values: Floats) -> Floats:
        """The values less what the row's duration explains."""
        if not self.duration or np.isnan(r := pearson(values, self.duration.values)):
            return values
        time = np.where(np.isnan(values), np.nan, self.duration.values)
        rest: Floats = values - r * np.nanstd(values) / np.nanstd(time) * time
        return rest
