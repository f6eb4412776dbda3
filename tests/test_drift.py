"""The test for drift keeps its level on untidy panels, and still finds drift. All is synthetic."""

import numpy as np
import pytest

from hannan.losses.forecast import SQUARE, ForecastLoss
from hannan.protocol.schedule import Timing
from hannan.regret import drift
from hannan.regret.audit import Questions
from hannan.regret.sampling import both_samples, sample_series
from hannan.regret.scored import tally
from hannan.tasks.batch import Batch
from hannan.tasks.scoring import Scoring

SERIES, TIMES = 12, 80
FLAWS = ["missing rows", "staggered starts", "late expert", "pausing expert", "scattered", "all"]


def panel(seed, flaw, shift=0.0):
    """The series share nearly all of their errors. With a shift, two experts swap places."""
    rng = np.random.default_rng(seed)
    errors = rng.normal(size=(TIMES, 3)) + 0.2 * rng.normal(size=(SERIES, TIMES, 3))
    series, time = np.indices((SERIES, TIMES))
    errors[..., 0] += shift * (time < 0.7 * TIMES)
    errors[..., 1] += shift * (time >= 0.7 * TIMES)
    errors[..., 2] += shift
    kept = np.ones(time.shape, dtype=bool)
    if flaw in ("missing rows", "all"):
        kept &= rng.random(time.shape) > 0.02
    if flaw in ("staggered starts", "all"):
        kept &= time >= rng.integers(TIMES // 2, size=(SERIES, 1))
    if flaw in ("late expert", "all"):
        errors[..., 2] = np.where(time < TIMES // 2, np.nan, 0.5 * errors[..., 2] + shift)
    if flaw == "pausing expert":
        errors[..., 2] = np.where(abs(time - 40) < 15, np.nan, 0.5 * errors[..., 2] + shift)
    if flaw in ("scattered", "all"):
        errors[..., 1:][rng.random((SERIES, TIMES, 2)) < 0.1] = np.nan
    return errors[kept], series[kept], 7 * time[kept]


def sample_of(errors, series, time):
    zeros = np.zeros(len(time))
    timing = Timing(series - series.min(), time)
    batch = Batch(range(errors.shape[1]), errors, zeros, timing)
    scored = Scoring(ForecastLoss(SQUARE), batch).scored(zeros)
    return sample_series(scored, tally(scored), time, seed=0)


def alarms(runs, flaw, shift=0.0):
    samples = (sample_of(*panel(seed, flaw, shift)) for seed in range(runs))
    tests = (drift.shuffle_test(each, Questions(seed=runs + n)) for n, each in enumerate(samples))
    return sum(test.p_value <= 0.05 for test in tests)


@pytest.fixture(autouse=True)
def few_shuffles(monkeypatch):
    monkeypatch.setattr(drift, "SHUFFLES", 19)


@pytest.mark.parametrize("flaw", FLAWS)
def test_the_level_holds(flaw):
    assert alarms(200, flaw) <= 18  # at a level of 5%, more has a chance of 0.6%


def test_the_level_holds_in_blocks(monkeypatch):
    monkeypatch.setattr(drift, "MOST_BLOCKS", 40)
    assert alarms(200, "all") <= 18


@pytest.mark.parametrize("flaw", FLAWS)
def test_drift_is_found(flaw):
    assert alarms(20, flaw, shift=1.5) >= 17


def test_parts_give_the_test_of_the_whole():
    table = panel(0, "all")
    first, second = ([each[rows] for each in table] for rows in (table[1] < 5, table[1] >= 5))
    parts = both_samples(sample_of(*second), sample_of(*first))
    whole = sample_of(*table)
    assert drift.shuffle_test(parts, Questions()) == drift.shuffle_test(whole, Questions())
