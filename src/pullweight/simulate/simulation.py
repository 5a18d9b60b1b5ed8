"""What a simulator returns."""

from dataclasses import dataclass

import polars as pl

from pullweight.profile import Profile


@dataclass(frozen=True)
class Simulation:
    """Made-up rows, and the truth behind them.

    Attributes
    ----------
    rows : polars.DataFrame
        The box scores, as a provider would send them.
    skills : polars.DataFrame
        Each `player` with their true `skill`, in standard deviations.
    profile : Profile
        How to read the rows.

    Examples
    --------
    >>> import pullweight as pw
    >>> pw.simulate.league(teams=4, games=30).skills.shape
    (20, 2)
    """

    rows: pl.DataFrame
    skills: pl.DataFrame
    profile: Profile
