"""A site as a folder of files."""

import re
from concurrent.futures import wait
from pathlib import Path

from pullweight.core import progress
from pullweight.core.atomic import replacing
from pullweight.core.errors import UsageError
from pullweight.core.names import listed
from pullweight.web.rendering import Renderer
from pullweight.web.site import Site

MAX_FILES = 500_000
MANIFEST = ".pullweight-site"
"""Lists the files that an export wrote. Only these are ever replaced or removed."""

_OURS = re.compile(r"(?:[a-z0-9]+/){0,2}[a-z0-9-]+\.(?:html|js|css|svg)")


def export_site(site: Site, folder: Path) -> int:
    """Write the site, remove what is left of an earlier one, and return the number of pages."""
    renderer = Renderer(site, served=False)
    paths = list(renderer.paths())
    if len(paths) > MAX_FILES:
        raise UsageError(
            f"The site would have {len(paths):,} files, and the limit is {MAX_FILES:,}. "
            "Choose rows with --where, --since or --until, or use `pullweight serve`."
        )
    try:
        earlier = _claim(folder, paths)
        with progress.track("Writing pages", len(paths)) as advance, progress.silenced():
            evaluation = site.site_data.evaluation
            for path in paths:
                if "/evaluation/" in path:
                    wait([evaluation])
                (folder / path).write_bytes(renderer.render(path) or b"")
                advance(1)
        for path in earlier.difference(paths):
            (folder / path).unlink(missing_ok=True)
        _record(folder, paths)
    except OSError as error:
        raise UsageError(f"Cannot write {error.filename or folder}: {error.strerror}.") from None
    return sum(path.endswith(".html") for path in paths)


def _claim(folder: Path, paths: list[str]) -> set[str]:
    """Make room for the paths, and return those of the earlier site. An export that is cut short can be run again."""
    manifest = folder / MANIFEST
    earlier = set(filter(_OURS.fullmatch, manifest.read_text(errors="replace").split())) if manifest.exists() else set()
    if foreign := [path for path in paths if path not in earlier and (folder / path).exists()]:
        raise UsageError(f"Writing to {folder} would replace {listed(foreign, most=3)}. Choose another folder.")
    for parent in {path.rpartition("/")[0] for path in paths}:
        (folder / parent).mkdir(parents=True, exist_ok=True)
    _record(folder, sorted(earlier.union(paths)))
    return earlier


def _record(folder: Path, paths: list[str]) -> None:
    with replacing(folder / MANIFEST) as draft:
        draft.write_text("\n".join(paths))
