"""Calling a NamedTuple's methods from a kernel. Numba itself knows a NamedTuple only as data."""

import functools
from collections.abc import Callable
from types import FunctionType
from typing import Any

from numba import types
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr
from numba.extending import lower_builtin

_TUPLES_OWN = ("_asdict", "_replace")


def methods_of(kind: type) -> dict[str, Any]:
    """The functions that a NamedTuple's author gave it."""
    found = {name: value for base in kind.__mro__[::-1] for name, value in vars(base).items() if name[:2] != "__"}
    return {name: value for name, value in found.items() if isinstance(value, FunctionType) and name not in _TUPLES_OWN}


def allow_methods(kernel: Callable[[Any], Any]) -> None:
    """Compile `part.method(...)` as `kernel(method)(part, ...)`."""

    @functools.cache
    def template(method: FunctionType) -> type:
        def resolved(typing: Any, arguments: Any, keywords: Any) -> tuple[Any, Any]:
            typing.refresh()
            function = typing.resolve_value_type(method)
            return function, function.get_call_type(typing, arguments, keywords)

        class Method(AbstractTemplate):
            key = (kernel(method), "bound")

            def generic(self, arguments: Any, keywords: Any) -> Any:
                plain = map(types.unliteral, arguments)
                return resolved(self.context, (self.this, *plain), keywords)[1].as_method()

        @lower_builtin(Method.key, types.VarArg(types.Any))
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            if not signature.args[0]:  # Numba takes a NamedTuple with no fields for no receiver at all
                arguments = [context.make_tuple(builder, signature.args[0], []), *arguments]
            call = context.get_function(*resolved(context.typing_context, signature.args, {}))
            context.add_linking_libs(getattr(call, "libs", ()))
            return call(builder, arguments)

        return Method

    @infer_getattr
    class Methods(AttributeTemplate):
        key = types.BaseNamedTuple

        def generic_resolve(self, part: Any, name: str) -> Any:
            method = methods_of(part.instance_class).get(name)
            return method and types.BoundFunction(template(method), part)
