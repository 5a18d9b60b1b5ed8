"""Which values of an update are impossible. A few new games cannot tell, so the state's games have a say."""

import numpy as np
import polars as pl
from msgspec import Struct

from pullweight.core.names import find_column
from pullweight.profile import Profile
from pullweight.rating.evidence import Standards
from pullweight.table import Table, stat_column, stat_columns
from pullweight.table.extremes import Extremes
from pullweight.table.keys import per_game
from pullweight.table.slips import limit_name

# Far beyond any record. A rare feat has a tiny deviation, so some whole units are allowed on top.
_POSSIBLE_DEVIATIONS, _POSSIBLE_UNITS = 100, 10


class KnownLimits(Struct, frozen=True, forbid_unknown_fields=True):
    """Those of the largest input so far."""

    bounds: dict[str, tuple[float, float]]
    rows: int

    @classmethod
    def of(cls, table: Table) -> "KnownLimits":
        return cls(table.limits, len(table))

    @classmethod
    def generous(cls, standards: Standards, profile: Profile, rows: int) -> "KnownLimits":
        """For a state of version 1, which kept none."""
        deviations = np.max(standards.deviations, axis=0)
        reach = np.abs(standards.means).max(axis=0) + _POSSIBLE_DEVIATIONS * deviations + _POSSIBLE_UNITS
        stats = zip(stat_columns(profile), reach.tolist(), deviations > 0, strict=True)
        return cls({stat: (-most, most) for stat, most, varies in stats if varies}, rows)

    def judging(self, table: Table, held: pl.DataFrame) -> tuple[Table, "KnownLimits"]:
        """The table of an update without its impossible values, and the limits to keep after it."""
        kept = KnownLimits.of(table) if len(table) >= self.rows else self
        if len(table) >= max(self.rows, held.height):
            return table, kept
        bounds = dict(kept.bounds)
        # A stat that is just a column has all its values at hand, so its limits grow with the state's records.
        for stat, formula in table.profile.stats.items() if 2 * held.height > self.rows else ():
            if column := find_column(formula, table.input_columns):
                values = np.append(held[stat_column(stat)].to_numpy(), per_game(table.frame, [stat_column(stat)]))
                bounds[limit_name(f"number:{column}")] = Extremes.of(values).limits()
        return table.within(bounds), kept
