"""Loops compiled by Numba. Importing Numba takes longer than most small jobs, so it waits until it is needed."""

import sys
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, Generic, ParamSpec, TypeVar, overload

import numpy as np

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
    from pullweight.kernels.compiler import compile_function

    compiler = partial(compile_function, options=options)
    return compiler if function is None else compiler(function)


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
