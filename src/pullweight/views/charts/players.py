"""Scores and ratings over time, for one player or two."""

from typing import Any

import altair as alt

from pullweight.views.charts.style import DOWN, MUTED, UP, over, specification

_HEIGHT = 220
_DATE = alt.Tooltip("date:N", title="Date")
_SCORE = alt.Tooltip("text:N", title="Score")


def _time(dated: bool) -> alt.X:
    if dated:
        return alt.X("x:T", title=None, scale=alt.Scale(type="utc"), axis=alt.Axis(grid=False, tickCount=6))
    return alt.X("x:Q", title="Game", axis=alt.Axis(grid=False, tickMinStep=1), scale=alt.Scale(nice=False))


def _level(field: str) -> alt.Y:
    return alt.Y(f"{field}:Q", title=None, scale=alt.Scale(zero=False), axis=alt.Axis(tickCount=5))


def _average() -> Any:
    return over("average").mark_rule(color=MUTED, strokeDash=[4, 4]).encode(_level("level"))


def _form(dated: bool) -> Any:
    games = over("games").encode(_time(dated))
    tooltip = [*([_DATE] if dated else []), _SCORE, alt.Tooltip("about:N", title="Game")]
    dots = games.mark_circle(color=MUTED, opacity=0.45, size=26).encode(_level("score"), tooltip=tooltip)
    return dots + _average() + games.mark_line(color=UP, strokeWidth=2.5, strokeJoin="round").encode(_level("form"))


def _rating() -> Any:
    games = over("games").encode(_time(dated=True))
    band = games.mark_area(color=UP, opacity=0.16).encode(_level("rating_low"), y2="rating_high:Q")
    line = games.mark_line(color=UP, strokeWidth=2.5, strokeJoin="round").encode(_level("rating"))
    fields = {"rating": "Rating", "rating_low": "Low", "rating_high": "High"}
    tooltip = [_DATE, *(alt.Tooltip(f"{name}:Q", title=title, format=".0f") for name, title in fields.items())]
    return band + line + games.mark_circle(opacity=0, size=120).encode(_level("rating"), tooltip=tooltip)


def _picks() -> Any:
    games = alt.X("games:Q", title="Times played (log scale)", scale=alt.Scale(type="log"), axis=alt.Axis(grid=False))
    tooltip = [alt.Tooltip("pick:N", title="Pick"), alt.Tooltip("games:Q", title="Played", format=","), _SCORE]
    return _average() + over("picks").mark_circle(color=UP, size=70).encode(games, _level("score"), tooltip=tooltip)


def _duel(dated: bool) -> Any:
    return (
        over("games")
        .mark_line(strokeWidth=2.2, strokeJoin="round")
        .encode(
            _time(dated),
            _level("level"),
            color=alt.Color("side:N", scale=alt.Scale(domain=[0, 1], range=[UP, DOWN]), legend=None),
            strokeDash=alt.StrokeDash("side:N", scale=alt.Scale(domain=[0, 1], range=[[1, 0], [5, 3]]), legend=None),
        )
    )


def charts() -> dict[str, dict[str, Any]]:
    drawn = {"rating": _rating(), "picks": _picks()}
    for suffix, dated in (("by_date", True), ("in_order", False)):
        drawn |= {f"form_{suffix}": _form(dated), f"duel_{suffix}": _duel(dated)}
    return {name: specification(chart, _HEIGHT) for name, chart in drawn.items()}
