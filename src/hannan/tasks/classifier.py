"""Predict a class from features, one row at a time."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from hannan.arrays import Floats
from hannan.errors import InputError, is_among
from hannan.losses.label import label_loss
from hannan.tasks.features import MOST_CLASSES, is_missing, row_weight, row_weights, usual_classes
from hannan.tasks.learn import LinearMethod
from hannan.tasks.predictor import Predictor


class Classifier(Predictor):
    """Predicts a class, as `Regressor` does a number. Classes may be declared, or met as they come.

    >>> model = Classifier()
    >>> for length, kind in [(1.4, "small"), (4.7, "large")] * 10:
    ...     _ = model.predict([length])
    ...     model.update(kind)
    >>> model.predict([5.0]), model.predict_proba([5.0])["large"] > 0.8
    ('large', True)
    """

    def __init__(
        self, rule: str = "auto", *, classes: Sequence[Any] | None = None, rate: float | None = None
    ) -> None:
        known = _newcomers([] if classes is None else _listed(classes), [])
        super().__init__(
            LinearMethod(rule, label_loss("logistic").loss, rate, known, averages=True)
        )

    @property
    def classes(self) -> list[Any]:
        """In the order of `predict_many`'s columns, which a new class can change."""
        return list(self._method.classes)

    def predict(self, features: Any, key: Hashable = None) -> Any:
        """The likeliest class, or None until one is known."""
        answer, classes = self._infer_row(features, key), self._method.classes
        if len(classes) < 2:
            return classes[0] if classes else None
        return classes[answer > 0.5 if len(classes) == 2 else int(answer)]

    def predict_proba(self, features: Any, key: Hashable = None) -> dict[Any, float]:
        """Each known class's probability. Like `predict`, it leaves the row awaiting `update`."""
        answer, classes = self._infer_row(features, key), self._method.classes
        if len(classes) == 2:
            return {classes[0]: 1 - answer, classes[1]: answer}
        chances = self._by_class(self._model.predictions[None])[0]
        return dict(zip(classes, chances.tolist(), strict=True))

    def update(self, label: Any, key: Hashable = None, *, weight: float = 1.0) -> None:
        """Learn from the row with this key, or else the latest without one. None drops the row."""
        weight = row_weight(weight)
        if not is_among(label, self._positions, "a class"):
            self._waiting.require(key)
            self._meet(_newcomers([label], self._method.classes))
        self._train_row(self._positions.get(label, math.nan), key, weight)

    def predict_many(self, features: Any) -> Floats:
        """The rows' probabilities, in the order of `classes`. Nothing is learned."""
        return self._by_class(self._run(self._take_in_many(features)))

    def learn_many(self, features: Any, labels: Any, weights: Any = None) -> Floats:
        """Predict and then learn from each row in turn. Returns the probabilities."""
        labels = _listed(labels)
        weights = None if weights is None else row_weights(weights, len(labels))
        new = _newcomers(labels, self._method.classes)
        given = self._take_in_many(features, len(labels))
        self._meet(new)
        positions = np.array([self._positions.get(label, math.nan) for label in labels])
        return self._by_class(self._run(given, positions, weights))

    @cached_property
    def _positions(self) -> dict[Any, float]:
        return {label: float(k) for k, label in enumerate(self._method.classes)}

    def _meet(self, new: list[Any]) -> None:
        if not new:
            return
        known = self.classes
        classes = [*known, *new] if known else usual_classes(new)
        if known and len(known) <= 2 < len(classes):  # the one output so far is the second class's
            classes[:2] = classes[1::-1]
        self._rebuild(replace(self._method, classes=classes), self._room)
        vars(self).pop("_positions", None)
        if known and len(classes) > 2:
            self._model._admit_class(max(len(known), 2))

    def _by_class(self, outputs: Floats) -> Floats:
        count = len(self._method.classes)
        if count < 2:
            return np.ones((len(outputs), count))
        return np.column_stack([1 - outputs, outputs]) if count == 2 else outputs


def _listed(labels: Any) -> list[Any]:
    """As Python's own values, which can be saved."""
    return list(labels.tolist() if hasattr(labels, "tolist") else labels)


def _newcomers(labels: list[Any], known: Sequence[Any]) -> list[Any]:
    met = dict.fromkeys(known)
    for label in labels:
        if not (is_among(label, met, "a class") or is_missing(label)):
            met[label] = None
    if len(met) > MOST_CLASSES:
        raise InputError(f"there may be at most {MOST_CLASSES} classes")
    return list(met)[len(known) :]
