"""The routes under /api/cards."""

from functools import lru_cache
from typing import Annotated, Any, Literal

import polars as pl
from fastapi import APIRouter, HTTPException, Query, Request, Response
from pydantic import Field
from starlette.concurrency import run_in_threadpool

from pullweight.core.progress import silenced
from pullweight.model import Model
from pullweight.model.lookup import only_player
from pullweight.table import Table
from pullweight.views import cards
from pullweight.views.cards.canvas import dotted
from pullweight.views.cards.leaderboards import MOST_PLAYERS
from pullweight.web import schemas
from pullweight.web.posted import body_of
from pullweight.web.queries import known, model_for, player_id, scope_for, service_of, view_for
from pullweight.web.site import MethodView

Kind = Literal["player", "comparison", "series", "leaderboard", "session"]

_FILTERS = {"league", "season", "split"}
_TAKES = {
    "player": {"player", "game", *_FILTERS},
    "comparison": {"player", "against", *_FILTERS},
    "series": {"series", "game", "team", *_FILTERS},
    "leaderboard": {"top", "min_games", "team", "role", "pick", *_FILTERS},
    "session": {"player", "session"},
}
_HEADERS = {"Content-Security-Policy": "default-src 'none'", "X-Content-Type-Options": "nosniff"}
_PICTURE: dict[int | str, dict[str, Any]] = {
    200: {"description": "The card", "content": {"image/png": {}, "image/svg+xml": {}, "text/plain": {}}},
    "4XX": {"model": schemas.Problem, "description": "A bad request"},
}

router = APIRouter(prefix="/api/cards", responses=_PICTURE, default_response_class=Response)
_png = lru_cache(maxsize=32)(cards.Card.png)


class CardQuery(schemas.Query):
    format: Literal["png", "svg", "text"] = Field("png", description="A picture, or what it says.")
    title: str | None = Field(None, description="The line at the top.")
    player: str | None = Field(None, description="For player, comparison and session: a name or id.")
    against: str | None = Field(None, description="For comparison: the other player.")
    series: str | None = Field(None, description="For series: its name. Default: the latest.")
    game: str | None = Field(None, description="For player and series: show only this game.")
    top: int | None = Field(None, ge=1, le=MOST_PLAYERS, description="For leaderboard: how many players. Default: 10.")
    min_games: int | None = Field(None, ge=1, description="For leaderboard: leave out those with fewer games.")
    session: str | None = Field(None, description="For session: today (the default), a length such as 30d, or a date.")


class LoadedQuery(CardQuery, schemas.ScopeQuery):
    team: str | None = Field(None, description="For series and leaderboard: only this team's.")
    role: str | None = Field(None, description="For leaderboard: only the players who usually have this role.")
    pick: str | None = Field(None, description="For leaderboard: total only the games with this champion or tank.")


@router.get("/{kind}")
def card(request: Request, kind: Kind, query: Annotated[LoadedQuery, Query()]) -> Response:
    """Draw a card of the loaded data: player, comparison, series, leaderboard or session."""
    what = _arguments(kind, query)
    view = view_for(service_of(request).loaded, query)
    site_data, scope = view.site_data, scope_for(view, query)
    for key in _TAKES[kind] & {"player", "against"}:
        what[key] = player_id(view, _needed(kind, key, what.get(key)))
    role, pick = (known(key, getattr(query, key), site_data.values[key]) for key in ("role", "pick"))
    scope = scope._replace(pick=pick)

    team = None
    if kind == "session":
        table = site_data.chosen
    elif site_data.matches and (kind == "series" or query.game):
        table = Table.of(site_data.profile, scope.of(site_data.matches.table.frame))
    elif kind in ("player", "comparison"):
        rows = site_data.by_player.of({what["player"], what.get("against", what["player"])})
        table = Table.of(site_data.profile, scope.of(rows))
    else:
        table = Table.of(site_data.profile, scope.of(site_data.rows))
    if table.held and table.frame.is_empty():
        raise HTTPException(404, f"There is no such row in {scope}.")
    if role:
        players = view.board(scope).filter(role=role)["player"]
        table = table.filter(pl.col("player").is_in(players.implode()))
    if query.team:
        table, team = _of_team(view, table, query.team)
    title = dotted(site_data.profile.title, *scope, team, role) if kind != "series" else None
    return _drawn(kind, view.model, table, query.format, {"title": title} | what)


@router.post("/{kind}", openapi_extra=schemas.ROWS_BODY)
async def card_of_rows(request: Request, kind: Kind, query: Annotated[CardQuery, Query()]) -> Response:
    """Draw a card of posted rows. A session takes two snapshots, each row with its seen_at."""
    loaded, what = service_of(request).loaded, _arguments(kind, query)
    model, body = model_for(loaded, query), await body_of(request)

    def drawn() -> Response:
        reader = loaded.readers[model.method.name]
        table = reader.table_in(body)
        if kind == "session":
            what["names"] = reader.pick_names
        if kind == "player":
            what.setdefault("player", query.player or only_player(table))
        for key in ("player", "against") if kind == "comparison" else ():
            _needed(kind, key, what.get(key))
        return _drawn(kind, model, table, query.format, what)

    return await run_in_threadpool(drawn)


def _arguments(kind: Kind, query: CardQuery) -> dict[str, Any]:
    """Those for the card's function."""
    given = query.model_dump(exclude_none=True, exclude={"method", "format"})
    if stray := sorted(given.keys() - {"title", *_TAKES[kind]}):
        raise HTTPException(422, f"{stray[0]}: a {kind} card takes only {', '.join(sorted(_TAKES[kind]))}.")
    return {key: value for key, value in given.items() if key in CardQuery.model_fields}


def _needed(kind: Kind, key: str, value: str | None) -> str:
    if not value:
        raise HTTPException(422, f"{key}: needed for a {kind} card.")
    return value


def _of_team(view: MethodView, table: Table, given: str) -> tuple[Table, str | None]:
    key = "team_name" if view.site_data.profile.columns.team_name else "team"
    names = view.site_data.rows.get_column(key, default=pl.Series([], dtype=pl.String)).drop_nulls().unique()
    team = known("team", given, names.to_list())
    return table.filter({key: team}), team


def _drawn(kind: Kind, model: Model, table: Table, format: str, what: dict[str, Any]) -> Response:
    with silenced():
        card: cards.Card = getattr(cards, kind)(model, table, **what)
    if format == "png":
        return Response(_png(card), headers=_HEADERS, media_type="image/png")
    content, media_type = (card.svg, "image/svg+xml") if format == "svg" else (card.text, "text/plain")
    return Response(content, headers=_HEADERS, media_type=media_type)
