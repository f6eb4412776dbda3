"""Random Fourier features, on which a linear model can follow a curved surface."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import clear, dot, part, saved
from hannan.compiling.matrices import blend_outer, cosines_and_sines, sum_rows
from hannan.learners.linear.random_walk import RandomWalks
from hannan.learners.linear.standardised import MOST_FOLLOWED

# In radians to a standard deviation. There are rows enough to fit finer waves along one feature.
_ALONG, _ACROSS = (0.7, 5.0), (0.4, 2.0)

_STEP = 0.01  # in radians: how far a usual error moves a wave at its own row
_RETURN = 1e-4  # the share of its turn that a wave gives up with each row
_ENERGY_PACE = 0.01
_FLOOR = 0.1  # of the waves' mean energy, so that an idle one does not wander


@part
@saved("turns", "energies")
class Fourier(NamedTuple):
    """Half of the waves run along one feature, as a tree's cuts do, and half across a few.

    From there they turn by gradient descent, towards the features and interactions that matter.
    """

    directions: Floats  # (features, pairs)
    stretches: Floats  # by the features in use: what brings each direction to its frequency
    turns: Floats  # added to the stretched directions
    energies: Floats  # each pair's recent squared gradient, averaged over its phase
    angles: Floats  # scratch, from here on
    moves: Floats

    def expand(self, values: Floats, waves: Floats) -> None:
        """Fill `waves`, whose squares add up to 1."""
        sum_rows(self.angles, values, self.directions)
        sum_rows(self.moves, values, self.turns)
        height = math.sqrt(2 / max(len(waves), 1))
        pairs, stretches = len(self.angles), self.stretches[len(values) - 1]
        for k in range(pairs):
            self.angles[k] = self.angles[k] * stretches[k] + self.moves[k]
        cosines_and_sines(self.angles, waves[:pairs], waves[pairs:])
        for k in range(len(waves)):
            waves[k] *= height

    def turn_waves(self, values: Floats, walks: RandomWalks, label: float, weight: float) -> None:
        """One step of RMSprop on the loss of the first filter, which has just been corrected."""
        pairs, moves, energies = len(self.angles), self.moves, self.energies
        cosines, sines = walks.features[1:], walks.features[1 + pairs :]
        for k in range(pairs):
            moves[k] = 0.0
            energies[k] *= 1 - _ENERGY_PACE
        gain = _ENERGY_PACE * dot(values, values) / (2 * pairs)
        for c in range(walks.fitted.shape[1]):
            pull = weight * walks.loss.pull(walks.fitted[0], c, label)
            on_cosines, on_sines = (
                walks.coefficients[0, c][1:],
                walks.coefficients[0, c][1 + pairs :],
            )
            for k in range(pairs):
                along, across = pull * on_cosines[k], pull * on_sines[k]
                moves[k] += across * cosines[k] - along * sines[k]
                energies[k] += gain * (along * along + across * across)
        floor = 0.0
        for k in range(pairs):
            floor += _FLOOR / pairs * energies[k]
        if 0 < floor < math.inf:
            for k in range(pairs):
                moves[k] *= _STEP / math.sqrt(floor + energies[k])
            blend_outer(self.turns, 1 - _RETURN, values, moves)

    def straighten(self) -> None:
        clear(self.turns)
        clear(self.energies)

    def _in_bulk(self) -> tuple[Floats, ...]:
        return self.directions, self.stretches, self.turns


@cache
def _drawn(pairs: int) -> tuple[Floats, Floats]:
    """Saved models depend on these, so they come from the generator that NumPy has frozen."""
    directions = np.random.RandomState(0).standard_cauchy((1 + MOST_FOLLOWED, pairs))
    directions[0] = 0.0  # the summary's place
    directions[:, ::2] **= 3  # so that one feature nearly always dominates
    frequencies = np.column_stack([np.geomspace(*ends, pairs // 2) for ends in (_ALONG, _ACROSS)])
    lengths = np.sqrt(np.cumsum(directions**2, axis=0))
    return directions, frequencies.ravel() / np.where(lengths > 0, lengths, 1.0)


def fourier(places: int, waves: int) -> Fourier:
    directions, stretches = (each[:places].copy() for each in _drawn(waves // 2))
    return Fourier(directions, stretches, np.zeros(directions.shape), *np.zeros((3, waves // 2)))
