"""On an unbounded set, whether the point that a search stopped at is really the best."""

import math

import numpy as np

from hannan.arrays import Floats, Ints
from hannan.learners.claims import underflow
from hannan.losses.sequence import Losses
from hannan.regret.points.totals import Points, totals
from hannan.sets.base import ConvexSet

_RADII = 1e-5, 1e-2, 1.0  # beside the point's size; the nearest that serves gives the least gap
_LEVEL = 1e-12  # a blend of slopes of length 1 that is this short is 0 but for rounding
_MOST_DIMENSIONS = 1000
_HALVINGS = 40


def with_sound_gaps(losses: Losses, domain: ConvexSet, bounds: Ints, found: Points) -> Points:
    """The same points, with a finite gap only where the loss was seen to stop falling."""
    if not np.isfinite(found.loss).all() or np.abs(found.points).max() > 1e100:  # it ran away
        return found
    gap = found.gap
    with np.errstate(all="ignore"):  # the probes may be far out
        for radius in _RADII:
            if np.isinf(gap).any() and domain.dimension <= _MOST_DIMENSIONS:
                floors = _floors(losses, domain, bounds, found.points, radius)
                gap = np.minimum(gap, np.maximum(found.loss - floors, 0))
        fading = _fades_out(losses, domain, bounds, found.points)
    return found._replace(gap=np.where(fading, math.inf, gap))


def _at(losses: Losses, bounds: Ints, points: Floats) -> tuple[Floats, Floats]:
    """Each segment's loss and slope at its own point."""
    values, slopes = losses.at(points.repeat(np.diff(bounds), axis=0))
    return totals(values, bounds), totals(slopes, bounds)


def _floors(losses: Losses, domain: ConvexSet, bounds: Ints, best: Floats, radius: float) -> Floats:
    """A number below each segment's loss on all the set, from the tangents around its point."""
    reach = radius * (1 + np.linalg.norm(best, axis=1, keepdims=True))
    tangents, walls = [], []  # each is a plane: its slope, and its height at the best point
    for axis in *np.eye(domain.dimension), *-np.eye(domain.dimension):
        aims = best + reach * axis
        probes = np.array([domain.project(aim) for aim in aims])
        values, slopes = _at(losses, bounds, probes)
        tangents.append(np.column_stack([slopes, values + np.vecdot(slopes, best - probes)]))
        walls.append(np.column_stack([aims - probes, np.vecdot(aims - probes, best - probes)]))
    by_segment = zip(np.stack(tangents, axis=1), np.stack(walls, axis=1), strict=True)
    return np.array([_level_blend(*planes) for planes in by_segment])


def _level_blend(tangents: Floats, walls: Floats) -> float:
    """The height of a blend of tangents that has no slope, or -inf if there is none.

    Tangents lie below the loss, and walls below 0 on the set, so any walls may be added.
    """
    from scipy.optimize import nnls

    planes = np.vstack([tangents, walls])
    is_tangent, sizes = np.arange(len(planes)) < len(tangents), np.abs(planes[:, :-1]).max(axis=1)
    usable = np.isfinite(planes).all(axis=1) & (is_tangent | (sizes > 0))
    if not (usable & is_tangent).any():
        return -math.inf
    planes, is_tangent, sizes = planes[usable], is_tangent[usable], sizes[usable]
    sizes[sizes == 0] = 1
    system = np.vstack([planes[:, :-1].T / sizes, is_tangent])
    shares, miss = nnls(system, np.eye(len(system))[-1], maxiter=30 * len(planes))
    if miss > _LEVEL:
        return -math.inf
    shares *= sizes.min() / sizes
    return float(shares @ planes[:, -1] / shares[is_tangent].sum())


def _fades_out(losses: Losses, domain: ConvexSet, bounds: Ints, best: Floats) -> Floats:
    """Whether the slope at each point is 0 only because it became too small for a float.

    Separable logistic loss falls for ever, and hinge loss does not. To tell them apart, look for
    the last slope that is not 0 on the way from the set's centre.
    """
    sloping, level = np.tile(domain.centre, (len(best), 1)), best
    last = _at(losses, bounds, best)[1]
    if (flat := ~last.any(axis=1, keepdims=True)).any():
        for _ in range(_HALVINGS):
            middle = (sloping + level) / 2
            slopes = _at(losses, bounds, middle)[1]
            slants = slopes.any(axis=1, keepdims=True)
            sloping, level = np.where(slants, middle, sloping), np.where(slants, level, middle)
            last = np.where(slants & flat, slopes, last)
    return np.array([bool(underflow(slope)) for slope in last])
