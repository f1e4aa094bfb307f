"""Calling kernels through function pointers, so that a new pairing or game size compiles nothing.

A kernel's arguments are described by a table of words. Each array has its address, the bytes from one
group of runs to the next, and its shape. A program is a table too: a count, then for each call the
address of its entry and of its arguments' table. A fused program has FUSED for its count, and one such pair.
"""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from fair_envs.engine.native.compiler import compiled, kernel, plain_errors, remembered, specialised
from fair_envs.engine.native.lanes import lanes

FUSED = -1
_ENTRY = types.none(types.intp, types.intp)
_WORD = ir.IntType(64)


class Leaf(NamedTuple):
    """The type of one argument. With no dimensions it is passed by value."""

    dtype: str
    dimensions: int
    is_writable: bool = True


class Branch(NamedTuple):
    """The type of a tuple of arguments, each a Leaf, a Branch or None."""

    container: type
    parts: tuple[Any, ...]


@dataclass(frozen=True, eq=False)
class Entry:
    """Machine code, `(table, group)`, that loads a kernel's arguments from a table and calls it."""

    address: int
    name: str
    library: Any
    owner: Any  # keeps the code alive


def _numba_type(form: Any) -> Any:
    if form is None:
        return types.none
    if isinstance(form, Branch):
        return types.BaseTuple.from_types([_numba_type(part) for part in form.parts], form.container)
    number = lanes if form.dtype == "lanes" else getattr(types, form.dtype)
    if not form.dimensions:
        return number
    return types.Array(number, form.dimensions, "C", readonly=not form.is_writable, aligned=number != lanes)


def _emit_load(context: Any, builder: Any, kind: Any, words: Iterator[Any], group: Any) -> Any:
    if kind == types.none:
        return context.get_dummy_value()
    if isinstance(kind, types.BaseTuple):
        return context.make_tuple(builder, kind, [_emit_load(context, builder, part, words, group) for part in kind])
    element = context.get_data_type(getattr(kind, "dtype", kind))
    # Read as a pointer, not a number, so that LLVM can tell a fused round's slots apart.
    start = builder.load(builder.bitcast(next(words), cgutils.voidptr_t.as_pointer()))
    data = builder.bitcast(builder.gep(start, [builder.mul(builder.load(next(words)), group)]), element.as_pointer())
    if not isinstance(kind, types.Array):
        return builder.load(data, align=1)
    shape = [builder.load(next(words)) for _ in range(kind.ndim)]
    strides = [_WORD(context.get_abi_sizeof(element))]
    for length in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], length))
    array = context.make_array(kind)(context, builder)
    # With no owner, the array costs no reference counting.
    context.populate_array(array, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=None)
    return array._getvalue()


def _words(builder: Any, address: Any) -> Iterator[Any]:
    pointer = builder.inttoptr(address, _WORD.as_pointer())
    while True:
        yield pointer
        pointer = builder.gep(pointer, [_WORD(1)])


def _loader(form: Branch) -> Any:
    kind = _numba_type(form)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _emit_load(context, builder, kind, _words(builder, arguments[0]), arguments[1])

    return intrinsic(lambda _, table, group: (kind(types.intp, types.intp), emit))


KERNEL: Any = None  # each copy of _enter has its own
LOAD: Any = None


def _enter(table: int, group: int) -> None:
    KERNEL(*LOAD(table, group))


@remembered
def entry(function: Callable[..., None], form: Branch) -> Entry:
    dispatcher = specialised(_enter, function, form, {"KERNEL": kernel(function), "LOAD": _loader(form)})
    with plain_errors():
        dispatcher.compile(_ENTRY)
    result = dispatcher.overloads[_ENTRY.args]
    name = result.fndesc.llvm_func_name
    return Entry(result.library.get_pointer_to_function(name), name, result.library, dispatcher)


def function_type(context: Any, words: int = 2) -> Any:
    """That of an entry, or of a function that takes more words."""
    return context.call_conv.get_function_type(types.none, (types.intp,) * words)


def emit_call(context: Any, builder: Any, callee: Any, words: Sequence[Any], *attributes: str) -> None:
    """Call such a function. Numba's own calling convention carries a kernel's exception to Python."""
    kinds = (types.intp,) * len(words)
    status, _ = context.call_conv.call_function(builder, callee, types.none, kinds, words, attributes)
    with cgutils.if_unlikely(builder, status.is_error):
        context.call_conv.return_status_propagate(builder, status)


@intrinsic
def _word(_: Any, table: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(builder.gep(builder.inttoptr(arguments[0], _WORD.as_pointer()), [arguments[1]]))

    return types.intp(types.intp, types.intp), emit


@intrinsic
def _call(_: Any, address: Any, words: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        callee = builder.inttoptr(arguments[0], function_type(context, len(words)).as_pointer())
        emit_call(context, builder, callee, cgutils.unpack_tuple(builder, arguments[1]))
        return context.get_dummy_value()

    return types.none(types.intp, words), emit


@kernel
def _run(program: int, first: int, last: int, rounds: int) -> None:
    count = _word(program, 0)
    for group in range(first, last):
        if count == FUSED:
            _call(_word(program, 1), (_word(program, 2), group, rounds))
            continue
        for _ in range(rounds):
            for call in range(count):
                _call(_word(program, 2 * call + 1), (_word(program, 2 * call + 2), group))


@functools.cache
def runner() -> Callable[[int, int, int, int], None]:
    """`run(program, first, last, rounds)` plays a program for the groups from first up to last."""
    return compiled(_run).compile(types.none(*[types.intp] * 4))


def _alternate(programs: Any, rounds: int) -> None:
    for _ in range(rounds):
        for index in range(len(programs)):
            _run(programs[index, 0], 0, programs[index, 1], 1)


def alternate(programs: Any, rounds: int) -> None:
    """In each round, play every program for all its groups. A row of `programs` is an address and a count of groups."""
    compiled(_alternate)(programs, rounds)
