"""From a kernel to machine code, by Numba. This is imported only when the cache lacks the code."""

import math
from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import Any

import llvmlite.binding as llvm
import numba
from numba import types
from numba.extending import register_jitable

from pullweight.core import progress
from pullweight.kernels import simd
from pullweight.kernels.arguments import Array, Group, Layout
from pullweight.kernels.cache import dependencies
from pullweight.kernels.simd_instructions import element_type

_OPTIONS: dict[str, Any] = {"error_model": "numpy"}


def compiled(function: Callable[..., Any], layout: Layout, returns_integer: bool) -> Any:
    """A C function that puts `flattened` arguments together again, and calls the kernel."""
    _announce()
    for each in dependencies(function):
        if isinstance(each, FunctionType) and each.__module__ != simd.__name__:
            _allow_calls(each)
    parameters: list[Any] = []
    names: dict[str, Any] = {"function": function, "carray": numba.carray}

    def parameter(kind: Any) -> str:
        parameters.append(kind)
        return f"p{len(parameters) - 1}"

    def rebuilt(layout: Layout) -> str:
        if isinstance(layout, Array):
            address = parameter(types.CPointer(element_type(layout.dtype)))
            return f"carray({address}, ({''.join(parameter(types.int64) + ', ' for _ in range(layout.dimensions))}))"
        if isinstance(layout, Group):
            name = "" if layout.kind is tuple else f"kind{len(names)}"
            names[name] = layout.kind
            return f"{name}({''.join(rebuilt(member) + ', ' for member in layout.members)})"
        return parameter(types.float64 if layout is float else types.int64) + " != 0" * (layout is bool)

    call = f"function{rebuilt(layout)}"
    # Numba compiles only functions whose parameters are spelt out.
    entry = eval(f"lambda {', '.join(f'p{number}' for number in range(len(parameters)))}: {call}", names)
    return numba.cfunc((types.int64 if returns_integer else types.void)(*parameters), **_OPTIONS)(entry)


def standalone(callback: Any, machine: Any, name: str) -> bytes | None:
    """An object file with the function under this name; None if it needs more than the C library's mathematics."""
    module = llvm.parse_assembly(callback.inspect_llvm())
    module.get_function(callback.native_name).name = name
    # With no other callers, LLVM can see that nothing is ever counted, freed or raised, and drops that code.
    for each in (*module.functions, *module.global_variables):
        if not each.is_declaration and each.name != name:
            each.linkage = "internal"
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    # Numba has done this already, and a second round only bloats short loops.
    tuning.loop_unrolling = tuning.loop_interleaving = tuning.loop_vectorization = False
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    needed = [each.name for each in (*module.functions, *module.global_variables) if each.is_declaration]
    if all(each.startswith("llvm.") or hasattr(math, each) for each in needed):
        code: bytes = machine.emit_object(module)
        return code
    return None


@cache
def _allow_calls(function: Callable[..., Any]) -> None:
    register_jitable(**_OPTIONS)(function)


@cache
def _announce() -> None:
    progress.waits.info("Compiling numerical code for this machine. This takes some seconds, and happens once.")
