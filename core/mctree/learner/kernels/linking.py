"""Compiles a function to LLVM's intermediate code only, for the kernels that call it.

numba would optimise every function together with all that it calls, and make machine code of
that, at each level of calls. Only the kernel's machine code ever runs.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _NoEngine:
    def set_env(self, name: str, environment: Any) -> None:
        """Without machine code there is no variable to point at the function's environment."""


class _IntermediateLibrary(JITCodeLibrary):
    codegen: Any = _NoEngine()

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        """Left to the kernel that links it."""

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0


class IntermediateCompiler(Compiler):
    def compile_extra(self, function: Any) -> Any:
        codegen = self.state.targetctx.codegen()
        self.state.library = _IntermediateLibrary(codegen, function.__qualname__)
        return super().compile_extra(function)
