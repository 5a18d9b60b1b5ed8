"""One player's card, as a picture for a bot to post."""

import textwrap
from pathlib import Path
from typing import Any

import altair as alt
import polars as pl
import vl_convert

from pullweight.core.atomic import replacing
from pullweight.core.errors import UsageError
from pullweight.methods import Method
from pullweight.model.explanation import Explanation, scored_games
from pullweight.views.text import shown
from pullweight.views.wording import figure, game_noun, points_text, score_text, titled

_BACKGROUND, _STRIPE, _INK, _MUTED, _UP, _DOWN = "#0e1422", "#172033", "#eef2f9", "#9aa8c0", "#56a8ff", "#ffa047"
_WIDTH, _ROW, _HEADER = 640, 28, 124
_AXIS, _BAR = 470, 95


def check_card(path: Path) -> None:
    if path.suffix.lower() not in (".png", ".svg"):
        raise UsageError(f"Cannot write {path}: a card is a .png or .svg file.")


def save_card(explanation: Explanation, method: Method, path: Path) -> None:
    """Write the card in the format of the file's extension."""
    spec = _card(explanation, method).to_dict(validate=False)
    as_png = path.suffix.lower() == ".png"
    picture = vl_convert.vegalite_to_png(spec, scale=2) if as_png else vl_convert.vegalite_to_svg(spec).encode()
    with replacing(path) as draft:
        draft.write_bytes(picture)


def _at(rows: list[dict[str, Any]]) -> alt.Chart:
    """Rows that are placed in pixels."""
    return alt.Chart(alt.InlineData(rows)).encode(alt.X("x:Q", scale=None), alt.Y("y:Q", scale=None))


def _text(lines: list[str], x: float, y: float, color: str = _INK, size: int = 13, **style: Any) -> Any:
    rows = [{"x": x, "y": y + index * _ROW, "text": line} for index, line in enumerate(lines)]
    return _at(rows).mark_text(**{"align": "left", "color": color, "fontSize": size, **style}).encode(text="text:N")


def _header(explanation: Explanation, method: Method) -> list[Any]:
    summary = explanation.summary
    usual = [shown(summary[key]) for key in ("team", "role", "league") if summary.get(key)]
    facts = [
        f"Game {shown(explanation.game)}" if explanation.game else scored_games(summary, game_noun(method.profile))
    ]
    if not explanation.game and summary["adjusted"] is not None:
        adjusted, low, high = (score_text(summary[key], method) for key in ("adjusted", "low", "high"))
        facts += [f"allowing for luck {adjusted} (95%: {low} to {high})", f"percentile {summary['percentile']:.0f}"]
    if "expected" in summary:
        facts.append(f"expected to win {summary['expected']:.1%}")
    return [
        _text([shown(summary["name"])], 0, 16, size=28, fontWeight="bold", limit=450),
        _text(["  ·  ".join(usual)], 0, 46, _MUTED, 14, limit=450),
        _text(["  ·  ".join(facts)], 0, 72, limit=_WIDTH),
        _text([score_text(explanation.score, method)], _WIDTH, 17, size=38, fontWeight="bold", align="right"),
        _text([method.title], _WIDTH, 46, _MUTED, 14, align="right"),
    ]


def _card(explanation: Explanation, method: Method) -> Any:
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
    points = [points_text(each, method) for each in stats["points"]]
    columns: list[tuple[str, list[str], float, str, str]] = [
        ("Stat", list(map(titled, stats["stat"])), 0, _INK, "left"),
        ("Value", list(map(figure, stats["value"])), 270, _INK, "right"),
        ("Typical", list(map(figure, stats["typical"])), 350, _MUTED, "right"),
        ("Points", points, _WIDTH, _INK, "right"),
    ]
    for heading, cells, x, colour, align in columns:
        layers.append(_text([heading.upper()], x, _HEADER - 14, _MUTED, 10, align=align))
        layers.append(_text(cells, x, heights[0], colour, align=align, limit=195))
    foot = _HEADER + _ROW * stats.height + 22
    note = "\n".join(textwrap.wrap(f"{method.title}. {method.measures}", 115))
    layers += [*_header(explanation, method), _text([note], 0, foot, _MUTED, 11, lineBreak="\n", lineHeight=15)]
    card = alt.layer(*layers).properties(width=_WIDTH, height=foot + 6, background=_BACKGROUND, padding=24)
    return card.configure(font="Liberation Sans, Arial, sans-serif").configure_view(stroke=None)
