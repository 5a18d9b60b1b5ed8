"""One player's card, as a picture for a bot to post."""

import textwrap
from pathlib import Path
from typing import Any

import altair as alt
import polars as pl
import vl_convert
from rich.cells import cell_len, set_cell_size

from pullweight.core.atomic import replacing
from pullweight.core.errors import UsageError
from pullweight.methods import Method
from pullweight.model.explanation import Explanation
from pullweight.model.headlines import Headline
from pullweight.views.summaries import Summary, summary_of
from pullweight.views.wording import Wording, points_texts, tones

_BACKGROUND, _STRIPE, _INK, _MUTED, _UP, _DOWN = "#0e1422", "#172033", "#eef2f9", "#9aa8c0", "#56a8ff", "#ffa047"
_WIDTH, _ROW, _BOX_SCORE, _HEADER = 640, 28, 122, 198
_AXIS, _BAR = 470, 95
_MOST_PLAIN_STATS = 8
_CELL_WIDTH = 0.6


def check_card(path: Path) -> None:
    if path.suffix.lower() not in (".png", ".svg"):
        raise UsageError(f"Cannot write {path}: a card is a .png or .svg file.")


def save_card(explanation: Explanation, headline: Headline, method: Method, path: Path) -> None:
    """Write the card in the format of the file's extension."""
    spec = _card(explanation, headline, method).to_dict(validate=False)
    as_png = path.suffix.lower() == ".png"
    picture = vl_convert.vegalite_to_png(spec, scale=2) if as_png else vl_convert.vegalite_to_svg(spec).encode()
    with replacing(path) as draft:
        draft.write_bytes(picture)


def _at(rows: list[dict[str, Any]]) -> alt.Chart:
    """Rows that are placed in pixels."""
    return alt.Chart(alt.InlineData(rows)).encode(alt.X("x:Q", scale=None), alt.Y("y:Q", scale=None))


def _text(lines: list[str], x: float, y: float, color: str = _INK, size: int = 13, **style: Any) -> Any:
    if "limit" in style and max("".join(lines), default="") > "\uffff":
        # Vega would cut an emoji between its two halves, which the renderer refuses.
        cells = int(style.pop("limit") / (_CELL_WIDTH * size))
        lines = [line if cell_len(line) <= cells else set_cell_size(line, cells - 1) + "…" for line in lines]
    rows = [{"x": x, "y": y + index * _ROW, "text": line} for index, line in enumerate(lines)]
    return _at(rows).mark_text(**{"align": "left", "color": color, "fontSize": size, **style}).encode(text="text:N")


def _header(summary: Summary, tone: str) -> list[Any]:
    layers = [
        _text([summary.name], 0, 16, size=28, fontWeight="bold", limit=450),
        _text(["  ·  ".join(summary.about)], 0, 46, _MUTED, 14, limit=450),
        _text([f"{summary.period}  ·  {summary.extent}"], 0, 70, limit=_WIDTH),
        _text(["  ·  ".join(summary.facts)], 0, 90, _MUTED, limit=_WIDTH),
        _text([summary.score], _WIDTH, 17, size=38, fontWeight="bold", align="right"),
        _text([summary.method], _WIDTH, 52, _MUTED, 14, align="right"),
    ]
    if tone.startswith("#"):
        band = _at([{"x": _WIDTH - 104, "end": _WIDTH, "y": 39}]).mark_rule(strokeWidth=6, color=tone)
        layers.append(band.encode(x2="end:Q"))
    shown_stats = summary.box_score[:_MOST_PLAIN_STATS]
    room = _WIDTH / max(len(shown_stats), 5)
    for place, (label, value) in enumerate(shown_stats):
        layers.append(_text([label.upper()], place * room, _BOX_SCORE, _MUTED, 10, limit=room - 6))
        layers.append(_text([value], place * room, _BOX_SCORE + 20, size=18 if room > 100 else 15, fontWeight="bold"))
    return layers


def _card(explanation: Explanation, headline: Headline, method: Method) -> Any:
    wording = Wording(headline.profile)
    stats = explanation.stats.with_columns(effect=pl.Series(explanation.effects)).drop_nulls("standing")
    stats = stats.sort("effect", descending=True)
    largest = max(map(abs, stats["effect"])) or 1
    heights = [_HEADER + _ROW * (index + 0.5) for index in range(stats.height)]
    bars = [
        {"x": _AXIS, "end": _AXIS + _BAR * each / largest, "y": y, "colour": _DOWN if each < 0 else _UP}
        for each, y in zip(stats["effect"], heights, strict=True)
    ]
    stripes = [{"x": -8, "end": _WIDTH + 8, "y": y, "colour": _STRIPE} for y in heights[::2]]
    layers = [
        _at(rows).mark_rule(strokeWidth=width).encode(x2="end:Q", color=alt.Color("colour:N", scale=None))
        for rows, width in ((stripes, _ROW), (bars, 12))
    ]
    values, typical = wording.stat_lines(stats)
    columns: list[tuple[str, list[str], float, str, str]] = [
        ("Stat", list(map(wording.label, stats["stat"])), 0, _INK, "left"),
        ("Value", values, 270, _INK, "right"),
        ("Typical", typical, 350, _MUTED, "right"),
        ("Points", points_texts(stats["points"], method), _WIDTH, _INK, "right"),
    ]
    for heading, cells, x, colour, align in columns:
        layers.append(_text([heading.upper()], x, _HEADER - 14, _MUTED, 10, align=align))
        layers.append(_text(cells, x, heights[0], colour, align=align, limit=195))
    foot = _HEADER + _ROW * stats.height + 22
    note = "\n".join(textwrap.wrap(f"{method.title}. {method.measures}", 115))
    layers += _header(summary_of(explanation, headline, method), tones([explanation.score], method, 0)[0])
    layers += [_text([note], 0, foot, _MUTED, 11, lineBreak="\n", lineHeight=15)]
    card = alt.layer(*layers).properties(width=_WIDTH, height=foot + 6, background=_BACKGROUND, padding=24)
    return card.configure(font="Liberation Sans, Arial, sans-serif").configure_view(stroke=None)
