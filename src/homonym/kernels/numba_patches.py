"""Work that Numba need not do for our kernels.

These shortcuts reach into Numba. If a method that one replaces is renamed there, compiling or starting is only slower.
"""

import copy
from collections.abc import Callable
from typing import Any

from numba.core import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.runtime import rtsys


class _Unoptimised(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        """Each caller optimises a helper after inlining it."""


class HelperCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _Unoptimised(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


def take_shortcuts(dispatcher: Any) -> Any:
    if resolve := getattr(dispatcher, "get_call_template", None):
        # Or a callee is compiled again for each constant that it is passed.
        dispatcher.get_call_template = lambda kinds, named: resolve(tuple(map(types.misc.unliteral, kinds)), named)
    if load := getattr(getattr(dispatcher, "_cache", None), "load_overload", None):
        dispatcher._cache.load_overload = lambda signature, context: load(signature, _for_loading(context))
    return dispatcher


def _for_loading(context: Any) -> Any:
    """A cached kernel needs only the runtime. Refreshing imports all that Numba can compile, for 0.4 seconds."""
    rtsys.initialize(context)
    context = copy.copy(context)
    context.refresh = lambda: None
    return context
