"""Compiling a function that only compiled code will call.

numba optimises every function and turns it into machine code, and does both again inside each of its callers.
A callee is left as LLVM's intermediate code, so that the work is done once, in the kernel that Python calls.
"""

from typing import Any

from llvmlite import binding as llvm
from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.errors import ForceLiteralArg, TypingError
from numba.core.registry import CPUDispatcher


class Callee(CPUDispatcher):
    """A kernel as other kernels see it."""

    def __init__(self, function: Any, locals: dict[str, Any], options: dict[str, Any]) -> None:
        super().__init__(function, locals, options | {"no_cpython_wrapper": True}, CalleeCompiler)

    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        """numba would compile `f(0)` and `f(1)` apart. Only a function that needs the constant still is."""
        try:
            return super().get_call_template([types.unliteral(kind) for kind in arguments], keywords)
        except (TypingError, ForceLiteralArg):
            return super().get_call_template(arguments, keywords)


class CalleeCompiler(Compiler):
    def define_pipelines(self) -> Any:
        self.state.library = _CalleeLibrary(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
        return super().define_pipelines()


class _CalleeLibrary(JITCodeLibrary):
    _final_module: Any

    def _optimize_functions(self, module: Any) -> None:
        pass

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        variables = list(self._final_module.global_variables)
        # Functions that call each other in a circle do so by address, so they need machine code.
        if not any(variable.name.startswith(".numba.unresolved") for variable in variables):
            self._finalized = True
            self._get_module_for_linking()  # kept from here on, for the callers
            # All that is loaded is the pointers by which code finds Python's objects, as `print` does.
            pointers = [str(variable) for variable in variables if "NumbaEnv" in variable.name]
            self._final_module = llvm.parse_assembly("\n".join(pointers))
        super()._finalize_final_module()
