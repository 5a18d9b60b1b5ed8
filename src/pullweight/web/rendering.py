"""Paths into files' contents: the one way in, for the server and the export alike."""

import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from importlib.resources import files
from itertools import islice

from pullweight.web.addresses import ALL
from pullweight.web.pages import KINDS, Context, players
from pullweight.web.scopes import Scope
from pullweight.web.site import MethodView, Site
from pullweight.web.templating import as_json, templates

FRONT = "index.html"
DIRECTORY = "assets/players.js"
VEGA = "assets/vega.js"


def _vega() -> bytes:
    """Bundling holds the interpreter's lock for over a second, so another process does it."""
    code = "import sys, vl_convert; sys.stdout.buffer.write(vl_convert.javascript_bundle().encode())"
    return subprocess.run([sys.executable, "-P", "-c", code], stdout=subprocess.PIPE, check=True).stdout


def _specifications() -> bytes:
    from pullweight.views.charts import cohorts, evaluation, players

    return f"window.specifications = {as_json(players.charts() | cohorts.charts() | evaluation.charts())};".encode()


ASSETS: dict[str, Callable[[], bytes]] = {
    VEGA: cache(_vega),
    "assets/specifications.js": cache(_specifications),
    **{f"assets/{each.name}": cache(each.read_bytes) for each in files("pullweight.web").joinpath("static").iterdir()},
}
"""The files that do not depend on the data."""


def _script(data: object) -> bytes:
    """A page from a folder may not fetch a file, but it may run one."""
    return f"pullweight.receive({as_json(data)});".encode()


def path_of(method_view: MethodView, kind: str, slug: str, suffix: str = "html") -> str:
    return f"{method_view.method.name}/{kind}/{slug}.{suffix}"


class Renderer:
    """A site's files by path."""

    def __init__(self, site: Site, *, served: bool) -> None:
        self.site, self._served = site, served
        self._whole_site: dict[str, Callable[[], bytes]] = {
            FRONT: partial(self._file, site.front, "leaderboard", ALL, "html", root=""),
            DIRECTORY: cache(lambda: _script(players.directory(site))),
            **ASSETS,
        }

    def paths(self) -> Iterator[str]:
        yield from self._whole_site
        for name, kind in KINDS.items():
            for method_view in self.site.method_views.values():
                for slug in kind.slugs(method_view):
                    yield from (path_of(method_view, name, slug, suffix) for suffix in kind.suffixes)

    def render(self, path: str) -> bytes | None:
        """The file at one of `paths`, or None."""
        if path in self._whole_site:
            return self._whole_site[path]()
        stem, _, suffix = path.rpartition(".")
        method, name, slug = [*stem.split("/", 2), "", ""][:3]
        method_view, kind = self.site.method_views.get(method), KINDS.get(name)
        if not (method_view and kind and suffix in kind.suffixes and slug in kind.slugs(method_view)):
            return None
        return self._file(method_view, name, slug, suffix)

    def render_all(self, method_view: MethodView, kind: str, slugs: Sequence[str]) -> Iterator[tuple[str, bytes]]:
        """The path and content of every file of some slugs."""
        for slug, context in zip(slugs, KINDS[kind].contexts(method_view, slugs), strict=True):
            for suffix in KINDS[kind].suffixes:
                yield path_of(method_view, kind, slug, suffix), self._filled(method_view, kind, slug, suffix, context)

    def warm_up(self) -> None:
        """Render one page of each kind, so that no visitor waits for an import or a compiler."""
        for path in self._whole_site:
            self.render(path)
        for method_view in self.site.method_views.values():
            for name, kind in KINDS.items():
                # The first pages of awards are of weeks, months and the whole.
                for slug in islice(kind.slugs(method_view), {"evaluation": 0, "awards": 3}.get(name, 1)):
                    self._file(method_view, name, slug, kind.suffixes[0])

    def switch(self, kind: str, slug: str) -> list[tuple[MethodView, str]]:
        """The address of the same page under each method, or else of its section."""
        return [
            (other, f"{kind}/{slug}" if slug in KINDS[kind].slugs(other) else f"{KINDS[kind].section}/{ALL}")
            for other in self.site.method_views.values()
        ]

    def _file(self, method_view: MethodView, kind: str, slug: str, suffix: str, root: str = "../../") -> bytes:
        (context,) = KINDS[kind].contexts(method_view, [slug])
        return self._filled(method_view, kind, slug, suffix, context, root)

    def _filled(
        self, method_view: MethodView, kind: str, slug: str, suffix: str, context: Context, root: str = "../../"
    ) -> bytes:
        if suffix == "js":
            return _script(context["data"])
        site_data, scope = self.site.site_data, context.get("scope", Scope())
        shared = {
            "site": self.site,
            "site_data": site_data,
            "method_view": method_view,
            "method": method_view.method,
            "wording": site_data.wording,
            "root": root,
            "here": f"{root}{method_view.method.name}/",
            "section": KINDS[kind].section,
            "kind": kind,
            "slug": slug,
            "scope": scope,
            "switch": [(other.method, address) for other, address in self.switch(kind, slug)],
            "served": self._served,
        }
        return templates().get_template(f"{kind}.html").render(shared | context).encode()
