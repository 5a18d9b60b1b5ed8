"""Machine code for the operations of `lanes`. LLVM maps it to whatever vector registers the processor has."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing import signature
from numba.extending import lower_builtin, models, register_model, type_callable

from pullweight.kernels import simd as lanes
from pullweight.kernels.simd import WIDTH

_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


_LANES = _LanesType()
_KINDS = {"array": types.Array, "index": types.Integer, "number": types.Float, "lanes": _LanesType}


def _define(operation: Any, takes: str, gives: Any, build: Callable[..., Any]) -> None:
    """Tell Numba that `operation` is `build(builder, *arguments)`. Arrays arrive as the address of their data."""
    kinds = [_KINDS[name] for name in takes.split()]

    def typer(context: Any) -> Any:
        def result(a: Any, b: Any = None, c: Any = None, d: Any = None, e: Any = None, f: Any = None) -> Any:
            given = [each for each in (a, b, c, d, e, f) if each is not None]
            if len(given) == len(kinds) and all(map(isinstance, given, kinds)):
                return signature(gives, *(types.intp if isinstance(each, types.Integer) else each for each in given))
            return None

        return result

    def lower(context: Any, builder: Any, called: Any, arguments: Any) -> Any:
        plain = [
            cgutils.create_struct_proxy(kind)(context, builder, value).data if isinstance(kind, types.Array) else value
            for kind, value in zip(called.args, arguments, strict=True)
        ]
        result = build(builder, *plain)
        return context.get_dummy_value() if gives is types.none else result

    type_callable(operation)(typer)
    lower_builtin(operation, *kinds)(lower)


def _load(builder: Any, data: Any, index: Any) -> Any:
    return builder.load(builder.bitcast(builder.gep(data, [index]), _VECTOR.as_pointer()), typ=_VECTOR, align=8)


def _store(builder: Any, data: Any, index: Any, value: Any) -> None:
    builder.store(value, builder.bitcast(builder.gep(data, [index]), _VECTOR.as_pointer()), align=8)


def _prefetch(builder: Any, data: Any, index: Any) -> None:
    word = ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
    address = builder.bitcast(builder.gep(data, [index]), cgutils.voidptr_t)
    # For reading, into the nearest cache, as data.
    builder.call(
        cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), [address, *map(word, (0, 3, 1))]
    )


def _shuffled(builder: Any, left: Any, right: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(left, right, ir.VectorType(ir.IntType(32), WIDTH)(order))


def _splat(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_VECTOR(ir.Undefined), value, ir.IntType(32)(0))
    return _shuffled(builder, first, first, [0] * WIDTH)


def _from_integers(builder: Any, value: Any) -> Any:
    return builder.sitofp(builder.bitcast(value, ir.VectorType(ir.IntType(64), WIDTH)), _VECTOR)


def _total_of(builder: Any, value: Any) -> Any:
    for half in (4, 2, 1):
        value = builder.fadd(value, _shuffled(builder, value, value, [lane ^ half for lane in range(WIDTH)]))
    return builder.extract_element(value, ir.IntType(32)(0))


def _transpose(builder: Any, source: Any, start: Any, step: Any, target: Any, first: Any, stride: Any) -> None:
    lines = [_load(builder, source, builder.add(start, builder.mul(step, step.type(n)))) for n in range(WIDTH)]
    # Three perfect shuffles turn the square.
    halves = [[half * WIDTH // 2 + lane // 2 + lane % 2 * WIDTH for lane in range(WIDTH)] for half in range(2)]
    for _ in range(3):
        lines = [_shuffled(builder, lines[n // 2], lines[(n + WIDTH) // 2], halves[n % 2]) for n in range(WIDTH)]
    for n, line in enumerate(lines):
        _store(builder, target, builder.add(first, builder.mul(stride, stride.type(n))), line)


def _arithmetic(instruction: str) -> Callable[..., Any]:
    # `contract` lets a multiplication and an addition become one instruction.
    return lambda builder, left, right: getattr(builder, instruction)(left, right, flags=("contract",))


def _choice(test: str) -> Callable[..., Any]:
    return lambda builder, new, old: builder.select(builder.fcmp_ordered(test, new, old), new, old)


def _where_known(builder: Any, test: Any, value: Any) -> Any:
    return builder.select(builder.fcmp_ordered("==", test, test), value, _VECTOR([0.0] * WIDTH))


_define(lanes.load, "array index", _LANES, _load)
_define(lanes.store, "array index lanes", types.none, _store)
_define(lanes.prefetch, "array index", types.none, _prefetch)
_define(lanes.splat, "number", _LANES, _splat)
_define(lanes.from_integers, "lanes", _LANES, _from_integers)
_define(lanes.total_of, "lanes", types.float64, _total_of)
_define(lanes.transpose, "array index index array index index", types.none, _transpose)
_define(lanes.lesser, "lanes lanes", _LANES, _choice("<"))
_define(lanes.greater, "lanes lanes", _LANES, _choice(">"))
_define(lanes.where_known, "lanes lanes", _LANES, _where_known)
_define(operator.add, "lanes lanes", _LANES, _arithmetic("fadd"))
_define(operator.sub, "lanes lanes", _LANES, _arithmetic("fsub"))
_define(operator.truediv, "lanes lanes", _LANES, _arithmetic("fdiv"))
_define(operator.mul, "lanes lanes", _LANES, _arithmetic("fmul"))
