"""Joining a program's calls into one function, in which LLVM knows every shape and where every slot lies.

The kernels' code is linked, not compiled from Python again, so this takes tenths of a second. It unrolls short
loops and passes numbers in registers. It reorders no arithmetic, so results keep their bits.
What is wholly ours is then kept on disk, so that short matches and later processes get it for nothing.
"""

import functools
import hashlib
import math
import os
import re
import statistics
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numba
from llvmlite import binding, ir
from numba.core import cgutils, event
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from fair_envs.engine.native.cache import store_library, stored_library
from fair_envs.engine.native.calls import Entry, emit_call, function_type

#: Rounds of one group, over all programs of one blueprint, at which fusing typically repays its compile time.
BREAK_EVEN: float = 3e6
_MOST_LINES = 9000  # of a kernel's LLVM code; a longer one takes LLVM many seconds, so it is called as it is
_MOST_CALLS = 100
_MOST_UNROLLED = 3  # entries of a typical array of lanes; unrolling longer loops spills more registers than it saves
_WORD = ir.IntType(64)


class Place(NamedTuple):
    """Where one argument lies: `offset` bytes into the arena, or if that is None, wherever the table says."""

    offset: int | None
    stride: int
    shape: tuple[int, ...]
    is_lanes: bool


Blueprint = tuple[tuple[Entry, tuple[Place, ...]], ...]
_rounds: Counter[Blueprint] = Counter()


def fused_address(blueprint: Blueprint, rounds: int) -> int | None:
    """Count `rounds` more for this blueprint, and give its fused entry if enough have been asked for.

    It is also given if it is on disk. It takes a table, a group and a count of rounds. The table is the arena's
    address, then the table of each call, and then the address of each call's own entry.
    """
    if len(blueprint) > _MOST_CALLS or math.inf == BREAK_EVEN:
        return None
    _rounds[blueprint] += rounds
    return _address(blueprint) if _rounds[blueprint] >= BREAK_EVEN or _is_on_disk(blueprint) else None


def _name(blueprint: Blueprint) -> str:
    machine = cpu_target.target_context.codegen().magic_tuple(), numba.__version__
    meaning = [(entry.owner.py_func.__qualname__, places) for entry, places in blueprint]
    return f"fused_{hashlib.sha256(repr([machine, meaning]).encode()).hexdigest()[:32]}"


def _file(blueprint: Blueprint) -> Path | None:
    folders = [entry.owner.stats.cache_path for entry, _ in blueprint]
    return Path(folders[0], f"{_name(blueprint)}.nbc") if all(folders) else None


@functools.lru_cache(maxsize=4096)
def _is_on_disk(blueprint: Blueprint) -> bool:
    return bool((file := _file(blueprint)) and os.path.exists(file))


@functools.cache
def _address(blueprint: Blueprint) -> int:
    # On the main thread, Ctrl-C could land in a callback from LLVM and be lost. The event marks the wait as compiling.
    with event.trigger_event("numba:compiler_lock"), ThreadPoolExecutor(1) as pool:
        return pool.submit(global_compiler_lock(_fused), blueprint).result().address


@functools.cache  # for batches that waited on the lock while another compiled
def _fused(blueprint: Blueprint) -> Entry:
    name, file = _name(blueprint), _file(blueprint)
    library = stored_library(file) if file else None
    if library is None:
        library = _linked(blueprint, name)
        if file:
            store_library(library, file)
    return Entry(library.get_pointer_to_function(name), name, library, blueprint)


def _linked(blueprint: Blueprint, name: str) -> Any:
    context = cpu_target.target_context
    library = context.codegen().create_library(name)
    library.enable_object_caching()
    module = library.create_ir_module(name)
    function = ir.Function(module, function_type(context, 3), name)
    function.attributes.alignstack = 64
    lengths = [place.shape[-1] for _, places in blueprint for place in places if place.is_lanes and place.shape]
    if lengths and statistics.median(lengths) > _MOST_UNROLLED:
        function.attributes.add("optsize")
    builder = ir.IRBuilder(function.append_basic_block())
    arena = builder.load(builder.inttoptr(function.args[2], cgutils.voidptr_t.as_pointer()))
    texts = {entry: str(entry.library._get_module_for_linking()) for entry in dict(blueprint)}
    inlined = {entry: text for entry, text in texts.items() if text.count("\n") <= _MOST_LINES}
    builder.ret(builder.call(_rounds_function(blueprint, inlined, module), [*function.args, arena]))
    library.add_ir_module(module)
    for text in inlined.values():  # without the marks of its first optimisation, which forbid unrolling a loop again
        library._final_module.link_in(binding.parse_assembly(re.sub(r", !llvm\.loop !\d+", "", text)))
    library.finalize()
    return library


def _rounds_function(blueprint: Blueprint, inlined: Container[Entry], module: Any) -> Any:
    """The loop. It also takes the arena, as the only way to the slots, so that LLVM may keep them in registers."""
    context = cpu_target.target_context
    outer, kind = function_type(context, 3), function_type(context)
    function = ir.Function(module, ir.FunctionType(outer.return_type, [*outer.args, cgutils.voidptr_t]), "rounds")
    function.linkage, function.attributes.alignstack = "internal", 64
    function.attributes.add("alwaysinline")
    address, group, rounds, arena = function.args[2:]
    arena.add_attribute("noalias")
    builder = ir.IRBuilder(function.append_basic_block())
    table = builder.gep(builder.inttoptr(address, cgutils.voidptr_t.as_pointer()), [_WORD(1)])
    entries = builder.gep(table, [_WORD(sum(2 + len(place.shape) for _, places in blueprint for place in places))])
    calls: list[tuple[Any, ...]] = []
    for index, (entry, places) in enumerate(blueprint):
        words = list(_known_words(builder, places, arena, table))
        arguments = [_on_stack(builder, words), group]
        if entry in inlined:
            calls.append((cgutils.get_or_insert_function(module, kind, entry.name), arguments, "alwaysinline"))
        else:
            callee = builder.load(builder.gep(entries, [_WORD(index)]))
            calls.append((builder.bitcast(callee, kind.as_pointer()), arguments))
        table = builder.gep(table, [_WORD(len(words))])
    with cgutils.for_range(builder, rounds):
        for call in calls:
            emit_call(context, builder, *call)
    context.call_conv.return_native_none(builder)
    return function


def _known_words(builder: Any, places: Sequence[Place], arena: Any, table: Any) -> Iterator[Any]:
    """A call's table, with all but the addresses of outside arrays as constants."""
    for offset, stride, shape, _ in places:
        yield builder.load(table) if offset is None else builder.gep(arena, [_WORD(offset)])
        yield from map(_WORD, (stride, *shape))
        table = builder.gep(table, [_WORD(2 + len(shape))])


def _on_stack(builder: Any, words: Sequence[Any]) -> Any:
    room = cgutils.alloca_once(builder, _WORD, len(words))
    for index, word in enumerate(words):
        builder.store(word, builder.bitcast(builder.gep(room, [_WORD(index)]), word.type.as_pointer()))
    return builder.ptrtoint(room, _WORD)
