"""What a server answers from, and how new files take its place."""

import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from threading import Event

from pullweight.core.errors import PullweightError
from pullweight.core.progress import log
from pullweight.files.paths import data_files
from pullweight.methods import method_for
from pullweight.model import Model
from pullweight.store import is_store
from pullweight.store.manifest import MANIFEST
from pullweight.web.examples import Example, example_for
from pullweight.web.posted import Reader
from pullweight.web.rendering import Renderer
from pullweight.web.site import Site

_SECONDS_BETWEEN_LOOKS = 0.25
# Looking through a great many files may take this share of the time at most.
_SHARE_FOR_LOOKING = 0.02
_FOLDERS = re.compile(r"(?<!\S)(?:[A-Za-z]:|~)?(?:[/\\][^\s/\\]+)+[/\\]")


class Loaded:
    """Models and their pages, ready to answer. A request keeps the one that it started with."""

    def __init__(self, source: Site | Model) -> None:
        """A model alone gives an API without pages."""
        self.site = site = source if isinstance(source, Site) else None
        models = [each.model for each in source.method_views.values()] if isinstance(source, Site) else [source]
        self.models = {model.method.name: model for model in models}
        self.first = models[0]
        self.profile = site.site_data.source if site else self.first.profile
        names = site.site_data.pick_names if site else {}
        self.readers = {
            name: Reader(model, method_for(name, self.profile, model.method.options).profile, names)
            for name, model in self.models.items()
        }
        self.renderer = Renderer(site, served=True) if site else None
        if self.renderer:
            self.renderer.warm_up()
        self.since = datetime.now(UTC)

    @cached_property
    def example(self) -> Example:
        return example_for(self.first, self.profile, self.site.site_data if self.site else None)


class Watched:
    """Files, folders, globs and stores, which may be written to at any time."""

    def __init__(self, paths: Sequence[str | Path]) -> None:
        self._paths = paths
        self._taken = self._seen = self._signatures()

    def changed(self) -> bool:
        """Whether they differ from when this was last true. Not while they still change, as during a download."""
        before, self._seen = self._seen, self._signatures()
        if settled := before == self._seen != self._taken:
            self._taken = self._seen
        return settled

    def accept(self, path: str | Path) -> None:
        """What this path holds now is in use already, and is no change."""
        self._taken = self._taken | {str(path): _signature(path)}

    def _signatures(self) -> dict[str, list[object]]:
        return {str(path): _signature(path) for path in self._paths}


def _signature(path: str | Path) -> list[object]:
    found: list[object] = []
    with suppress(OSError, PullweightError):
        for file in [Path(path).expanduser() / MANIFEST] if is_store(path) else data_files(path):
            status = file.stat()
            found.append((file, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return found


class Service:
    def __init__(self, source: Site | Model) -> None:
        self.loaded = Loaded(source)
        self.problem: str | None = None
        """Why the newest files are not in use."""

    def watch(self, model: Watched, data: Watched, reload: Callable[[bool], Site | Model], stop: Event) -> None:
        """Until `stop`, `reload`, saying whether the data is new. The old files answer until the new are ready."""
        pause = _SECONDS_BETWEEN_LOOKS
        while not stop.wait(pause):
            started = time.thread_time()
            new_model, new_data = model.changed(), data.changed()
            pause = max(_SECONDS_BETWEEN_LOOKS, (time.thread_time() - started) / _SHARE_FOR_LOOKING)
            if not (new_model or new_data):
                continue
            what = "data" if new_data else "model"
            try:
                self.loaded, self.problem = Loaded(reload(new_data)), None
                log.warning("Loaded the new %s.", what)
            except Exception as error:
                reason = str(error) if isinstance(error, PullweightError) else repr(error)
                # Visitors need not learn the server's folders.
                self.problem = _FOLDERS.sub("", reason)
                log.warning("Keeping the old %s. %s", what, reason)
