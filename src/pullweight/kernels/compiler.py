"""Numba, set up to say when it compiles and to load cached code quickly. `compiled` imports this on first need."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

import pullweight.kernels.simd_instructions  # noqa: F401  (registers them)
from pullweight.core.progress import log


class _Announcer(event.Listener):
    announced = False

    def on_start(self, _: object) -> None:
        if not self.announced:
            self.announced = True
            log.info("Compiling numerical code for this machine. This takes some seconds, and happens once.")

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _Announcer())


class _LoadingContext:
    """Numba's context, without the imports that only compiling needs. They take a quarter of a second."""

    def __init__(self, context: Any) -> None:
        self._context = context

    def refresh(self) -> None:
        rtsys.initialize(self._context)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)


class _QuickCache(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        loaded = super().load_overload(sig, _LoadingContext(target_context))
        return loaded and loaded._replace(target_context=target_context)


def compile_function(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    dispatcher: Any = numba.njit(**{"nogil": True, "error_model": "numpy", **options})(function)
    # Numba refuses to cache where no folder can be written, as in a read-only container. Each run then compiles.
    with suppress(RuntimeError):
        dispatcher.enable_caching()
        if isinstance(getattr(dispatcher, "_cache", None), FunctionCache):
            dispatcher._cache = _QuickCache(function)
    return dispatcher
