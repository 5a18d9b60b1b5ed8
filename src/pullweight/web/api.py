"""The routes under /api."""

from functools import lru_cache
from importlib.metadata import version
from typing import Annotated, Any

import msgspec
import polars as pl
from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import QueryParams

from pullweight.core.errors import UsageError
from pullweight.core.names import listed, suggestion
from pullweight.model import Model
from pullweight.model.explanation import Explanation
from pullweight.table import Table
from pullweight.web import schemas
from pullweight.web.indexes import Scope
from pullweight.web.posted import body_of, json_list, json_rows, scores_reply, table_in
from pullweight.web.service import Loaded, Service
from pullweight.web.site import MethodView

VERSION = version("pullweight")

router = APIRouter(prefix="/api", responses={"4XX": {"model": schemas.Problem, "description": "A bad request"}})


@lru_cache(maxsize=64)
def _score_query(text: bytes) -> schemas.ScoreQuery:
    """FastAPI takes longer to read a query than we take to score a game, so this route reads each one once."""
    try:
        return schemas.ScoreQuery.model_validate(dict(QueryParams(text)))
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None


@router.post("/score", response_model=schemas.Scores, openapi_extra=schemas.ROWS_BODY | schemas.SCORE_PARAMETERS)
async def score(request: Request) -> Response:
    """Score posted rows against the loaded model. Post all of a game's rows together."""
    loaded, query = _service(request).loaded, _score_query(request.scope["query_string"])
    model, body = _model(loaded, query), await body_of(request)
    name = model.method.name

    def scored() -> bytes:
        table = table_in(body, loaded.profile)
        return scores_reply(name, json_rows(model.score(table, query.per, parts=query.parts)), table.left_out)

    return _reply(await run_in_threadpool(scored))


@router.post("/explain", response_model=schemas.Explained, openapi_extra=schemas.ROWS_BODY)
async def explain(request: Request, query: Annotated[schemas.ExplainQuery, Query()]) -> Response:
    """Break down one player's score in posted rows, stat by stat."""
    loaded = _service(request).loaded
    model, body = _model(loaded, query), await body_of(request)

    def explained() -> bytes:
        table = table_in(body, loaded.profile)
        players = table.frame["player"].unique()
        if query.player is None and len(players) > 1:
            raise HTTPException(422, f"player: needed, because the rows hold {len(players)} players.")
        return _explained(model.explain(table, query.player or players[0], query.game))

    return _reply(await run_in_threadpool(explained))


@router.get("/leaderboard", response_model=schemas.Leaderboard)
def leaderboard(request: Request, query: Annotated[schemas.LeaderboardQuery, Query()]) -> Response:
    """Read a page of the leaderboard of the loaded data. Ranks are within each league."""
    method_view = _method_view(_service(request).loaded, query)
    values = method_view.site_data.values
    board = method_view.board(Scope(*(_known(field, getattr(query, field), values[field]) for field in Scope._fields)))
    if role := _known("role", query.role, values["role"]):
        board = board.filter(pl.col("role") == role)
    if query.search:
        board = board.filter(pl.col("name").str.to_lowercase().str.contains(query.search.lower(), literal=True))
    players = json_list(json_rows(board.slice(min(query.offset, board.height), query.limit)))
    page = {"total": board.height, "offset": query.offset, "limit": query.limit, "players": players}
    return _reply(msgspec.json.encode({"method": method_view.method.name, **page}))


@router.get("/players/{player:path}", response_model=schemas.Player)
def player(request: Request, player: str, query: Annotated[schemas.PlayerQuery, Query()]) -> Response:
    """Read one player of the loaded data, by name or id."""
    method_view = _method_view(_service(request).loaded, query)
    site_data, name = method_view.site_data, method_view.method.name
    try:
        key = site_data.find(player)
        explanation = method_view.model.explain(Table.of(site_data.source, site_data.by_player[key]), key, query.game)
    except UsageError as error:
        raise HTTPException(404, str(error)) from None
    ranked = method_view.by_player[key].row(0, named=True)
    page = f"/{name}/player/{site_data.players.of[key]}.html"
    return _reply(_explained(explanation, rank=ranked["rank"], rating=ranked.get("rating"), page=page))


@router.get("/health")
async def health(request: Request) -> schemas.Health:
    """Check that the server is up, and which model it uses."""
    service = _service(request)
    loaded = service.loaded
    return schemas.Health(
        version=VERSION,
        methods=list(loaded.models),
        players=loaded.site.site_data.directory.height if loaded.site else 0,
        loaded_at=loaded.since,
        reload_error=service.problem,
    )


def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


def _model(loaded: Loaded, query: schemas.Query) -> Model:
    model = loaded.models.get(query.method.lower()) if query.method else loaded.first
    if model is None:
        raise HTTPException(422, f"method: {query.method!r} is not loaded. This server has {listed(loaded.models)}.")
    return model


def _method_view(loaded: Loaded, query: schemas.Query) -> MethodView:
    if loaded.site is None:
        raise HTTPException(404, "This server has a model but no players. Start it with FILE... to read them.")
    return loaded.site.method_views[_model(loaded, query).method.name]


def _known(field: str, given: str | None, values: list[str]) -> str | None:
    """The value as the data spells it."""
    if not given or given in values:
        return given or None
    for value in values:
        if value.casefold() == given.strip().casefold():
            return value
    raise HTTPException(422, f"{field}: no row has {given!r}.{suggestion(given, values)}")


def _explained(explanation: Explanation, **more: Any) -> bytes:
    tables = {"stats": explanation.stats.to_dicts(), "cohorts": explanation.cohorts.to_dicts()}
    return msgspec.json.encode(vars(explanation) | tables | more)


def _reply(content: bytes) -> Response:
    return Response(content, media_type="application/json")
