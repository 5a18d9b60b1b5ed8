"""Ratings and forecasts for a terminal."""

from datetime import datetime, timedelta

import polars as pl
from rich.console import RenderableType

from pullweight.core.names import counted
from pullweight.core.progress import log
from pullweight.views.terminal import fitted_grid

_DECIMALS = {"rating": 0, "low": 0, "high": 0, "win_probability": 3, "outcome": 1}
_RETIRED_AFTER = timedelta(days=365)


def current_first(frame: pl.DataFrame, as_of: datetime) -> pl.DataFrame:
    """A screen holds only the first rows, so lead with the latest games, or with the players who still play."""
    if "date" in frame:
        return frame.sort("date", descending=True, maintain_order=True)
    if "last_game" in frame:
        retired = frame["last_game"] < as_of - _RETIRED_AFTER
        if retired.any() and not retired.all():
            log.info(
                "Listed last, with their ranks: %s with no game for a year.", counted(int(retired.sum()), "player")
            )
        return frame.sort(retired, maintain_order=True)
    return frame


def ratings_view(frame: pl.DataFrame, width: int) -> RenderableType:
    """Any table of `Ratings`."""
    # On a screen a date places a game better than its id. Under that name, `last_game` gives way if space is short.
    frame = frame.drop("game", strict=False).rename({"last_game": "date"}, strict=False)
    return fitted_grid(frame, _DECIMALS, width)
