"""The routes under /api that tell of teams."""

from typing import Annotated

import msgspec
import polars as pl
from fastapi import APIRouter, HTTPException, Query, Request, Response

from pullweight.core.errors import UsageError
from pullweight.model.careers import records
from pullweight.rating import Ratings
from pullweight.web import schemas
from pullweight.web.posted import json_rows
from pullweight.web.queries import known, paged, reply, service_of, view_for
from pullweight.web.site import MethodView
from pullweight.web.teams import Teams

router = APIRouter(prefix="/api", responses={"4XX": {"model": schemas.Problem, "description": "A bad request"}})


@router.get("/teams", response_model=schemas.Teams)
def power_ranking(request: Request, query: Annotated[schemas.TeamsQuery, Query()]) -> Response:
    """Read a page of the power ranking."""
    method_view = view_for(service_of(request).loaded, query)
    board = _board(method_view)
    leagues = board["league"].drop_nulls().unique().to_list() if "league" in board else []
    if league := known("league", query.league, leagues):
        board = board.filter(league=league)
    if query.search:
        board = board.filter(pl.col("team").str.to_lowercase().str.contains(query.search.lower(), literal=True))
    return paged(method_view, "teams", board, query)


@router.get("/teams/{team:path}", response_model=schemas.Team)
def team(request: Request, team: str, query: Annotated[schemas.Query, Query()]) -> Response:
    """Read one team, by name or id."""
    method_view = view_for(service_of(request).loaded, query)
    teams, site_data = _teams(method_view), method_view.site_data
    try:
        key = teams.find(team)
    except UsageError as error:
        raise HTTPException(404, str(error)) from None
    players = records(method_view.scored(teams.rows.positions([key])), site_data.profile, ["player"], [])
    players = site_data.directory.select("player", "name").join(players, on="player")
    summary = _board(method_view).filter(team_id=key)
    found = {
        "method": method_view.method.name,
        "summary": next(iter(msgspec.json.decode(json_rows(summary))), {"team": teams.names[key], "team_id": key}),
        "lineup": json_rows(teams.lineup(key)),
        "players": json_rows(players.sort(-pl.col("games"), "player")),
        "history": json_rows(teams.history[key].drop("team_id")) if key in teams.rated else [],
    }
    return reply(msgspec.json.encode(found))


@router.get("/forecast", response_model=schemas.Forecast)
def forecast(request: Request, query: Annotated[schemas.ForecastQuery, Query()]) -> Response:
    """Forecast a game or a series between any two teams or line-ups."""
    ratings = _ratings(request)
    sides = ratings.series(query.team, query.against, best_of=query.best_of, side=query.side)
    return reply(msgspec.json.encode({"as_of": f"{ratings.as_of:%FT%TZ}", "forecast": json_rows(sides)}))


@router.get("/fixtures", response_model=schemas.Fixtures)
def fixtures(request: Request, query: Annotated[schemas.FixturesQuery, Query()]) -> Response:
    """Read the forecasts of the coming matches: the data's games without a result, and the tournaments'."""
    method_view, ratings = view_for(service_of(request).loaded, query), _ratings(request)
    previews = method_view.site_data.previews
    found = previews.fixtures
    if name := known("tournament", query.tournament, list(previews.odds)):
        found = found.filter(tournament=name)
    if query.team:
        found = found.filter(
            pl.any_horizontal(pl.col("team_id", "opponent_id") == _teams(method_view).find(query.team))
        )
    found = found.with_columns(page=f"/{method_view.method.name}/preview/" + pl.col("slug") + ".html").drop("slug")
    return paged(method_view, "fixtures", found, query, as_of=f"{ratings.as_of:%FT%TZ}")


@router.get("/odds", response_model=schemas.Odds)
def odds(request: Request, query: Annotated[schemas.OddsQuery, Query()]) -> Response:
    """Read each team's chance of each round of a tournament, and of its title."""
    site = service_of(request).loaded.site
    if not (site and (every := site.site_data.previews.odds)):
        raise HTTPException(404, "This server has no tournament. Start it with --tournament FILE.")
    name = known("tournament", query.tournament, list(every)) or next(iter(every))
    about = {"tournament": name, "tournaments": list(every), "as_of": f"{_ratings(request).as_of:%FT%TZ}"}
    return reply(msgspec.json.encode(about | {"odds": json_rows(every[name])}))


def _teams(method_view: MethodView) -> Teams:
    if not method_view.site_data.teams:
        raise HTTPException(404, "This server's data has no teams that last from game to game.")
    return method_view.site_data.teams


def _board(method_view: MethodView) -> pl.DataFrame:
    teams, board = _teams(method_view), method_view.team_board
    pages = [f"/{method_view.method.name}/{teams.address(team)}" for team in board["team_id"]]
    return board.with_columns(page=pl.Series(pages, dtype=pl.String))


def _ratings(request: Request) -> Ratings:
    if not (ratings := _teams(view_for(service_of(request).loaded, schemas.Query(method=None))).ratings):
        raise HTTPException(404, "This server's data has no rating, which needs games with teams and dates.")
    return ratings
