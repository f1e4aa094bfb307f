"""Kernels that LLVM keeps small. Numba compiles a kernel again inside each of its callers, so size costs many times."""

from collections.abc import Callable
from typing import Any

from numba.core.compiler_machinery import register_pass
from numba.extending import register_jitable

from fair_envs.engine.native.compiler import _OPTIONS, _kernels
from fair_envs.engine.native.pipeline import Pipeline, _HintedLower, _HintedLowering


class _LeanLower(_HintedLower):
    def pre_lower(self) -> None:
        super().pre_lower()
        self.function.attributes.add("optsize")
        if not self.flags.forceinline:
            self.function.attributes.add("noinline")


@register_pass(mutates_CFG=True, analysis_only=False)
class _LeanLowering(_HintedLowering):
    _name = "fair_envs_lean_lowering"
    lowering_class = _LeanLower


class _LeanPipeline(Pipeline):
    def define_pipelines(self) -> list[Any]:
        (manager,) = super().define_pipelines()
        manager.passes = [(_LeanLowering if step is _HintedLowering else step, text) for step, text in manager.passes]
        return [manager]


_LEAN = _OPTIONS | {"pipeline_class": _LeanPipeline, "_nrt": False}


def lean[Function: Callable[..., Any]](function: Function) -> Function:
    """`kernel`, for one that makes no array and is vectorised by hand, if at all. LLVM unrolls none of its loops."""
    _kernels.add(register_jitable(**_LEAN, forceinline=True)(function))
    return function


def subroutine[Function: Callable[..., Any]](function: Function) -> Function:
    """`lean`, for a long kernel, which is called and not copied into its callers."""
    _kernels.add(register_jitable(**_LEAN)(function))
    return function
