"""Student's distribution, against SciPy's."""

import numpy as np
import pytest
from scipy import stats

from hannan.inference.cosines import MOST_COSINES, critical_value, student_tail


def test_tails_and_critical_values():
    t, freedom = np.array([[-50, -2, 0, 0.1, 1, 3, 10, 1e3, np.inf]]).T, np.arange(MOST_COSINES) + 1
    assert student_tail(t, freedom) == pytest.approx(stats.t.sf(t, freedom), rel=1e-11, abs=0)
    assert [*map(critical_value, freedom)] == pytest.approx(stats.t.isf(0.025, freedom), rel=1e-11)
