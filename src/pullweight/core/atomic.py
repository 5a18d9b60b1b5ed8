"""Replacing a file or a folder whole or not at all."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pullweight.core.errors import UsageError

# Windows refuses to replace what a reader or a virus scanner holds open, which is seldom for long.
_RETRY_SECONDS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0, 1.0) if os.name == "nt" else ()


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path to write. It takes the place of `path` only if the block ends without error."""
    with _writing(path):
        target = Path(path).expanduser().resolve()
        if target.exists() and not target.is_file():
            raise UsageError(f"Cannot write {path}: it is not a regular file.")
        draft = target.with_name(f".{os.urandom(6).hex()}.part")
        try:
            draft.touch()
            if target.exists():
                draft.chmod(target.stat().st_mode)
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            _move(draft, target)
        finally:
            with suppress(OSError):
                draft.unlink()


@contextmanager
def replacing_folder(path: str | os.PathLike[str], pattern: str) -> Iterator[Path]:
    """The same for a folder of files that match `pattern`. One that holds anything else is never replaced."""
    target = Path(path).expanduser()
    if target.exists() and not (target.is_dir() and all(each.match(pattern) for each in _entries(target))):
        raise UsageError(f"Cannot write the folder {path}: something other than earlier {pattern} files is there.")
    with rewriting_folder(path, lambda name: Path(name).match(pattern)) as draft:
        yield draft
        for stray in set(draft.iterdir()) - set(draft.glob(pattern)):
            stray.unlink()


@contextmanager
def rewriting_folder(path: str | os.PathLike[str], is_ours: Callable[[str], bool]) -> Iterator[Path]:
    """Yield an empty folder to fill. Its files replace ours in `path` only if the block ends without error.

    `is_ours` says whether a file that is there, named like `a/b.html`, was written by an earlier run. Other files, such
    as `.git` or `CNAME`, stay, and one that a new file would replace is an error. The folder itself stays too: it may
    be a mount point, or a shell's or a server's working directory.
    """
    import shutil

    with _writing(path):
        target = Path(path).expanduser().resolve()
        made = [folder for folder in (target, *target.parents) if not folder.exists()]
        work = target / f".{os.urandom(6).hex()}.part"
        moves: list[tuple[Path, Path]] = []
        try:
            for left in filter(_is_abandoned, target.glob(f".{'[0-9a-f]' * 12}.part")):
                shutil.rmtree(left, ignore_errors=True)
            (draft := work / "new").mkdir(parents=True)
            yield draft
            planned = list(_exchange(target, draft, work / "old", is_ours, ""))
            try:
                for source, destination in planned:
                    destination.parent.mkdir(parents=True, exist_ok=True)
                    moves.append((source, destination))
                    _move(source, destination)
                moves.clear()
            finally:
                while moves:
                    if os.path.lexists(moves[-1][1]) and not os.path.lexists(moves[-1][0]):
                        _move(*reversed(moves[-1]))
                    moves.pop()
        finally:
            # If even undoing failed, the earlier files are in there.
            if not moves:
                shutil.rmtree(work, ignore_errors=True)
            with suppress(OSError):
                for folder in made:
                    folder.rmdir()


def _is_abandoned(work: Path) -> bool:
    """Whether it is the draft of a run that was killed, which would otherwise be published. None runs for a day."""
    with suppress(OSError):
        return os.listdir(work) == ["new"] and time.time() - work.stat().st_mtime > 24 * 3600  # noqa: PTH208
    return False


def _exchange(
    target: Path, draft: Path, old: Path, is_ours: Callable[[str], bool], prefix: str
) -> Iterator[tuple[Path, Path]]:
    """The fewest moves that do it, so that they take no time: a folder that holds only our files moves as one."""

    def all_ours(entry: Path, name: str) -> bool:
        if entry.is_symlink() or not entry.is_dir():
            return is_ours(name)
        inside = _entries(entry)
        return bool(inside) and all(all_ours(each, f"{name}/{each.name}") for each in inside)

    for name in sorted({each.name for each in _entries(target) + _entries(draft)}):
        there, new = target / name, draft / name
        if os.path.lexists(there):
            if all_ours(there, prefix + name):
                yield there, old / name
            elif there.is_dir() and not there.is_symlink() and not new.is_file():
                yield from _exchange(there, new, old / name, is_ours, f"{prefix}{name}/")
                continue
            elif new.exists():
                raise UsageError(f"Writing there would replace {there}. Choose another folder.")
        if new.exists():
            yield new, there


def _entries(folder: Path) -> list[Path]:
    """Without drafts, which a run that was killed leaves behind."""
    return [each for each in folder.iterdir() if not each.match(".*.part")] if folder.is_dir() else []


def no_temporary_room(what: str, error: OSError) -> UsageError:
    """The error for a temporary file that could not be written."""
    from tempfile import gettempdir

    return UsageError(
        f"Cannot write {what} to the temporary folder {gettempdir()}: {error.strerror or error}. "
        "Make room there, or name another folder in TMPDIR."
    )


@contextmanager
def _writing(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror or error}.") from error


def _move(source: Path, destination: Path) -> None:
    for seconds in _RETRY_SECONDS:
        with suppress(PermissionError):
            source.replace(destination)
            return
        time.sleep(seconds)
    source.replace(destination)
