"""Which of a part's arrays hold what it has learned, and what a state file calls them."""

from collections.abc import Callable
from typing import Any

import numpy as np


def saved[Class: type](*same: str, **renamed: str) -> Callable[[Class], Class]:
    """Declare the fields that learning changes: arrays, or parts with declarations of their own.

    A name is part of the file format. To rename a field, write `name_in_the_file="field"`.
    Settings and scratch space are left out, since a fresh part has them.
    """

    def declare(cls: Any) -> Any:
        cls._saved = {name: name for name in same} | renamed
        if unknown := set(cls._saved.values()) - set(cls._fields):
            raise TypeError(f"{cls.__name__} has no field {', '.join(sorted(unknown))}")
        return cls

    return declare


def saved_arrays(part: Any, stacked: bool = False) -> dict[str, Any]:
    """The declared arrays themselves, not copies, by their paths in a state file."""
    found: dict[str, Any] = {}
    for name, field in getattr(part, "_saved", {}).items():
        value = getattr(part, field)
        if isinstance(value, tuple):
            found |= {f"{name}/{path}": each for path, each in saved_arrays(value, stacked).items()}
        elif np.ndim(value) > stacked:
            found[name] = value
        else:
            raise TypeError(f"{type(part).__name__}.{field} is a number, so it cannot be learned")
    return found
