"""Where a command's table goes: a file, a terminal or a pipe."""

import errno
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from pullweight.core.documents import format_of
from pullweight.core.errors import InputError, UsageError
from pullweight.core.names import counted
from pullweight.core.progress import log
from pullweight.files.export import Batches, csv_text, export, writer_for
from pullweight.files.paths import data_files
from pullweight.model import Model

if TYPE_CHECKING:
    from rich.console import RenderableType

_TERMINAL_ROWS = 60
_FEWEST_PER_LEAGUE = 3


def check_output(output: Path | None, inputs: Sequence[str], *, table: bool = True) -> None:
    """Refuse, before any work, an output that cannot be written or would replace an input or another kind of file."""
    if output is None:
        return
    if table:
        writer_for(output)
    if not output.expanduser().parent.is_dir():
        raise UsageError(f"Cannot write {output}: there is no folder {output.parent}.")
    target = output.expanduser().resolve()
    # A ledger is an input that may not exist yet.
    named = any(target == Path(each).expanduser().resolve() for each in inputs) and not target.is_dir()
    if named or (target.is_file() and any(map(target.samefile, _files_in(inputs)))):
        raise UsageError(f"Writing {output} would replace an input. Choose another name.")
    if table and (saved := format_of(output)):
        raise UsageError(f"Writing {output} would replace a {saved} with a table. Choose another name.")


def _files_in(inputs: Sequence[str]) -> Iterator[Path]:
    for each in inputs:
        with suppress(InputError):
            yield from data_files(each)


def _leagues_ranked_apart(frame: pl.DataFrame) -> int:
    """How many separate rankings the frame holds."""
    apart = "rank" in frame and "league" in frame and (frame["rank"] == 1).sum() >= frame["league"].n_unique()
    return frame["league"].n_unique() if apart else 1


def first_rows(frame: pl.DataFrame, count: int, one_list: bool = False) -> pl.DataFrame:
    """The first rows; of each league, if the frame ranks within leagues. A series is never cut short."""
    if one_list:
        return frame.head(count)
    if "series" in frame:
        return frame.filter(pl.col("series").is_in(frame["series"].head(count).implode()))
    if _leagues_ranked_apart(frame) > 1:
        return frame.filter(pl.int_range(pl.len()).over("league") < count)
    return frame.head(count)


def show(view: "RenderableType") -> None:
    from rich.console import Console

    with printing():
        Console(highlight=False).print(view)


def emit(
    batches: Batches,
    output: Path | None,
    view: Callable[[pl.DataFrame, int], "RenderableType"],
    top: int | None = None,
    *,
    one_list: bool = False,
) -> None:
    """Write a table to `output`; without one, as CSV to a pipe, or to a terminal as `view(frame, width)`.

    A table that the user has sorted is `one_list`, whatever leagues or series it holds.
    """
    if top:
        batches = [first_rows(pl.concat(first_rows(batch, top, one_list) for batch in batches), top, one_list)]
    if output:
        export(batches, output)
        log.info("Wrote %s.", output)
    elif not sys.stdout.isatty():
        _pipe(batches)
    else:
        _preview(batches, view, top, one_list)


def _pipe(batches: Batches) -> None:
    for text in csv_text(batches):
        with printing():
            sys.stdout.flush()
            sys.stdout.buffer.write(text)


@contextmanager
def printing() -> Iterator[None]:
    """Write to standard output, which may be a pipe that its reader has closed, or a file on a full disk."""
    try:
        yield
        sys.stdout.flush()
    except OSError as error:
        # Python would try again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        # A reader such as `head` has all it wants. Windows reports that as an invalid argument.
        if error.errno in (errno.EPIPE, errno.EINVAL):
            sys.exit(0)
        raise UsageError(f"Cannot write the output: {error.strerror or error}.") from None


def _preview(
    batches: Batches, view: Callable[[pl.DataFrame, int], "RenderableType"], top: int | None, one_list: bool
) -> None:
    from shutil import get_terminal_size

    rest = iter(batches)
    frame = next(rest)
    total = frame.height + sum(batch.height for batch in rest)
    if not total:
        log.info("There are no rows to show.")
        return
    if not top and total > _TERMINAL_ROWS:
        lists = 1 if one_list else _leagues_ranked_apart(frame)
        frame = first_rows(frame, max(_TERMINAL_ROWS // lists, _FEWEST_PER_LEAGUE), one_list)
    show(view(frame, get_terminal_size().columns))
    if frame.height < total:
        log.info(
            "\nShowing %s of %s. Use --top N for more, or -o FILE for all.",
            frame.height,
            counted(total, "row"),
        )


def scores_on_screen(model: Model, one_list: bool = False) -> Callable[[pl.DataFrame, int], "RenderableType"]:
    def view(scores: pl.DataFrame, width: int) -> "RenderableType":
        from pullweight.views.terminal import scores_view

        return scores_view(scores, model.method, width, one_list)

    return view
