"""Learners and cached predictions as format 1 saved them, brought to today's names and layout."""

import math
import re
from collections.abc import Iterator

import numpy as np

from hannan.arrays import LARGEST, Floats
from hannan.learners.kalman import kalman
from hannan.reductions.auto.correction import CONTEXT_AT, ID_SIGNALS_AT, SIGNALS_AT, UNIT
from hannan.reductions.auto.recipe import LONG, PRIOR_VARIANCE, Auto
from hannan.reductions.auto.state import ROUNDS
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
_MEDIANS, _SIGNALS, _ENSEMBLES, _PER_ENSEMBLE = 8, 10, 14, 8
# Which of an ensemble's mixtures, and of all its members, are still there.
_MIXTURES = {"auto": [2], "convex": [0, 2]}
_MEMBERS = {"auto": [0, 1, 4, 5, 6], "convex": [0, 1, 2, 4]}


def upgrade_models(rule: str, arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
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
    return dict(_upgraded_default(rule, upgraded)) if rule in _MEMBERS else upgraded


def _upgraded_default(rule: str, arrays: dict[str, np.ndarray]) -> Iterator[tuple[str, np.ndarray]]:
    """What it leaves out is new, and starts afresh."""
    rounds = next(
        array for path, array in arrays.items() if path.endswith("top/mixture/rule/rounds")
    )
    for path, array in arrays.items():
        path = re.sub(r"(^pools|/pool)/(?=ensemble|clock)", r"\1/model/", path)
        own, _, name = path.partition("/model/corrector/")
        if name in ("coefficients", "covariance"):
            yield f"{own}/correction/ridges/{name}", _as_second_ridge(name, array)
        elif "/mixtures/rule/" in path and not path.endswith("level"):
            yield path, array.take(_MIXTURES[rule], axis=-2)
        elif "/combiner/rule/" in path and not path.endswith("level"):
            yield path, array.take(_MEMBERS[rule], axis=-1)
        elif path.endswith("top/mixture/rule/lead"):
            yield path, _leads(array, arrays[path.replace("lead", "rate")])
        elif path.endswith("top/mixture/rule/seen"):
            yield path, array[..., [0, 0, 0]]
        elif path.endswith("model/clock"):  # which did not count its rounds
            yield path, np.insert(array, ROUNDS, 0.0, axis=-1)
        else:
            yield path.replace("/signals/", "/correction/signals/"), array
        if path.endswith("guard/latest"):
            yield path.replace("latest", "streak"), rounds * np.array([0.0, 0.0, 1.0])
        if path.endswith(("pools/model/clock", "pool/model/clock")):
            rows = math.inf if rounds.any() else 0.0  # it had no warm-up, so it is past it
            yield path.replace("model/clock", "rows"), np.full_like(array[..., :1], rows)


def _leads(leads: Floats, rate: Floats) -> Floats:
    """The mean keeps its lead over the others together. The median, which is new, starts last."""
    others, scale = leads[..., 1:], np.maximum(rate, 1e-300)
    best = others.max(axis=-1, keepdims=True)
    together = best + np.log(np.exp(scale * (others - best)).mean(axis=-1, keepdims=True)) / scale
    mean = leads[..., :1]
    return np.concatenate([mean, np.minimum(mean, together), together], axis=-1)


def _as_second_ridge(name: str, array: Floats) -> Floats:
    """The one corrector is now the ridge that forgets, and has two more signals."""
    fresh = getattr(kalman(UNIT - SIGNALS_AT, LONG, PRIOR_VARIANCE), name)
    series, old = array.shape[: -fresh.ndim], map(slice, array.shape[-fresh.ndim :])
    both = np.tile(fresh, (*series, 2, *[1] * fresh.ndim))
    np.moveaxis(both, len(series), 0)[1][..., *old] = array
    return both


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
    if rule not in _MEMBERS:
        return caches
    members, rows = _MEMBERS[rule], len(caches)
    top = np.column_stack([caches[:, 0], caches[:, _ENSEMBLES + 1], caches[:, 1]])
    weights = np.tile(Auto().member_prior(pooled), (rows, 1))
    medians, kept = caches[:, _MEDIANS:_SIGNALS], []
    for first in range(_ENSEMBLES, _ENSEMBLES + (1 + pooled) * _PER_ENSEMBLE, _PER_ENSEMBLE):
        kept += [first + member for member in (*members, members[-1] + 1)]
    correction = np.zeros((rows, CONTEXT_AT))
    correction[:, :SIGNALS_AT] = caches[:, [1]]  # as if it had changed nothing
    correction[:, SIGNALS_AT:ID_SIGNALS_AT] = caches[:, _SIGNALS:_ENSEMBLES]
    return np.hstack([top, weights, medians, np.zeros((rows, 1)), caches[:, kept], correction])
