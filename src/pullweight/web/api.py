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
from pullweight.model.awards import check_method, published, with_periods
from pullweight.model.careers import PLAIN
from pullweight.model.explanation import Explanation
from pullweight.model.time_spans import time_spans
from pullweight.table import Table
from pullweight.table.selection import Selection
from pullweight.web import schemas
from pullweight.web.pages.logs import game_log
from pullweight.web.posted import body_of, json_rows
from pullweight.web.scopes import Scope
from pullweight.web.service import Loaded, Service
from pullweight.web.site import MethodView

VERSION = version("pullweight")
_SMALL_BODY_BYTES = 16 << 10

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
        table = loaded.readers[name].table_in(body)
        scores, cells = json_rows(loaded.readers[name].scores(table, query.per, query.parts)), table.set_aside
        set_aside = {"set_aside": json_rows(cells)} if cells.height else {}
        return msgspec.json.encode({"method": name, "scores": scores, "left_out": table.left_out, **set_aside})

    # Handing a game to a thread would take a good part of the time of scoring it.
    return _reply(scored() if len(body) <= _SMALL_BODY_BYTES else await run_in_threadpool(scored))


@router.post("/explain", response_model=schemas.Explained, openapi_extra=schemas.ROWS_BODY)
async def explain(request: Request, query: Annotated[schemas.ExplainQuery, Query()]) -> Response:
    """Break down one player's score in posted rows, stat by stat."""
    loaded = _service(request).loaded
    model, body = _model(loaded, query), await body_of(request)

    def explained() -> bytes:
        table = loaded.readers[model.method.name].table_in(body)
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
    board = method_view.board(_scope(method_view, query)._replace(pick=_known("pick", query.pick, values["pick"])))
    if role := _known("role", query.role, values["role"]):
        board = board.filter(pl.col("role") == role)
    if query.search:
        board = board.filter(pl.col("name").str.to_lowercase().str.contains(query.search.lower(), literal=True))
    return _page(method_view, "players", board, query)


@router.get("/players/{player:path}/games", response_model=schemas.Games)
def games(request: Request, player: str, query: Annotated[schemas.GamesQuery, Query()]) -> Response:
    """Read one player's game log, newest first. In totals, it has a row for each of their totals."""
    method_view = _method_view(_service(request).loaded, query)
    key = _player(method_view, player)
    log = _scope(method_view, query).of(game_log(method_view, method_view.rows_of([key]))).reverse()
    if "page" in log:
        log = log.with_columns(
            page=f"/{method_view.method.name}/" + pl.col("page"), team="lineup_name", game_number="number"
        )
    columns = [pl.col(name) for name in schemas.GAME_COLUMNS if name in log]
    return _page(method_view, "games", log.select(*columns, pl.selectors.starts_with(PLAIN)), query, player=key)


@router.get("/players/{player:path}", response_model=schemas.Player)
def player(request: Request, player: str, query: Annotated[schemas.PlayerQuery, Query()]) -> Response:
    """Read one player of the loaded data, by name or id."""
    method_view = _method_view(_service(request).loaded, query)
    site_data, key, scope = method_view.site_data, _player(method_view, player), _scope(method_view, query)
    rows = scope.of(site_data.by_player[key])
    if rows.is_empty():
        raise HTTPException(404, f"{player!r} has no row in {scope}.")
    try:
        explanation = method_view.model.explain(Table.of(site_data.source, rows), key, query.game)
    except UsageError as error:
        raise HTTPException(404, str(error)) from None
    line = method_view.board(scope).filter(player=key).row(0, named=True)
    more = {
        "rank": line["rank"],
        "rating": line.get("rating"),
        "current_team": site_data.directory.filter(player=key)["team"].item(),
        "period": site_data.wording.period(time_spans(rows, site_data.profile)[None]),
        "page": f"/{method_view.method.name}/player/{site_data.players.of[key]}.html",
    }
    return _reply(_explained(explanation, **more))


@router.get("/awards", response_model=schemas.Awards)
def awards(request: Request, query: Annotated[schemas.AwardsQuery, Query()]) -> Response:
    """Read the best player, and the best in each role, in each league: for any period, or every week or month."""
    method_view = _method_view(_service(request).loaded, query)
    site_data, dates = method_view.site_data, Selection.of(None, query.since, query.until)
    check_method(method_view.method)
    dates.check(site_data.profile, [])
    rows = dates.applied(site_data.profile, [], _scope(method_view, query).of(site_data.rows))
    if rows.is_empty():
        return _page(method_view, "awards", pl.DataFrame(), query)
    won = method_view.awards_in(with_periods(rows, query.every), query.every)
    won = won.sort("start", descending=True, maintain_order=True)
    return _page(method_view, "awards", published(won).hstack(won.select(pl.selectors.starts_with(PLAIN))), query)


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


def _player(method_view: MethodView, who: str) -> str:
    try:
        return method_view.site_data.find(who)
    except UsageError as error:
        raise HTTPException(404, str(error)) from None


def _scope(method_view: MethodView, query: schemas.ScopeQuery) -> Scope:
    values = method_view.site_data.values
    league, season, split = (_known(key, getattr(query, key), values[key]) for key in ("league", "season", "split"))
    if season and split and method_view.site_data.scopes.season_of.get(split, split) not in (season, None):
        raise HTTPException(422, f"split: {split!r} is not in the season {season!r}.")
    return Scope(league, split or season)


def _page(method_view: MethodView, name: str, rows: pl.DataFrame, query: schemas.PageQuery, **more: str) -> Response:
    """Some of the rows, each with its plain stats as a `box_score`."""
    shown, plain = rows.slice(min(query.offset, rows.height), query.limit), pl.selectors.starts_with(PLAIN)
    if shown.select(plain).width:
        box_score = pl.struct(plain.name.map(lambda name: name.removeprefix(PLAIN)))
        shown = shown.select(~plain, box_score=box_score)
    page = {"total": rows.height, "offset": query.offset, "limit": query.limit, name: json_rows(shown)}
    return _reply(msgspec.json.encode({"method": method_view.method.name, **more, **page}))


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
