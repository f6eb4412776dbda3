"""Predict a table's labels from its features."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Unpack

import numpy as np

from hannan.api.run import Run
from hannan.engine.execute import RunOptions, execute, for_reading
from hannan.engine.labelled import LabelRequest
from hannan.engine.opening import Names, as_names
from hannan.engine.results import Layout
from hannan.errors import InputError
from hannan.tasks.learn import Learn
from hannan.tasks.linear_model import LinearModel


class LearnRun(Run):
    """The result of `learn`."""

    @property
    def classes(self) -> list[Any]:
        return list(self._results.overview.classes or [])

    @property
    def features(self) -> Sequence[Any]:
        return self._results.names

    @cached_property
    def forecast(self) -> Any:
        """The number; for two classes the second's probability; for more, the likeliest class."""
        return self._results.series("forecast")

    @cached_property
    def probabilities(self) -> Any:
        """A column for each of `classes`."""
        if not self.classes:
            raise InputError("only logistic loss gives probabilities")
        return self._results.matrix(
            Layout(self._results.task.columns(False)[1:], labels=self.classes)
        )

    @cached_property
    def model(self) -> LinearModel:
        """The averaged model of one pass over this table, for batch use."""
        task, batch = self._results.task, self._results.whole_batch()
        if batch is None or not isinstance(task, Learn):
            raise InputError(
                "a run from a state or in parts has no batch model; save a Regressor or Classifier"
            )
        return task.batch_model(batch)

    def _layout(self) -> Layout:
        """Past two classes, their probabilities follow the forecast."""
        return super()._layout() if len(self.classes) > 2 else Layout(["forecast"], True, True)


def learn(
    data: Any,
    target: Any,
    *,
    rule: str = "auto",
    loss: str | None = None,
    quantile: float | None = None,
    classes: Sequence[Any] | None = None,
    feature: Names | None = None,
    category: Names | None = None,
    delay: int = 0,
    rate: float | None = None,
    **options: Unpack[RunOptions],
) -> LearnRun:
    """Predict each row's label from its features, and from the labels known before it.

    `data` is a frame or a file's path, and `target` names its column of labels. Or `data` is an
    array or a SciPy sparse matrix, and `target` holds the labels. The other options are those of
    the command `hannan learn`.

    >>> x = np.tile([[1.0], [2.0], [4.0]], (30, 1))
    >>> run = learn(x, 3 * x[:, 0] + 1)
    >>> run.forecast[-3:].round()
    array([ 4.,  7., 13.])
    """
    request = LabelRequest(
        target=target,
        delay=delay,
        options=for_reading(options),
        rule=str(rule).lower(),
        loss=loss,
        quantile=quantile,
        rate=rate,
        classes=None if classes is None else np.asarray(classes, dtype=object).tolist(),
        features=as_names(feature),
        categories=as_names(category),
    )
    return LearnRun(execute(request, data, options))
