"""The list of matches, and the scoreboards of series and games."""

from collections.abc import Collection
from typing import Any

import numpy as np
import polars as pl

from pullweight.model.scoreboards import scoreboard
from pullweight.views.wording import titled
from pullweight.web.matches import MATCHES_ON_A_PAGE, Matches
from pullweight.web.pages.boards import filters
from pullweight.web.pages.parts import largest_first, parts_of
from pullweight.web.site import MethodView, Site

_STATS_ON_BOARD = 3
_ABOUT = ("player", "name", "game", "lineup", "lineup_name", "outcome", "pick", "role", "date")


def listing_slugs(method_view: MethodView) -> Collection[str]:
    return method_view.site_data.matches.pages if method_view.site_data.matches else ()


def series_slugs(method_view: MethodView) -> Collection[str]:
    return method_view.site_data.matches.series.keys if method_view.site_data.matches else ()


def game_slugs(method_view: MethodView) -> Collection[str]:
    return method_view.site_data.matches.games.keys if method_view.site_data.matches else ()


def _matches(site: Site) -> Matches:
    assert site.site_data.matches, "without games there are no slugs"
    return site.site_data.matches


def listing(site: Site, method_view: MethodView, slug: str) -> dict[str, Any]:
    matches = _matches(site)
    scope, start, newer, older = matches.pages[slug]
    found = scope.of(matches.listing)
    return {
        "scope": scope,
        "filters": filters(site.site_data, scope, picks=False),
        "total": found.height,
        "start": start,
        "newer": newer,
        "older": older,
        "matches": [
            each | {"address": matches.address(each), "best": method_view.best.get(each["series"])}
            for each in found.slice(start, MATCHES_ON_A_PAGE).iter_rows(named=True)
        ],
    }


def series(site: Site, method_view: MethodView, slug: str) -> dict[str, Any]:
    return _match(site, method_view, _matches(site).series.keys[slug], None)


def game(site: Site, method_view: MethodView, slug: str) -> dict[str, Any]:
    matches = _matches(site)
    return _match(site, method_view, matches.series_of[matches.games.keys[slug]], matches.games.keys[slug])


def _match(site: Site, method_view: MethodView, series: str, game: str | None) -> dict[str, Any]:
    """The scoreboard of a whole series, or of one game in it."""
    matches = _matches(site)
    frame, summary = matches.by_series[series], matches.summaries[series].row(0, named=True)
    rows = pl.DataFrame([frame.get_column(key) for key in _ABOUT if key in frame]).to_dicts()
    firsts = {row["game"]: row for row in reversed(rows)}
    games = sorted(dict.fromkeys(row["game"] for row in rows), key=lambda each: str(firsts[each].get("date")))
    if game:
        shown = [index for index, row in enumerate(rows) if row["game"] == game]
        frame, rows = frame[shown], [rows[index] for index in shown]

    lines, headline = _lines(method_view, frame, rows)
    if game and method_view.method.picks_best:
        highest = max((line["score"] for line in lines if not np.isnan(line["score"])), default=None)
        best = [line for line in lines if line["score"] == highest]
    else:
        chosen = {player for player, *_ in method_view.best.get(series, ())}
        best = [line for line in lines if line["player"] in chosen]

    # Where each role is filled once, the input's order is the one that fans know.
    if method_view.method.picks_best and len({(row["game"], row["lineup"], row.get("role")) for row in rows}) < len(
        rows
    ):
        lines.sort(key=lambda line: np.nan_to_num(-line["score"], nan=np.inf))

    teams = []
    for lineup, name, wins in zip(summary["lineup"], summary["teams"], summary["wins"], strict=True):
        if members := [line for line in lines if line["lineup"] == lineup]:
            teams.append(
                {"name": name, "lines": members, "wins": int((members[0]["outcome"] or 0) > 0.5) if game else wins}
            )
    return {
        "summary": summary,
        "about": firsts[game or games[0]],
        "game": game,
        "tabs": [(each, matches.games.of[each]) for each in games] if len(games) > 1 else [],
        "series_address": matches.address(summary),
        "teams": teams,
        "best": best,
        "headline": headline,
    }


def _lines(
    method_view: MethodView, frame: pl.DataFrame, rows: list[dict[str, Any]]
) -> tuple[list[dict[str, Any]], list[str]]:
    """A line for each player, and the names of the few stats that weigh most, which stand in the lines."""
    method, board = method_view.method, scoreboard(method_view.model.scorer, frame)
    counted = np.isfinite(board.by_stat["standing"])
    weights = np.where(counted, np.abs(board.by_stat["weight"]), 0).sum(axis=1)
    headline = sorted(np.argsort(-weights, kind="stable")[:_STATS_ON_BOARD].tolist())
    lines = [
        rows[own[0]]
        | {
            "picks": list(dict.fromkeys(filter(None, (rows[row]["pick"] for row in own)))),
            "games": len(own),
            "score": float(board.score[index]),
            "headline": [parts[stat] for stat in headline],
            "parts": largest_first(parts),
            "terms": {name: values[index] for name, values in board.terms.items()},
            "cohorts": board.cohorts[index],
            "reason": board.reasons[index],
        }
        for index, (own, parts) in enumerate(zip(board.rows, parts_of(method, board.by_stat), strict=True))
    ]
    return lines, [titled(method.stats[stat]) for stat in headline]
