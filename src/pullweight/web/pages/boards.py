"""Leaderboards, and the filters that they share with the list of matches."""

from typing import Any

import polars as pl

from pullweight.web.catalogue import Catalogue
from pullweight.web.indexes import Scope
from pullweight.web.site import Edition, Site

MOST_LISTED = 20_000
_FIGURES = ("score", "adjusted", "low", "high", "percentile", "win_rate", "expected", "rating")


def filters(catalogue: Catalogue, scope: Scope, *, picks: bool) -> list[dict[str, Any]]:
    """For each filter that has a choice, its label and the slug that each of its values leads to."""
    slugs = catalogue.scopes.of
    choices = {
        "League": {
            each.league: slugs.get(Scope(each.league, scope.split), name)
            for each, name in slugs.items()
            if not (each.split or each.pick)
        },
        "Split" if catalogue.rows["split"].count() else "Season": {
            each.split: name for each, name in slugs.items() if each.league == scope.league and not each.pick
        },
    }
    if picks and catalogue.pick_noun:
        choices[catalogue.pick_noun] = {each.pick: name for each, name in slugs.items() if not any(each[:2])}
    return [
        {"label": label, "options": options, "chosen": chosen}
        for (label, options), chosen in zip(choices.items(), scope, strict=False)
        if len(options) > 1
    ]


def leaderboard(site: Site, edition: Edition, slug: str) -> dict[str, Any]:
    catalogue = site.catalogue
    scope = catalogue.scopes.keys[slug]
    board = edition.board(scope)
    leagues = board["league"].n_unique() if "league" in board else 1
    listed = board if board.height <= MOST_LISTED else board.sort("rank", maintain_order=True).head(MOST_LISTED)
    listed = listed.join(catalogue.directory.select("player", "slug"), on="player", maintain_order="left")
    listed = listed.drop("player", *(["league"] if leagues == 1 and "league" in board else []))
    figures = [name for name in _FIGURES if name in listed]
    columns = {each.name: each.to_list() for each in listed.with_columns(pl.col(figures).round(4)) if each.count()}
    return {
        "scope": scope,
        "filters": filters(catalogue, scope, picks=True),
        "roles": listed["role"].drop_nulls().unique().sort().to_list() if "role" in listed else [],
        "columns": columns,
        "players": board.height,
        "listed": listed.height,
        "leagues": leagues,
        "podium": listed.head(3).to_dicts() if leagues == 1 and edition.method.picks_best and board.height > 5 else [],
    }
