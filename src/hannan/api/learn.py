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
from hannan.learners.conformal import Levels, interval_levels
from hannan.losses.label import label_loss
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
    def lower(self) -> Any:
        """The lower end of the interval."""
        return self._interval_end("lower")

    @cached_property
    def upper(self) -> Any:
        """The upper end of the interval."""
        return self._interval_end("upper")

    def _interval_end(self, name: str) -> Any:
        if name not in self._results.task.columns(False):
            raise InputError(
                "this needs one interval, as in learn(..., interval=0.9); see to_frame()"
            )
        return self._results.series(name)

    @cached_property
    def model(self) -> LinearModel:
        """The linear fit to all of this table's rows, for batch use. It does not follow drift."""
        task, batch = self._results.task, self._results.whole_batch()
        if batch is None or not isinstance(task, Learn):
            raise InputError(
                "a run from a state or in parts has no batch model; save a Regressor or Classifier"
            )
        return task.batch_model(batch)

    def _layout(self) -> Layout:
        """Past two classes, their probabilities follow the forecast."""
        return Layout(["forecast"], True, True) if len(self.classes) == 2 else super()._layout()


def learn(
    data: Any,
    target: Any,
    *,
    rule: str = "auto",
    loss: str | None = None,
    quantile: float | Sequence[float] | None = None,
    interval: Levels = None,
    weight: Any = None,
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
    middle, others = _middle_and_others(quantile)
    request = LabelRequest(
        target=target,
        delay=delay,
        options=for_reading(options),
        rule=str(rule).lower(),
        loss=loss,
        quantile=middle,
        other_quantiles=others,
        intervals=interval_levels(interval),
        weight=weight,
        rate=rate,
        classes=None if classes is None else np.asarray(classes, dtype=object).tolist(),
        features=as_names(feature),
        categories=as_names(category),
    )
    return LearnRun(execute(request, data, options))


def _middle_and_others(quantile: Any) -> tuple[float | None, list[float]]:
    """Of several levels, the one nearest the median is the forecast's."""
    if np.ndim(quantile) == 0:
        return quantile, []
    levels = sorted({label_loss(None, level).loss.level for level in quantile})
    middle = min(levels, key=lambda level: round(abs(level - 0.5), 12), default=None)
    return middle, [level for level in levels if level != middle]
