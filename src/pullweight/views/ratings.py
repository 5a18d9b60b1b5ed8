"""Ratings and forecasts for a terminal."""

from typing import TYPE_CHECKING

import polars as pl

if TYPE_CHECKING:
    from rich.console import RenderableType

_DECIMALS = {"rating": 0, "low": 0, "high": 0, "win_probability": 3, "outcome": 1}


def latest_first(frame: pl.DataFrame) -> pl.DataFrame:
    """A screen holds only the first rows, so lead with the latest games."""
    return frame.sort("date", descending=True, maintain_order=True) if "date" in frame else frame


def ratings_view(frame: pl.DataFrame, width: int) -> "RenderableType":
    """Any table of `Ratings`."""
    from pullweight.views.terminal import fitted_grid  # a pipe does not wait for Rich to load

    # On a screen a date places a game better than its id. Under that name, `last_game` gives way if space is short.
    frame = frame.drop("game", strict=False).rename({"last_game": "date"}, strict=False)
    return fitted_grid(frame, _DECIMALS, width)
