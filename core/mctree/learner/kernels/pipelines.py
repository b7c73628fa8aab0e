"""numba's compiler, without the work that kernels do not need. This halves its time.

numba would optimise every function together with all that it calls, and make machine code of
that, at each level of calls. Here only a kernel is optimised, once, with all that it links.
"""

# numba annotates little of its compiler.
# mypy: disable-error-code="no-untyped-call"

from typing import Any, ClassVar

from llvmlite import binding
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, Flags


class _KernelLibrary(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        # Most loops are over a few classes, where unrolling only makes more code.
        tuning = binding.create_pipeline_tuning_options(speed_level=2)
        tuning.loop_unrolling = tuning.slp_vectorization = False
        builder = binding.create_pass_builder(self._codegen._tm, tuning)
        builder.getModulePassManager().run(self._final_module, builder)


class _NoEngine:
    def set_env(self, name: str, environment: Any) -> None:
        """Without machine code there is no variable to point at the function's environment."""


class _IntermediateLibrary(_KernelLibrary):
    codegen: Any = _NoEngine()

    def _optimize_final_module(self) -> None:
        """Left to the kernel that links it."""

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0


class _SharedFlags(Flags):
    """numba keeps its built-in functions by a copy of the caller's flags, which it compares slowly.

    With one copy for all, they are compiled once and found by identity.
    """

    _copies: ClassVar[list["_SharedFlags"]] = []

    def copy(self) -> "_SharedFlags":
        if not self._copies:
            shared: Any = _SharedFlags(self)
            shared.forceinline = False
            self._copies.append(shared)
        return self._copies[0]

    def __hash__(self) -> int:
        return 0


class KernelCompiler(Compiler):
    """Makes machine code."""

    library_class = _KernelLibrary

    def compile_extra(self, function: Any) -> Any:
        state = self.state
        state.flags = _SharedFlags(state.flags)
        state.library = self.library_class(state.targetctx.codegen(), function.__qualname__)
        state.library.enable_object_caching()
        return super().compile_extra(function)


class InnerCompiler(KernelCompiler):
    """Makes only LLVM's intermediate code, for kernels to link."""

    library_class = _IntermediateLibrary
