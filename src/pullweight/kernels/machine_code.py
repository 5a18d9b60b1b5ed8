"""Loading a kernel's machine code through LLVM, without Numba."""

import ctypes
from collections.abc import Callable
from functools import cache
from typing import Any

import llvmlite.binding as llvm

from pullweight.kernels.arguments import Layout, c_types
from pullweight.kernels.cache import Entry

ENTRY = "entry"
# Code is freed with its owner.
_owners: list[Any] = []


def entry_point(function: Callable[..., Any], layout: Layout) -> Callable[..., Any]:
    """The machine code of a kernel, to be called with `flattened` arguments."""
    counts = function.__annotations__.get("return") is int
    prototype = ctypes.CFUNCTYPE(ctypes.c_int64 if counts else None, *c_types(layout))
    entry = Entry(function, layout, " ".join(_processor()))
    if (code := entry.read()) is None:
        from pullweight.kernels.compiler import compiled, standalone

        callback = compiled(function, layout, counts)
        if (code := standalone(callback, target_machine(), ENTRY)) is None:
            _owners.append(callback)
            return prototype(callback.address)
        entry.write(code)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    _owners.append(engine)
    return prototype(engine.get_function_address(ENTRY))


@cache
def _processor() -> tuple[str, str, str]:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    try:
        features = llvm.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM cannot list them on every system
        features = ""
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), features


def target_machine() -> Any:
    """This processor, set up as LLVM's loader needs it. Each engine takes one for itself."""
    triple, name, features = _processor()
    relocation = "static" if triple.startswith("x86") else "default"
    return llvm.Target.from_triple(triple).create_target_machine(name, features, opt=3, reloc=relocation, jit=True)
