"""Learners and cached predictions as format 1 saved them, brought to today's names and layout."""

import numpy as np

from hannan.arrays import LARGEST, Floats
from hannan.reductions.following import RECIPES, STEADY

_RENAMED = {
    "voice": "model",
    "council": "ensemble",
    "chair": "combiner",
    "referee": "top",
    "lessons": "rows_learned",
}

# The default's cache had fixed places: 8 for the top-level combiner, 2 medians and 4 signals, and
# then 8 for each ensemble. What they had room for, and did not use, is dropped.
_MEDIANS, _ENSEMBLES, _PER_ENSEMBLE = 8, 14, 8
_TOP_MEMBERS = {("auto", False): 3, ("auto", True): 4, ("convex", False): 2, ("convex", True): 2}
_ENSEMBLE_MEMBERS = {"auto": 7, "convex": 5}


def upgrade_models(arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Format 1 saved every array by its field's name, so scratch space and settings remain."""
    upgraded = {
        "/".join(_RENAMED.get(name, name) for name in path.split("/")): array
        for path, array in arrays.items()
    }
    for path in (path for path in arrays if path.endswith("diagonal/early")):
        model, series = path.removesuffix("diagonal/early"), arrays[path].shape[:-2]
        upgraded[f"{model}diagonal/surprises"] = np.zeros_like(arrays[path])
        upgraded[f"{model}labels/past"] = np.zeros((*series, 2))
        # The labels' range was not kept, so it cannot limit the forecasts.
        upgraded[f"{model}labels/ends"] = np.zeros((*series, 2)) + np.array([-LARGEST, LARGEST])
        upgraded = _as_steady_member(upgraded, model, series)
    return upgraded


def _as_steady_member(
    arrays: dict[str, np.ndarray], model: str, series: tuple[int, ...]
) -> dict[str, np.ndarray]:
    """The default for labels is now one member of it. The others have their weight to earn."""
    moved = {
        f"{model}steady/{path.removeprefix(model)}" if path.startswith(model) else path: array
        for path, array in arrays.items()
    }
    shares = np.zeros((*series, len(RECIPES["auto"].prior)))
    shares[..., STEADY] = 1.0
    totals = np.zeros((*series, 4))
    totals[..., 0] = arrays[f"{model}totals"][..., 0]  # the rounds
    return moved | {f"{model}top/shares": shares, f"{model}top/totals": totals}


def label_caches(rule: str, rows: int, outputs: int) -> Floats:
    """What the members said of the waiting rows was not kept, which a cache of zeros says."""
    return np.zeros((rows, RECIPES["auto"].cache_size(outputs) if rule == "linear auto" else 0))


def upgrade_caches(rule: str, pooled: bool, caches: Floats) -> Floats:
    """`caches` has a row for each row that waits for its outcome."""
    if rule not in _ENSEMBLE_MEMBERS:
        return caches
    kept = [*range(2 * _TOP_MEMBERS[rule, pooled]), *range(_MEDIANS, _ENSEMBLES)]
    for first in range(_ENSEMBLES, _ENSEMBLES + (1 + pooled) * _PER_ENSEMBLE, _PER_ENSEMBLE):
        kept += range(first, first + _ENSEMBLE_MEMBERS[rule] + 1)
    return caches.take(kept, axis=-1)
