"""What a part declares as saved is all that it has learned, under names that stay."""

import json
import zipfile
from io import BytesIO

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import ROOT, forecasts_and_outcomes

from hannan.compiling import saved_arrays, stack
from hannan.learners import conformal
from hannan.losses.forecast import LOG, SQUARE, ForecastLoss
from hannan.reductions.auto import Auto
from hannan.reductions.supervised import OnDense
from hannan.state.format1_intervals import upgrade_trackers
from hannan.state.format1_models import upgrade_caches, upgrade_models
from hannan.tasks.learn import LinearMethod
from hannan.tasks.method import Method
from hannan.tasks.rules import RULES

NAMES = ROOT / "tests" / "saved" / "fields.json"
LOSS, PRIOR = ForecastLoss(SQUARE), np.array([1.0, 2, 1, 3, 1])
METHODS = {
    **{name: Method(kind(), LOSS, True) for name, kind in RULES.items()},
    **{f"{name} pooled": Method(kind(), LOSS, True, True) for name, kind in RULES.items()},
    **{
        f"linear {name}": LinearMethod(name, LOSS, averages=True)
        for name in ("auto", "linear", "ogd")
    },
    "linear auto classes": LinearMethod("auto", ForecastLoss(LOG), classes="abc"),
}
CASES = [*METHODS, "interval"]


def fresh(case):
    if case == "interval":
        return conformal.interval_tracker([0.8], LOSS, by_horizon=True), conformal.cache_size([0.8])
    if case.startswith("linear"):
        return OnDense(METHODS[case].model(len(PRIOR))), METHODS[case].cache_size
    return METHODS[case].forecaster(PRIOR.copy()), METHODS[case].cache_size


def run(case, restores):
    """Outcomes come two rows late. With `restores`, each step is taken by a fresh, filled part."""
    x, y = forecasts_and_outcomes(1, rows=50, gaps=True)
    x, y = np.delete(x, 25, axis=0), np.nan_to_num(np.delete(y, 25), nan=-3)
    y = y.round() % 3 if case.endswith("classes") else y
    x = np.abs(np.nan_to_num(x)) if case == "interval" else x  # a forecast, an error, a horizon
    model, size = fresh(case)
    forecasts, caches = np.empty(len(y)), np.zeros((len(y), size))

    def handed_over(old):
        if not restores:
            return old
        new, arrays = fresh(case)[0], saved_arrays(old)
        for name, array in saved_arrays(new).items():
            array[...] = arrays[name]
        return new

    for t in range(len(y)):
        forecasts[t] = model.predict(x[t], caches[t])
        model, s = handed_over(model), t - 2
        if s >= 0 and not np.isnan(forecasts[s]):
            forecast = forecasts[s] if size else model.predict(x[s], caches[s])
            model.learn(x[s], forecast, y[s], caches[s])
            model = handed_over(model)
    return np.column_stack([forecasts, caches])


@pytest.mark.parametrize("case", CASES)
def test_a_fresh_part_filled_from_the_saved_arrays_goes_on_exactly(case):
    with np.errstate(all="ignore"):
        assert_array_equal(run(case, restores=True), run(case, restores=False))


def test_the_saved_names_stay_as_they_are():
    """A change here is a change of the file format, and needs a migration."""
    found = {case: " ".join(sorted(saved_arrays(fresh(case)[0]))) for case in CASES}
    assert found == json.loads(NAMES.read_text())


@pytest.mark.parametrize("case", CASES)
def test_a_stack_saves_the_same_names(case):
    model = fresh(case)[0]
    assert saved_arrays(stack([model] * 2), stacked=True).keys() == saved_arrays(model).keys()


def test_format_1_fills_every_saved_array_but_those_of_the_new_parts():
    with zipfile.ZipFile(ROOT / "tests" / "saved" / "format-1" / "live.hannan") as archive:
        names = (name for name in archive.namelist() if name.endswith(".npy"))
        arrays = upgrade_models("auto", {n[:-4]: np.load(BytesIO(archive.read(n))) for n in names})
    arrays = upgrade_trackers(arrays, "interval", by_horizon=False)
    new = "pool/correction/", "/by_id/", "/levels", "/zeros"
    for folder, case in ("model", "auto"), ("interval", "interval"):
        missing = {f"{folder}/{name}" for name in saved_arrays(fresh(case)[0])} - arrays.keys()
        assert all(any(part in name for part in new) for name in missing)
    assert arrays["model/pool/rows"] > 0


@pytest.mark.parametrize("pooled", [False, True])
@pytest.mark.parametrize("rule", ["auto", "convex"])
def test_upgraded_caches_have_todays_size(rule, pooled):
    assert upgrade_caches(rule, pooled, np.zeros((2, 30))).shape[1] == RULES[rule]().cache_size(
        pooled
    )


def test_the_defaults_cache_grows_with_its_members(monkeypatch):
    before = Auto().cache_size(pooled=True)
    monkeypatch.setattr(Auto, "mixtures", [*Auto.mixtures, (False, 0.5)])
    assert Auto().cache_size(pooled=True) == before + 2
    assert np.isfinite(run("auto pooled", restores=False)).all()
