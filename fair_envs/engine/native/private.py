"""Arrays that are private to a run: of any element type, and not interleaved with those of the runs beside it.

A kernel receives a whole group's memory, whatever the group's width, and `own` cuts out one run's share.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import from_dtype, types

from fair_envs.engine.native.lanes import define


class _Singles(NamedTuple):
    words: Any


class _Doubles(NamedTuple):
    words: Any


class _Integers(NamedTuple):
    words: Any


#: Each wraps a group's memory, shaped (words, runs), so that its type tells what the memory holds.
WRAPPERS: dict[Any, Any] = {np.float32: _Singles, np.float64: _Doubles, np.int64: _Integers}
_ELEMENTS = {wrapper: element for element, wrapper in WRAPPERS.items()}


def own(state: Any, lane: int) -> Any:
    """`state`, with one run's flat array in place of each private one, at any depth of its NamedTuples."""
    if type(state) in _ELEMENTS:
        return state.words.reshape(-1, len(state.words))[lane].view(_ELEMENTS[type(state)])
    return state._make(own(part, lane) for part in state) if hasattr(state, "_make") else state


def _owned_type(kind: Any) -> Any:
    if not isinstance(kind, types.BaseNamedTuple):
        return kind
    if kind.instance_class in _ELEMENTS:
        return types.Array(from_dtype(np.dtype(_ELEMENTS[kind.instance_class])), 1, "C")
    return types.BaseTuple.from_types([_owned_type(part) for part in kind], kind.instance_class)


def _owned(context: Any, builder: Any, kind: Any, value: Any, lane: Any) -> Any:
    if not isinstance(kind, types.BaseNamedTuple):
        return value
    result = _owned_type(kind)
    if kind.instance_class not in _ELEMENTS:
        parts = [_owned(context, builder, part, builder.extract_value(value, i), lane) for i, part in enumerate(kind)]
        return context.make_tuple(builder, result, parts)
    group = context.make_array(kind[0])(context, builder, builder.extract_value(value, 0))
    share = context.make_array(result)(context, builder)
    words, size = builder.extract_value(group.shape, 0), lane.type(result.dtype.bitwidth // 8)
    data = builder.bitcast(builder.gep(group.data, [builder.mul(words, lane)]), share.data.type)
    length = builder.mul(words, lane.type(64 // result.dtype.bitwidth))
    context.populate_array(share, data=data, shape=[length], strides=[size], itemsize=size, meminfo=None)
    return share._getvalue()


def _emit_own(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    result = _owned(context, builder, signature.args[0], *arguments)
    if context.enable_nrt:
        context.nrt.incref(builder, signature.return_type, result)
    return result


define(own, lambda state, lane: _owned_type(state)(state, types.intp), _emit_own)
