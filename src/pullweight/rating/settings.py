"""All that tuning learns, as a state keeps it."""

from datetime import datetime
from typing import NamedTuple

import numpy as np
import polars as pl
from msgspec import Struct

from pullweight.core.arrays import Floats
from pullweight.profile import Profile
from pullweight.rating.beliefs import Dynamics, Fixtures, Records
from pullweight.rating.evidence import Standards
from pullweight.rating.passes import Parameters, rated
from pullweight.rating.places import log_chances_of_first
from pullweight.rating.pool import Pool


class Filtered(NamedTuple):
    """What a pass over some games gives."""

    pool: Pool
    log_odds: Floats
    """Each game's, from before it was played. With places, each line-up's: see `kernels.place_filter`."""
    trace: Records
    """Each row's."""
    fixtures: Fixtures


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
    knows_cups: bool = False
    """Version 0.1 took each team to be at home wherever it played, and its settings go on doing so."""

    @property
    def parameters(self) -> Parameters:
        return Parameters._make(
            map(np.array, (Dynamics(**self.dynamics), self.margin_weights, self.performance_weights))
        )

    def run(self, rows: pl.DataFrame, profile: Profile, pool: Pool) -> Filtered:
        """Rate ordered rows. The pool is left as it is."""
        pool, fixtures = pool.entering(rows, profile, self.sides, knows_cups=self.knows_cups)
        return Filtered(pool, *rated(fixtures, self.standards.evidence(rows, profile), self.parameters, pool), fixtures)

    def chances(self, filtered: Filtered) -> Floats:
        """Each line-up's pre-game chance of winning, or of finishing first."""
        log_odds, games = filtered.log_odds, filtered.fixtures.games
        if len(log_odds) == games[-1]:
            return np.exp(log_chances_of_first(log_odds, games, self.dynamics["first_place"]))
        first = win_probability(log_odds)
        return np.column_stack([first, 1 - first]).ravel()


def win_probability(log_odds: Floats) -> Floats:
    return np.asarray((1 + np.tanh(log_odds / 2)) / 2)
