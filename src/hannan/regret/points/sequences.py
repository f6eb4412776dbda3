"""The best sequence of points that switches only so many times."""

import copy
import math
from itertools import product

import numpy as np

from hannan.arrays import Floats, Ints
from hannan.errors import require_count
from hannan.losses.sequence import LinearLosses, Losses
from hannan.regret.points.generic import cost_of_round
from hannan.regret.points.segments import best_points
from hannan.regret.points.totals import Points, totals
from hannan.regret.switching import best_path
from hannan.sets.balls import L1Ball
from hannan.sets.base import ConvexSet
from hannan.sets.box import Box
from hannan.sets.simplex import Simplex

_LARGEST_TABLE = 4e7  # rounds times candidates
_TABLE_SECONDS = 1.0
_MOST_BLOCKS = 1024
_MOST_REFITS = 10


def best_switching(
    losses: Losses, domain: ConvexSet, switches: int, hint: Floats | None = None
) -> tuple[Ints, Points, float]:
    """The segments' bounds, their points, and how far at most the total is above the least.

    >>> losses = LinearLosses([[0, 1], [0, 1], [1, 0], [0, 0.5]])
    >>> bounds, found, gap = best_switching(losses, Simplex(2), switches=1)
    >>> bounds, found.loss, gap
    (array([0, 2, 4]), array([0. , 0.5]), 0.0)
    """
    require_count("the number of switches", switches, least=0)
    rounds = len(losses)

    def solve(bounds: Ints) -> tuple[Ints, Points]:
        return bounds, best_points(losses, domain, bounds, hint)

    def blocks(count: int) -> tuple[Ints, Points]:
        return solve(np.arange(count + 1) * rounds // count)

    def follow(table: Floats) -> tuple[Ints, Points]:
        return solve(np.append(best_path(table, switches).starts, rounds))

    if switches == 0 or switches >= rounds - 1:
        bounds, found = blocks(min(switches + 1, rounds))
        return bounds, found, float(found.gap.sum())
    if (table := _losses_of_vertices(losses, domain)) is not None:
        return *follow(table), 0.0

    room = min(_LARGEST_TABLE, _TABLE_SECONDS / cost_of_round(losses, domain)) / rounds
    if rounds**2 <= min(room / 20, 4 * _MOST_BLOCKS):
        # The best sequence's own segments are among these, so only their gaps can mislead.
        every = _solve_every_segment(losses, domain, hint)
        table, answers = _table(losses, every.points), [blocks(1)]
        floor = best_path(table, switches).loss - (switches + 1) * float(every.gap.max())
        floor = -math.inf if np.isinf(every.loss).any() else floor
    else:
        finest = int(min(max(min(room / 2, _MOST_BLOCKS), 4), rounds))
        counts = {1, switches + 1, finest, max(finest // 4, 1), max(finest // 16, 1)}
        scales = [blocks(count) for count in sorted(counts)]
        answers = [scale for scale in scales if len(scale[1].loss) <= switches + 1]
        table = _table(losses, np.vstack([f.points for _, f in scales if len(f.loss) <= finest]))
        each_round = _floors(blocks(rounds)[1])
        floor = max(_floor(*scale, each_round, switches) for scale in scales)

    # Alternate between the best segments for the points and the best points for the segments.
    last = math.inf
    for _ in range(_MOST_REFITS):
        answers.append(follow(table))
        if not _total(answers[-1]) < last:
            break
        last, table = _total(answers[-1]), _table(losses, answers[-1][1].points)
    best = min(answers, key=_total)
    return *best, 0.0 if _total(best) <= floor else _total(best) - floor


def _total(answer: tuple[Ints, Points]) -> float:
    return sum(answer[1].loss.tolist())


def _table(losses: Losses, candidates: Floats) -> Floats:
    """Each round's loss at each candidate."""
    table = np.column_stack([losses.at(point)[0] for point in np.unique(candidates, axis=0)])
    table[np.isnan(table)] = math.inf
    return table


def _losses_of_vertices(losses: Losses, domain: ConvexSet) -> Floats | None:
    """A linear loss is least at a vertex, so where these are few they are the only candidates."""
    if isinstance(losses, LinearLosses):
        match domain:
            case Simplex():
                return losses.rows
            case L1Ball():
                return domain.radius * np.hstack([losses.rows, -losses.rows])
            case Box() if math.isfinite(domain.diameter):
                if domain.dimension <= min(12, math.log2(_LARGEST_TABLE / len(losses))):
                    corners = product(*zip(domain.lower, domain.upper, strict=True))
                    return losses.rows @ np.array(list(corners)).T
    return None


def _solve_every_segment(losses: Losses, domain: ConvexSet, hint: Floats | None) -> Points:
    starts, ends = np.triu_indices(len(losses) + 1, k=1)
    rounds = np.concatenate(list(map(np.arange, starts, ends, strict=True)))
    end_to_end = copy.copy(losses)
    end_to_end.rows = losses.rows[rounds]
    bounds = np.append(0, np.cumsum(ends - starts))
    return best_points(end_to_end, domain, bounds, None if hint is None else hint[rounds])


def _floors(found: Points) -> Floats:
    unknown = np.full(len(found.loss), -math.inf)
    return np.subtract(found.loss, found.gap, out=unknown, where=np.isfinite(found.loss))


def _floor(bounds: Ints, found: Points, each_round: Floats, switches: int) -> float:
    """A block with no switch inside loses as a fixed point does, and few blocks can have one."""
    if np.isinf(each_round).any():
        return -math.inf
    free = totals(each_round, bounds)
    prices_of_staying = np.sort(np.maximum(_floors(found) - free, 0))
    return float(free.sum() + prices_of_staying[:-switches].sum())
