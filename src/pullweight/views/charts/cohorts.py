"""A cohort's distributions, polynomials, weights and correlations."""

from typing import Any

import altair as alt

from pullweight.views.charts.style import DOWN, GOLD, INK, MUTED, UP, by_sign, only_if, over, specification, tiles

_SMALL = 130


def _along(field: str) -> alt.X:
    scale = alt.Scale(zero=False, nice=False)
    return alt.X(f"{field}:Q", title=None, scale=scale, axis=alt.Axis(grid=False, tickCount=5, labelFlush=True))


def _share(field: str) -> alt.Y:
    return alt.Y(f"{field}:Q", title=None, axis=alt.Axis(format="~%", tickCount=3))


def _histogram() -> Any:
    tooltip = [
        alt.Tooltip("start:Q", title="From", format=",.4~r"),
        alt.Tooltip("end:Q", title="To", format=",.4~r"),
        alt.Tooltip("share:Q", title="Games", format=".1%"),
    ]
    bars = over("bins").mark_rect(color=UP, opacity=0.6, x2Offset=-1)
    typical = over("typical").mark_rule(color=INK, strokeDash=[3, 3]).encode(_along("x"))
    mark = over("mark").mark_rule(color=GOLD, strokeWidth=3).encode(_along("x"), opacity=only_if("known"))
    return bars.encode(_along("start"), _share("share"), x2="end:Q", y2=alt.datum(0), tooltip=tooltip) + typical + mark


def _curve() -> Any:
    return over("curve").mark_line(color=DOWN, strokeWidth=2).encode(_along("x"), _share("share"))


def _polynomial() -> Any:
    place = _along("x"), _share("win_rate").scale(zero=False)
    tooltip = [alt.Tooltip("x:Q", title="Value", format=",.4~r"), alt.Tooltip("win_rate:Q", title="Won", format=".1%")]
    dots = over("observed").mark_circle(color=UP, size=45, opacity=0.9).encode(*place, tooltip=tooltip)
    return over("polynomial").mark_line(color=DOWN, strokeWidth=2).encode(*place) + dots


def _weights() -> Any:
    rows = over("weights").encode(alt.Y("down:N", title=None, sort=None))
    bars = rows.mark_bar(cornerRadiusEnd=3, size=14).encode(alt.X("weight:Q", axis=None), color=by_sign("weight"))
    labels = rows.transform_calculate(end="max(datum.weight, 0)").mark_text(align="left", dx=5, color=MUTED)
    return bars + labels.encode(alt.X("end:Q", axis=None), text="text:N")


def charts() -> dict[str, dict[str, Any]]:
    return {
        "histogram": specification(_histogram(), _SMALL),
        "fitted_histogram": specification(_histogram() + _curve(), _SMALL),
        "polynomial": specification(_polynomial(), _SMALL),
        "weights": specification(_weights(), alt.Step(32)),
        "correlations": specification(tiles(alt.Axis(labelAngle=-45)), alt.Step(28)),
    }
