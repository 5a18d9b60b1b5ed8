"""Ratings and forecasts for a terminal."""

import polars as pl
from rich.console import RenderableType

from pullweight.views.terminal import fitted_grid

_DECIMALS = {"rating": 0, "low": 0, "high": 0, "win_probability": 3}


def ratings_view(frame: pl.DataFrame, width: int) -> RenderableType:
    """Any table of `Ratings`."""
    if "last_game" in frame:
        frame = frame.rename({"last_game": "date"})
    return fitted_grid(frame, _DECIMALS, width)
