"""What the routes share: from a query to the things that it names, and from rows to a reply."""

import msgspec
import polars as pl
from fastapi import HTTPException, Request, Response

from pullweight.core.errors import UsageError
from pullweight.core.names import listed, suggestion
from pullweight.model import Model
from pullweight.model.careers import PLAIN
from pullweight.web import schemas
from pullweight.web.posted import json_rows
from pullweight.web.scopes import Scope
from pullweight.web.service import Loaded, Service
from pullweight.web.site import MethodView


def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


def model_for(loaded: Loaded, query: schemas.Query) -> Model:
    model = loaded.models.get(query.method.lower()) if query.method else loaded.first
    if model is None:
        raise HTTPException(422, f"method: {query.method!r} is not loaded. This server has {listed(loaded.models)}.")
    return model


def view_for(loaded: Loaded, query: schemas.Query) -> MethodView:
    if loaded.site is None:
        raise HTTPException(404, "This server has a model but no players. Start it with FILE... to read them.")
    return loaded.site.method_views[model_for(loaded, query).method.name]


def player_id(method_view: MethodView, who: str) -> str:
    try:
        return method_view.site_data.find(who)
    except UsageError as error:
        raise HTTPException(404, str(error)) from None


def scope_for(method_view: MethodView, query: schemas.ScopeQuery) -> Scope:
    values = method_view.site_data.values
    league, season, split = (known(key, getattr(query, key), values[key]) for key in ("league", "season", "split"))
    if season and split and method_view.site_data.scopes.season_of.get(split, split) not in (season, None):
        raise HTTPException(422, f"split: {split!r} is not in the season {season!r}.")
    return Scope(league, split or season)


def paged(method_view: MethodView, name: str, rows: pl.DataFrame, query: schemas.PageQuery, **more: str) -> Response:
    """Some of the rows, each with its plain stats as a `box_score`."""
    shown, plain = rows.slice(min(query.offset, rows.height), query.limit), pl.selectors.starts_with(PLAIN)
    if shown.select(plain).width:
        box_score = pl.struct(plain.name.map(lambda name: name.removeprefix(PLAIN)))
        shown = shown.select(~plain, box_score=box_score)
    page = {"total": rows.height, "offset": query.offset, "limit": query.limit, name: json_rows(shown)}
    return reply(msgspec.json.encode({"method": method_view.method.name, **more, **page}))


def known(field: str, given: str | None, values: list[str]) -> str | None:
    """The value as the data spells it."""
    if not given or given in values:
        return given or None
    for value in values:
        if value.casefold() == given.strip().casefold():
            return value
    raise HTTPException(422, f"{field}: no row has {given!r}.{suggestion(given, values)}")


def reply(content: bytes) -> Response:
    return Response(content, media_type="application/json")
