"""Notes and progress, on standard error."""

import logging
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from pullweight.core import progress
from pullweight.views.text import printable

# Jobs that end sooner show no progress.
_PATIENCE_SECONDS = 1.0
_SECONDS_BETWEEN_LINES = 10.0


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


@contextmanager
def reporting() -> Iterator[None]:
    """Show the library's notes and progress while a command runs."""
    notes, level = _Notes(), progress.log.level
    progress.log.addHandler(notes)
    progress.log.setLevel(logging.INFO)
    token = progress.display.set(_display)
    try:
        yield
    finally:
        progress.display.reset(token)
        progress.log.removeHandler(notes)
        progress.log.setLevel(level)


@contextmanager
def _display(description: str, total: int) -> Iterator[progress.Advance]:
    """A bar in a terminal, and a line now and then in a log."""
    lock, started = threading.Lock(), time.monotonic()
    due = started + (_PATIENCE_SECONDS if sys.stderr.isatty() else _SECONDS_BETWEEN_LINES)
    done, bar = 0, None

    def advance(steps: int) -> None:
        nonlocal done, due, bar
        with lock:
            done, now = done + steps, time.monotonic()
            if bar:
                bar.update(bar.task_ids[0], completed=done)
            elif now > due and 0 < done < total and sys.stderr.isatty():
                from rich.console import Console
                from rich.progress import Progress

                bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True, redirect_stdout=False))
                bar.add_task(description, total=total, completed=done)
            elif now > due and 0 < done < total:
                say(f"{description}: {done / total:.0%}, about {(now - started) * (total - done) / done:.0f} s left")
                due = now + _SECONDS_BETWEEN_LINES

    with ExitStack() as stack:
        yield advance
