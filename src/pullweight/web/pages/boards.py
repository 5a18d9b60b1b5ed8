"""Leaderboards, and the filters that they share with the list of matches."""

from typing import Any

import polars as pl

from pullweight.web.indexes import Scope
from pullweight.web.site import MethodView, Site
from pullweight.web.site_data import SiteData

MOST_LISTED = 20_000
_FIGURES = ("score", "adjusted", "low", "high", "percentile", "win_rate", "expected", "rating")


def filters(site_data: SiteData, scope: Scope, *, picks: bool) -> list[dict[str, Any]]:
    """For each filter that has a choice, its label and the slug that each of its values leads to."""
    slugs = site_data.scopes.of
    choices = {
        "League": {
            each.league: slugs.get(Scope(each.league, scope.split), name)
            for each, name in slugs.items()
            if not (each.split or each.pick)
        },
        "Split" if site_data.rows["split"].count() else "Season": {
            each.split: name for each, name in slugs.items() if each.league == scope.league and not each.pick
        },
    }
    if picks and site_data.pick_noun:
        choices[site_data.pick_noun] = {each.pick: name for each, name in slugs.items() if not any(each[:2])}
    return [
        {"label": label, "options": options, "chosen": chosen}
        for (label, options), chosen in zip(choices.items(), scope, strict=False)
        if len(options) > 1
    ]


def leaderboard(site: Site, method_view: MethodView, slug: str) -> dict[str, Any]:
    site_data = site.site_data
    scope = site_data.scopes.keys[slug]
    board = method_view.board(scope)
    leagues = board["league"].n_unique() if "league" in board else 1
    listed = board if board.height <= MOST_LISTED else board.sort("rank", maintain_order=True).head(MOST_LISTED)
    listed = listed.join(site_data.directory.select("player", "slug"), on="player", maintain_order="left")
    listed = listed.drop("player", *(["league"] if leagues == 1 and "league" in board else []))
    figures = [name for name in _FIGURES if name in listed]
    columns = {each.name: each.to_list() for each in listed.with_columns(pl.col(figures).round(4)) if each.count()}
    return {
        "scope": scope,
        "filters": filters(site_data, scope, picks=True),
        "roles": listed["role"].drop_nulls().unique().sort().to_list() if "role" in listed else [],
        "columns": columns,
        "players": board.height,
        "listed": listed.height,
        "leagues": leagues,
        "podium": listed.head(3).to_dicts()
        if leagues == 1 and method_view.method.picks_best and board.height > 5
        else [],
    }
