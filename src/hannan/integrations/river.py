"""`Regressor`, `Classifier` and `Combiner` as River models."""

import pickle
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from hannan.api import public as api
from hannan.arrays import LARGEST
from hannan.integrations.extras import needing
from hannan.tasks.live_pmf import PmfCombiner

with needing("river"):
    from river import base


class _SizedByPickling:
    """River's own measure would follow the compiled functions into all of Numba."""

    @property
    def _raw_memory_usage(self) -> int:
        return len(pickle.dumps(self))


def _by_name(x: dict[Any, Any]) -> dict[Any, Any]:
    """River wants the keys' order not to matter, and random features go by order of arrival."""
    return {name: x[name] for name in sorted(x, key=str)}


class Regressor(_SizedByPickling, base.Regressor):
    """A model that follows drift and needs no scaler. The options are those of `hannan.Regressor`.

    >>> model = Regressor()
    >>> for size in [50, 80, 60, 100] * 10:
    ...     model.learn_one({"size": size}, 3 * size + 20)
    >>> round(model.predict_one({"size": 70}), -1)
    230.0
    """

    def __init__(
        self,
        rule: str = "auto",
        loss: str | None = None,
        quantile: float | None = None,
        rate: float | None = None,
    ) -> None:
        self.rule, self.loss, self.quantile, self.rate = rule, loss, quantile, rate
        self.learner = api.Regressor(rule, loss=loss, quantile=quantile, rate=rate)

    def learn_one(self, x: dict[Any, Any], y: Any, w: float = 1.0) -> None:
        self.learner.predict(_by_name(x))  # River may not have asked about this row, or not last
        self.learner.update(y, weight=w)

    def predict_one(self, x: dict[Any, Any]) -> float:
        return self.learner.predict(_by_name(x))


class Classifier(_SizedByPickling, base.Classifier):
    """Logistic regression for two or more classes. The options are those of `hannan.Classifier`."""

    def __init__(self, rule: str = "auto", rate: float | None = None) -> None:
        self.rule, self.rate = rule, rate
        self.learner = api.Classifier(rule, rate=rate)

    @property
    def _multiclass(self) -> bool:
        return True

    def learn_one(self, x: dict[Any, Any], y: Any, w: float = 1.0) -> None:
        self.learner.predict(_by_name(x))
        self.learner.update(y, weight=w)

    def predict_proba_one(self, x: dict[Any, Any], **kwargs: Any) -> dict[Any, float]:
        return self.learner.predict_proba(_by_name(x))


class Ensemble(_SizedByPickling, base.Ensemble[Any], base.Regressor):
    """Trains River regressors side by side, and combines them with a `hannan.Combiner`.

    A model whose prediction is None, NaN or past the limit of 1e60 is absent from that row.
    Given a list of classifiers it is a `ClassifierEnsemble`, since River tells the two by type.
    """

    def __new__(cls, models: Iterable[Any] = (), *options: Any, **named: Any) -> Any:
        if isinstance(models, Collection) and any(map(_is_classifier, models)):
            return ClassifierEnsemble(models, *options, **named)
        return super().__new__(cls)

    def __init__(
        self,
        models: Iterable[Any],
        rule: str = "auto",
        loss: str | None = None,
        quantile: float | None = None,
    ) -> None:
        super().__init__(models)
        if any(map(_is_classifier, self)):
            raise api.InputError("give an Ensemble its classifiers in a list")
        self.rule, self.loss, self.quantile = rule, loss, quantile
        self.combiner = api.Combiner(rule, loss=loss, quantile=quantile)

    @property
    def weights(self) -> list[float]:
        """Each model's weight in the latest row."""
        return list(self.combiner.weights.values())

    def learn_one(self, x: dict[Any, Any], y: Any) -> None:
        self.predict_one(x)  # the models are judged before they see the label
        self.combiner.update(y)
        for model in self:
            model.learn_one(x, y)

    def predict_one(self, x: dict[Any, Any]) -> float:
        said = enumerate(model.predict_one(x) for model in self)
        return self.combiner.predict(
            {k: None if value is None or abs(value) > LARGEST else value for k, value in said}
        )

    @classmethod
    def _unit_test_params(cls) -> Iterator[dict[str, Any]]:
        yield {"models": [Regressor(), Regressor("ogd")]}


class ClassifierEnsemble(_SizedByPickling, base.Ensemble[Any], base.Classifier):
    """Trains River classifiers side by side, and combines their probabilities.

    `loss` is "log" or "brier". A model that gives no probabilities is absent from that row.
    """

    def __init__(self, models: Iterable[Any], rule: str = "auto", loss: str | None = None) -> None:
        super().__init__(models)
        if not all(map(_is_classifier, self)):
            raise api.InputError("an Ensemble combines regressors or classifiers, not both")
        if str(loss).lower() == "rps":
            raise api.InputError("River's classes have no order, which rps loss needs")
        self.rule, self.loss = rule, loss
        self.combiner = PmfCombiner(len(self), rule, loss)

    @property
    def _multiclass(self) -> bool:
        models: Iterable[Any] = map(base.estimator.unwrap_estimator, self)
        return all(model._multiclass for model in models)

    @property
    def weights(self) -> list[float]:
        """Each model's weight in the latest row."""
        return self.combiner.weights.tolist()

    def learn_one(self, x: dict[Any, Any], y: Any) -> None:
        self.combiner.learn([model.predict_proba_one(x) for model in self], y)
        for model in self:
            model.learn_one(x, y)

    def predict_proba_one(self, x: dict[Any, Any], **kwargs: Any) -> dict[Any, float]:
        return self.combiner.predict([model.predict_proba_one(x) for model in self])

    @classmethod
    def _unit_test_params(cls) -> Iterator[dict[str, Any]]:
        yield {"models": [Classifier(), Classifier("ogd")]}


def _is_classifier(model: Any) -> bool:
    return isinstance(base.estimator.unwrap_estimator(model), base.Classifier)
