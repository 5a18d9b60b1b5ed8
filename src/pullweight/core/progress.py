"""How the library speaks while it works: notes go to a logger, progress to whoever listens."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

Advance = Callable[[int], None]
Display = Callable[[str, int], AbstractContextManager[Advance]]

log = logging.getLogger("pullweight")


@contextmanager
def _silent(description: str, total: int) -> Iterator[Advance]:
    yield lambda steps: None


display: ContextVar[Display] = ContextVar("display", default=_silent)


def track(description: str, total: int) -> AbstractContextManager[Advance]:
    """Report a job of `total` steps. The yielded function takes the steps just done, from any thread."""
    return display.get()(description, total)
