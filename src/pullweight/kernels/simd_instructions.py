"""Machine code for the operations of `simd`. LLVM maps it to whatever vector registers the processor has."""

import operator
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.core.typing import signature
from numba.extending import lower_builtin, lower_cast, models, register_model, type_callable

from pullweight.kernels import simd
from pullweight.kernels.simd import COLUMN_TYPES, WIDTH

_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
# How many values ahead of its reading a column is fetched.
_AHEAD = 64


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Vector")

    def unify(self, context: Any, other: Any) -> Any:
        return self if isinstance(other, types.Number) else None

    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, types.Number) else None


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


_SIMD = _VectorType()
_KINDS = {"array": types.Array, "index": types.Integer, "number": types.Float, "vector": _VectorType}


def _from_number(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    return _splat(builder, context.cast(builder, value, source, types.float64))


class _RecordType(types.Record):
    """A record in which each field of `WIDTH` floats is a vector."""

    def __init__(self, dtype: np.dtype[Any]) -> None:
        self._given, vector = dtype, np.dtype((np.float64, (WIDTH,)))
        fields: list[Any] = [
            (name, {"type": _SIMD if kind == vector else numba.from_dtype(kind), "offset": offset})
            for name, (kind, offset, *_) in (dtype.fields or {}).items()
        ]
        super().__init__(fields, dtype.itemsize, aligned=False)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._given


register_model(_RecordType)(models.RecordModel)
lower_cast(types.Number, _VectorType)(_from_number)


def element_type(dtype: np.dtype[Any]) -> Any:
    """Numba's type for the elements of an array that a kernel is given."""
    return _RecordType(dtype) if dtype.fields else numba.from_dtype(dtype)


def _define(operation: Any, takes: str, gives: Any, build: Callable[..., Any]) -> None:
    """Tell Numba that `operation` is `build(builder, *arguments)`. Arrays arrive as the address of their data."""
    kinds = [_KINDS[name] for name in takes.split()]

    def typer(context: Any) -> Any:
        def result(a: Any, b: Any = None, c: Any = None, d: Any = None, e: Any = None, f: Any = None) -> Any:
            given = [each for each in (a, b, c, d, e, f) if each is not None]
            if _SIMD in given and set(kinds) == {_VectorType}:
                # Beside a vector, a number stands for one.
                given = [_SIMD if isinstance(each, types.Number) else each for each in given]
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


def _load_first(builder: Any, data: Any, index: Any, count: Any, element: Any = _VECTOR.element) -> Any:
    kind, address = ir.VectorType(element, WIDTH), builder.gep(data, [index])
    address, word = builder.bitcast(address, kind.as_pointer()), ir.IntType(32)
    with builder.if_else(builder.icmp_signed(">=", count, count.type(WIDTH)), likely=True) as (whole, partial):
        with whole:
            plain = builder.load(address, typ=kind, align=1), builder.block
        with partial:
            places = _VECTOR([float(place) for place in range(WIDTH)])
            mask = builder.fcmp_ordered("<", places, _splat(builder, builder.sitofp(count, _VECTOR.element)))
            arguments = address, word(1), mask, kind(None)
            name = f"llvm.masked.load.v{WIDTH}{element.intrinsic_name}.p0"
            masked = builder.call(_declared(builder, name, kind, arguments), arguments), builder.block
    return _whichever(builder, kind, [plain, masked])


def _load_column(builder: Any, table: Any, column: Any, row: Any, count: Any) -> Any:
    """The table holds each column's address and its place in `COLUMN_TYPES`."""
    line = builder.gep(table, [builder.add(column, column)])
    address, code = builder.load(line), builder.load(builder.gep(line, [column.type(1)]))
    *cases, done = (builder.append_basic_block() for _ in range(len(COLUMN_TYPES) + 1))
    switch, results = builder.switch(code, cases[0]), []
    for number, (dtype, case) in enumerate(zip(map(np.dtype, COLUMN_TYPES), cases, strict=True)):
        switch.add_case(code.type(number), case)
        builder.position_at_end(case)
        element = _VECTOR.element if dtype.kind == "f" else ir.IntType(8 * dtype.itemsize)
        data = builder.inttoptr(address, element.as_pointer())
        _prefetch(builder, data, builder.add(row, row.type(_AHEAD)))
        values = _load_first(builder, data, row, count, element)
        if dtype.kind != "f":
            values = (builder.sitofp if dtype.kind == "i" else builder.uitofp)(values, _VECTOR)
        results.append((values, builder.block))
        builder.branch(done)
    builder.position_at_end(done)
    return _whichever(builder, _VECTOR, results)


def _whichever(builder: Any, kind: Any, results: list[tuple[Any, Any]]) -> Any:
    """The value from the block that led here."""
    value = builder.phi(kind)
    for result in results:
        value.add_incoming(*result)
    return value


def _declared(builder: Any, name: str, gives: Any, arguments: Any) -> Any:
    kind = ir.FunctionType(gives, [each.type for each in arguments])
    return cgutils.get_or_insert_function(builder.module, kind, name)


def _load_one(builder: Any, data: Any, index: Any) -> Any:
    return _splat(builder, builder.load(builder.gep(data, [index])))


def _store(builder: Any, data: Any, index: Any, value: Any) -> None:
    builder.store(value, builder.bitcast(builder.gep(data, [index]), _VECTOR.as_pointer()), align=8)


def _prefetch(builder: Any, data: Any, index: Any) -> None:
    # For reading, into the nearest cache, as data.
    arguments = builder.bitcast(builder.gep(data, [index]), cgutils.voidptr_t), *map(ir.IntType(32), (0, 3, 1))
    builder.call(_declared(builder, "llvm.prefetch.p0", ir.VoidType(), arguments), arguments)


def _shuffled(builder: Any, left: Any, right: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(left, right, ir.VectorType(ir.IntType(32), WIDTH)(order))


def _splat(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_VECTOR(ir.Undefined), value, ir.IntType(32)(0))
    return _shuffled(builder, first, first, [0] * WIDTH)


def _total_of(builder: Any, value: Any) -> Any:
    for half in (4, 2, 1):
        value = builder.fadd(value, _shuffled(builder, value, value, [place ^ half for place in range(WIDTH)]))
    return builder.extract_element(value, ir.IntType(32)(0))


def _transpose(builder: Any, source: Any, start: Any, step: Any, target: Any, first: Any, stride: Any) -> None:
    lines = [_load(builder, source, builder.add(start, builder.mul(step, step.type(n)))) for n in range(WIDTH)]
    # Three perfect shuffles turn the square.
    halves = [[half * WIDTH // 2 + place // 2 + place % 2 * WIDTH for place in range(WIDTH)] for half in range(2)]
    for _ in range(3):
        lines = [_shuffled(builder, lines[n // 2], lines[(n + WIDTH) // 2], halves[n % 2]) for n in range(WIDTH)]
    for n, line in enumerate(lines):
        _store(builder, target, builder.add(first, builder.mul(stride, stride.type(n))), line)


def _arithmetic(instruction: str) -> Callable[..., Any]:
    # `contract` lets a multiplication and an addition become one instruction.
    return lambda builder, left, right: getattr(builder, instruction)(left, right, flags=("contract",))


def _intrinsic(name: str) -> Callable[..., Any]:
    return lambda builder, value: builder.call(
        _declared(builder, f"llvm.{name}.v{WIDTH}f64", _VECTOR, [value]), [value]
    )


def _choice(test: str) -> Callable[..., Any]:
    return lambda builder, new, old: builder.select(builder.fcmp_ordered(test, new, old), new, old)


def _where_known(builder: Any, test: Any, value: Any) -> Any:
    return builder.select(builder.fcmp_ordered("==", test, test), value, _VECTOR([0.0] * WIDTH))


_define(simd.load, "array index", _SIMD, _load)
_define(simd.load_first, "array index index", _SIMD, _load_first)
_define(simd.load_column, "array index index index", _SIMD, _load_column)
_define(simd.load_one, "array index", _SIMD, _load_one)
_define(simd.store, "array index vector", types.none, _store)
_define(simd.prefetch, "array index", types.none, _prefetch)
_define(simd.splat, "number", _SIMD, _splat)
_define(simd.total_of, "vector", types.float64, _total_of)
_define(simd.transpose, "array index index array index index", types.none, _transpose)
_define(simd.lesser, "vector vector", _SIMD, _choice("<"))
_define(simd.greater, "vector vector", _SIMD, _choice(">"))
_define(simd.where_known, "vector vector", _SIMD, _where_known)
# With these, code that is written for floats also compiles for vectors.
for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _operation in (getattr(operator, _name), getattr(operator, f"i{_name}")):
        _define(_operation, "vector vector", _SIMD, _arithmetic(_instruction))
for _operation, _name in {abs: "fabs", np.sqrt: "sqrt", np.exp: "exp", np.log: "log"}.items():
    _define(_operation, "vector", _SIMD, _intrinsic(_name))
_define(operator.neg, "vector", _SIMD, lambda builder, value: builder.fneg(value))
_define(np.maximum, "vector vector", _SIMD, _choice(">"))
