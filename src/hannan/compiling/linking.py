"""Optimise each entry once, and not the functions inside it at every level of nesting.

Numba optimises every function with all that it calls, twice, and makes machine code of it, even
if it is only ever inlined. Here an inner function stops at LLVM's intermediate form.
"""

from typing import Any

import numba

# Enough to vectorise sums. Full fastmath would delete the checks for NaN and infinity.
ARITHMETIC = {"fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy"}

OUTER: dict[str, Any] = {"nogil": True, "no_cfunc_wrapper": True}
INNER: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}

# This only saves time, so it is left out for a Numba that it has not been tried with.
if numba.version_info.short == (0, 68):
    from numba.core import codegen, compiler

    class _OuterLibrary(codegen.JITCodeLibrary):
        def _optimize_final_module(self) -> None:
            """Without Numba's cheap first pass, after which LLVM makes a slower loop."""
            passes, builder = self._codegen._module_pass_manager()
            passes.run(self._final_module, builder)

    class _NoEngine:
        def set_env(self, name: str, environment: Any) -> None:
            """Only machine code has a place for an environment."""

    class _InnerLibrary(codegen.JITCodeLibrary):
        codegen = _NoEngine()

        def _optimize_final_module(self) -> None:
            """Each function has been simplified alone. The rest waits for the entry."""

        def _finalize_final_module(self) -> None:
            self._finalized = True

        def get_pointer_to_function(self, name: str) -> int:
            return 0

    def _compiler_with(kind: Any) -> type:
        class Compiler(compiler.Compiler):
            def __init__(self, typing: Any, target: Any, _: Any, *others: Any) -> None:
                library = kind(target.codegen(), "hannan")
                library.enable_object_caching()
                super().__init__(typing, target, library, *others)

        return Compiler

    OUTER["pipeline_class"] = _compiler_with(_OuterLibrary)
    INNER["pipeline_class"] = _compiler_with(_InnerLibrary)

# Without reference counting nothing can be allocated, so parts carry their own scratch arrays.
INLINED = {**ARITHMETIC, **INNER, "_nrt": False, "forceinline": True}
KERNEL = {**ARITHMETIC, **OUTER, "_nrt": False, "no_cpython_wrapper": True}
