"""Leaderboards."""

from typing import Any

import polars as pl

from pullweight.views.wording import ADJUSTED, figures, percents, score_texts, titled
from pullweight.web.pages.menus import scope_menus
from pullweight.web.pages.tables import Column, joined, record_columns, runs, score_column, texts, words
from pullweight.web.site import MethodView

MOST_LISTED = 20_000
_MOST_PLAIN_STATS = 3


def leaderboard(method_view: MethodView, slug: str) -> dict[str, Any]:
    site_data = method_view.site_data
    scope = site_data.scopes.slugs.keys[slug]
    board = method_view.board(scope)
    leagues = board["league"].n_unique() if "league" in board else 1
    listed = board if board.height <= MOST_LISTED else board.sort("rank", maintain_order=True).head(MOST_LISTED)
    columns = _columns(method_view, listed, leagues > 1)
    return {
        "scope": scope,
        "period": site_data.periods[scope],
        "menus": scope_menus(site_data.scopes, scope, site_data.scopes.slugs.of.__getitem__),
        "roles": site_data.values["role"],
        "picks": site_data.picks_in[scope],
        "columns": columns,
        "keys": [column.key for column in columns],
        "players": board.height,
        "listed": listed.height,
        "leagues": leagues,
        "by_rating": leagues > 1 and site_data.rated_together(board["player"]),
        "leaders": listed["name"].head(3).to_list() if leagues == 1 and method_view.method.picks_best else [],
    }


def by_pick(method_view: MethodView, slug: str) -> dict[str, Any]:
    """The leaderboards of a scope for each of some picks, which its page loads when one is chosen."""
    scope, picks = method_view.site_data.pick_files[slug]
    whole = method_view.board(scope)
    board = method_view.boards_by_pick(scope, picks).filter(pl.int_range(pl.len()).over("pick") < MOST_LISTED)
    columns = _columns(method_view, board, "league" in whole and whole["league"].n_unique() > 1)
    spans = {pick: (rows.start, rows.stop) for pick, rows in runs(board["pick"]).items()}
    return {"data": {"columns": columns, "picks": spans}}


def _columns(method_view: MethodView, board: pl.DataFrame, in_leagues: bool) -> list[Column]:
    site_data, method = method_view.site_data, method_view.method
    wording = site_data.wording
    links = [f"player/{site_data.players.of[player]}.html" for player in board["player"]]
    about = {"team": titled(wording.team), "role": "Role"} | ({"league": "League"} if in_leagues else {})
    about = {key: label for key, label in about.items() if site_data.rows.get_column(key, default=pl.Series()).count()}
    ranks = [
        Column(key, "In league" if in_leagues else "#", figures(board[key].to_numpy(), 0))
        for key in ("rank", "role_rank")
        if key in board
    ]
    stats = site_data.plain_stats[: 0 if in_leagues else _MOST_PLAIN_STATS]
    columns = [
        *([] if in_leagues else ranks),
        Column(
            "name",
            "Player",
            texts(board["name"]),
            True,
            links=links,
            notes=joined(board, *sorted(about, key=lambda key: key != "league")),
        ),
        *(words(key, label, board[key]) for key, label in about.items()),
        *(ranks if in_leagues else []),
        *record_columns(method_view, board, stats),
    ]
    if "expected" in board:
        hint = "The win rate that the stats predict"
        columns.append(Column("expected", "Expected", percents(board["expected"].to_numpy(), 1), hint=hint))
    columns.append(score_column(method_view, "score", method.title, board["score"], f"The mean of the {wording.games}"))
    if method_view.model.population.players:
        ends = (score_texts(board[key].to_numpy(), method) for key in ("low", "high"))
        spans = [f"{low} to {high}" for low, high in zip(*ends, strict=True)]
        columns += [
            score_column(method_view, "adjusted", ADJUSTED, board["adjusted"], f"{method.title}, allowing for luck"),
            Column("interval", "95%", spans, hint="The 95% interval of the adjusted score"),
            Column("percentile", "Pctl", figures(board["percentile"].to_numpy(), 0), hint="In the whole sample"),
        ]
    for key in method_view.totals:
        hint, order = f"In all the {wording.games}", board[key].round(4).to_list()
        columns.append(Column(key, titled(key), total_texts(board[key]), hint=hint, order=order))
    if "rating" in board:
        columns.append(rating_column(board["rating"], "Skill, allowing for the opposition"))
    return columns


def total_texts(totals: pl.Series) -> list[str]:
    return figures(totals.to_numpy(), 1, signed=True)


def rating_column(ratings: pl.Series, hint: str) -> Column:
    return Column("rating", "Rating", rating_texts(ratings), hint=hint, order=ratings.round(3).to_list())


def rating_texts(ratings: pl.Series) -> list[str]:
    return [text.replace(",", "") for text in figures(ratings.to_numpy(), 0)]
