"""Whether the run's own forecasts have gone wrong. Each array has a total for each round."""

import numpy as np

from hannan.arrays import Flags, Floats
from hannan.inference.sequential import leads, log_evidence_ahead

LOSS_ROUNDS, COVERAGE_ROUNDS = 10, 14
_STRONG_EVIDENCE = 10


def loses_to_the_mean(ours: Floats, mean: Floats) -> Flags:
    """Where our loss has been over twice the mean's for 10 rounds, which give an e-value of 10.

    No one round can make that e-value, however large its loss.

    >>> loses_to_the_mean(np.repeat([1.0, 9.0], 10), np.ones(20)).nonzero()[0]
    array([15, 16, 17, 18, 19])
    """
    behind = log_evidence_ahead(leads(mean, ours))
    own, rival, evidence = (trailing(each, LOSS_ROUNDS) for each in (ours, mean, behind))
    return (own > 2 * rival) & (rival > 0) & (evidence >= np.log(_STRONG_EVIDENCE))


def stops_covering(missed: Floats, rows: Floats, level: float) -> Flags:
    """Where intervals have missed 4 standard errors too often.

    A round counts as one trial, since its series tend to miss together.
    """
    share = trailing(missed / rows, COVERAGE_ROUNDS) / COVERAGE_ROUNDS
    return share > 1 - level + 4 * np.sqrt(level * (1 - level) / COVERAGE_ROUNDS)


def trailing(values: Floats | Flags, rounds: int) -> Floats:
    """Sums over so many rounds up to each, and NaN until there are as many."""
    sums = np.full(len(values), np.nan)
    if len(values) >= rounds:
        sums[rounds - 1 :] = np.convolve(values, np.ones(rounds), "valid")
    return sums
