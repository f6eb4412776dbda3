"""Optimise each entry once, and not the functions inside it at every level of nesting.

Numba optimises every function with all that it calls, and makes machine code of it, even if it
is only ever inlined. Here an inner function stops at LLVM's intermediate form.
"""

from typing import Any

import numba

# Enough to vectorise sums. Full fastmath would delete the checks for NaN and infinity.
ARITHMETIC = {"fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy"}


def _link_only() -> dict[str, Any]:
    from numba.core import codegen, compiler

    class NoEngine:
        def set_env(self, name: str, environment: Any) -> None:
            """Only machine code has a place for an environment."""

    class Library(codegen.JITCodeLibrary):
        codegen = NoEngine()

        def _optimize_final_module(self) -> None:
            """Each function has been simplified alone. Vectorising waits for the entry."""

        def _finalize_final_module(self) -> None:
            self._finalized = True

        def get_pointer_to_function(self, name: str) -> int:
            return 0

    class Compiler(compiler.Compiler):
        def __init__(self, typing: Any, target: Any, _: Any, *others: Any) -> None:
            super().__init__(typing, target, Library(target.codegen(), "inner"), *others)

    return {"pipeline_class": Compiler}


# It only saves time, so it is left out for a Numba that it has not been tried with.
INNER = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True} | (
    _link_only() if numba.version_info.short == (0, 68) else {}
)

# Without reference counting nothing can be allocated, so parts carry their own scratch arrays.
INLINED = {**ARITHMETIC, **INNER, "_nrt": False, "forceinline": True}
