"""A Numba number type that holds one float64 for each of WIDTH runs, and its mask of comparisons.

Code written for one float compiles unchanged for `lanes`. Each operation is the same IEEE operation
in both, so a run has the same bits alone and among its neighbours.
"""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.typeconv import Conversion
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, lower_cast, models, register_model

WIDTH = 16


class _Wide(types.Type):
    """WIDTH values of a scalar type, to which any value of that kind spreads."""

    scalar: Any
    element: Any

    def unify(self, context: Any, other: Any) -> Any:
        return self if isinstance(other, self.scalar) else None

    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, self.scalar) else None


class Lanes(_Wide):
    scalar, element = (types.Float, types.Integer), types.float64


class Mask(_Wide):
    scalar, element = types.Boolean, types.boolean


lanes, mask = Lanes("lanes"), Mask("mask")


@register_model(Lanes)
@register_model(Mask)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Wide) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.element).get_value_type(), WIDTH))


@lower_cast(types.Float, Lanes)
@lower_cast(types.Integer, Lanes)
@lower_cast(types.Boolean, Mask)
def _spread(context: Any, builder: Any, source: Any, target: _Wide, value: Any) -> Any:
    return in_every_entry(builder, context.cast(builder, value, source, target.element), WIDTH)


def in_every_entry(builder: Any, value: Any, count: int) -> Any:
    blank = ir.VectorType(value.type, count)(ir.Undefined)
    first = builder.insert_element(blank, value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(ir.IntType(32), count)(None))


def number_for(kinds: Sequence[Any]) -> Any:
    """The number type that holds all of `kinds`, or None if one is no number."""
    if all(kind == lanes or isinstance(kind, Lanes.scalar) for kind in kinds):
        return lanes if lanes in kinds else types.float64
    return None


def integers_like(value: Any, bits: int = 64) -> Any:
    """The LLVM integer type with as many lanes as `value`. Calling it with an int fills every lane."""
    return ir.VectorType(ir.IntType(bits), WIDTH) if isinstance(value.type, ir.VectorType) else ir.IntType(bits)


def define(function: Any, signature: Callable[..., Any], emit: Callable[..., Any], *matches: Any) -> None:
    """Teach Numba `function`: `signature` types a call, or declines with None, and `emit` writes its IR."""

    class Template(AbstractTemplate):
        key = function

        def generic(self, arguments: Any, keywords: Any) -> Any:
            return signature(*map(types.unliteral, arguments))

    infer_global(function, types.Function(Template))
    lower_builtin(function, *(matches or [types.VarArg(types.Any)]))(emit)
