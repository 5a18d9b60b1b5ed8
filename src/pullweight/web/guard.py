"""Keeps other web pages in the user's browser away from the server."""

from collections.abc import Collection
from ipaddress import ip_address

from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send


class Guard:
    """Refuses a host name that someone else may have pointed here, and requests that other sites' pages make."""

    def __init__(self, app: ASGIApp, hosts: Collection[str], origins: Collection[str]) -> None:
        self._app = app
        self._hosts = {"localhost", "127.0.0.1", *(host.lower() for host in hosts)}
        self._origins = origins

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        complaint = self._complaint(scope["method"], dict(scope["headers"])) if scope["type"] == "http" else None
        await (JSONResponse({"detail": complaint}, 403) if complaint else self._app)(scope, receive, send)

    def _complaint(self, method: str, headers: dict[bytes, bytes]) -> str | None:
        host = headers.get(b"host", b"").decode("latin-1").lower()
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        if name not in self._hosts and not _is_address(name):
            return f"This server does not answer to {name!r}. If that name is yours, start it with --allow-host."
        origin = headers.get(b"origin", b"").decode("latin-1").lower()
        if origin:
            allowed = origin.partition("://")[2] == host or origin in self._origins or "*" in self._origins
        else:
            followed_link = method == "GET" and headers.get(b"sec-fetch-dest") == b"document"
            allowed = followed_link or headers.get(b"sec-fetch-site", b"none") in (b"none", b"same-origin")
        return None if allowed else "Other sites' pages may not use this server, unless it has their --allow-origin."


def _is_address(name: str) -> bool:
    """An address, unlike a name, cannot be made to lead somewhere else."""
    try:
        return bool(ip_address(name))
    except ValueError:
        return False
