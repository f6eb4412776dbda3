"""Predict a number from features, one row at a time."""

from collections.abc import Hashable
from typing import Any

from hannan.arrays import LARGEST, Floats, as_floats, refuse_huge
from hannan.errors import CellError, InputError
from hannan.losses.label import label_loss
from hannan.tasks.features import is_missing, row_weight, row_weights
from hannan.tasks.learn import LinearMethod
from hannan.tasks.predictor import Predictor


class Regressor(Predictor):
    """Predicts a number: `predict` from a row's features, then `update` with its label.

    A row is an array, a sparse row, or a dict in which text is a category, None is missing and an
    absent key is 0. The options are those of `hannan.learn`.

    >>> model = Regressor()
    >>> for size in [50, 80, 60, 100] * 10:
    ...     _ = model.predict({"size": size, "town": "Metz"})
    ...     model.update(3 * size + 20)
    >>> round(model.predict({"size": 70, "town": "Metz"}), -1)
    230.0
    """

    def __init__(
        self,
        rule: str = "auto",
        *,
        loss: str | None = None,
        quantile: float | None = None,
        rate: float | None = None,
    ) -> None:
        scorer = label_loss(loss, quantile)
        if scorer.classifies():
            raise InputError("logistic loss is for a Classifier")
        super().__init__(LinearMethod(rule, scorer.loss, rate, averages=True))

    def predict(self, features: Any, key: Hashable = None) -> float:
        """Give a `key` if other rows will be predicted before this one's label is known."""
        return self._infer_row(features, key)

    def update(self, label: float | None, key: Hashable = None, *, weight: float = 1.0) -> None:
        """Learn from the row with this key, or else the latest without one. None drops the row."""
        weight = row_weight(weight)
        if not (isinstance(label, float) and abs(label) <= LARGEST):
            label = float(_numbers([None if is_missing(label) else label])[0])
        self._train_row(label, key, weight)

    def predict_many(self, features: Any) -> Floats:
        """Predict the rows of an array, a sparse matrix, a frame or dicts, and learn nothing."""
        return self._run(self._take_in_many(features))[:, 0]

    def learn_many(self, features: Any, labels: Any, weights: Any = None) -> Floats:
        """Predict and then learn from each row in turn. Returns the predictions."""
        numbers = _numbers(labels)
        weights = None if weights is None else row_weights(weights, len(numbers))
        return self._run(self._take_in_many(features, len(numbers)), numbers, weights)[:, 0]


def _numbers(labels: Any) -> Floats:
    values = as_floats(labels, "the labels", axes=1)
    try:
        refuse_huge(values)
    except CellError as bad:
        raise InputError(f"the label {bad.problem}") from None
    return values
