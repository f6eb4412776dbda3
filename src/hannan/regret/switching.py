"""The best sequence of experts with a limited number of switches, by dynamic programming."""

import math
from typing import NamedTuple

import numpy as np

from hannan.arrays import Floats, Ints, read_only
from hannan.compiling import entry, inline, larger
from hannan.errors import InputError

MOST_ROUNDS_TIMES_SWITCHES = 300_000_000


class Path(NamedTuple):
    loss: float
    starts: Ints  # the first round of each stretch, from 0
    experts: Ints


def best_path(losses: Floats, switches: int) -> Path:
    """The best path through losses of shape (rounds, experts), in O(rounds * experts * switches).

    >>> best_path(np.array([[0.0, 1], [0, 1], [1, 0]]), switches=5)
    Path(loss=0.0, starts=array([0, 2]), experts=array([0, 1]))
    """
    rounds, levels = len(losses), _levels(len(losses), switches)
    losses, history = read_only(np.ascontiguousarray(losses)), np.zeros((rounds + 1, levels))
    ending = np.empty((levels, losses.shape[1]))
    _sweep(losses, np.array([0, rounds]), np.arange(0), ending, history, np.empty(1))
    starts, experts = np.empty((2, levels), dtype=np.int64)
    first = _trace_back(losses, history, ending[0], starts, experts)
    changes = np.append(True, np.diff(experts[first:]) != 0)
    return Path(float(history[-1, -1]), starts[first:][changes], experts[first:][changes])


def least_losses(losses: Floats, bounds: Ints, switches: int, order: Ints | None = None) -> Floats:
    """Each series' best total. `order`, if given, lists the rows of `losses` to take instead."""
    levels, totals = _levels(np.diff(bounds).max(initial=0), switches), np.empty(len(bounds) - 1)
    order = np.arange(0) if order is None else order
    ending = np.empty((levels, losses.shape[1]))
    _sweep(read_only(losses), bounds, order, ending, np.empty((1, levels)), totals)
    return totals


def _levels(rounds: int, switches: int) -> int:
    levels = min(switches, max(rounds - 1, 0)) + 1
    if rounds * levels > MOST_ROUNDS_TIMES_SWITCHES:
        most = MOST_ROUNDS_TIMES_SWITCHES // rounds - 1
        raise InputError(f"over {rounds:,} rounds the limit is {most:,} switches")
    return int(levels)


# A call with an order is one of the shuffle test's many.
@entry(work=lambda losses, ending, order: losses.size * len(ending) * (200 if len(order) else 1))
def _sweep(
    losses: Floats, bounds: Ints, order: Ints, ending: Floats, history: Floats, totals: Floats
) -> None:
    """history[t, m] becomes the least loss of t rounds with m switches; one row keeps the last."""
    for s in range(len(totals)):
        for m in range(len(ending)):
            history[0, m] = 0.0
            for k in range(ending.shape[1]):
                ending[m, k] = 0.0
        now = 0
        for t in range(bounds[s], bounds[s + 1]):
            before, now = now, min(now + 1, len(history) - 1)
            _extend(losses[order[t] if len(order) else t], ending, history[before], history[now])
        totals[s] = history[now, len(ending) - 1]


@inline
def _extend(row: Floats, ending: Floats, before: Floats, after: Floats) -> None:
    """Add a round. ending[m, k] is the least loss with m switches that ends on expert k."""
    for m in range(len(ending) - 1, -1, -1):
        switched, gain = before[m - 1] if m > 0 else math.inf, -math.inf
        paths = ending[m]
        for k in range(len(row)):
            paths[k] = row[k] - larger(-paths[k], -switched)
            gain = larger(gain, -paths[k])
        after[m] = -gain


@entry
def _trace_back(losses: Floats, history: Floats, sums: Floats, starts: Ints, experts: Ints) -> int:
    """Fill in the stretches from the last backwards, and return the index of the first."""
    stop, level, place = len(losses), history.shape[1] - 1, len(starts)
    while stop > 0:
        while level > 0 and history[stop, level - 1] <= history[stop, level]:
            level -= 1  # switch only where it pays
        for k in range(len(sums)):
            sums[k] = 0.0
        least, place = math.inf, place - 1
        for start in range(stop - 1, -1, -1):
            earlier = history[start, level - 1] if level > 0 else (math.inf if start else 0.0)
            for k in range(len(sums)):
                sums[k] += losses[start, k]
                if earlier + sums[k] <= least:
                    least, starts[place], experts[place] = earlier + sums[k], start, k
        stop, level = starts[place], level - 1
    return place
