"""Paths into files' contents: the one way in, for the server and the export alike."""

import zlib
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from importlib.resources import files
from typing import Any

import msgspec
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from pullweight.core.names import counted
from pullweight.views import wording
from pullweight.views.text import printable, shown
from pullweight.web.addresses import ALL
from pullweight.web.pages import KINDS, players
from pullweight.web.site import MethodView, Site

FRONT = "index.html"
DIRECTORY = "assets/players.js"


def _json(value: object) -> str:
    """JSON that cannot end the element that holds it."""
    return msgspec.json.encode(value).decode().replace("<", "\\u003c")


def _harmless(value: object) -> object:
    """Marks that turn text around would disorder the rest of a line."""
    return printable(value) if type(value) is str and not value.isprintable() else "" if value is None else value


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("pullweight.web"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_harmless,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(
        counted=counted,
        figure=wording.figure,
        hue=lambda text: zlib.crc32(str(text).encode()) % 360,
        json=lambda value: Markup(_json(value)),
        percent=wording.percent,
        score=wording.score_text,
        shown=shown,
        titled=wording.titled,
    )
    environment.globals["credits"] = wording.credits
    return environment


def _vega() -> bytes:
    import vl_convert

    return vl_convert.javascript_bundle().encode()  # type: ignore[call-arg, unused-ignore]


def _specifications() -> bytes:
    from pullweight.views.charts import cohorts, evaluation, players

    return f"window.specifications = {_json(players.charts() | cohorts.charts() | evaluation.charts())};".encode()


ASSETS: dict[str, Callable[[], bytes]] = {
    "assets/vega.js": cache(_vega),
    "assets/specifications.js": cache(_specifications),
    **{f"assets/{each.name}": cache(each.read_bytes) for each in files("pullweight.web").joinpath("static").iterdir()},
}
"""The files that do not depend on the data."""


class Renderer:
    """A site's files by path."""

    def __init__(self, site: Site, *, served: bool) -> None:
        self.site, self._served = site, served
        self._directory = cache(lambda: f"pullweight.receive('players', {_json(players.directory(site))});".encode())
        # A player's page and sketch are asked for one after the other.
        self._player = lru_cache(8)(partial(players.player, site))

    def paths(self) -> Iterator[str]:
        yield from (FRONT, DIRECTORY, *ASSETS)
        for name, kind in KINDS.items():
            for method, method_view in self.site.method_views.items():
                for slug in kind.slugs(method_view):
                    yield f"{method}/{name}/{slug}.html"
                    if name == "player":
                        yield f"{method}/{name}/{slug}.js"

    def render(self, path: str) -> bytes | None:
        """The file at one of `paths`, or None."""
        if path == FRONT:
            return self._page(self.site.front, "leaderboard", ALL, root="")
        if path in ASSETS or path == DIRECTORY:
            return ASSETS.get(path, self._directory)()
        stem, _, suffix = path.rpartition(".")
        method, kind, slug = [*stem.split("/", 2), "", ""][:3]
        method_view = self.site.method_views.get(method)
        if not (method_view and kind in KINDS and slug in KINDS[kind].slugs(method_view)):
            return None
        if (kind, suffix) == ("player", "js"):
            # A page from a folder may not fetch a file, but it may run one.
            return f"pullweight.receive({_json(slug)}, {_json(self._player(method_view, slug)['sketch'])});".encode()
        return self._page(method_view, kind, slug, root="../../") if suffix == "html" else None

    def warm_up(self) -> None:
        """Render one page of each kind, so that no visitor waits for an import or a compiler."""
        for path in (DIRECTORY, *ASSETS):
            self.render(path)
        for method_view in self.site.method_views.values():
            for name, kind in KINDS.items():
                if name != "evaluation" and (slug := next(iter(kind.slugs(method_view)), None)):
                    self._page(method_view, name, slug, root="")

    def _page(self, method_view: MethodView, kind: str, slug: str, root: str) -> bytes:
        site, page = self.site, KINDS[kind]
        context = self._player(method_view, slug) if kind == "player" else page.context(site, method_view, slug)
        switch = [
            (other.method, f"{kind}/{slug}" if slug in page.slugs(other) else f"{page.section}/{ALL}")
            for other in site.method_views.values()
        ]
        shared: dict[str, Any] = {
            "site": site,
            "site_data": site.site_data,
            "method_view": method_view,
            "method": method_view.method,
            "noun": wording.game_noun(method_view.model.profile),
            "root": root,
            "here": f"{root}{method_view.method.name}/",
            "section": page.section,
            "slug": slug,
            "switch": switch,
            "served": self._served,
        }
        return templates().get_template(f"{kind}.html").render(shared | context).encode()
