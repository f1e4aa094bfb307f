"""Numba's compiler pipeline, with inherited bounds checks and two hints to LLVM. None changes a result."""

from typing import Any

from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import register_pass
from numba.core.lowering import Lower
from numba.core.targetconfig import ConfigStack
from numba.core.typed_passes import NativeLowering

from fair_envs.engine.native.lanes import lanes


class _HintedLower(Lower):
    def pre_lower(self) -> None:
        super().pre_lower()
        attributes = self.function.attributes
        attributes.alignstack = 64  # or spilled vectors straddle cache lines
        if any(lanes.name in kind.name for kind in self.fndesc.typemap.values()):
            # Lanes are vectors already, and their loops are short: unrolling only adds set-up and compile time.
            attributes.add("optsize")


@register_pass(mutates_CFG=True, analysis_only=False)
class _HintedLowering(NativeLowering):
    _name = "fair_envs_lowering"
    lowering_class = _HintedLower


class Pipeline(CompilerBase):
    def __init__(self, *arguments: Any) -> None:
        caller, flags = ConfigStack.top_or_none(), arguments[5]
        if caller is not None and caller.boundscheck:  # a wrong index may do its harm in a kernel that it is passed to
            flags.boundscheck = True
        super().__init__(*arguments)

    def define_pipelines(self) -> list[Any]:
        manager = DefaultPassBuilder.define_nopython_pipeline(self.state)
        manager.passes = [(_HintedLowering if step is NativeLowering else step, text) for step, text in manager.passes]
        manager.finalize()
        return [manager]
