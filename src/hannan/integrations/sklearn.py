"""`Regressor` and `Classifier` as scikit-learn estimators."""

from typing import Any, Self

import numpy as np

from hannan.api.public import Classifier, InputError, LinearModel, Regressor
from hannan.arrays import Floats
from hannan.integrations.extras import needing

with needing("sklearn"):
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data

_ACCEPTED = {"accept_sparse": "csr", "dtype": np.float64, "ensure_all_finite": "allow-nan"}


class _Estimator(BaseEstimator):
    """It predicts with the averaged model, which leaves the learner untouched."""

    learner_: Any

    @property
    def coef_(self) -> Floats:
        return self._averaged().coefficients

    @property
    def intercept_(self) -> Floats:
        return self._averaged().intercepts

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Start afresh, and learn from each row once, in order."""
        self.__dict__.pop("learner_", None)
        if sample_weight is not None and not np.asarray(sample_weight).any():
            raise InputError("every row's weight is zero, so there is nothing to fit")
        return self.partial_fit(X, y, sample_weight=sample_weight)

    def predict(self, X: Any) -> Any:
        return self._averaged().predict(self._rows(X))

    def _averaged(self) -> LinearModel:
        check_is_fitted(self)
        return self.learner_.model

    def _rows(self, X: Any) -> Any:
        return validate_data(self, X, reset=False, **_ACCEPTED)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "learner_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags


class OnlineRegressor(RegressorMixin, _Estimator):
    """A linear model learned in one pass. The options are those of `hannan.Regressor`.

    >>> X = np.tile([[1.0], [2.0], [4.0]], (50, 1))
    >>> OnlineRegressor().fit(X, 3 * X[:, 0] + 1).predict([[3.0]]).round()
    array([10.])
    """

    def __init__(
        self,
        rule: str = "auto",
        *,
        loss: str | None = None,
        quantile: float | None = None,
        rate: float | None = None,
    ) -> None:
        self.rule, self.loss, self.quantile, self.rate = rule, loss, quantile, rate

    @property
    def coef_(self) -> Floats:
        return super().coef_[0]

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Go on with more rows."""
        is_first = not self.__sklearn_is_fitted__()
        X, y = validate_data(self, X, y, reset=is_first, y_numeric=True, **_ACCEPTED)
        learner = self._fresh() if is_first else self.learner_
        learner.learn_many(X, y, sample_weight)
        self.learner_ = learner
        return self

    def _fresh(self) -> Regressor:
        return Regressor(self.rule, loss=self.loss, quantile=self.quantile, rate=self.rate)


class OnlineClassifier(ClassifierMixin, _Estimator):
    """Logistic regression learned in one pass. The options are those of `hannan.Classifier`.

    >>> OnlineClassifier().fit([[1.4], [4.7]] * 10, ["small", "large"] * 10).predict([[5.0]])
    array(['large'], dtype='<U5')
    """

    classes_: Any

    def __init__(self, rule: str = "auto", *, rate: float | None = None) -> None:
        self.rule, self.rate = rule, rate

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Go on with more rows. The first call fixes the classes: `classes`, or else its labels."""
        is_first = not self.__sklearn_is_fitted__()
        X, y = validate_data(self, X, y, reset=is_first, **_ACCEPTED)
        check_classification_targets(y)
        known = np.unique(y if classes is None else classes) if is_first else self.classes_
        if classes is not None and not np.array_equal(np.unique(classes), known):
            raise InputError(f"classes must be those of the first call, {known.tolist()}")
        for label in y[~np.isin(y, known)][:1].tolist():
            raise InputError(f"{label!r} is a new class; list all in the first call's `classes`")
        positions = range(len(known))
        learner = (
            Classifier(self.rule, classes=positions, rate=self.rate) if is_first else self.learner_
        )
        learner.learn_many(X, known.searchsorted(y), sample_weight)
        self.learner_, self.classes_ = learner, known
        return self

    def predict(self, X: Any) -> Any:
        positions = super().predict(X)
        return self.classes_[positions]

    def predict_proba(self, X: Any) -> Floats:
        """A column for each of `classes_`."""
        return self._averaged().probabilities(self._rows(X))
