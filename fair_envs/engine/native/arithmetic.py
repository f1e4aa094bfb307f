"""Arithmetic that works alike on a float and on lanes. Each Python body says what the compiled form does."""

import math
import operator
import struct
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from fair_envs.engine.native.lanes import Mask, define, integers_like, lanes, mask, number_for


def maximum(x: float, y: float) -> float:
    return x if x > y else y


def minimum(x: float, y: float) -> float:
    return x if x < y else y


def fma(x: float, y: float, z: float) -> float:
    """x * y + z, rounded once when compiled."""
    return x * y + z


def floor(x: float) -> float:
    return float(math.floor(x))


def where(condition: Any, x: float, y: float) -> float:
    """The branch that lanes can take. Both sides are computed."""
    return x if condition else y


def any_run(condition: Any) -> bool:
    """Whether the condition holds in at least one lane."""
    return bool(condition)


def every_run(condition: Any) -> bool:
    return bool(condition)


def low_bits_as_exponent(x: float) -> float:
    """The float whose exponent field is the lowest bits of `x`."""
    return struct.unpack("d", struct.pack("Q", (struct.unpack("Q", struct.pack("d", x))[0] << 52) % 2**64))[0]


def mantissa(x: float) -> float:
    """m in [1, 2) with x = m * 2**e, for a positive, normal x."""
    return 2 * math.frexp(x)[0]


def exponent(x: float) -> float:
    """e with x = m * 2**e and m in [1, 2), for a positive, normal x."""
    return math.frexp(x)[1] - 1.0


def _on_arguments(emit: Callable[..., Any]) -> Callable[..., Any]:
    return lambda context, builder, signature, arguments: emit(builder, *arguments)


def extend(function: Any, emit: Callable[..., Any], arity: int, wide: Any = lanes, result: Any = None) -> None:
    """Give a wide type a function that Numba already has for floats."""

    def signature(*kinds: Any) -> Any:
        fits = wide in kinds and all(kind == wide or isinstance(kind, wide.scalar) for kind in kinds)
        return (result or wide)(*[wide] * arity) if fits and len(kinds) == arity else None

    define(function, signature, _on_arguments(emit), *[type(wide)] * arity)


def _extend_masks(function: Any, emit: Callable[..., Any]) -> None:
    def signature(*kinds: Any) -> Any:
        return mask(mask, mask) if mask in kinds else None

    define(function, signature, _on_arguments(emit), Mask, Mask)


def _introduce(function: Any, emit: Callable[..., Any]) -> None:
    """Define one of our functions for floats and for lanes."""

    def signature(*kinds: Any) -> Any:
        number = number_for(kinds)
        return number(*[number] * len(kinds)) if number else None

    define(function, signature, _on_arguments(emit))


def llvm_function(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *values: Any) -> Any:
        kind = values[0].type
        suffix = f"v{kind.count}{kind.element.intrinsic_name}" if isinstance(kind, ir.VectorType) else "f64"
        declared = ir.FunctionType(kind, [kind] * len(values))
        return builder.call(cgutils.get_or_insert_function(builder.module, declared, f"llvm.{name}.{suffix}"), values)

    return emit


def first_if(relation: str) -> Callable[..., Any]:
    return lambda builder, x, y: builder.select(builder.fcmp_ordered(relation, x, y), x, y)


def _ordered(relation: str) -> Callable[..., Any]:
    return lambda builder, x, y: builder.fcmp_ordered(relation, x, y)


def _where_signature(condition: Any, *kinds: Any) -> Any:
    number = number_for([*kinds, lanes] if condition == mask else kinds)
    return number(condition, number, number) if number and condition in (mask, types.boolean) else None


def _across_runs(function: Any, relation: str, pattern: int) -> None:
    def emit(builder: Any, condition: Any) -> Any:
        bits = ir.IntType(getattr(condition.type, "count", 1))
        return builder.icmp_unsigned(relation, builder.bitcast(condition, bits), bits(pattern % 2**bits.width))

    define(function, lambda kind: types.boolean(kind) if kind in (mask, types.boolean) else None, _on_arguments(emit))


def _emit_low_bits(builder: Any, x: Any) -> Any:
    word = integers_like(x)
    return builder.bitcast(builder.shl(builder.bitcast(x, word), word(52)), x.type)


def _emit_mantissa(builder: Any, x: Any) -> Any:
    word = integers_like(x)
    fraction = builder.and_(builder.bitcast(x, word), word(2**52 - 1))
    return builder.bitcast(builder.or_(fraction, word(1023 << 52)), x.type)


def _emit_exponent(builder: Any, x: Any) -> Any:
    # AVX2 cannot convert 64-bit integers, so the field becomes the low bits of 2**52 instead.
    word = integers_like(x)
    shifted = builder.or_(builder.lshr(builder.bitcast(x, word), word(52)), word(1075 << 52))
    return builder.fsub(builder.bitcast(shifted, x.type), x.type(2.0**52 + 1023))


OPERATORS = {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}
for _name, _method in OPERATORS.items():
    extend(getattr(operator, _name), getattr(ir.IRBuilder, _method), 2)
    extend(getattr(operator, f"i{_name}"), getattr(ir.IRBuilder, _method), 2)
for _name, _relation in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
    extend(getattr(operator, _name), _ordered(_relation), 2, result=mask)
extend(operator.ne, lambda builder, x, y: builder.fcmp_unordered("!=", x, y), 2, result=mask)
extend(operator.neg, ir.IRBuilder.fneg, 1)
extend(abs, llvm_function("fabs"), 1)
extend(math.sqrt, llvm_function("sqrt"), 1)
for _function in (operator.and_, operator.iand):
    _extend_masks(_function, ir.IRBuilder.and_)
for _function in (operator.or_, operator.ior):
    _extend_masks(_function, ir.IRBuilder.or_)

_introduce(maximum, first_if(">"))
_introduce(minimum, first_if("<"))
_introduce(fma, llvm_function("fma"))
_introduce(floor, llvm_function("floor"))
_introduce(low_bits_as_exponent, _emit_low_bits)
_introduce(mantissa, _emit_mantissa)
_introduce(exponent, _emit_exponent)
define(where, _where_signature, _on_arguments(ir.IRBuilder.select))
_across_runs(any_run, "!=", 0)
_across_runs(every_run, "==", -1)
