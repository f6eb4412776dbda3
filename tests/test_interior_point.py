"""The method for many experts, against the simplex method."""

import numpy as np
import pytest

from hannan.compiling import stack
from hannan.losses.forecast import forecast_loss
from hannan.regret.mixes import best_mixes, series
from hannan.regret.mixes.interior import SMALL_GAP, solve_interior

ROWS, EXPERTS = 300, 30


def table(kind):
    rng = np.random.default_rng(0)
    y = rng.normal(100, 10, ROWS)
    x = y[:, None] + rng.standard_t(3, (ROWS, EXPERTS)) + rng.normal(size=(ROWS, 1))
    if kind == "redundant":
        x[rng.random(x.shape) < 0.2] = np.nan
        x[:, 1], x[:, 2], x[:, 3] = x[:, 0], np.nan, 0
    if kind == "wild":
        x[:, 3] *= 1e6
        x[7, 2] = 1e9
    if kind == "perfect":
        x[:, 4] = y
    return (x.round(), y.round()) if kind == "ties" else (x, y)


@pytest.mark.parametrize("convex", [True, False])
@pytest.mark.parametrize("kind", ["plain", "redundant", "wild", "ties", "perfect"])
@pytest.mark.parametrize("loss", [("absolute",), ("percentage",), ("pinball", 0.95)])
def test_its_loss_and_bound_enclose_the_least_loss(monkeypatch, loss, kind, convex):
    problem = stack([forecast_loss(*loss)]), *table(kind), np.array([0, ROWS]), convex
    (least,) = best_mixes(*problem).loss
    answers = []

    def solve(*given):
        answers.append(solve_interior(*given))
        return answers[-1]

    monkeypatch.setattr(series, "_is_large", lambda rows, _: rows > 0)
    monkeypatch.setattr(series, "solve_interior", solve)
    (found,), (gap,), (weights,) = best_mixes(*problem)
    assert answers[0] is not None or kind == "perfect"
    assert found - gap - 1e-8 <= least <= found + 1e-8
    assert gap <= 1.01 * SMALL_GAP * found + 1e-8
    assert not convex or (weights.min() >= 0 and weights.sum() == pytest.approx(1, abs=1e-12))
