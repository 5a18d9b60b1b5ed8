"""The server: the API, its description, and the pages."""

import gc
import socket
from collections.abc import Collection
from contextlib import suppress
from html import escape

import uvicorn
from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from starlette.middleware.cors import CORSMiddleware

from pullweight.core.errors import PullweightError, UsageError
from pullweight.web import api, cards, team_routes
from pullweight.web.guard import Guard
from pullweight.web.rendering import ASSETS, FRONT
from pullweight.web.service import Service
from pullweight.web.templating import templates

_PAGE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; base-uri 'none'; "
        "form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_MEDIA_TYPES = {"html": "text/html", "js": "text/javascript", "css": "text/css", "svg": "image/svg+xml"}
_PICTURE = b'<meta property="og:image" content="'
_KEPT_A_WHILE = {"Cache-Control": "max-age=600"}


def create_app(service: Service, hosts: Collection[str] = (), origins: Collection[str] = ()) -> FastAPI:
    """The ASGI application. `hosts` are further names that it answers to; pages from `origins` may call it."""
    app = FastAPI(
        title="pullweight",
        summary="Score and explain box scores, and read the leaderboard.",
        version=api.VERSION,
        # FastAPI's own pages load their scripts from another host.
        docs_url=None,
        redoc_url=None,
        exception_handlers={PullweightError: _refused, RequestValidationError: _invalid},
    )
    app.state.service = service
    # The busiest route is matched first as a bare one, which skips FastAPI's machinery. The router's copy describes it.
    app.add_route("/api/score", api.score, methods=["POST"])
    app.include_router(api.router)
    app.include_router(team_routes.router)
    app.include_router(cards.router)

    def shell(template: str, status: int = 200, **context: object) -> Response:
        site = service.loaded.site
        page = templates().get_template(template).render(site=site, root="/", served=True, **context)
        return Response(page, status, _PAGE_HEADERS, "text/html")

    @app.get("/docs", include_in_schema=False)
    def docs() -> Response:
        return shell("api.html", routes=app.openapi(), example=service.loaded.example, profile=service.loaded.profile)

    @app.get("/find", include_in_schema=False)
    def find(name: str = "") -> Response:
        site = service.loaded.site
        try:
            slug = site.site_data.players.of[site.site_data.find(name[:200])] if site else ""
        except UsageError as error:
            return shell("missing.html", 404, message=str(error))
        return RedirectResponse(f"/{site.front.method.name}/player/{slug}.html" if site else "/docs")

    @app.api_route("/{path:path}", methods=["GET", "HEAD"], include_in_schema=False)
    def page(request: Request, path: str) -> Response:
        if path.partition("/")[0] == "api":
            if "post" in app.openapi()["paths"].get(f"/{path}", ()):
                raise HTTPException(405, f"/{path} takes a POST.", {"Allow": "POST"})
            raise HTTPException(404, f"There is no route /{path}. /docs lists them.")
        renderer, path = service.loaded.renderer, path or FRONT
        media_type = _MEDIA_TYPES.get(path.rpartition(".")[2])
        if path in ASSETS:
            return Response(ASSETS[path](), headers=_PAGE_HEADERS | _KEPT_A_WHILE, media_type=media_type)
        if renderer is None and path == FRONT:
            return RedirectResponse("/docs")
        if content := renderer and renderer.render(path):
            # A link's preview needs the whole address of its picture.
            content = content.replace(_PICTURE, _PICTURE + escape(str(request.base_url)).encode(), 1)
            return Response(content, headers=_PAGE_HEADERS, media_type=media_type)
        return shell("missing.html", 404, message="There is no page at this address.")

    origins = [origin.lower().rstrip("/") for origin in origins]
    if origins:
        app.add_middleware(CORSMiddleware, allow_origins=origins, allow_methods=["GET", "POST"])
    app.add_middleware(Guard, hosts=hosts, origins=origins)
    return app


async def _refused(request: Request, error: PullweightError) -> Response:
    return JSONResponse({"detail": str(error)}, 422)


async def _invalid(request: Request, error: RequestValidationError) -> Response:
    faults = (f"{str(fault['loc'][-1])[:80]}: {fault['msg']}." for fault in error.errors()[:8])
    return JSONResponse({"detail": " ".join(faults)}, 422)


def listening(host: str, port: int) -> socket.socket:
    """A socket that holds the port. Those who connect before the server runs wait for it."""
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        reason = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise UsageError(f"Cannot serve on {host}, port {port}: {reason}. Choose another --port or --host.") from None


def run(app: FastAPI, listener: socket.socket) -> None:
    """Serve until interrupted."""
    # What is loaded by now stays, so the collector need not stop requests to look through it again.
    gc.freeze()
    config = uvicorn.Config(
        app, log_level="warning", access_log=False, proxy_headers=False, ws="none", timeout_graceful_shutdown=3
    )
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
