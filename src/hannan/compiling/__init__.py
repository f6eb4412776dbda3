"""How plain Python becomes one compiled, cached loop.

A *part* is a NamedTuple of arrays, numbers and other parts. Compiled code calls the very methods
that Python sees. An *entry* is a function that Python calls; it runs uncompiled until compiling
pays, and is then compiled once for each composition of parts and kept on disk.
"""

from hannan.compiling.cache import cache_folder
from hannan.compiling.callbacks import Callback, Callbacks, callback, compile_callback
from hannan.compiling.maths import clear, copy, dot, exp, larger, prefetch
from hannan.compiling.parts import inline, part
from hannan.compiling.pinning import Pinned
from hannan.compiling.pricing import cells
from hannan.compiling.saving import saved, saved_arrays
from hannan.compiling.select import middle_two, runner_up
from hannan.compiling.tiers import entry, on_compile, routine, tier, unchecked
from hannan.compiling.trees import at, copied, copy_into, leaves, prefetch_at, section, stack

__all__ = [
    "Callback",
    "Callbacks",
    "Pinned",
    "at",
    "cache_folder",
    "callback",
    "cells",
    "clear",
    "compile_callback",
    "copied",
    "copy",
    "copy_into",
    "dot",
    "entry",
    "exp",
    "inline",
    "larger",
    "leaves",
    "middle_two",
    "on_compile",
    "part",
    "prefetch",
    "prefetch_at",
    "routine",
    "runner_up",
    "saved",
    "saved_arrays",
    "section",
    "stack",
    "tier",
    "unchecked",
]
