"""Numba's compiler pipeline: inherited bounds checks, one optimisation, and two hints. None changes a result."""

from typing import Any

from numba.core.codegen import JITCodeLibrary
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


class _ForLinking(JITCodeLibrary):
    """A kernel that is only ever copied into its callers, so it is neither optimised nor made machine code.

    Numba would do both again at each level of calls, which was most of the time that a deep kernel took to compile.
    """

    def _optimize_final_module(self) -> None:
        self._shared_module = self._final_module.clone()
        for module, linkage in ((self._shared_module, "linkonce_odr"), (self._final_module, "available_externally")):
            for function in module.functions:
                if not function.is_declaration and function.linkage.name in ("external", "linkonce_odr"):
                    function.linkage = linkage


class Pipeline(CompilerBase):
    def __init__(self, *arguments: Any) -> None:
        caller, flags = ConfigStack.top_or_none(), arguments[5]
        if caller is not None and caller.boundscheck:  # a wrong index may do its harm in a kernel that it is passed to
            flags.boundscheck = True
        super().__init__(*arguments)
        if flags.forceinline and flags.no_cpython_wrapper:
            self.state.library = _ForLinking(self.state.targetctx.codegen(), "kernel")

    def define_pipelines(self) -> list[Any]:
        manager = DefaultPassBuilder.define_nopython_pipeline(self.state)
        manager.passes = [(_HintedLowering if step is NativeLowering else step, text) for step, text in manager.passes]
        manager.finalize()
        return [manager]
