"""What a simulator returns."""

from dataclasses import dataclass

import polars as pl

from pullweight.profile import Profile


@dataclass(frozen=True)
class Simulation:
    rows: pl.DataFrame
    """The box scores, as a provider would send them."""
    skills: pl.DataFrame
    """Each `player` with their true `skill`, in standard deviations."""
    profile: Profile
    """How to read the rows."""
