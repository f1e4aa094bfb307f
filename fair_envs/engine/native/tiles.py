"""A vector times a wide matrix, for a single run, with a tile of the sums held in registers."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from fair_envs.engine.native.arithmetic import llvm_function
from fair_envs.engine.native.lanes import define, in_every_entry, lanes


def tiled_product(weights: Any, matrix: Any, out: Any) -> bool:
    """Set out = weights @ matrix, each sum taken in the order of the rows, and give True.

    It needs 16 columns or more. For lanes, which fill the registers themselves, it does nothing and gives False.
    """
    out[:] = weights @ matrix
    return True


def _emit_tile(builder: Any, arrays: list[Any], first: Any, columns: int) -> None:
    weights, matrix, out = arrays
    rows, length = cgutils.unpack_tuple(builder, matrix.shape, 2)
    kind = ir.VectorType(ir.DoubleType(), columns)

    def tile_at(array: Any, start: Any) -> Any:
        return builder.bitcast(builder.gep(array.data, [start]), kind.as_pointer())

    sums = cgutils.alloca_once_value(builder, kind(0.0))
    with cgutils.for_range(builder, rows) as loop:
        weight = builder.load(builder.gep(weights.data, [loop.index]))
        with builder.if_then(builder.fcmp_unordered("!=", weight, weight.type(0))):
            spread = in_every_entry(builder, weight, columns)
            entries = builder.load(tile_at(matrix, builder.add(builder.mul(loop.index, length), first)), align=8)
            builder.store(llvm_function("fma")(builder, spread, entries, builder.load(sums)), sums)
    builder.store(builder.load(sums), tile_at(out, first), align=8)


def _emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    if any(kind.dtype == lanes or kind.layout != "C" for kind in signature.args):
        return cgutils.false_bit
    arrays = [context.make_array(kind)(context, builder, v) for kind, v in zip(signature.args, arguments, strict=True)]
    length, word = arrays[2].nitems, cgutils.intp_t
    if context.enable_boundscheck:
        rows, columns = cgutils.unpack_tuple(builder, arrays[1].shape, 2)
        for count, room in ((length, columns), (rows, arrays[0].nitems)):
            cgutils.do_boundscheck(context, builder, builder.sub(count, word(1)), room)
    with builder.if_else(builder.icmp_signed(">=", length, word(32))) as (wide, narrow):
        for branch, columns in ((wide, 32), (narrow, 16)):
            with branch, cgutils.for_range_slice(builder, word(0), length, word(columns)) as (start, _):
                last = builder.sub(length, word(columns))  # the last tile overlaps the one before it
                _emit_tile(builder, arrays, builder.select(builder.icmp_signed("<", start, last), start, last), columns)
    return cgutils.true_bit


define(tiled_product, lambda *kinds: types.boolean(*kinds), _emit)
