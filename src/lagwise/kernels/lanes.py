"""Thirty-two numbers that a kernel treats as one, so that it warps that many pairs at a time.

numba vectorises loops over memory, but cannot keep a vector in registers from one cell of a
recurrence to the next. These are LLVM's own vectors, which it can, and which it splits to fit any
CPU. Every operation rounds as the scalar one does, so all CPUs give the same bits.

Lanes add, subtract and multiply. A comparison gives an integer with a bit per lane. Positions
count from the start of a contiguous array and are not checked.

A strip is as many whole rows of lanes as a recurrence can keep in this CPU's registers.

numba does not recompile a cached kernel when this file changes: add operations, never alter one.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, extending, types
from numba.core import cgutils, codegen

ROWS, COLUMNS = 4, 8  # lane `r * COLUMNS + c` pairs the r-th of four series with the c-th of eight
LANES = ROWS * COLUMNS

_FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
_WIDE = "+avx512f" in _FEATURES
STRIP = LANES if _WIDE else LANES // 2

# `store_less` gives bit k of each byte to this column: the order in which the CPU finds them.
COLUMN_OF_BIT = tuple(range(COLUMNS)) if _WIDE else (0, 1, 4, 5, 2, 3, 6, 7)

_INDEX = ir.IntType(32)
_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = extending.intrinsic


class Lanes(types.Type):  # type: ignore[misc]
    """The numba type of `count` numbers of one kind."""

    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


class _Model(extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


extending.register_model(Lanes)(_Model)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, count: int) -> Any:
    """A pointer to `count` numbers, where the first two arguments are an array and a position."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    vector = ir.VectorType(context.get_data_type(signature.args[0].dtype), count)
    return builder.bitcast(builder.gep(data, [arguments[1]]), vector.as_pointer())


def _shuffle(builder: Any, vector: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INDEX, len(picks))(picks))


def _call(builder: Any, name: str, arguments: Any) -> Any:
    """One of LLVM's own functions, on lanes of float64."""
    lanes = arguments[0].type
    kind, name = ir.FunctionType(lanes, [lanes] * len(arguments)), f"llvm.{name}.v{lanes.count}f64"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _loader(picks: list[int]) -> Callable[..., Any]:
    """`load(array, at)`, which fills lane k with `array[at + picks[k]]`."""

    def load(_: Any, array: Any, at: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            address = _address(context, builder, signature, arguments, max(picks) + 1)
            return _shuffle(builder, builder.load(address, align=1), picks)

        return Lanes(array.dtype, len(picks))(array, types.intp), emit

    return _intrinsic(load)


load = _loader(list(range(LANES)))
load_strip = _loader(list(range(STRIP)))
load_rows = _loader([lane // COLUMNS for lane in range(STRIP)])
load_columns = _loader([lane % COLUMNS for lane in range(STRIP)])


@_intrinsic
def store(_: Any, array: Any, at: Any, lanes: Any) -> Any:
    """Write the lanes to the array, from `at` on."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, lanes.count)
        builder.store(arguments[2], address, align=1)

    return types.none(array, types.intp, Lanes(array.dtype, lanes.count)), emit


@_intrinsic
def store_less(_: Any, array: Any, at: Any, a: Any, b: Any) -> Any:
    """Write `a < b` to an array of bytes, a byte per row of lanes. Neither may be negative.

    AVX-512 compares straight into bits. Elsewhere it is quicker to subtract as integers, on units
    that are idle, and to take the signs: such floats are ordered as their bits are.
    """

    def compare(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        first = _address(context, builder, signature, arguments, a.count // COLUMNS)
        less = builder.fcmp_ordered("<", *arguments[2:])
        builder.store(builder.bitcast(less, first.type.pointee), first, align=1)

    def subtract(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        bits = (builder.bitcast(x, ir.VectorType(ir.IntType(64), a.count)) for x in arguments[2:])
        halves = builder.bitcast(builder.sub(*bits), ir.VectorType(_INDEX, 2 * a.count))
        first = _address(context, builder, signature, arguments, 1)
        for row in range(a.count // COLUMNS):
            high = _shuffle(builder, halves, [2 * (row * COLUMNS + c) + 1 for c in COLUMN_OF_BIT])
            signs = builder.icmp_signed("<", high, high.type(None))
            builder.store(
                builder.bitcast(signs, first.type.pointee), builder.gep(first, [_INDEX(row)])
            )

    return types.none(array, types.intp, a, a), compare if _WIDE else subtract


def _repeater(count: int) -> Callable[..., Any]:
    """`every(number)`, which puts it in each lane: as float64, or as int32 if it is whole."""

    def every(_: Any, number: Any) -> Any:
        dtype = types.float64 if isinstance(number, types.Float) else types.int32

        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            single = ir.VectorType(arguments[0].type, 1)(None)
            single = builder.insert_element(single, arguments[0], _INDEX(0))
            return _shuffle(builder, single, [0] * count)

        return Lanes(dtype, count)(dtype), emit

    return _intrinsic(every)


every, strip_of = _repeater(LANES), _repeater(STRIP)


@_intrinsic
def where(_: Any, bits: Any, chosen: Any, other: Any) -> Any:
    """`chosen` in the lanes whose bit is set, and `other` in the rest."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        used = builder.trunc(arguments[0], ir.IntType(chosen.count))
        mask = builder.bitcast(used, ir.VectorType(ir.IntType(1), chosen.count))
        return builder.select(mask, *arguments[1:])

    return chosen(types.uint32, chosen, chosen), emit


@_intrinsic
def sqrt(_: Any, lanes: Any) -> Any:
    """The square root of each lane."""
    return lanes(lanes), lambda _, builder, __, arguments: _call(builder, "sqrt", arguments)


@_intrinsic
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """`a * b + c`, in one step if the CPU can. All CPUs agree only where the product is exact."""
    return a(a, a, a), lambda _, builder, __, arguments: _call(builder, "fmuladd", arguments)


def _define(symbol: Any, on_floats: Any, on_integers: Any, result: Any = None) -> None:
    """Give lanes a binary operator. Its result is lanes again, unless `result` says otherwise."""

    def typer(a: Any, b: Any) -> Any:
        return (result or a) if isinstance(a, Lanes) and a == b else None

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        build = on_floats if signature.args[0].dtype == types.float64 else on_integers
        found = build(builder, *arguments)
        if result is None:
            return found
        return builder.zext(builder.bitcast(found, ir.IntType(found.type.count)), _INDEX)

    extending.type_callable(symbol)(lambda context: typer)
    extending.lower_builtin(symbol, Lanes, Lanes)(emit)


_define(operator.add, ir.IRBuilder.fadd, ir.IRBuilder.add)
_define(operator.sub, ir.IRBuilder.fsub, ir.IRBuilder.sub)
_define(operator.mul, ir.IRBuilder.fmul, ir.IRBuilder.mul)
_define(
    operator.lt,
    lambda builder, a, b: builder.fcmp_ordered("<", a, b),
    lambda builder, a, b: builder.icmp_signed("<", a, b),
    types.uint32,
)
