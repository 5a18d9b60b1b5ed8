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
from pullweight.model.awards import check_method, published, with_periods
from pullweight.model.careers import PLAIN
from pullweight.model.explanation import Explanation
from pullweight.model.time_spans import time_spans
from pullweight.table import Table
from pullweight.table.selection import Selection
from pullweight.web import schemas
from pullweight.web.pages.logs import game_log
from pullweight.web.posted import body_of, json_rows
from pullweight.web.queries import known, model_for, paged, player_id, reply, scope_for, service_of, view_for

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
    loaded, query = service_of(request).loaded, _score_query(request.scope["query_string"])
    model, body = model_for(loaded, query), await body_of(request)
    name = model.method.name

    def scored() -> bytes:
        table = loaded.readers[name].table_in(body)
        scores, cells = json_rows(loaded.readers[name].scores(table, query.per, query.parts)), table.set_aside
        set_aside = {"set_aside": json_rows(cells)} if cells.height else {}
        return msgspec.json.encode({"method": name, "scores": scores, "left_out": table.left_out, **set_aside})

    # Handing a game to a thread would take a good part of the time of scoring it.
    return reply(scored() if len(body) <= _SMALL_BODY_BYTES else await run_in_threadpool(scored))


@router.post("/explain", response_model=schemas.Explained, openapi_extra=schemas.ROWS_BODY)
async def explain(request: Request, query: Annotated[schemas.ExplainQuery, Query()]) -> Response:
    """Break down one player's score in posted rows, stat by stat."""
    loaded = service_of(request).loaded
    model, body = model_for(loaded, query), await body_of(request)

    def explained() -> bytes:
        table = loaded.readers[model.method.name].table_in(body)
        players = table.frame["player"].unique()
        if query.player is None and len(players) > 1:
            raise HTTPException(422, f"player: needed, because the rows hold {len(players)} players.")
        return _explained(model.explain(table, query.player or players[0], query.game))

    return reply(await run_in_threadpool(explained))


@router.get("/leaderboard", response_model=schemas.Leaderboard)
def leaderboard(request: Request, query: Annotated[schemas.LeaderboardQuery, Query()]) -> Response:
    """Read a page of the leaderboard of the loaded data. Ranks are within each league."""
    method_view = view_for(service_of(request).loaded, query)
    values = method_view.site_data.values
    board = method_view.board(scope_for(method_view, query)._replace(pick=known("pick", query.pick, values["pick"])))
    if role := known("role", query.role, values["role"]):
        board = board.filter(pl.col("role") == role)
    if query.search:
        board = board.filter(pl.col("name").str.to_lowercase().str.contains(query.search.lower(), literal=True))
    return paged(method_view, "players", board, query)


@router.get("/players/{player:path}/games", response_model=schemas.Games)
def games(request: Request, player: str, query: Annotated[schemas.GamesQuery, Query()]) -> Response:
    """Read one player's game log, newest first. In totals, it has a row for each of their totals."""
    method_view = view_for(service_of(request).loaded, query)
    key = player_id(method_view, player)
    log = scope_for(method_view, query).of(game_log(method_view, method_view.rows_of([key]))).reverse()
    log = log.with_columns(method_view.model.scorer.as_shown(log["score"]))
    if "page" in log:
        log = log.with_columns(
            page=f"/{method_view.method.name}/" + pl.col("page"), team="lineup_name", game_number="number"
        )
    columns = [pl.col(name) for name in schemas.GAME_COLUMNS if name in log]
    return paged(method_view, "games", log.select(*columns, pl.selectors.starts_with(PLAIN)), query, player=key)


@router.get("/players/{player:path}", response_model=schemas.Player)
def player(request: Request, player: str, query: Annotated[schemas.PlayerQuery, Query()]) -> Response:
    """Read one player of the loaded data, by name or id."""
    method_view = view_for(service_of(request).loaded, query)
    site_data, key, scope = method_view.site_data, player_id(method_view, player), scope_for(method_view, query)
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
    return reply(_explained(explanation, **more))


@router.get("/awards", response_model=schemas.Awards)
def awards(request: Request, query: Annotated[schemas.AwardsQuery, Query()]) -> Response:
    """Read the best player, and the best in each role, in each league: for any period, or every week or month."""
    method_view = view_for(service_of(request).loaded, query)
    site_data, dates = method_view.site_data, Selection.of(None, query.since, query.until)
    check_method(method_view.method)
    dates.check(site_data.profile, [])
    rows = dates.applied(site_data.profile, [], scope_for(method_view, query).of(site_data.rows))
    if rows.is_empty():
        return paged(method_view, "awards", pl.DataFrame(), query)
    won = method_view.awards_in(with_periods(rows, query.every), query.every)
    won = won.sort("start", descending=True, maintain_order=True)
    return paged(method_view, "awards", published(won).hstack(won.select(pl.selectors.starts_with(PLAIN))), query)


@router.get("/health")
async def health(request: Request) -> schemas.Health:
    """Check that the server is up, and which model it uses."""
    service = service_of(request)
    loaded = service.loaded
    return schemas.Health(
        version=VERSION,
        methods=list(loaded.models),
        players=loaded.site.site_data.directory.height if loaded.site else 0,
        loaded_at=loaded.since,
        reload_error=service.problem,
    )


def _explained(explanation: Explanation, **more: Any) -> bytes:
    tables = {"stats": explanation.stats.to_dicts(), "cohorts": explanation.cohorts.to_dicts()}
    return msgspec.json.encode(vars(explanation) | tables | more)
