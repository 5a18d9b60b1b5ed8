"""A site as a folder of files."""

import os
import re
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path
from typing import Any

from pullweight.core import progress
from pullweight.core.atomic import rewriting_folder
from pullweight.core.errors import UsageError
from pullweight.core.names import listed
from pullweight.web.addresses import ALL
from pullweight.web.pages import KINDS
from pullweight.web.rendering import ASSETS, VEGA, Renderer, path_of
from pullweight.web.site import Site
from pullweight.web.site_data import in_background
from pullweight.web.stamps import stamps_of

MAX_FILES = 500_000
MANIFEST = ".pullweight-site"
"""Lists the files that an export wrote, with their sizes and stamps. Only these are ever replaced or removed."""

_LINE = re.compile(r"^((?:[a-z0-9_]+/){0,2}[a-z0-9-]+\.(?:html|js|css|svg))(?: (\d+) (\S+))?$", re.MULTILINE)
_PAGES_AT_ONCE = 250


def export_site(site: Site, folder: Path) -> int:
    """Write the site in place of any earlier one, whole or not at all, and return the number of pages."""
    renderer = Renderer(site, served=False)
    paths = list(renderer.paths())
    if len(paths) > MAX_FILES:
        raise UsageError(
            f"The site would have {len(paths):,} files, and the limit is {MAX_FILES:,}. "
            "Choose rows with --where, --since or --until, or use `pullweight serve`."
        )
    with rewriting_folder(folder, lambda name: name in earlier or name == MANIFEST) as draft:
        earlier = _earlier(folder)
        if foreign := [path for path in paths if path not in earlier and os.path.lexists(f"{folder}/{path}")]:
            raise UsageError(f"Writing to {folder} would replace {listed(foreign, most=3)}. Choose another folder.")
        for parent in {path.rpartition("/")[0] for path in paths}:
            (draft / parent).mkdir(parents=True, exist_ok=True)
        with progress.silenced():
            stamps = stamps_of(renderer, {path: stamp for path, (_, stamp) in earlier.items()})
        same = {path: size for path, (size, stamp) in earlier.items() if stamps.get(path) == stamp}
        sizes = {path: size for path, size in same.items() if _kept(folder / path, draft / path, size)}
        wanted = set(paths) - sizes.keys()
        with progress.track("Writing pages", len(wanted)) as advance, progress.silenced():
            for path, content in _rendered(renderer, wanted):
                sizes[path] = (draft / path).write_bytes(content)
                advance(1)
        lines = (f"{path} {sizes[path]} {stamps[path]}" if path in stamps else path for path in sorted(paths))
        (draft / MANIFEST).write_text("\n".join(lines))
    return sum(path.endswith(".html") for path in paths)


def _earlier(folder: Path) -> dict[str, tuple[int, str]]:
    manifest = folder / MANIFEST
    lines = _LINE.findall(manifest.read_text(errors="replace")) if manifest.exists() else []
    return {path: (int(size or 0), stamp) for path, size, stamp in lines}


def _kept(old: Path, new: Path, size: int) -> bool:
    """A link also keeps the file's date, so that an upload can skip it. Not every disk has links."""
    with suppress(OSError):
        if old.lstat().st_size == size:
            new.hardlink_to(old)
            return True
    return False


def _rendered(renderer: Renderer, wanted: set[str]) -> Iterator[tuple[str, bytes]]:
    site = renderer.site
    # These are worked out while the other pages are written.
    evaluated = any(path_of(method_view, "evaluation", ALL) in wanted for method_view in site.method_views.values())
    jobs: list[Future[Any]] = [site.site_data.evaluation] if evaluated else []
    jobs += [in_background(ASSETS[VEGA])] if VEGA in wanted else []

    def whole_site(paths: set[str]) -> Iterator[tuple[str, bytes]]:
        return ((path, renderer.render(path) or b"") for path in sorted(paths) if path.count("/") < 2)

    for name, kind in KINDS.items():
        if name == "evaluation":
            yield from whole_site(wanted - {VEGA})
            wait(jobs)
            yield from whole_site(wanted & {VEGA})
        for method_view in site.method_views.values():
            slugs = [
                each for each in kind.slugs(method_view) if path_of(method_view, name, each, kind.suffixes[0]) in wanted
            ]
            for start in range(0, len(slugs), _PAGES_AT_ONCE):
                yield from renderer.render_all(method_view, name, slugs[start : start + _PAGES_AT_ONCE])
