"""The Python interface: kinds of input and output, and what it refuses."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import forecasts_and_outcomes

import hannan

X, Y = forecasts_and_outcomes(1, rows=30, experts=3)


def with_cell(array, index, value):
    changed = array.copy()
    changed[index] = value
    return changed


def test_pandas_in_gives_pandas_out_on_the_callers_index():
    frame = pd.DataFrame(X, columns=list("abc"), index=pd.date_range("2024", periods=30))
    newest_first = frame.assign(y=Y)[::-1]
    run = hannan.combine(newest_first, "y")
    assert run.forecast.index.equals(newest_first.index)
    assert list(run.weights.columns) == list("abc")
    assert_allclose(run.forecast[::-1], hannan.combine(X, Y).forecast, rtol=0.01)  # no calendar
    assert_allclose(hannan.combine(frame, newest_first.y[::-1]).forecast, run.forecast[::-1])
    with pytest.raises(hannan.InputError, match="different indexes"):
        hannan.combine(frame, newest_first.y)


def test_polars_in_gives_polars_out_with_null_for_no_forecast():
    run = hannan.combine(pl.DataFrame({"y": [1.0, 2.0], "a": [None, 3.5], "b": [None, 5.5]}), "y")
    assert run.to_frame().to_dict(as_series=False) == {"y": [1, 2], "forecast": [None, 4.5]}


def test_any_array_layout_gives_the_same_forecasts():
    x = X.astype(np.float32)
    expected = hannan.combine(x.astype(float), Y).forecast
    for given in (x, np.asfortranarray(x), x.tolist(), np.repeat(x, 2, axis=1)[:, ::2]):
        assert_array_equal(hannan.combine(given, Y).forecast, expected)


def test_a_masked_cell_is_absent():
    masked = np.ma.masked_array([[1.0, 100.0]], mask=[[False, True]])
    assert hannan.combine(masked, [0]).forecast[0] == 1


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ((with_cell(X, (7, 2), np.inf), Y), {}, "row 7, column 2: inf is not a finite"),
        ((with_cell(X, (7, 2), -1e200), Y), {}, "row 7, column 2: .* beyond the limit"),
        ((X, with_cell(Y, 29, -np.inf)), {}, "row 29, outcome"),
        ((X, with_cell(Y, 4, 0)), {"loss": "percentage"}, "row 4, outcome: 0 cannot be divided"),
        ((X, Y > 20), {"loss": "log"}, "row 0, column 0: .* not a probability"),
        (([["a", 1]], [1]), {}, "numbers only"),
        ((X, Y[:-1]), {}, "30 rows of forecasts but 29 outcomes"),
        ((Y, Y), {}, "rows of numbers"),
        ((X[:0], Y[:0]), {}, "nothing to combine"),
        ((np.ones((1, 10_001)), [1]), {}, "limit of 10,000"),
        ((X, Y), {"by": "place"}, "need a pandas or Polars frame"),
        ((X, Y), {"rule": "best"}, "unknown rule 'best'; choose from auto"),
        ((X, Y), {"rule": "boa", "rate": 1}, "takes no rate; these do: hedge"),
        ((X, Y), {"rule": "hedge", "rate": -1}, "rate must be .*not -1"),
        ((X, Y), {"rule": "ridge", "loss": "absolute"}, "square loss only"),
        ((X, Y), {"quantile": 90}, "between 0 and 1"),
        ((X, Y), {"quantile": 0.5, "loss": "square"}, "scored by pinball"),
        ((X, Y), {"delay": -1}, "whole number of rounds"),
        ((X, Y), {"prior": [1, 0, 1]}, "must be positive"),
        ((X, Y), {"prior": {0: 1, 1: 1}}, "no weight for the expert 2"),
    ],
)
def test_bad_input_is_refused_with_its_cause(data, options, message):
    with pytest.raises(hannan.InputError, match=message):
        hannan.combine(*data, **options)


def test_weights_are_not_made_from_arrays_that_changed_after_the_run():
    x = X.copy()
    run = hannan.combine(x, Y)
    x[3] += 1
    with pytest.raises(hannan.InputError, match="has been changed"):
        _ = run.weights


def test_memory_beyond_the_output_does_not_grow_with_the_rounds():
    x, y = forecasts_and_outcomes(2, rows=300_000)
    hannan.combine(X, Y, rule="mlpoly")
    tracemalloc.start()
    forecast = hannan.combine(x, y, rule="mlpoly", delay=5).forecast
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak - forecast.nbytes < 100_000


def test_live_arrays_match_the_whole_table_and_survive_bad_calls():
    model, live = hannan.Combiner(), []
    with pytest.raises(hannan.InputError, match="call predict first"):
        model.update(1.0)
    for row, outcome in zip(X, Y, strict=True):
        live.append(model.predict(row))
        for bad_call in (
            lambda: model.predict(np.array([1, np.inf, 1])),
            lambda: model.predict(np.ones(4)),
            lambda: model.predict({"a": 1}),
            lambda: model.update(np.inf),
            lambda: model.update("text"),
            lambda: model.update(1.0, key="unknown"),
        ):
            with pytest.raises(hannan.InputError):
                bad_call()
        assert len(model.weights) == 3
        model.update(outcome)
    assert_allclose(live, hannan.combine(X, Y).forecast, rtol=1e-12)
    with pytest.raises(hannan.InputError, match="call predict first"):
        model.update(1.0)


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame])
def test_a_frame_of_experts_alone_with_outcomes_beside_it(kind):
    frame = kind({"a": X[:, 0], "b": X[:, 1], "y": Y})
    run = hannan.combine(frame[["a", "b"]], frame["y"])
    assert_allclose(run.to_frame()["forecast"], hannan.combine(X[:, :2], Y).forecast)
    assert run.weights_frame().shape == (30, 3)


@pytest.mark.parametrize("zone", ["Europe/Paris", "dateutil/Europe/Paris", "+01:00", "+05:30"])
@pytest.mark.parametrize("as_objects", [False, True])
def test_pandas_times_keep_their_zone(zone, as_objects):
    times = pd.Series(pd.date_range("2024", periods=30, tz=zone))
    frame = pd.DataFrame({"at": times.astype(object) if as_objects else times, "y": Y})
    frame["a"] = X[:, 0]
    frame.index = [7] * 30
    pd.testing.assert_series_equal(hannan.combine(frame, "y").to_frame()["at"], frame["at"])


def test_prior_names_match_as_column_names_do():
    def first_forecast(prior):
        return hannan.Combiner("uniform", prior=prior).predict({"Big Model": 0, "ar": 4})

    expected = first_forecast({"Big Model": 3, "ar": 1})
    assert first_forecast({"big_model": 3, " AR ": 1, "newcomer": 1}) == expected
    with pytest.raises(hannan.InputError, match="several weights for the expert 'ar'"):
        first_forecast({"Big Model": 3, "AR": 1, "Ar": 2})
    with pytest.raises(hannan.InputError, match="no weight for the expert 'A'"):
        hannan.Combiner(prior={"a": 1}).predict({"a": 1, "A": 2})


def test_live_calls_with_a_bad_key_change_nothing():
    model, untouched = hannan.Combiner(), hannan.Combiner()
    for each in (model, untouched):
        each.predict({"a": 1, "b": 3}, key="first")
    for bad_call, message in (
        (lambda: model.predict({"a": 9, "new": 2}, key="first"), "already waiting"),
        (lambda: model.predict({"a": 9, "new": 2}, key=[1]), "hashable"),
        (lambda: model.update(1.0, key=[1]), "hashable"),
        (lambda: model.update(1.0), "pass the key, such as key='first'"),
    ):
        with pytest.raises(hannan.InputError, match=message):
            bad_call()
    for each in (model, untouched):
        each.update(1.0, key="first")
    assert model.weights == untouched.weights


@pytest.mark.parametrize(
    "row", [{"a": 1, "b": pd.NA}, [1, pd.NA], pd.Series([1, None], dtype="Int64")]
)
def test_live_takes_pandas_na_for_missing(row):
    model = hannan.Combiner()
    for _ in range(2):
        assert model.predict(row) == 1
        model.update(pd.NA)
    assert list(model.weights.values()) == [1, 0]
