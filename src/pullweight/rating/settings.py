"""All that tuning learns, as a state keeps it."""

from datetime import datetime
from typing import NamedTuple

import numpy as np
import polars as pl
from msgspec import Struct

from pullweight.core.arrays import Floats
from pullweight.profile import Profile
from pullweight.rating.beliefs import Dynamics, Records
from pullweight.rating.evidence import Standards
from pullweight.rating.passes import Parameters, rated
from pullweight.rating.pool import Pool


class Filtered(NamedTuple):
    """What a pass over some games gives."""

    pool: Pool
    log_odds: Floats
    """Each game's, from before it was played."""
    trace: Records
    """Each row's."""


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    """All that is learned from the tuning games."""

    until: datetime | None
    """The date of the last tuning game."""
    standards: Standards
    sides: list[str]
    """Commonest first. The side advantage is that of the first."""
    dynamics: dict[str, float]
    margin_weights: list[float]
    performance_weights: list[float]
    margin_noise: float
    """The variance, in log-odds, of one unit of the filter's shared and league variances."""
    own_noise: float
    """The same for a player's own variance."""
    doubt: float
    """The variance that uncertain settings add to a skill, as a share of its squared distance from the average."""

    @property
    def parameters(self) -> Parameters:
        return Parameters._make(
            map(np.array, (Dynamics(**self.dynamics), self.margin_weights, self.performance_weights))
        )

    def run(self, rows: pl.DataFrame, profile: Profile, pool: Pool) -> Filtered:
        """Rate ordered rows. The pool is left as it is."""
        pool, fixtures = pool.entering(rows, self.sides)
        return Filtered(pool, *rated(fixtures, self.standards.evidence(rows, profile), self.parameters, pool))
