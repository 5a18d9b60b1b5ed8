"""What a server answers from, and how a refreshed model file takes its place."""

from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from threading import Event

from pullweight.core.errors import PullweightError
from pullweight.core.progress import log
from pullweight.model import Model, load
from pullweight.web.rendering import Renderer
from pullweight.web.site import Site

_SECONDS_BETWEEN_LOOKS = 0.25


class Loaded:
    """Models and their pages, ready to answer. A request keeps the one that it started with."""

    def __init__(self, source: Site | Model) -> None:
        """A model alone gives an API without pages."""
        self.site = source if isinstance(source, Site) else None
        models = [each.model for each in source.method_views.values()] if isinstance(source, Site) else [source]
        self.models = {model.method.name: model for model in models}
        self.first = models[0]
        self.profile = self.site.site_data.source if self.site else self.first.profile
        self.renderer = self.site and Renderer(self.site, served=True)
        if self.renderer:
            self.renderer.warm_up()
        self.since = datetime.now(UTC)


class ModelFile:
    """A model's file, which may be written again at any time."""

    def __init__(self, path: Path) -> None:
        self.path = path.expanduser()
        self._seen = self._signature()

    def changed(self) -> bool:
        """Whether it differs from the last time that this was asked."""
        before, self._seen = self._seen, self._signature()
        return before != self._seen

    def _signature(self) -> tuple[int, ...]:
        try:
            status = self.path.stat()
        except OSError:
            return ()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class Service:
    def __init__(self, source: Site | Model) -> None:
        self.loaded = Loaded(source)
        self.problem: str | None = None
        """Why the newest model file is not in use."""

    def watch(self, file: ModelFile, source_for: Callable[[Model], Site | Model], stop: Event) -> None:
        """Until `stop`, load each new version of the file. The old one answers until the new one is wholly ready."""
        while not stop.wait(_SECONDS_BETWEEN_LOOKS):
            if not file.changed():
                continue
            try:
                self.loaded, self.problem = Loaded(source_for(load(file.path))), None
                log.warning("Loaded the new model in %s.", file.path)
            except Exception as error:
                reason = str(error) if isinstance(error, PullweightError) else repr(error)
                self.problem = reason.replace(str(file.path), "The model file")
                log.warning("Keeping the old model. %s", reason)
