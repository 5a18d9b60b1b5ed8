"""Loops compiled by Numba. Importing Numba takes longer than most small jobs, so it waits until it is needed."""

import sys
from collections.abc import Callable
from functools import cache, cached_property
from importlib import import_module
from typing import Any, Generic, ParamSpec, TypeVar, cast, overload

import numpy as np

from pullweight.progress import log

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., Any])

# About as many cells as the interpreter gets through in the time that loading compiled code takes.
_INTERPRETED_CELLS = 100_000


@overload
def jit(function: Function, /) -> Function: ...
@overload
def jit(**options: Any) -> Callable[[Function], Function]: ...
def jit(function: Function | None = None, /, **options: Any) -> Any:
    """Compile to cached machine code that runs without the interpreter lock. Options are those of `numba.njit`."""
    import numba

    import_module("pullweight.stats.lane_instructions")
    _announce_compiling()
    compiler = numba.njit(**{"cache": True, "nogil": True, "error_model": "numpy", **options})
    return compiler if function is None else compiler(function)


@cache
def _announce_compiling() -> None:
    from numba.core import event

    class Announcer(event.Listener):  # type: ignore[misc, unused-ignore]
        announced = False

        def on_start(self, _: object) -> None:
            if not self.announced:
                self.announced = True
                log.info("Compiling numerical code for this machine. This takes some seconds, and happens once.")

        def on_end(self, _: object) -> None:
            pass

    cast(Any, event).register("numba:compile", Announcer())


class Loop(Generic[Arguments, Result]):
    """A loop that is interpreted while the work is small, and compiled once that pays. It calls no other loop."""

    def __init__(self, function: Callable[Arguments, Result]) -> None:
        self._function = function
        self._cells_interpreted = 0

    @cached_property
    def _compiled(self) -> Callable[Arguments, Result]:
        return jit(self._function)

    def over(self, cells: int) -> Callable[Arguments, Result]:
        """The version to call for a job of this size."""
        self._cells_interpreted += cells
        allowance = _INTERPRETED_CELLS // 100 if "numba" in sys.modules else _INTERPRETED_CELLS
        if self._cells_interpreted > allowance:
            return self._compiled
        # Compiled code wraps round and makes NaN without a word.
        return np.errstate(all="ignore")(self._function)
