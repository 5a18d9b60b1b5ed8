"""What each file of an export was made from. A file whose stamp is the same as last time need not be made again."""

from contextlib import suppress
from datetime import datetime
from functools import cache
from hashlib import blake2b
from importlib.metadata import version
from pathlib import Path

import msgspec
import polars as pl

import pullweight
from pullweight.web.addresses import ALL
from pullweight.web.pages import KINDS
from pullweight.web.rendering import ASSETS, Renderer, path_of
from pullweight.web.site_data import SiteData

_LIBRARIES = ("altair", "numpy", "polars", "vl-convert-python")
# One more match day cannot change which score to trust. A tenth more games can.
_GROWTH_TO_EVALUATE = 1.1


def stamps_of(renderer: Renderer, earlier: dict[str, str]) -> dict[str, str]:
    """By path, for the files that have one. `earlier` are those of the last export."""
    site, site_data = renderer.site, renderer.site.site_data
    about = site_data.profile, site_data.pick_noun, site_data.plain_stats, site.saved_model, list(site.method_views)
    sections = bool(site_data.teams), bool(site_data.matches)
    shared = _digest(_code(), msgspec.json.encode((about, sections)))
    found = dict.fromkeys(ASSETS, _code())
    for method_view in site.method_views.values():
        settings = _digest(shared, msgspec.json.encode((method_view.model.profile, method_view.method.options)))
        for name, kind in KINDS.items():
            if kind.stamps and (slugs := list(kind.slugs(method_view))):
                for slug, own in zip(slugs, kind.stamps(method_view, slugs), strict=True):
                    links = [address for _, address in renderer.switch(name, slug)]
                    found[path_of(method_view, name, slug)] = _digest(settings, links, *own)
    paths = [path_of(method_view, "evaluation", ALL) for method_view in site.method_views.values()]
    return found | dict.fromkeys(paths, _evaluation(site_data, shared, earlier.get(paths[0], "")))


def _evaluation(site_data: SiteData, shared: str, earlier: str) -> str:
    """The earlier stamp, while the games that were tested are the same and nearly all that there are."""
    whole, last = site_data.whole, site_data.whole_span.last if site_data.matches else None

    def tested(until: datetime | None) -> tuple[int, str]:
        before = (pl.col("date") <= until).fill_null(True) if until else pl.lit(True)
        parts = list(whole.map(lambda frame: _count_and_hash(frame.filter(before)), "Comparing"))
        rows, total = map(sum, zip(*parts, strict=True))
        return rows, f"{until.isoformat() if until else ''}@{_digest(shared, total % 2**64)}"

    with suppress(ValueError, TypeError):
        rows, stamp = tested(datetime.fromisoformat(earlier.partition("@")[0]) if last else None)
        if stamp == earlier and len(whole) < _GROWTH_TO_EVALUATE * rows:
            return earlier
    return tested(last)[1]


def _count_and_hash(frame: pl.DataFrame) -> tuple[int, int]:
    """The order of the rows changes neither."""
    return frame.height, int(frame.hash_rows().to_numpy().sum())


@cache
def _code() -> str:
    """Two installs from git can have one version number."""
    sources = sorted(Path(pullweight.__file__).parent.rglob("*.*"))
    texts = (each.read_bytes() for each in sources if each.suffix in (".py", ".html", ".js", ".css", ".svg"))
    return _digest(*map(version, _LIBRARIES), *texts)


def _digest(*things: object) -> str:
    digest = blake2b(digest_size=12)
    for thing in things:
        digest.update(thing if isinstance(thing, bytes) else repr(thing).encode())
    return digest.hexdigest()
