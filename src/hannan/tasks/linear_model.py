"""A linear model that no longer learns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hannan.arrays import Floats
from hannan.errors import InputError
from hannan.tasks.features import as_features, refuse_huge_features
from hannan.tasks.named import by_name, each_dict, is_dicts, is_named


@dataclass(frozen=True)
class LinearModel:
    """Scores are features @ coefficients.T + intercepts. Two classes have one, for the second."""

    coefficients: Floats  # (outputs, features)
    intercepts: Floats
    fills: Floats  # what stands for each feature when it is missing
    features: Sequence[Any]
    classes: Sequence[Any] = ()

    def predict(self, features: Any) -> Any:
        """The number, or the likeliest class, for each row. Frames and dicts go by name."""
        if not self.classes:
            return self._scores(features)[:, 0]
        return np.array(self.classes)[self.probabilities(features).argmax(axis=1)]

    def probabilities(self, features: Any) -> Floats:
        """A column for each of `classes`."""
        if not self.classes:
            raise InputError("only logistic loss gives probabilities")
        scores = self._scores(features)
        scores = np.column_stack([0 * scores, scores]) if scores.shape[1] == 1 else scores
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))[:, : len(self.classes)]
        return odds / odds.sum(axis=1, keepdims=True)

    def _scores(self, features: Any) -> Floats:
        named = is_named(features) and not isinstance(self.features, range)
        given = as_features(self._arranged(features) if named else features)
        if given.width != len(self.fills):
            raise InputError(f"the model has {len(self.fills)} features, not {given.width}")
        refuse_huge_features(given)
        if given.matrix is None:
            rows = np.where(np.isnan(given.rows), self.fills, given.rows)
        else:
            rows = matrix = given.matrix.copy()
            matrix.data = np.where(np.isnan(matrix.data), self.fills[matrix.indices], matrix.data)
        return np.asarray(rows @ self.coefficients.T + self.intercepts)

    def _arranged(self, data: Any) -> Any:
        """The model's own features, in its order. Other columns and new categories are left out."""
        known: dict[Any, int] = {str(name): k for k, name in enumerate(self.features)}
        categories = {name.partition("=")[0] for name in known if "=" in name}
        used = categories | known.keys()
        if not is_dicts(data):
            given = set(map(str, data.columns))
            for name in known:
                if name not in given and (column := name.partition("=")[0]) not in given:
                    raise InputError(f"the frame has no column {column!r}")
        rows = [{str(k): v for k, v in row.items() if str(k) in used} for row in each_dict(data)]
        if not rows:
            return np.empty((0, len(known)))
        return by_name(rows, known, categories - known.keys())[0][:, : len(known)]
