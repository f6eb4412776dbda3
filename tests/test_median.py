"""The median, as a rule and as a comparator."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from pytest import approx
from support import forecasts_and_outcomes

import hannan

pytestmark = pytest.mark.filterwarnings("ignore:All-NaN slice")


@pytest.mark.parametrize("copies", [[1] * 7, [1, 2, 3, 1, 9, 1, 1], [3, 1, 2, 2, 1, 1, 2]])
def test_a_prior_weighs_as_copies_of_an_expert_do_and_the_weights_give_the_forecast(copies):
    rng = np.random.default_rng(0)
    x = np.where(rng.random((200, 7)) < 0.4, np.nan, rng.integers(-3, 6, (200, 7)))
    x[5] = np.nan
    run = hannan.combine(x, np.zeros(200), rule=hannan.Median(), prior=np.array(copies) / 10)
    assert_allclose(run.forecast, np.nanmedian(x.repeat(copies, axis=1), axis=1))
    given = ~np.isnan(run.forecast)
    assert_allclose(np.nansum(run.weights * x, axis=1)[given], run.forecast[given], atol=1e-12)
    assert_allclose(run.weights[given].sum(axis=1), 1)


def test_audits_set_the_run_against_the_median(tmp_path):
    x, y = forecasts_and_outcomes(3, gaps=True)
    expected = np.nansum((np.nanmedian(x, axis=1) - y) ** 2)
    table = pl.DataFrame(x).with_columns(y=y, t=np.arange(len(y)))
    run = hannan.combine(table, "y", time="t", rule="mlpoly", state=tmp_path / "job")
    found = run.audit().to_dict()["comparators"]["median"]
    assert found == approx({"loss": expected, "regret": run.audit().loss - expected})
    assert "\nmedian " in str(run.summary())
    assert hannan.combine(x, y, rule="median").audit().comparators["median"].regret == approx(0)
