"""A forked process has none of its parent's threads, and Polars would wait for ever for them."""

import os
from contextlib import suppress
from pathlib import Path

from pullweight.core.errors import UsageError
from pullweight.core.progress import log

_REMEDY = (
    'Start workers with multiprocessing.get_context("spawn"), or fork before any rows are read. '
    "Threads work too, and can share a model."
)
_polars_started = _inherited = _warned = False


def starting_polars() -> None:
    """Call this before using Polars on a user's behalf. It fails at once where Polars would hang."""
    global _polars_started
    if _inherited:
        raise UsageError(f"This process was forked after Polars had started its threads, and would hang. {_REMEDY}")
    _polars_started = True


def _before_fork() -> None:
    global _polars_started, _warned
    if _polars_started and not _warned:
        # The child may call Polars itself, if only to receive a frame, before we have a chance to refuse.
        log.warning("Forking after pullweight has used Polars: a child that uses either cannot work. %s", _REMEDY)
        _warned = True
    # Linux also shows whether other code has started them.
    with suppress(OSError):
        _polars_started |= any(name.read_text() == "polars-0\n" for name in Path("/proc/self/task").glob("*/comm"))


def _in_child() -> None:
    global _inherited
    _inherited = _polars_started


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_child=_in_child)
