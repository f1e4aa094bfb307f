"""Reading and writing arrays where each run has its own index, and each run's random numbers."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from fair_envs.engine.native.lanes import WIDTH, define, integers_like, lanes, number_for


def take(array: Any, index: float) -> float:
    """The entry at a flat index. The array may be shared by all runs or hold a number for each."""
    return array.flat[int(index)]


def add_at(array: Any, index: float, amount: float) -> None:
    """Add to the entry at a flat index of an array that holds a number for each run."""
    array.flat[int(index)] += amount


def uniform(stream: Any) -> float:
    """The next number in [0, 1), with 52 random bits, from the four words of an SFC64 generator."""
    generator = np.random.SFC64()
    state: Any = generator.state
    state["state"]["state"] = stream.view(np.uint64)
    generator.state = state
    bits = int(generator.random_raw())
    stream.view(np.uint64)[:] = generator.state["state"]["state"]
    return (bits >> 12) / 2**52


def _places(context: Any, builder: Any, kind: Any, value: Any, index: Any) -> Iterator[Any]:
    """Each run's pointer to its entry."""
    array = context.make_array(kind)(context, builder, value)
    data = builder.bitcast(array.data, ir.DoubleType().as_pointer())
    is_wide = isinstance(index.type, ir.VectorType)
    positions = builder.fptosi(index, integers_like(index, 32 if is_wide else 64))
    for lane in range(WIDTH if is_wide else 1):
        position = positions
        if is_wide:
            position = builder.zext(builder.extract_element(positions, ir.IntType(32)(lane)), cgutils.intp_t)
        if context.enable_boundscheck:
            cgutils.do_boundscheck(context, builder, position, array.nitems)
        if kind.dtype == lanes:
            position = builder.add(builder.mul(position, position.type(WIDTH)), position.type(lane))
        yield builder.gep(data, [position])


def _gathered(builder: Any, places: list[Any]) -> Any:
    if len(places) == 1:
        return builder.load(places[0])
    result = ir.Constant(ir.VectorType(ir.DoubleType(), WIDTH), ir.Undefined)
    for lane, place in enumerate(places):
        result = builder.insert_element(result, builder.load(place), ir.IntType(32)(lane))
    return result


def _holds_numbers(array: Any) -> bool:
    return isinstance(array, types.Array) and array.layout == "C" and array.dtype in (types.float64, lanes)


def _take_signature(array: Any, index: Any) -> Any:
    number = _holds_numbers(array) and number_for([array.dtype, index])
    return number(array, number) if number else None


def _emit_take(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return _gathered(builder, list(_places(context, builder, signature.args[0], *arguments)))


def _add_at_signature(array: Any, *kinds: Any) -> Any:
    fits = _holds_numbers(array) and array.mutable and number_for([array.dtype, *kinds]) == array.dtype
    return types.none(array, array.dtype, array.dtype) if fits else None


def _emit_add_at(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array, index, amount = arguments
    for lane, place in enumerate(_places(context, builder, signature.args[0], array, index)):
        part = builder.extract_element(amount, ir.IntType(32)(lane)) if signature.args[2] == lanes else amount
        builder.store(builder.fadd(builder.load(place), part), place)
    return context.get_dummy_value()


def _emit_uniform(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    number = context.get_value_type(signature.return_type)
    word = integers_like(number(None))
    data = builder.bitcast(context.make_array(signature.args[0])(context, builder, *arguments).data, word.as_pointer())
    places = [builder.gep(data, [cgutils.intp_t(index)]) for index in range(4)]
    a, b, c, counter = (builder.load(place, align=8) for place in places)
    bits = builder.add(builder.add(a, b), counter)
    following = (
        builder.xor(b, builder.lshr(b, word(11))),
        builder.add(c, builder.shl(c, word(3))),
        builder.add(builder.or_(builder.shl(c, word(24)), builder.lshr(c, word(40))), bits),
        builder.add(counter, word(1)),
    )
    for place, value in zip(places, following, strict=True):
        builder.store(value, place, align=8)
    from_one_to_two = builder.or_(builder.lshr(bits, word(12)), word(1023 << 52))
    return builder.fsub(builder.bitcast(from_one_to_two, number), number(1.0))


define(take, _take_signature, _emit_take)
define(add_at, _add_at_signature, _emit_add_at)
define(
    uniform, lambda stream: stream.dtype(stream) if _holds_numbers(stream) and stream.mutable else None, _emit_uniform
)
