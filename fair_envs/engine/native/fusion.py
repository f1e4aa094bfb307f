"""Joining a program's calls into one function, in which LLVM knows every shape and where every slot lies.

The kernels' code is linked, not compiled from Python again, so this takes tenths of a second. It unrolls short
loops and passes numbers in registers. It reorders no arithmetic, so results keep their bits.
"""

import functools
import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from llvmlite import ir
from numba.core import cgutils, event
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from fair_envs.engine.native.calls import Entry, emit_call, entry_type

#: Rounds of one group, over all programs of one layout, at which fusing typically repays its compile time.
BREAK_EVEN: float = 5e6
_MOST_NUMBERS = 256  # a call on a larger array spends its time in long loops, which unrolling slows
_MOST_CALLS = 100
_WORD = ir.IntType(64)
_serials = itertools.count()


class Place(NamedTuple):
    """Where one argument lies: `offset` bytes into the arena, or if that is None, wherever the table says."""

    offset: int | None
    stride: int
    shape: tuple[int, ...]


Layout = tuple[tuple[Entry, tuple[Place, ...]], ...]
_rounds: Counter[Layout] = Counter()


def fused_address(layout: Layout, rounds: int) -> int | None:
    """Count `rounds` more for this layout, and give its fused entry if enough have been asked for.

    That entry's table is the arena's address, then the table of each call.
    """
    _rounds[layout] += rounds
    return _address(layout) if _rounds[layout] >= BREAK_EVEN and len(layout) <= _MOST_CALLS else None


@functools.cache
def _address(layout: Layout) -> int:
    # On the main thread, Ctrl-C could land in a callback from LLVM and be lost. The event marks the wait as compiling.
    with event.trigger_event("numba:compiler_lock"), ThreadPoolExecutor(1) as pool:
        return pool.submit(global_compiler_lock(_fused), layout).result().address


@functools.cache  # for batches that waited on the lock while another compiled
def _fused(layout: Layout) -> Entry:
    context, name = cpu_target.target_context, f"fused_{next(_serials)}"
    library, kind = context.codegen().create_library(name), entry_type(context)
    module = library.create_ir_module(name)
    function = ir.Function(module, kind, name)
    function.attributes.alignstack = 64
    builder = ir.IRBuilder(function.append_basic_block())
    address, group = context.call_conv.get_arguments(function)
    table = builder.inttoptr(address, cgutils.voidptr_t.as_pointer())
    arena, table = builder.load(table), builder.gep(table, [_WORD(1)])
    for entry, places in layout:
        words = list(_known_words(builder, places, arena, table))
        if all(math.prod(place.shape) <= _MOST_NUMBERS for place in places):
            library.add_linking_library(entry.library)
            callee = cgutils.get_or_insert_function(module, kind, entry.name)
            emit_call(context, builder, callee, _on_stack(builder, words), group, "alwaysinline")
        else:
            callee = builder.inttoptr(_WORD(entry.address), kind.as_pointer())
            emit_call(context, builder, callee, builder.ptrtoint(table, _WORD), group)
        table = builder.gep(table, [_WORD(len(words))])
    context.call_conv.return_native_none(builder)
    library.add_ir_module(module)
    return Entry(library.get_pointer_to_function(name), name, library, layout)


def _known_words(builder: Any, places: Sequence[Place], arena: Any, table: Any) -> Iterator[Any]:
    """A call's table, with all but the addresses of outside arrays as constants."""
    for offset, stride, shape in places:
        yield builder.load(table) if offset is None else builder.gep(arena, [_WORD(offset)])
        yield from map(_WORD, (stride, *shape))
        table = builder.gep(table, [_WORD(2 + len(shape))])


def _on_stack(builder: Any, words: Sequence[Any]) -> Any:
    room = cgutils.alloca_once(builder, _WORD, len(words))
    for index, word in enumerate(words):
        builder.store(word, builder.bitcast(builder.gep(room, [_WORD(index)]), word.type.as_pointer()))
    return builder.ptrtoint(room, _WORD)
