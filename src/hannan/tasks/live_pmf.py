"""Probabilities over classes, combined one outcome at a time."""

import math
from collections.abc import Hashable, Mapping, Sequence

import numpy as np

from hannan.arrays import read_only
from hannan.losses.pmf import admit_pmfs
from hannan.protocol.driver import learn_one, predict_one
from hannan.reductions.pmf.outcome import LATEST, MEMBERS, OnClasses
from hannan.tasks.pmf_method import pmf_method

Pmf = Mapping[Hashable, float]


class PmfCombiner:
    """For a fixed number of experts. One whose numbers are not probabilities is absent.

    >>> model = PmfCombiner(2, "bayes")
    >>> model.learn([{"rain": 0.9, "sun": 0.1}, {"rain": 0.3, "sun": 0.7}], "rain")
    >>> round(model.predict([{"rain": 1.0}, {"sun": 1.0}])["rain"], 4)
    0.75
    """

    def __init__(self, experts: int, rule: str = "auto", loss: str | None = None) -> None:
        self._method = pmf_method(rule, loss, on_gradient=True, pooled=False)
        self._model = self._method.forecaster(np.ones(experts))
        self._cache = np.zeros(self._method.cache_size)
        self.weights = np.zeros(experts)  # in the latest forecast

    def predict(self, pmfs: Sequence[Pmf]) -> dict[Hashable, float]:
        """Empty if every expert is absent."""
        classes = _classes_in(pmfs)
        if not classes or (model := self._forecast(pmfs, classes)) is None:
            return {}
        return dict(zip(classes, model.sheet[LATEST].tolist(), strict=True))

    def learn(self, pmfs: Sequence[Pmf], happened: Hashable) -> None:
        classes = _classes_in([{happened: 0.0}, *pmfs])
        if (model := self._forecast(pmfs, classes)) is not None:
            learn_one(model, np.array([0.0, len(classes)]), 0.0, 0.0, self._cache)

    def _forecast(self, pmfs: Sequence[Pmf], classes: Sequence[Hashable]) -> OnClasses | None:
        given = np.array([[pmf.get(name, 0.0) for pmf in pmfs] for name in classes], dtype=float)
        given[:, ~((given >= 0) & (given < math.inf)).all(axis=0)] = 0.0
        experts = admit_pmfs(self._method.score, given, lambda values: values.sum(axis=0))
        sheet = np.zeros((MEMBERS + len(self._method.member_prior), len(classes)))
        model = OnClasses(self._model, read_only(experts), sheet)
        row = np.array([0.0, len(classes)])
        if math.isnan(predict_one(model, row, self._cache)):
            return None
        model.emit(row, self.weights)
        return model


def _classes_in(pmfs: Sequence[Pmf]) -> list[Hashable]:
    return list(dict.fromkeys(name for pmf in pmfs for name in pmf))
