"""Eight floats as one value in compiled loops.

Numba vectorises along a long loop, but the moments need vectors across a row's few variables. LLVM maps these
operations to whatever registers the processor has. Nothing here checks bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 8

_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
# Lets a multiplication and an addition become one instruction.
_FUSE = ("contract",)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


_LANES = _LanesType()


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    data = cgutils.create_struct_proxy(array_type)(context, builder, value=array).data
    return builder.bitcast(builder.gep(data, [index]), _VECTOR.as_pointer())


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The eight values of a contiguous array from a flat index on."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, array, *arguments), typ=_VECTOR, align=8)

    return _LANES(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, array, *arguments[:2]), align=8)

    return types.void(array, types.intp, _LANES), emit


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """One number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(ir.Undefined), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)([0] * WIDTH))

    return _LANES(types.float64), emit


@intrinsic
def transpose(_: Any, source: Any, start: Any, step: Any, target: Any, first: Any, stride: Any) -> Any:
    """Copy a square of eight by eight between flat arrays, turning its lines into columns."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def addresses(kind: Any, array: Any, index: Any, apart: Any) -> list[Any]:
            steps = [builder.add(index, builder.mul(apart, index.type(line))) for line in range(WIDTH)]
            return [_address(context, builder, kind, array, each) for each in steps]

        def interleaved(left: Any, right: Any, half: int) -> Any:
            lanes = [half * WIDTH // 2 + lane // 2 + lane % 2 * WIDTH for lane in range(WIDTH)]
            return builder.shuffle_vector(left, right, ir.VectorType(ir.IntType(32), WIDTH)(lanes))

        lines = [builder.load(each, typ=_VECTOR, align=8) for each in addresses(source, *arguments[:3])]
        for _ in range(3):
            lines = [interleaved(lines[n // 2], lines[n // 2 + WIDTH // 2], n % 2) for n in range(WIDTH)]
        for line, address in zip(lines, addresses(target, *arguments[3:]), strict=True):
            builder.store(line, address, align=8)

    return types.void(source, types.intp, types.intp, target, types.intp, types.intp), emit


def _binary(build: Callable[[Any, Any, Any], Any]) -> Any:
    def operation(_: Any, left: Any, right: Any) -> Any:
        return _LANES(_LANES, _LANES), lambda context, builder, signature, arguments: build(builder, *arguments)

    return intrinsic(operation)


def _define(symbol: Any, instruction: str) -> None:
    operation = _binary(lambda builder, left, right: getattr(builder, instruction)(left, right, flags=_FUSE))

    def choose(left, right):  # type: ignore[no-untyped-def]
        return (lambda left, right: operation(left, right)) if left == right == _LANES else None

    overload(symbol)(choose)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")

# Each ignores NaN in its first argument.
lesser = _binary(lambda builder, new, old: builder.select(builder.fcmp_ordered("<", new, old), new, old))
greater = _binary(lambda builder, new, old: builder.select(builder.fcmp_ordered(">", new, old), new, old))
# The second argument where the first is not NaN, else 0.
where_known = _binary(
    lambda builder, test, value: builder.select(builder.fcmp_ordered("==", test, test), value, _VECTOR([0.0] * WIDTH))
)
