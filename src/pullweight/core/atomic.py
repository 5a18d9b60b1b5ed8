"""Replacing a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pullweight.core.errors import UsageError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path to write. It takes the place of `path` only if the block ends without error."""
    target = Path(path).expanduser().resolve()
    if target.exists() and not target.is_file():
        raise UsageError(f"Cannot write {path}: it is not a regular file.")
    draft = _draft_beside(target)
    try:
        draft.touch()
        if target.exists():
            draft.chmod(target.stat().st_mode)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(target)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        if draft.exists():
            draft.unlink()


@contextmanager
def replacing_folder(path: str | os.PathLike[str], pattern: str) -> Iterator[Path]:
    """The same for a folder of files that match `pattern`. One that holds anything else is never replaced."""
    import shutil

    target = Path(path).expanduser().resolve()
    if target.exists() and not (target.is_dir() and all(each.match(pattern) for each in target.iterdir())):
        raise UsageError(f"Cannot write the folder {path}: something other than earlier {pattern} files is there.")
    draft, earlier = _draft_beside(target), _draft_beside(target)
    try:
        draft.mkdir()
        yield draft
        for stray in set(draft.iterdir()) - set(draft.glob(pattern)):
            stray.unlink()
        if target.exists():
            target.rename(earlier)
        draft.rename(target)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        if earlier.exists() and not target.exists():
            earlier.rename(target)
        for leftover in (draft, earlier):
            shutil.rmtree(leftover, ignore_errors=True)


def _draft_beside(target: Path) -> Path:
    return target.with_name(f".{os.urandom(6).hex()}.part")
