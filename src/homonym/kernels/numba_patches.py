"""Work that Numba need not do for our kernels.

These patches reach into Numba, so they are on only for versions that the tests have passed with. Without them,
compiling and starting are slower, and nothing else changes.
"""

import copy
import functools
from collections.abc import Callable
from typing import Any

import numba

PATCHED = numba.__version__.startswith("0.68.") and not numba.config.DISABLE_JIT
_PYTHON_WRAPPER = "_ZN7cpython"


@functools.cache
def sparing_options(is_helper: bool) -> dict[str, Any]:
    """Numba has LLVM optimise each function three times, to prune reference counts, and ours have none."""
    if not PATCHED:
        return {}
    from numba.core.codegen import JITCodeLibrary
    from numba.core.compiler import Compiler

    class OfKernel(JITCodeLibrary):  # type: ignore[misc]
        def _optimize_functions(self, module: Any) -> None:
            module.data_layout = self._codegen._data_layout
            for function in module.functions:
                if function.name.startswith(_PYTHON_WRAPPER):  # it only unpacks the arguments
                    function.add_function_attribute("noinline")
                    function.add_function_attribute("optnone")

        def _optimize_final_module(self) -> None:
            passes, builder = self._codegen._module_pass_manager()
            passes.run(self._final_module, builder)

    class OfHelper(OfKernel):
        """Each caller inlines a helper, so by itself it needs neither optimising nor machine code."""

        def _optimize_final_module(self) -> None:
            self._shared_module = self._final_module.clone()
            for module, linkage in (self._shared_module, "linkonce_odr"), (self._final_module, "available_externally"):
                for function in module.functions:
                    if not function.is_declaration and function.linkage.name in ("external", "linkonce_odr"):
                        function.linkage = linkage

    class Sparing(Compiler):  # type: ignore[misc]
        def compile_extra(self, function: Callable[..., Any]) -> Any:
            library = OfHelper if is_helper else OfKernel
            self.state.library = library(self.state.targetctx.codegen(), function.__qualname__)
            if not is_helper:
                self.state.library.enable_object_caching()
            return super().compile_extra(function)

    return {"pipeline_class": Sparing}


def patch(dispatcher: Any) -> Any:
    if PATCHED:
        resolve, load = dispatcher.get_call_template, dispatcher._cache.load_overload
        # Or a callee is compiled again for each constant that it is passed.
        dispatcher.get_call_template = lambda kinds, named: resolve(tuple(map(numba.types.unliteral, kinds)), named)
        dispatcher._cache.load_overload = lambda signature, context: load(signature, _for_loading(context))
    return dispatcher


def _for_loading(context: Any) -> Any:
    """A cached kernel needs only the runtime. Refreshing imports all that Numba can compile, for 0.4 seconds."""
    from numba.core.runtime import rtsys

    rtsys.initialize(context)
    context = copy.copy(context)
    context.refresh = lambda: None
    return context
