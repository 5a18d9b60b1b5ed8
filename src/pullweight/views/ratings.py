"""Ratings and forecasts for a terminal."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import polars as pl

if TYPE_CHECKING:
    from rich.console import RenderableType

_POINTS = ("rating", "low", "high", "league_low", "league_high", "form", "change", "change_low", "change_high")
_DECIMALS = dict.fromkeys(_POINTS, 0) | {"outcome": 1, "similarity": 2, "expected_wins": 1, "expected_points": 1}
# In the order in which they give way on a narrow terminal.
_DISPENSABLE = (
    *("league_rank", "tier", "league_low", "league_high", "last_game", "lineup"),
    *("role", "form", "games", "recent", "league", "date", "team"),
)
_SCORE = re.compile(r"\d+-\d+")


def latest_first(frame: pl.DataFrame) -> pl.DataFrame:
    """A screen holds only the first rows, so lead with the latest games."""
    return frame.sort("date", descending=True, maintain_order=True) if "date" in frame else frame


def ratings_view(frame: pl.DataFrame, width: int, chances: Sequence[str] = ()) -> "RenderableType":
    """Any table of `Ratings`. Its forecasts, and the columns in `chances`, are shown as percentages."""
    from pullweight.views.terminal import fitted_grid  # a pipe does not wait for Rich to load

    chances = [*chances, *(name for name in frame.columns if name.endswith("probability") or _SCORE.fullmatch(name))]
    chances += ["low", "high"] if "win_probability" in frame and "low" in frame else []
    frame = frame.with_columns(pl.Series(name, map(percentage, frame[name]), pl.String) for name in chances)
    # On a screen a date places a game better than its id.
    frame = frame.drop("game", "active", strict=False)
    subject = next((name for name in ("name", "team", "when", "lineup", "league") if name in frame), None)
    table = fitted_grid(frame, _DECIMALS, width, dispensable=[name for name in _DISPENSABLE if name != subject])
    for column in table.columns:
        if str(column.header) in chances:
            column.justify, column.no_wrap = "right", True
    return table


def percentage(chance: float | None) -> str:
    """Only what is certain shows as 0% or 100%."""
    if chance is None:
        return ""
    if chance in (0, 1):
        return f"{chance:.0%}"
    return "<0.1%" if chance < 0.0005 else ">99.9%" if chance > 0.9995 else f"{chance:.1%}"
