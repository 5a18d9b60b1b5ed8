"""What the charts of the pages share. Colours are the style sheet's variables, so they follow light and dark."""

from typing import Any

import altair as alt

# Blue and orange stay apart under every common colour blindness.
UP, DOWN, INK, MUTED, LINE, GOLD = (f"var(--{name})" for name in ("up", "down", "ink", "muted", "line", "gold"))

_TEXT = {"labelColor": MUTED, "titleColor": MUTED, "labelFontSize": 11, "titleFontSize": 11, "titleFontWeight": 400}
_CONFIG = {
    "font": 'Inter, "Segoe UI", Roboto, "Helvetica Neue", Arial, sans-serif',
    "background": None,
    "padding": {"left": 4, "top": 6, "right": 10, "bottom": 4},
    "view": {"stroke": None},
    "axis": {**_TEXT, "gridColor": LINE, "domain": False, "ticks": False, "labelPadding": 6, "labelOverlap": True},
    "axisX": {"labelSeparation": 8},
    "axisBand": {"labelColor": INK, "labelFontSize": 12, "labelOverlap": False, "labelLimit": 190},
}


def over(data: str) -> alt.Chart:
    """A chart of the data set that a page supplies under this name."""
    return alt.Chart(alt.NamedData(data))


def by_sign(field: str) -> Any:
    return alt.when(alt.datum[field] < 0).then(alt.value(DOWN)).otherwise(alt.value(UP))


def only_if(field: str) -> Any:
    """An opacity. A filter would do too, but Vega warns of a layer that it leaves empty."""
    return alt.when(alt.datum[field]).then(alt.value(1)).otherwise(alt.value(0))


def tiles(across: alt.Axis) -> Any:
    """A grid of `cells`, each with its `text` on a `shade` from -1 to 1."""
    cells = over("cells").encode(
        alt.X("across:N", title=None, sort=None, axis=across),
        alt.Y("down:N", title=None, sort=None),
        tooltip=[alt.Tooltip("down:N", title="Row"), alt.Tooltip("across:N", title="Column")],
    )
    shaded = cells.transform_calculate(depth="0.05 + 0.5 * abs(datum.shade)").mark_rect(
        cornerRadius=3, width=alt.RelativeBandSize(0.95), height=alt.RelativeBandSize(0.92)
    )
    numbers = cells.mark_text(color=INK, fontSize=11).encode(text="text:N")
    return shaded.encode(alt.Opacity("depth:Q", scale=None), color=by_sign("shade")) + numbers


def specification(chart: Any, height: Any) -> dict[str, Any]:
    """Vega-Lite that fills its container's width. A height in steps is for each value of the field `down`."""
    spec: dict[str, Any] = chart.properties(width="container", height=height).to_dict(validate=False)
    return spec | {"config": _CONFIG, "autosize": {"type": "fit-x", "contains": "padding"}}
