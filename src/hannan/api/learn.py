"""Predict a table's labels from its features."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from typing import Any, Unpack

import numpy as np

from hannan.api.inputs import Inputs
from hannan.api.labelled import Labelled, read_labelled
from hannan.api.opening import TableOptions
from hannan.api.telling import Reportable, learning_history
from hannan.arrays import Floats, read_only
from hannan.errors import InputError
from hannan.losses.forecast import PINBALL, SQUARE, ForecastLoss
from hannan.losses.label import label_loss
from hannan.protocol.driver import Progress
from hannan.regret.audit import Audit
from hannan.report.overview import Overview
from hannan.report.story import History
from hannan.state.file import StateFile, holding
from hannan.state.resume import Changes, Resumed, resume
from hannan.tasks.linear_model import LinearModel
from hannan.tasks.features import refuse_huge_features
from hannan.tasks.job import Combined
from hannan.tasks.learn import Learning, LinearMethod
from hannan.tasks.problem import Problem


class LearnRun(Reportable):
    """The result of `learn`, in the input's row order and its kind of array or frame."""

    def __init__(self, job: Learning, inputs: Inputs, done: Combined | Resumed) -> None:
        self._job, self._inputs = job, inputs
        self._resumed = done if isinstance(done, Resumed) else None
        self._result = done.result if isinstance(done, Resumed) else done
        self.classes = list(job.method.classes)
        self.features = self._resumed.experts if self._resumed else inputs.names

    @cached_property
    def forecast(self) -> Any:
        """The number; for two classes the second's probability; for more, the likeliest class."""
        return self._inputs.column("forecast", self._forecasts())

    @cached_property
    def probabilities(self) -> Any:
        """A column for each of `classes`."""
        return replace(self._inputs, names=self.classes).per_expert(self._probabilities())

    @cached_property
    def model(self) -> LinearModel:
        """The averaged model of one pass over this table, for batch use."""
        if self._resumed:
            raise InputError(
                "a run from a state has no batch model; save a Regressor or Classifier"
            )
        return self._job.batch_model(self.features)

    @property
    def changes(self) -> Changes | None:
        """What the run did to its saved state, if it had one."""
        return self._resumed.changes if self._resumed else None

    def to_frame(self) -> Any:
        """The key columns, the target, `forecast` and, past two classes, their probabilities."""
        columns = [("forecast", self._forecasts())]
        if len(self.classes) > 2:
            columns += zip((f"p({c})" for c in self.classes), self._probabilities().T, strict=True)
        return self._inputs.beside_keys(columns, target=True)

    def audit(self) -> Audit:
        """The regret against the best fixed linear model and the best constant."""
        if self._inputs.table is None and not np.array_equal(
            self._job.run().forecasts, self._result.forecasts
        ):
            raise InputError("the data has been changed since this run; run it again")
        job, result = self._resumed.scored if self._resumed else (self._job, self._result)
        return job.audit(result, self.features)

    def overview(self) -> Overview:
        """What was read and run."""
        method = self._job.method
        return replace(
            self._inputs.overview(method.rule, self._job.problem, self._result.forecasts),
            loss_name=method.loss_name,
            quantiles=[method.loss.level] if method.loss.kind == PINBALL else [],
            rows_without_forecast=0,
            features=list(self.features),
            classes=self.classes,
            state=self.changes,
        )

    def _history(self, audit: Audit, segments: Sequence[int]) -> History:
        return learning_history(self._resumed or self._job, self._result, self._inputs, audit)

    def _forecasts(self) -> Any:
        forecasts = self._result.forecasts
        if len(self.classes) <= 2:
            return read_only(forecasts)
        if self._inputs.table is None:
            return np.array(self.classes)[forecasts.astype(int)]
        labels = np.array([*self.classes, None], dtype=object)
        return labels[np.nan_to_num(forecasts, nan=-1).astype(int)].tolist()

    def _probabilities(self) -> Floats:
        if not self.classes:
            raise InputError("only logistic loss gives probabilities")
        second = self._result.forecasts
        return (
            self._result.caches if len(self.classes) > 2 else np.column_stack([1 - second, second])
        )


def learn(
    data: Any,
    target: Any,
    *,
    rule: str = "auto",
    loss: str | None = None,
    quantile: float | None = None,
    classes: Sequence[Any] | None = None,
    feature: str | Sequence[str] | None = None,
    category: str | Sequence[str] | None = None,
    delay: int = 0,
    rate: float | None = None,
    state: str | os.PathLike[str] | StateFile | None = None,
    progress: Progress | None = None,
    **table: Unpack[TableOptions],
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
    classes = None if classes is None else np.asarray(classes, dtype=object).tolist()
    with holding(state) as file, ExitStack() as stack:
        given = read_labelled(data, target, feature, category, delay, table, _features_in(file))
        stack.enter_context(given.inputs.naming_cells())
        declared = classes or (file.settings.get("class") if file else None) or None
        implied = "logistic" if given.are_classes or declared else None
        scorer = label_loss(loss or implied, quantile)
        if classes and not scorer.classifies():
            raise InputError("classes go with logistic loss")
        if file and given.inputs.panel is None:
            raise InputError("a state needs a table with times; for arrays, save a Regressor")
        known, labels = given.numbered(declared) if scorer.classifies() else ([], given.numbers())
        method = LinearMethod(str(rule).lower(), scorer.loss, rate, known)
        job, inputs = _job(method, given, labels), given.inputs
        if file and inputs.panel:
            return LearnRun(
                job, inputs, resume(file.whole(), job, inputs.panel, [], None, progress)
            )
        result = job.run(weights=len(known) > 2, progress=progress)
        _refuse_unsound(result.forecasts, given)
    return LearnRun(job, inputs, result)


def _features_in(file: StateFile | None) -> list[str] | None:
    if file is None:
        return None
    now = file.whole().now
    return now.experts if now else []


def _job(method: LinearMethod, given: Labelled, labels: Floats) -> Learning:
    features = given.features
    if len(features.rows) != len(labels):
        raise InputError(f"there are {len(features.rows)} rows but {len(labels)} labels")
    if not len(labels):
        raise InputError("there are no rows to learn from")
    problem = Problem(ForecastLoss(SQUARE), features.rows, labels, given.inputs.timing)
    return Learning(method, np.ones(features.width), problem, matrix=features.matrix)


def _refuse_unsound(forecasts: Floats, given: Labelled) -> None:
    if not np.isfinite(forecasts).all():
        refuse_huge_features(given.features)
        row = int(np.isfinite(forecasts).argmin())
        raise InputError(f"the model diverged by row {row}; lower the rate, or leave it out")
