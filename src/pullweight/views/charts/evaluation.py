"""Methods side by side: a figure with its interval for each, and what each stat would gain a farmer."""

from typing import Any

import altair as alt

from pullweight.views.charts.style import INK, MUTED, UP, only_if, over, specification, tiles

_METHOD = alt.Y("down:N", title=None, sort=None, axis=alt.Axis(minExtent=84))


def _figures() -> Any:
    def along(field: str) -> alt.X:
        return alt.X(f"{field}:Q", title=None, scale=alt.Scale(padding=16), axis=alt.Axis(tickCount=4))

    colour = alt.when(alt.datum.best).then(alt.value(UP)).otherwise(alt.value(MUTED))
    tooltip = [alt.Tooltip("text:N", title="Value"), alt.Tooltip("about:N", title="95% interval")]
    rows = over("figures").encode(_METHOD, tooltip=tooltip)
    interval = rows.mark_rule(strokeWidth=3, strokeCap="round", opacity=0.5).encode(along("low"), x2="high:Q")
    shape = alt.when(alt.datum.best).then(alt.value("diamond")).otherwise(alt.value("circle"))
    dots = rows.mark_point(filled=True, size=90).encode(opacity=only_if("known"))
    arrows = rows.mark_point(shape="triangle-right", filled=True, size=110).encode(opacity=only_if("open"))
    ends = dots.encode(along("value"), shape=shape, color=colour) + arrows.encode(along("high"), color=colour)
    labels = rows.mark_text(dy=-12, color=INK, fontSize=11).encode(along("value"), text="text:N")
    return interval.encode(color=colour) + ends + labels


def charts() -> dict[str, dict[str, Any]]:
    return {
        "figures": specification(_figures(), alt.Step(36)),
        "grid": specification(tiles(alt.Axis(orient="top", labelAngle=0)), alt.Step(28)),
    }
