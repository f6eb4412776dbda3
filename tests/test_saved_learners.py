"""Models of labels that a release saved must open, and go on as they did."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import hannan

EXPECTED = sorted((Path(__file__).parent / "saved").glob("format-*/learning.json"))
CASES = [
    pytest.param(file.parent / name, case, id=f"{file.parent.name}/{name}")
    for file in EXPECTED
    for name, case in json.loads(file.read_text()).items()
]
ROW = {"size": 64.0, "floor": None, "town": "Nice"}


def go_on(state, case, table):
    if "target" in case:
        run = hannan.learn(table, case["target"], state=state, **case["options"])
        return run.probabilities.to_numpy() if run.classes else run.forecast.to_numpy()
    classifies = isinstance(case["label"], str)
    model = (hannan.Classifier if classifies else hannan.Regressor).load(state)
    model.update(case["label"], key="waiting")
    return list(model.predict_proba(ROW).values()) if classifies else model.predict(ROW)


@pytest.mark.parametrize(("file", "case"), CASES)
def test_a_saved_model_goes_on_as_it_did(file, case, tmp_path):
    """Never regenerate these files: a change that breaks this test needs a migration."""
    found = go_on(shutil.copy(file, tmp_path), case, file.parent / "next-flats.csv")
    # The default has gained members, which start without weight; its old self is one of them.
    leeway = 0.0 if "ogd" in file.name else 0.02 * np.max(case["expected"])
    assert_allclose(found, case["expected"], rtol=1e-8, atol=leeway)
    assert_allclose(np.ravel(found)[0], np.ravel(case["expected"])[0], rtol=1e-8)
