"""The forecasts that add up, and the weighted projection on them."""

from typing import Any, NamedTuple

import numpy as np

from hannan.arrays import Flags, Floats

_TOLERANCE = 1e-12
_NEWTON_STEPS, _HALVINGS, _CONJUGATE_STEPS = 100, 40, 2000


class Projection(NamedTuple):
    """Independent problems, one to a column. Each minimises Σ (x - forecast)² / variance.

    The multipliers λ of the sums give the parts x = max(floor, parts + variances Aᵀλ). Newton's
    method finds them, and needs only products with A, so time and memory follow its entries.
    """

    matrix: Any  # A, sparse: (totals, parts)
    parts: Floats
    part_variances: Floats  # 0 for a part that stays as it is
    floors: Floats  # 0, or minus infinity
    totals: Floats
    total_variances: Floats
    applies: Flags  # by total

    def solve(self) -> Floats:
        """The parts. The totals are their sums."""
        size = self.matrix @ np.abs(self.parts) + np.abs(self.totals)
        multipliers = np.zeros_like(self.totals)
        for _ in range(_NEWTON_STEPS):
            parts = self._parts_at(multipliers)
            free = self.part_variances * (parts > self.floors)
            diagonal = self.matrix @ free + self.total_variances
            gaps = self.totals - self.matrix @ parts - self.total_variances * multipliers
            gaps *= self.applies
            left, whole = _dots(gaps, gaps / diagonal), _dots(size, self.applies * size / diagonal)
            if not (unsolved := left > _TOLERANCE**2 * whole).any():
                break
            step = self._newton_step(free, diagonal, gaps * unsolved)
            multipliers = self._searched(multipliers, step, _dots(gaps, step))
        return self._parts_at(multipliers)

    def _parts_at(self, multipliers: Floats) -> Floats:
        moved = self.parts + self.part_variances * (self.matrix.T @ multipliers)
        return np.maximum(moved, self.floors)

    def _newton_step(self, free: Floats, diagonal: Floats, gaps: Floats) -> Floats:
        """By conjugate gradients, and only roughly, since the free parts may yet change."""
        step, direction = np.zeros_like(gaps), gaps / diagonal
        enough = 1e-5 * (left := _dots(gaps, direction))
        for _ in range(_CONJUGATE_STEPS):
            if not (going := left > enough).any():
                break
            image = self.matrix @ (free * (self.matrix.T @ direction))
            image = (image + self.total_variances * direction) * self.applies
            length = going * left / np.where(going, _dots(direction, image), 1)
            step, gaps = step + length * direction, gaps - length * image
            scaled = gaps / diagonal
            before, left = left, _dots(gaps, scaled)
            direction = scaled + going * left / np.where(going, before, 1) * direction
        return step

    def _searched(self, start: Floats, step: Floats, slope: Floats) -> Floats:
        """Halve the step until the dual objective falls enough."""
        parts, length = self._parts_at(start), np.ones_like(slope)
        weights = 1 / np.where(self.part_variances > 0, self.part_variances, np.inf)
        rounding = 1e-14 * _dots(parts, parts * weights)
        for _ in range(_HALVINGS):
            moved = self._parts_at(end := start + length * step)
            rise = _dots(moved - parts, (moved + parts) * weights) / 2
            rise += _dots(end - start, self.total_variances * (end + start) / 2 - self.totals)
            if not (too_long := rise > rounding - 1e-4 * length * slope).any():
                break
            length[too_long] /= 2
        return end


def _dots(first: Floats, second: Floats) -> Floats:
    return np.einsum("ij,ij->j", first, second)
