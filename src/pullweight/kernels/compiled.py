"""The `kernel` decorator."""

import os
import threading
from collections.abc import Callable
from functools import update_wrapper
from typing import Any, Generic, ParamSpec, TypeVar

import numpy as np

from pullweight.kernels.arguments import Layout, flattened

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result", int, None)

# About as many cells as the interpreter gets through in the time that loading machine code takes.
_INTERPRETED_CELLS = 4_000
_NEVER_COMPILE = os.environ.get("NUMBA_DISABLE_JIT", "0") not in ("", "0")
# LLVM is not safe to use from two threads at once.
_loading = threading.Lock()


class Kernel(Generic[Arguments, Result]):
    """A loop that runs as machine code, without the interpreter lock.

    It takes contiguous arrays, numbers, flags, tuples of these, and lists of columns for `simd.load_column`. It
    returns an integer or nothing. It may call plain functions, but must allocate nothing and raise nothing: machine
    code that needs Numba's runtime cannot be cached, and is compiled again on each run. No index is checked.
    """

    def __init__(self, function: Callable[Arguments, Result]) -> None:
        update_wrapper(self, function)
        self.function: Callable[Arguments, Result] = function
        self._entries: dict[Layout, Callable[..., Any]] = {}
        self._cells_interpreted = 0

    def __call__(self, *arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        assert not named, "machine code takes its arguments in order"
        if _NEVER_COMPILE:
            return self._interpreted(*arguments, **named)
        layout, values = flattened(arguments)
        result: Result = (self._entries.get(layout) or self._load(layout))(*values)
        return result

    def over(self, cells: int) -> Callable[Arguments, Result]:
        """The version to call for a job of this size. The first few small ones are interpreted."""
        self._cells_interpreted += cells
        return self if self._entries or self._cells_interpreted > _INTERPRETED_CELLS else self._interpreted

    def _interpreted(self, *arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        # Machine code wraps round and makes NaN without a word.
        with np.errstate(all="ignore"):
            return self.function(*arguments, **named)

    def _load(self, layout: Layout) -> Callable[..., Any]:
        with _loading:
            from pullweight.kernels.machine_code import entry_point

            if layout not in self._entries:
                self._entries[layout] = entry_point(self.function, layout)
        return self._entries[layout]


def kernel(function: Callable[Arguments, Result]) -> Kernel[Arguments, Result]:
    return Kernel(function)
