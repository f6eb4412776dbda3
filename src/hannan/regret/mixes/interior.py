"""Kinked losses with many experts, by a primal-dual interior-point method with Mehrotra's steps.

The simplex method takes several steps for each expert. This takes a dozen or two in all, each one
a product of matrices, and stops as soon as its dual point certifies a small gap.
"""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.regret.mixes.vectors import ROUNDING

SMALL_GAP = 1e-6  # as a share of the loss
_MOST_STEPS = 40
_TO_THE_WALL = 0.99


class Programme(NamedTuple):
    """Minimise the sum of max(below * e, above * e), for errors e = weights @ columns - wanted."""

    columns: Floats
    wanted: Floats
    below: Floats
    above: Floats
    convex: bool

    def loss(self, weights: Floats) -> float:
        errors = weights @ self.columns - self.wanted
        return float(np.maximum(self.below * errors, self.above * errors).sum())

    def bound(self, slopes: Floats) -> float:
        """From slopes within the kinks. The columns of a linear mix are orthonormal."""
        if self.convex:
            return float((self.columns @ slopes).min())
        for _ in range(2):  # since they are so only up to rounding
            slopes = slopes - self.columns @ slopes @ self.columns
        excess = np.maximum(slopes / self.below, slopes / self.above).max(initial=1)
        return float(-slopes @ self.wanted / excess)


def solve_interior(
    experts: Floats, outcomes: Floats, below: Floats, above: Floats, convex: bool
) -> tuple[Floats, float] | None:
    """The weights and a lower bound on the least loss, unless rounding kept the two apart."""
    units = above - below
    kinks = below / units, above / units
    with np.errstate(all="ignore"), suppress(np.linalg.LinAlgError):
        if convex:
            errors = (experts - outcomes) * units
            trust = 1 / np.abs(errors).sum(axis=1)
            programme = Programme(errors, np.zeros(len(outcomes)), *kinks, convex)
            return _follow_path(programme, trust / trust.sum())
        to_weights = _orthonormaliser(scaled := experts * units)
        basis, wanted = to_weights.T @ scaled, outcomes * units
        fitted = basis @ wanted  # by least squares, which leaves only the errors to work on
        fitted += basis @ (wanted - fitted @ basis)
        programme = Programme(basis, wanted - fitted @ basis, *kinks, convex)
        if programme.loss(0 * fitted) <= ROUNDING * np.abs(wanted).sum():
            return to_weights @ fitted, 0.0
        if found := _follow_path(programme, 0 * fitted):
            return to_weights @ (fitted + found[0]), found[1]
    return None


def _orthonormaliser(columns: Floats) -> Floats:
    """The combinations of the columns that are orthonormal, as many as their numerical rank."""
    triangle = np.linalg.qr(columns.T, mode="r")
    sizes = np.linalg.norm(triangle, axis=0)
    sizes[sizes == 0] = 1
    _, values, turns = np.linalg.svd(triangle / sizes, full_matrices=False)
    kept = values > ROUNDING * values[0]
    return np.asarray((turns[kept] / sizes).T / values[kept])


class _Point(NamedTuple):
    """Or a step from one. Each of `parts` has its price, and at the optimum one of the two is 0."""

    weights: Floats
    slopes: Floats
    parts: Floats  # of the errors above 0, of those below, and then any convex weights
    prices: Floats  # each slope's room above, its room below, and how far each expert is behind

    def moved(self, step: _Point, share: float) -> _Point:
        """This share of the way to the first wall, and a whole step at most."""
        primal = share / max(-(step.parts / self.parts).min(), share)
        dual = share / max(-(step.prices / self.prices).min(), share)
        lengths = primal, dual, primal, dual
        return _Point._make(a + k * b for a, k, b in zip(self, lengths, step, strict=True))

    @property
    def gap(self) -> float:
        return float(self.parts @ self.prices)


def _follow_path(programme: Programme, weights: Floats) -> tuple[Floats, float] | None:
    errors = weights @ programme.columns - programme.wanted
    size, held = np.abs(errors).mean(), weights[: len(weights) * programme.convex]
    point = _Point(
        weights,
        np.zeros(len(errors)),
        np.concatenate([np.maximum(errors, 0) + size, np.maximum(-errors, 0) + size, held]),
        np.concatenate([programme.above, -programme.below, np.full(len(held), size * len(held))]),
    )
    for _ in range(_MOST_STEPS):
        newton, products = _Newton(programme, point), point.parts * point.prices
        bold = newton.step(-products)
        aim = (point.moved(bold, 1).gap / point.gap) ** 3 * products.mean()
        point = point.moved(newton.step(aim - products - bold.parts * bold.prices), _TO_THE_WALL)
        loss, bound = programme.loss(point.weights), programme.bound(point.slopes)
        if loss - bound <= SMALL_GAP * loss:
            return point.weights, bound
    return None


class _Newton:
    """The equations of a step, with all but the weights eliminated."""

    def __init__(self, programme: Programme, point: _Point) -> None:
        self._programme, self._point, rows = programme, point, len(point.slopes)
        self._cuts = rows, 2 * rows
        over, under, held = np.split(point.parts / point.prices, self._cuts)
        self._give = 1 / (over + under)
        scaled = programme.columns * np.sqrt(self._give)
        self._matrix = scaled @ scaled.T
        if programme.convex:
            self._matrix[np.diag_indices(len(held))] += 1 / held

    def step(self, change: Floats) -> _Point:
        """The step that changes the product of each part and its price by so much."""
        columns, point = self._programme.columns, self._point
        over, under, _ = np.split(change / point.prices, self._cuts)
        pull = columns @ (self._give * (over - under) - point.slopes)
        behind = np.empty(0)
        if self._programme.convex:
            own = slice(self._cuts[1], None)
            pull += point.prices[own] + change[own] / point.weights
            pull -= pull @ point.weights  # what all experts share would only cost digits
            sides = np.column_stack([pull, np.ones(len(pull))])
            free, even = np.linalg.solve(self._matrix, sides).T
            weights = free - even * free.sum() / even.sum()  # which keeps their sum
            behind = (change[own] - point.prices[own] * weights) / point.weights
        else:
            weights = np.linalg.solve(self._matrix, pull)
        slopes = self._give * (weights @ columns - over + under)
        prices = np.concatenate([-slopes, slopes, behind])
        return _Point(weights, slopes, (change - point.parts * prices) / point.prices, prices)
