"""Any convex losses on any set, with a bounded effort."""

import math

import numpy as np
from numba.extending import is_jitted

from hannan.arrays import Floats, Ints, read_only
from hannan.compiling import Callbacks, copy, routine
from hannan.losses.families import DensityLosses, ExponentialFamily
from hannan.losses.own import ConvexLosses
from hannan.losses.sequence import Evaluator, Losses
from hannan.regret.points.descent import descend
from hannan.regret.points.levels import cut_down
from hannan.regret.points.search import Search, is_settled, visit
from hannan.regret.points.totals import Points, totals
from hannan.sets.base import CompiledSet, ConvexSet, Projector

# Effort is planned from rough costs in seconds, not by the clock, so that results repeat.
_BUDGET = 3.0
_PYTHON_CALL = 8e-6
_FEWEST_VISITS, _MOST_VISITS = 100, 5000


def cost_of_round(losses: Losses, domain: ConvexSet) -> float:
    """Roughly the seconds that it takes to evaluate one loss."""
    kind = losses.family if isinstance(losses, DensityLosses) else losses
    own = kind.function if isinstance(kind, ConvexLosses | ExponentialFamily) else None
    interpreted = own is not None and not is_jitted(own)
    return _PYTHON_CALL if interpreted else 1e-9 * (domain.dimension + 20)


def search_each(losses: Losses, domain: ConvexSet, bounds: Ints, hint: Floats | None) -> Points:
    """Descend in every segment, then spend what is left on those that are still unsettled."""
    lengths, size = np.diff(bounds), domain.dimension
    projecting = 0 if isinstance(domain, CompiledSet) else 3 * _PYTHON_CALL
    costs = lengths * cost_of_round(losses, domain) + projecting
    diameter = float(domain.diameter)
    if math.isinf(diameter) and not isinstance(domain, CompiledSet):
        limits = _walls(domain)[:, -2].reshape(2, -1)
        diameter = math.hypot(*limits.sum(axis=0)[:size])  # of the box around the set

    starts = np.empty((len(lengths), 0, size))
    if hint is not None:
        starts = np.stack([totals(hint, bounds) / lengths[:, None], hint[bounds[1:] - 1]], axis=1)
    points = np.tile(domain.centre, (len(lengths), 1))
    loss, bound = np.full(len(lengths), math.inf), np.full(len(lengths), -math.inf)

    def run(chosen: Ints, visits: float, walls: Floats | None) -> None:
        with Callbacks().active():
            problem = losses.evaluator(), domain.projector(), diameter, read_only(losses.rows)
            state = points, loss, bound
            _search_each(*problem, read_only(bounds), starts, state, chosen, int(visits), walls)

    visits = _affordable(costs.sum())
    # A step of the level method costs the cube of the dimension, and descent takes over its share.
    solving = 3e-9 * (size + 10) ** 3
    run(np.arange(len(lengths)), max(visits / 10, visits - _BUDGET / solving, 30), None)
    unsettled = np.flatnonzero(np.isfinite(loss) & ~is_settled(loss, bound))
    if len(unsettled):
        visits = min(_affordable(costs[unsettled].sum()), _BUDGET / solving / len(unsettled))
        if visits > size:  # fewer tangents enclose nothing
            walls = _walls(domain)
            run(unsettled, visits, walls[np.isfinite(walls[:, -2])])
    return Points(loss, np.maximum(loss - bound, 0), points)


def _affordable(cost_of_visit: float) -> float:
    return min(max(_BUDGET / cost_of_visit, _FEWEST_VISITS), _MOST_VISITS)


def _walls(domain: ConvexSet) -> Floats:
    """The cuts that limit each coordinate and their sum, which is all of a box or a simplex."""
    axes = np.vstack([np.eye(domain.dimension), np.ones(domain.dimension)])
    walls = []
    for normal in (*axes, *-axes):
        farthest = domain.lowest(-normal)
        limit = math.inf if farthest is None else normal @ farthest
        # Without slack, rounding could leave nothing between opposite walls.
        walls.append([*normal, -limit - 1e-14 * abs(limit), 0])
    return np.array(walls)


@routine(work=lambda rows, starts, visits: visits * (rows.size + starts.shape[2] ** 2))
def _search_each(
    evaluator: Evaluator,
    projector: Projector,
    diameter: float,
    rows: Floats,
    bounds: Ints,
    starts: Floats,
    state: tuple[Floats, Floats, Floats],
    chosen: Ints,
    visits: int,
    walls: Floats | None,
) -> None:
    """Numba drops the branch that `walls` rules out, so only the method in use is compiled."""
    points, loss, bound = state
    scratch = np.empty((8, points.shape[1]))
    for s in chosen:
        segment, known = rows[bounds[s] : bounds[s + 1]], (points[s], loss[s:], bound[s:])
        search = Search(evaluator, projector, diameter, segment, *known, scratch[6], scratch[7])
        loss[s] = math.inf
        copy(scratch[0], points[s])
        visit(search, scratch[0], scratch[1])
        for k in range(starts.shape[1]):
            visit(search, starts[s, k], scratch[1])
        if loss[s] == math.inf:
            continue
        if walls is None:
            descend(search, visits, scratch)
        else:
            cut_down(search, visits, walls)
