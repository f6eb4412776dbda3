"""Stretches of each series, in each of which a comparator may pick another linear model."""

import numpy as np

from hannan.arrays import Flags, Ints
from hannan.regret.audit import Questions

_ROWS_TO_A_COEFFICIENT = 30  # with fewer, a fit in hindsight gains more from noise than from drift


def segment_numbers(
    series: Ints, rounds: Ints, scored: Flags, width: int, asked: Questions
) -> Ints:
    """Each step's segment, counted over all series. Rounds count from 1 in each.

    Unless segments were asked for, a series is cut into equal parts, one more than the switches.
    """
    if asked.segments:
        within = np.searchsorted(asked.segments, rounds, side="right")
    else:
        counts = np.bincount(series, scored).astype(np.int64)
        parts = (counts // (_ROWS_TO_A_COEFFICIENT * (width + 1))).clip(1, asked.switches + 1)
        so_far = np.cumsum(scored) - 1 - (np.cumsum(counts) - counts)[series]
        within = so_far.clip(0) * parts[series] // counts.clip(1)[series]
    return np.cumsum((np.diff(series, prepend=series[0]) != 0) | (np.diff(within, prepend=0) > 0))
