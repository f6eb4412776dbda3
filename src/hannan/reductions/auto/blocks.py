"""A pool that learns from blocks of its series side by side, and then adds up what they taught.

Each of m blocks has a copy of the pool, in which a row counts m times, and the copies are averaged.
While the steps are small, that is the sum of the rows' steps. When they are large, as in a first
round, a plain sum would overshoot m times, and the average cannot.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import copied, inline
from hannan.reductions.auto.state import ENDED, ROWS, ROWS_BEFORE, AutoPool


@inline
def announce(pool: AutoPool, row: Floats, cache: Floats) -> None:
    """Count a row, and make room for its experts and categories, so that the blocks agree."""
    cells = pool.correction.cells
    pool.model.begin_feedback()
    pool.model.ensemble.place_experts(row)
    cells.enrol(cache[len(cache) - len(cells.moments) :])


def for_block(pool: AutoPool, blocks: int) -> AutoPool:
    """A copy to learn in, once a round's rows have been announced. Both are stacks of one."""
    pool = copied(pool)
    pool.model.blocks[0], clock = blocks, pool.model.clock[0]
    clock[ROWS], clock[ROWS_BEFORE] = 0.0, max(clock[ROWS], clock[ROWS_BEFORE])
    for rule in _rules(pool):  # with a share of the past, new regrets count for more
        rule.regret[:] /= blocks
        rule.squares[:] /= blocks
        rule.boldness[:] *= math.sqrt(blocks)
    return pool


def merge_copies(pool: AutoPool, copies: Sequence[AutoPool]) -> None:
    for array, *theirs in zip(*map(_estimates, [pool, *copies]), strict=True):
        array[:] = np.mean(theirs, axis=0)
    for rule, *rules in zip(*map(_rules, [pool, *copies]), strict=True):
        seen = sum(each.seen for each in rules)
        rule.regret[:] = sum(each.regret for each in rules)
        rule.squares[:] = sum(each.squares for each in rules)
        rule.handicap[:] = sum(each.handicap for each in rules) / np.maximum(seen, 1)
        rule.seen[:] = seen > 0


def end_feedback(pool: AutoPool, copies: Sequence[AutoPool]) -> None:
    """All that forecasts change in a pool, if these copies made them."""
    pool.model.clock[0, ENDED] = max(each.model.clock[0, ENDED] for each in copies)


def _estimates(pool: AutoPool) -> Iterator[Floats]:
    ridges, shared = pool.model.ensemble.ridges, pool.correction
    yield from (pool.rows, ridges.coefficients, ridges.covariance)
    yield from (shared.ridge.coefficients, shared.ridge.variances)
    yield from (shared.offsets.sums, shared.offsets.precisions)


def _rules(pool: AutoPool) -> list[Any]:
    """The states of `mlewa`."""
    ensemble = pool.model.ensemble
    mixtures = ensemble.mixtures, ensemble.combiner, pool.correction.combiner
    return [mixture.rule for mixture in mixtures]
