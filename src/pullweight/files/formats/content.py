"""A file's bytes, gzipped or not, in ranges that can be read on their own."""

import os
import stat
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BytesIO
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO, cast

from pullweight.core.atomic import no_temporary_room
from pullweight.core.errors import InputError

HEAD_BYTES = 1 << 16
# A gzipped file of more than this is unpacked to disk, so that it can be read in ranges.
_MOST_UNPACKED_IN_MEMORY = 160 << 20
_USUAL_GZIP_RATIO = 3
# How far to look for the end of a row, and so the longest cell that is sure to be read whole.
_WINDOW_BYTES = 1 << 20
_BLOCK_BYTES = 4 << 20

# Once glibc has freed a buffer this large, it reuses smaller ones, and no longer maps and clears each block afresh.
# This one is never touched, and so costs nothing.
bytes(31 << 20)

Range = tuple[int, int | None]
"""Offsets in the unpacked bytes. None is the end of the file."""


class Content:
    """The bytes at a path. Holds none of them, unless the path is a pipe, which can be read only once."""

    def __init__(self, path: Path) -> None:
        self.label = str(path)
        self.path = path.absolute()
        self._piped: bytes | None = None
        self._unpacked: Path | None = None
        with self._explained(), self.path.open("rb", buffering=0) as file:
            status = os.fstat(file.fileno())
            self._version = (status.st_size, status.st_mtime_ns)
            if not stat.S_ISREG(status.st_mode):
                self._piped = file.read()
            stored = file if self._piped is None else BytesIO(self._piped)
            self.gzipped = stored.read(2) == b"\x1f\x8b"
            self.size = stored.seek(0, os.SEEK_END)
            """Unpacked; for a gzipped file, an estimate."""
            if self.gzipped and self.size > 4:
                stored.seek(-4, os.SEEK_END)
                # The trailer holds the size only up to 4 GB, and only of the last of several members.
                self.size = max(int.from_bytes(stored.read(4), "little"), _USUAL_GZIP_RATIO * self.size)

    @property
    def is_pipe(self) -> bool:
        return self._piped is not None

    def read(self, start: int = 0, stop: int | None = None) -> bytes:
        with self._explained(), self._opened() as file:
            file.seek(start)
            return file.read(-1 if stop is None else stop - start)

    def blocks(self, start: int) -> Iterator[bytes]:
        """The rest of the file, in blocks that end at line breaks."""
        with self._explained(), self._opened() as file:
            file.seek(start)
            while block := file.read(_BLOCK_BYTES):
                yield block + file.readline()

    def source(self) -> Path | bytes:
        """What to hand to a library that reads whole files."""
        self.check_unchanged()
        return self.read() if self.gzipped or self.is_pipe else self.path

    def ranges(self, start: int, size: int, row_end: Callable[[bytes], int | None]) -> list[Range]:
        """Ranges of about `size` bytes from `start` on. `row_end` finds where some row ends in a window."""
        if self.size <= (_MOST_UNPACKED_IN_MEMORY if self.gzipped else start + size):
            return [(start, None)]
        if self.gzipped and self._unpacked is None:
            self._unpack()
        count = -((start - self.size) // size)
        cuts = {start}
        for part in range(1, count):
            offset = start + (self.size - start) * part // count
            if (end := row_end(self.read(offset, offset + _WINDOW_BYTES))) is not None:
                cuts.add(offset + end)
        return [*pairwise(starts := sorted(cuts - {self.size})), (starts[-1], None)]

    def text_head(self) -> bytes:
        """The first bytes of a file that should be text."""
        head = self.read(0, HEAD_BYTES)
        if cause := _failed_download(head):
            raise InputError(f"{self.label} {cause}")
        if b"\0" in head[:200]:
            raise self.not_utf8(" (it holds zero bytes)")
        return head

    def unreadable(self, kind: str) -> InputError:
        """The error for a binary file that its library refused."""
        cause = _failed_download(self.read(0, HEAD_BYTES))
        otherwise = f"is damaged, cut off, locked, or not in the {kind} format. Download or save it again."
        return InputError(f"{self.label} {cause or otherwise}")

    def not_utf8(self, sign: str = "") -> InputError:
        return InputError(
            f"{self.label} is not UTF-8 text{sign}. Save it as UTF-8 (in Excel, 'CSV UTF-8'). "
            "An archive must be unpacked, and the name of a workbook or Parquet file must end in .xlsx or .parquet."
        )

    @contextmanager
    def copying(self) -> Iterator[Path]:
        """Where to put a copy of the file in another form, which goes when this object does."""
        import shutil
        import tempfile

        try:
            folder = Path(tempfile.mkdtemp(prefix="pullweight-"))
            weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
            # Folders such as league=LEC stand for columns.
            folder = folder.joinpath(*(part for part in self.path.parent.parts if "=" in part))
            folder.mkdir(parents=True, exist_ok=True)
            yield folder / "copy"
        except OSError as error:
            raise no_temporary_room(f"a copy of {self.label}", error) from None

    def _unpack(self) -> None:
        with self.copying() as path, path.open("wb") as copy:
            copy.writelines(self.blocks(0))
            self.size = copy.tell()
        self._unpacked = path

    def _opened(self) -> BinaryIO:
        self.check_unchanged()
        # A worker on another machine has no unpacked copy, and winds through the original.
        if self._unpacked and self._unpacked.exists():
            return self._unpacked.open("rb")
        source = self.path if self._piped is None else BytesIO(self._piped)
        if self.gzipped:
            from isal import igzip

            return cast(BinaryIO, igzip.open(source))  # type: ignore[no-untyped-call]
        return source.open("rb") if isinstance(source, Path) else source

    def check_unchanged(self) -> None:
        with self._explained():
            status = self.path.stat() if self._piped is None else None
        if status and (status.st_size, status.st_mtime_ns) != self._version:
            raise InputError(f"{self.label} has changed since it was opened. Read it again.")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except EOFError:
            raise InputError(f"{self.label} is cut off: its gzip data ends early. Download it again.") from None
        except OSError as error:
            raise InputError(f"Cannot read {self.label}: {error.strerror or error}.") from None
        except Exception as error:
            if not type(error).__module__.startswith(("isal", "igzip")):
                raise
            raise InputError(f"{self.label} is damaged: its gzip data is invalid. Download it again.") from None


def _failed_download(head: bytes) -> str | None:
    """What came in place of the data, if something plainly did."""
    start = head[:500].decode("utf-8-sig", "replace").lstrip().lower()
    if not start and len(head) <= 500:
        return "is empty."
    if start.startswith(("<!doctype", "<html", "<head", "<?xml", "<table")):
        if b"quota exceeded" in head.lower() or b"too many users have" in head.lower():
            return (
                "is Google Drive's 'quota exceeded' page, not the data. Download it again later, "
                "or make a copy in your own Drive and download that."
            )
        return "is a web page (HTML or XML), not data. The download may have failed, or needed a sign-in."
    if start.startswith("version https://git-lfs"):
        return "is a Git LFS pointer, not the data. Fetch the data with `git lfs pull`."
    return None
