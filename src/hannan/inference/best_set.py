"""The model confidence set: those that cannot be told from the best."""

from collections.abc import Sequence

import numpy as np

from hannan.arrays import Flags, Floats
from hannan.inference.cosines import ALPHA, chance_above

_MOST_JUDGES = 50  # to consult only the best few can only leave more in the set


def best_set(estimates: Floats, noises: Sequence[Floats]) -> Flags:
    """Lower is better. `noises` are each estimate's cosines; a model without any stays in.

    While some pair of the k that are left differs at the level ALPHA / (k (k - 1)), the loser of
    the clearest pair goes. So one of the truly best is dropped with a chance of at most ALPHA.
    """
    freedom, kept = np.array([len(each) for each in noises]), np.ones(len(noises), dtype=bool)
    tested = np.flatnonzero(freedom)
    if len(tested) < 2:
        return kept
    estimates, freedom = estimates[tested], freedom[tested]
    padded = np.array([np.pad(own, (0, freedom.max() - len(own))) for own in noises if len(own)])
    judges, chances = np.argsort(estimates, kind="stable")[:_MOST_JUDGES], []
    for judge in judges:
        shared = np.minimum(freedom, freedom[judge])
        squares = ((padded - padded[judge]) ** 2).cumsum(axis=1)[range(len(tested)), shared - 1]
        chances.append(chance_above(estimates - estimates[judge], squares / shared, shared))
    p_values, left = np.array(chances), len(tested)
    for judge, loser in zip(*np.divmod(np.argsort(p_values, axis=None), left), strict=True):
        if p_values[judge, loser] * left * (left - 1) > ALPHA or left == 1:
            break
        if kept[tested[judges[judge]]] and kept[tested[loser]]:
            kept[tested[loser]], left = False, left - 1
    return kept
