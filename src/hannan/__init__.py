"""Online learning with regret you can check."""

import gc
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hannan.api.public import *  # noqa: F403


_CALLS = "allocate", "audit", "combine", "compare", "learn"  # each has its own module


# Everything loads on first use, so that `hannan --help` does not wait for Numba.
def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("hannan")
    if name in _CALLS:
        globals()[name] = getattr(_load(name), name)
    elif name == "__all__" or not name.startswith("_"):
        api = _load("public")
        globals().update({public: getattr(api, public) for public in ["__all__", *api.__all__]})
    if name not in globals():
        raise AttributeError(f"module 'hannan' has no attribute {name!r}")
    return globals()[name]


def _load(module: str) -> Any:
    """Imports make no garbage, and looking for it would take a tenth of their time."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        return import_module(f"hannan.api.{module}")
    finally:
        if was_collecting:
            gc.enable()


def __dir__() -> list[str]:
    return list(__getattr__("__all__"))
