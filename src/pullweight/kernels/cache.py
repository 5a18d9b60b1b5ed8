"""Machine code on disk, under a fingerprint of all that it was built from."""

import hashlib
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from pullweight.core.atomic import replacing
from pullweight.core.errors import UsageError
from pullweight.kernels.arguments import Array, Group, Layout

_HERE = Path(__file__).parent
_TOOLS = ("arguments.py", "compiler.py", "machine_code.py", "simd.py", "simd_instructions.py")
_DIGEST_BYTES = hashlib.sha256().digest_size


class Entry:
    """The place of one kernel's code for one layout and processor. Newer code takes the place of older."""

    def __init__(self, function: Callable[..., Any], layout: Layout, processor: str) -> None:
        variant = f"{_HERE} {function.__module__} {list(_described(layout))} {processor} {sys.version}"
        self._name = f"{function.__name__}-{hashlib.sha256(variant.encode(errors='replace')).hexdigest()[:16]}.kernel"
        self._fingerprint = f"{self._name} {_tools()} {[_contents(each) for each in dependencies(function)]}".encode()

    def read(self) -> bytes | None:
        """None if the code is absent, damaged or out of date."""
        for folder in _folders():
            with suppress(OSError):
                content = (folder / self._name).read_bytes()
                if content[:_DIGEST_BYTES] == self._digest(content[_DIGEST_BYTES:]):
                    return content[_DIGEST_BYTES:]
        return None

    def write(self, code: bytes) -> None:
        """Where no folder can be written, as in a read-only container, each run compiles."""
        for folder in _folders():
            with suppress(OSError, UsageError):
                folder.mkdir(parents=True, exist_ok=True)
                with replacing(folder / self._name) as draft:
                    draft.write_bytes(self._digest(code) + code)
                return

    def _digest(self, code: bytes) -> bytes:
        return hashlib.sha256(self._fingerprint + code).digest()


def _folders() -> Iterator[Path]:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(chosen, "pullweight")
        return
    yield _HERE / "__pycache__"
    with suppress(RuntimeError):  # a user without a home
        users = os.environ.get("LOCALAPPDATA" if os.name == "nt" else "XDG_CACHE_HOME")
        yield Path(users or Path.home() / ".cache", "pullweight")


def dependencies(value: Any, found: list[Any] | None = None) -> list[Any]:
    """A function, and the functions and constants that it names, and theirs in turn."""
    found = [] if found is None else found
    if isinstance(value, FunctionType) and any(value is each for each in found):
        return found
    found.append(value)
    if isinstance(value, FunctionType):
        names = [name for code in _nested(value.__code__) for name in code.co_names]
        named = [value.__globals__[name] for name in names if name in value.__globals__]
        ours = [each for each in named if isinstance(each, ModuleType) and each.__name__.startswith("pullweight")]
        named += [vars(module)[name] for module in ours for name in names if name in vars(module)]
        for each in (*named, *(cell.cell_contents for cell in value.__closure__ or ())):
            dependencies(each, found)
    return found


def _nested(code: CodeType) -> list[CodeType]:
    return [code, *(inner for each in code.co_consts if isinstance(each, CodeType) for inner in _nested(each))]


def _contents(value: Any) -> Any:
    """What is in memory, and not the source file, which may have changed since it was imported."""
    if isinstance(value, FunctionType):
        return value.__defaults__, [
            (code.co_code, code.co_names, [each for each in code.co_consts if not isinstance(each, CodeType)])
            for code in _nested(value.__code__)
        ]
    if isinstance(value, np.ndarray):
        return value.dtype.descr, value.shape, value.tobytes()
    return (value.__name__, getattr(value, "_fields", ())) if isinstance(value, ModuleType | type) else value


def _described(layout: Layout) -> Iterator[Any]:
    if isinstance(layout, Group):
        yield _contents(layout.kind), [list(_described(member)) for member in layout.members]
    else:
        yield (layout.dtype.descr, layout.dimensions) if isinstance(layout, Array) else layout


@cache
def _tools() -> str:
    """Our own compiler, the installed Numba and LLVM, and Numba's settings."""
    sources = hashlib.sha256(b"".join((_HERE / name).read_bytes() for name in _TOOLS)).hexdigest()
    # Their versions take longer to look up than all the rest, and any upgrade rewrites these files.
    files = [Path(spec.origin).stat() for spec in map(find_spec, ("numba", "llvmlite")) if spec and spec.origin]
    settings = sorted(each for each in os.environ.items() if each[0].startswith("NUMBA_") and "CACHE" not in each[0])
    return f"{sources} {[(each.st_size, each.st_mtime_ns) for each in files]} {np.__version__} {settings}"
