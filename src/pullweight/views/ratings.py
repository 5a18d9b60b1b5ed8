"""Ratings and forecasts for a terminal."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import polars as pl

if TYPE_CHECKING:
    from rich.console import RenderableType

_POINTS = ("rating", "form", *(f"{of}{end}" for of in ("", "league_", "change_", "lead_") for end in ("low", "high")))
_WHOLE = (*_POINTS, "change", "lead", "place")
_EXPECTED = ("expected_place", "expected_wins", "expected_points")
_DECIMALS = dict.fromkeys(_WHOLE, 0) | dict.fromkeys(("outcome", *_EXPECTED), 1) | {"similarity": 2, "points": 1}
# In the order in which they give way on a narrow terminal.
_DISPENSABLE = (
    *("league_rank", "tier", "^league_(low|high)$", "last_game", "lineup"),
    *("played", *_EXPECTED[:2], "draws", "losses"),
    *("role", "form", "games", "recent", "league", "date", "team"),
)
_FAIR_SCREEN, _WIDE_SCREEN = 100, 140
_FEW_NAMES = 60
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
    frame = frame.drop("game", "active", "opponent_id", strict=False)
    if "worth" in frame:
        worths = ["worth", "low", "high"]
        chances += worths
        frame = frame.with_columns(pl.Series(name, [f"{each:+z.1%}" for each in frame[name]]) for name in worths)
    if any(map(_SCORE.fullmatch, frame.columns)):
        return _series_view(frame)
    if "league_rank" in frame and frame["league_rank"].equals(frame["rank"], check_dtypes=False):
        frame = frame.drop("league_rank")
    elif "league_rank" in frame and frame["league"].n_unique() == 1 and frame["league"][0]:
        # In one league, the rank within it says more than its name.
        frame = frame.rename({"league_rank": f"in {frame['league'][0]}"}).drop("league")
    # Line-ups of a few names are worth a second line.
    wraps = "lineup" in frame and width >= _FAIR_SCREEN and max(map(len, frame["lineup"]), default=0) <= _FEW_NAMES
    dispensable = _DISPENSABLE[: _DISPENSABLE.index("lineup")] if wraps else _DISPENSABLE
    return fitted_grid(frame, _DECIMALS, width, dispensable=dispensable, as_figures=chances)


def _series_view(series: pl.DataFrame) -> "RenderableType":
    """A column for each line-up, as a long series has more scores than a screen has room for."""
    from pullweight.views.terminal import grid

    figures = series.drop("lineup").transpose(include_header=True, header_name="", column_names=series["lineup"])
    table = grid(figures)
    for column in table.columns[1:]:
        column.justify = "right"
    return table


def percentage(chance: float | None) -> str:
    """No chance is rounded to 0% or 100%."""
    if chance is None:
        return ""
    if chance in (0, 1):
        return f"{chance:.0%}"
    return "<0.1%" if chance < 0.0005 else ">99.9%" if chance > 0.9995 else f"{chance:.1%}"


def odds_view(odds: pl.DataFrame, width: int) -> "RenderableType":
    """The columns after `rating` are the stages."""
    return ratings_view(odds, width, odds.columns[odds.get_column_index("rating") + 1 :])


def similar_view(players: pl.DataFrame, width: int) -> "RenderableType":
    """A screen has room for who they are and how they differ. A narrow one shows only the widest difference."""
    about = players.drop("low", "high", "role", "last_game", "league_low", "league_high", "group", strict=False)
    if width < _WIDE_SCREEN:
        about = about.with_columns(pl.col("differences").str.replace(r"(\d), .*", "$1"))
    return ratings_view(about, width)
