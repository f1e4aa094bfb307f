"""A Numba number type that holds UNITS float32 numbers of one run, such as a stretch of a network's layer.

No operation depends on the width of the processor's registers, so results have the same bits on all of them.
"""

import math
import operator
from collections.abc import Iterable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_cast, register_model

from fair_envs.engine.native.arithmetic import OPERATORS, extend, first_if, fma, llvm_function, maximum, minimum
from fair_envs.engine.native.lanes import WIDTH, Lanes, _spread, _VectorModel, _Wide

UNITS = WIDTH


class Units(_Wide):
    scalar, element = Lanes.scalar, types.float32


units = Units("units")
register_model(Units)(_VectorModel)
lower_cast(types.Float, Units)(_spread)
lower_cast(types.Integer, Units)(_spread)


def where_positive(test: Any, value: Any) -> Any:
    return value if test > 0 else 0.0


def _emit_where_positive(builder: Any, test: Any, value: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", test, test.type(None)), value, test.type(None))


for _name, _method in OPERATORS.items():
    extend(getattr(operator, _name), getattr(ir.IRBuilder, _method), 2, units)
extend(fma, llvm_function("fma"), 3, units)
extend(math.sqrt, llvm_function("sqrt"), 1, units)
extend(maximum, first_if(">"), 2, units)
extend(minimum, first_if("<"), 2, units)
extend(where_positive, _emit_where_positive, 2, units)


def _pointer(context: Any, builder: Any, kind: Any, value: Any, at: Any, count: int = UNITS) -> Any:
    """To `count` entries of a float32 array, from `at` on."""
    array = context.make_array(kind)(context, builder, value)
    if context.enable_boundscheck:
        for index in (at, builder.add(at, at.type(count - 1))):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    entry = builder.gep(array.data, [at])
    return entry if count == 1 else builder.bitcast(entry, ir.VectorType(ir.FloatType(), count).as_pointer())


def _shuffled(builder: Any, x: Any, y: Any, order: Iterable[int]) -> Any:
    picks = list(order)
    return builder.shuffle_vector(x, y, ir.VectorType(ir.IntType(32), len(picks))(picks))


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    """array[at : at + UNITS]."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_pointer(context, builder, array, *values), align=4)

    return units(array, types.intp), emit


@intrinsic
def repeated(_: Any, array: Any, at: Any) -> Any:
    """array[at], in every unit."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        entry = builder.load(_pointer(context, builder, array, values[0], values[1], 1))
        return _spread(context, builder, types.float32, units, entry)

    return units(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, at: Any, value: Any) -> Any:
    """array[at : at + UNITS] = value."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        builder.store(values[2], _pointer(context, builder, array, *values[:2]), align=4)

    return types.none(array, types.intp, units), emit


@intrinsic
def across(_: Any, value: Any) -> Any:
    """The sum of the units, by halving."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        x = values[0]
        while half := x.type.count // 2:
            x = builder.fadd(_shuffled(builder, x, x, range(half)), _shuffled(builder, x, x, range(half, 2 * half)))
        return builder.extract_element(x, ir.IntType(32)(0))

    return types.float32(units), emit


@intrinsic
def transpose_four(_: Any, source: Any, start: Any, stride: Any, out: Any, out_start: Any, out_stride: Any) -> Any:
    """Write a 4 by 4 block of `source`, whose rows are `stride` apart, to `out` with rows and columns swapped."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        def rows(kind: Any, array: Any, first: Any, step: Any) -> list[Any]:
            starts = [builder.add(first, builder.mul(step, step.type(row))) for row in range(4)]
            return [_pointer(context, builder, kind, array, at, 4) for at in starts]

        block = [builder.load(row, align=4) for row in rows(source, *values[:3])]
        for _ in range(2):
            block = [
                _shuffled(builder, block[i], block[i + 2], (j, j + 4, j + 1, j + 5)) for i in (0, 1) for j in (0, 2)
            ]
        for row, pointer in zip(block, rows(out, *values[3:]), strict=True):
            builder.store(row, pointer, align=4)

    return types.none(source, types.intp, types.intp, out, types.intp, types.intp), emit
