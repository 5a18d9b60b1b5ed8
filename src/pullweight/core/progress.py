"""How the library speaks while it works: notes go to a logger, progress to whoever listens."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Advance = Callable[[int], None]
Display = Callable[[str, int], AbstractContextManager[Advance]]

display: ContextVar[Display | None] = ContextVar("display", default=None)
_silent = ContextVar("silent", default=False)

log = logging.getLogger("pullweight")
log.addFilter(lambda record: record.levelno > logging.INFO or not _silent.get())
waits = log.getChild("waits")
"""For notes that explain a pause, which `silenced` lets through."""


def track(description: str, total: int) -> AbstractContextManager[Advance]:
    """Report a job of `total` steps. The yielded function takes the steps just done, from any thread."""
    show = None if _silent.get() else display.get()
    return show(description, total) if show else nullcontext(lambda steps: None)


@contextmanager
def silenced() -> Iterator[None]:
    """Hold back the notes and progress of work that would only repeat them. Warnings still get through.

    It holds for the current context alone. A thread joins in by running in `contextvars.copy_context()`.
    """
    token = _silent.set(True)
    try:
        yield
    finally:
        _silent.reset(token)
