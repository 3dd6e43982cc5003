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


@functools.cache
def helper_options() -> dict[str, Any]:
    """Each caller optimises a helper after inlining it, so the helper itself need not be optimised."""
    if not PATCHED:
        return {}
    from numba.core.codegen import JITCodeLibrary
    from numba.core.compiler import Compiler

    class Unoptimised(JITCodeLibrary):  # type: ignore[misc]
        def _optimize_final_module(self) -> None:
            pass

    class HelperCompiler(Compiler):  # type: ignore[misc]
        def compile_extra(self, function: Callable[..., Any]) -> Any:
            self.state.library = Unoptimised(self.state.targetctx.codegen(), function.__qualname__)
            return super().compile_extra(function)

    return {"pipeline_class": HelperCompiler}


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
