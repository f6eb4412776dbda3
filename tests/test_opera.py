"""Round by round against the R package opera."""

from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from support import SHARED, needs_shared

import hannan

OPERA = SHARED / "opera"
RUNS = pl.read_csv(OPERA / "index.csv").to_dicts() if OPERA.is_dir() else []
NAMES = {"EWA": "hedge", "FS": "fixed-share", "MLpol": "mlpoly"}


def load(name):
    table = pl.read_parquet(SHARED / "forecasts" / f"{name}_load.parquet")
    if name == "regional":
        table = table.filter(region="Ile_de_Fra")
    experts = table.columns[table.columns.index("y") + 1 :]
    return table.select(experts).to_numpy(writable=True), table["y"].to_numpy()


@needs_shared
@pytest.mark.parametrize("case", RUNS, ids=lambda case: case["file"])
def test_run(case):
    x, y = load(case["data"])
    if case["sleep"]:
        x[pl.read_csv(OPERA / case["data"] / "awake.csv").to_numpy() == 0] = np.nan
    run = hannan.combine(
        np.vstack([x, np.ones(x.shape[1])]),  # one more row, for the next round's weights
        np.append(y, np.nan),
        rule=NAMES.get(case["rule"], case["rule"]),
        loss=case["loss"],
        quantile=0.9 if case["loss"] == "pinball" else None,
        gradient=case["gradient"],
        rate=case["eta"],
        share=case["alpha"],
        penalty=case["lambda"],
    )
    expected = np.genfromtxt(OPERA / case["file"], delimiter=",", skip_header=1)
    assert_allclose(run.forecast[:-1], expected[:-1, 1], rtol=1e-8)
    assert_allclose(run.weights, expected[:, 2:], atol=1e-8, rtol=0)
    assert run.audit().loss / len(y) == pytest.approx(case["mean_loss"], rel=1e-8)


@needs_shared
@pytest.mark.parametrize("name", ["weekly", "regional"])
def test_oracles(name):
    x, y = load(name)
    comparators = hannan.combine(x, y, rule="uniform").audit().comparators
    for oracle, error in pl.read_csv(OPERA / name / "oracles.csv").select("oracle", "mse").rows():
        assert comparators[f"best_{oracle}"].loss / len(y) == pytest.approx(error, rel=1e-8)


def test_a_small_case_of_mlpol_in_exact_arithmetic():
    """Synthetic rows through opera's formula for MLpol, so that this needs no shared data."""
    rows = [(10, 14, 9), (11, 15, None), (12, 16, 15), (None, 13, 17), (15, 12, 14), (9, 12, 11)]
    outcomes, expected = [13, 15, 14, 16, 14, 10], []
    sums, squares, largest = [Fraction(0)] * 3, [Fraction(0)] * 3, Fraction(0)
    for row, outcome in zip(rows, outcomes, strict=True):
        awake = [k for k in range(3) if row[k] is not None]
        scores = {k: sums[k] / (largest + squares[k]) for k in awake if sums[k] > 0}
        scores = scores or dict.fromkeys(awake, Fraction(1))
        expected.append(sum(scores[k] * row[k] for k in scores) / sum(scores.values()))
        for k in awake:
            regret = 2 * (expected[-1] - outcome) * (expected[-1] - row[k])
            sums[k], squares[k] = sums[k] + regret, squares[k] + regret**2
            largest = max(largest, regret**2)
    run = hannan.combine(np.array(rows, dtype=float), outcomes, rule="mlpoly")
    assert_allclose(run.forecast, np.array(expected, dtype=float), rtol=1e-12)
    assert expected[:2] == [11, 15] and len(set(expected)) == 6
