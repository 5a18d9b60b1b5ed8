"""HTML for a notebook. It has no script, style sheet or picture, and takes its ink and background from the theme."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from pullweight.core.names import counted
from pullweight.views.text import shown

# These can be read on white and on black.
UP, DOWN, GREY = "#3b8eea", "#d9791c", "#8a93a3"
_CHART = 140
_SHORT_CELL, _LONGEST_CELL = 24, 120

Columns = Mapping[str, Sequence[object]]


class Html(str):
    """Markup of ours. Any other text is escaped."""


def safe(text: object) -> Html:
    return text if isinstance(text, Html) else Html(escape(shown(text)))


def _tag(name: str, style: str, *content: object) -> Html:
    return Html(f'<{name} style="{style}">{"".join(map(safe, content))}</{name}>')


def display(*parts: Html) -> Html:
    """The classes keep MathJax from reading a name with dollar signs as a formula."""
    return Html(f'<div class="pullweight tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>')


def title(text: str, about: str = "") -> Html:
    return _tag("div", "margin:4px 0", _tag("b", "font-size:120%", text), " ", _tag("span", "opacity:0.75", about))


def heading(text: str) -> Html:
    return _tag("div", "margin:14px 0 2px 0", _tag("b", "", text))


def notes(lines: Iterable[str], warning: bool = False) -> Html:
    style = "margin:3px 0;" + (f"padding-left:8px;border-left:3px solid {DOWN}" if warning else "")
    return Html("".join(_tag("div", style, line) for line in lines if line))


def folded(summary: str, *parts: Html) -> Html:
    return _tag("details", "margin:8px 0", _tag("summary", "cursor:pointer", summary), *parts)


def table(columns: Columns, words: Iterable[str] = ()) -> Html:
    """The columns that are `words` are aligned on the left."""
    words = set(words)
    styles = [f"padding:3px 10px;text-align:{'left' if name in words else 'right'}" for name in columns]

    def row(name: str, cells: Iterable[object]) -> Html:
        return _tag(
            "tr", "", *(_tag(name, style + _unbroken(cell), cell) for style, cell in zip(styles, cells, strict=True))
        )

    body = (row("td", cells) for cells in zip(*columns.values(), strict=True))
    grid = _tag("table", "margin:4px 0", _tag("thead", "", row("th", columns)), _tag("tbody", "", *body))
    return _tag("div", "overflow-x:auto", grid)


def _unbroken(cell: object) -> str:
    return ";white-space:nowrap" if len(str(cell)) <= _SHORT_CELL else ""


def frame_table(
    frame: pl.DataFrame, most: int = 10, decimals: int | None = None, charts: Columns | None = None
) -> Html:
    """The first rows of any frame, without its empty columns."""
    first = frame.head(most)

    def cell(value: object) -> str:
        text = ", ".join(map(shown, value)) if isinstance(value, list) else shown(value, decimals)
        return text if len(text) <= _LONGEST_CELL else text[:_LONGEST_CELL] + "\N{HORIZONTAL ELLIPSIS}"

    columns = {each.name: list(map(cell, each.to_list())) for each in first if each.count()}
    rest = f"and {counted(frame.height - most, 'more row')}" if frame.height > most else ""
    words = [each.name for each in first if not each.dtype.is_numeric()]
    return Html(table({**columns, **(charts or {})}, [*words, *(charts or ())]) + notes([rest]))


def _block(width: float, height: float, colour: str = "transparent", align: str = "middle") -> Html:
    size = f"width:{max(width, 0):.1f}px;height:{height:.1f}px"
    return _tag("span", f"display:inline-block;{size};background-color:{colour};vertical-align:{align}")


def _chart(*blocks: Html) -> Html:
    return _tag("span", f"display:inline-block;width:{_CHART + 8}px;text-align:left;white-space:nowrap", *blocks)


def bars(values: ArrayLike, largest: float | None = None) -> list[Html]:
    """To the right for more than 0, and to the left for less."""
    lengths = np.nan_to_num(np.asarray(values, np.float64))
    two_sided = bool(largest) or bool((lengths < 0).any())
    axis = _CHART / 2 * two_sided
    lengths *= (_CHART - axis) / (largest or np.abs(lengths).max(initial=0) or 1)
    return [_chart(_block(axis + min(each, 0), 1), _block(abs(each), 10, DOWN if each < 0 else UP)) for each in lengths]


def intervals(rows: pl.DataFrame, value: str, marked: Iterable[bool] | None = None) -> list[Html]:
    """A line from `low` to `high` with a mark at the value. An end that is unknown lies beyond all the others."""
    places = rows.select(pl.col("low", value, "high").cast(pl.Float64)).to_numpy()
    if not np.isfinite(places).any():
        return [Html()] * rows.height
    start, end = np.nanmin(places), np.nanmax(places)
    end += 0.25 * (end - start) * np.isnan(places).any()
    places = _CHART * (np.nan_to_num(places, nan=end) - start) / ((end - start) or 1)
    colours = [UP if each else GREY for each in ([True] * rows.height if marked is None else marked)]
    return [
        _chart(_block(low, 1), _block(middle - low, 2, colour), _block(6, 12, colour), _block(high - middle, 2, colour))
        for (low, middle, high), colour in zip(places, colours, strict=True)
    ]


def histogram(shares: ArrayLike) -> Html:
    heights = np.asarray(shares, np.float64)
    heights = 22 * heights / (heights.max(initial=0) or 1)
    return _chart(*(_block(_CHART / len(heights), each, UP, "bottom") for each in heights))
