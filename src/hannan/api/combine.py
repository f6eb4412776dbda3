"""Combine a table of forecasts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Unpack

from hannan.api.hub import for_each_hub_output
from hannan.api.run import ExpertRun
from hannan.engine.execute import RunOptions, execute, for_reading
from hannan.engine.explaining import RowChoice
from hannan.engine.future import Prediction
from hannan.engine.opening import Names, as_names
from hannan.engine.pmf import PmfRequest
from hannan.engine.request import ExpertRequest
from hannan.engine.results import Layout
from hannan.engine.summing import open_sums
from hannan.errors import InputError, require_count
from hannan.learners.base import ContextRule
from hannan.learners.conformal import Levels, interval_levels
from hannan.losses.forecast import ForecastLoss
from hannan.report.explanation import Explanation
from hannan.tables.classes import class_order
from hannan.tables.layouts.hub.tasks import Output
from hannan.tasks.batch import Batch
from hannan.tasks.combine import Combine
from hannan.tasks.method import Method
from hannan.tasks.pmf import CombinePmf
from hannan.tasks.pmf_method import pmf_method
from hannan.tasks.prior import Prior
from hannan.tasks.rules import Rule, find_rule


class CombineRun(ExpertRun):
    """The result of `combine`."""

    @cached_property
    def forecast(self) -> Any:
        """The combined forecast; empty where every expert is absent."""
        return self._results.series("forecast")

    @cached_property
    def offset(self) -> Any:
        """The forecast minus the weighted sum of the experts'."""
        return self._results.series("offset")

    @cached_property
    def lower(self) -> Any:
        """The lower end of the interval."""
        return self._interval_end("lower")

    @cached_property
    def upper(self) -> Any:
        """The upper end of the interval."""
        return self._interval_end("upper")

    def explain(self, row: RowChoice, *, recent: int = 20) -> Explanation:
        """Why a row got its forecast: what each expert added, and what the offset is made of.

        `row` is a position in the input, or a dict of the keys that tell it from the others. The
        experts' records cover the `recent` latest rounds whose outcomes were known at the time.

        >>> why = combine([[10, 14], [11, 15]], [13.5, 15], rule="uniform").explain(1)
        >>> [(each.weight, each.contribution, each.record.bias) for each in why.experts]
        [(0.5, 5.5, -3.5), (0.5, 7.5, 0.5)]
        """
        require_count("recent", recent)
        return self._results.explain(row, recent)

    def predict(self, future: Any) -> Any:
        """The forecasts that these rows would get at the end of the table. Nothing is learned.

        `future` is a frame or a file with the table's keys and experts, and the result is its keys
        and `forecast`. For a Nixtla frame it needs no `cutoff`. For arrays it is (rows, experts),
        and the result is (rows,), or has the intervals' ends as further columns.

        >>> combine([[10, 14], [11, 15]], [13.5, 15], rule="mlpoly").predict([[12, 16]])
        array([16.])
        """
        found = self._predict(future)
        return found.like_input(found.forecasts)

    def _predict(self, future: Any, weighed: bool = False) -> Prediction:
        return self._results.origin.past(self._results).predict(future, weighed)

    @property
    def outputs(self) -> dict[Output, CombineRun]:
        """A hub's runs, by output type and target. The first is this one."""
        others = {name: CombineRun(own) for name, own in self._results.others.items()}
        return {self._results.output: self} | others

    def _weights_layout(self) -> Layout:
        return Layout(self._results.weight_columns, keys=True)

    def _interval_end(self, name: str) -> Any:
        ends = self._results.task.columns(weighed=False)[1:]
        if len(ends) > 2:
            raise InputError(f"there are several intervals; to_frame() has {', '.join(ends)}")
        if not ends:
            raise InputError("ask for intervals in the call: combine(..., interval=0.9)")
        return self._results.series(name)


@dataclass(frozen=True, kw_only=True)
class CombineRequest(ExpertRequest):
    rule: Rule
    rule_name: str
    gradient: bool
    interval: tuple[float, ...]
    prior: Prior
    has_future = True

    @property
    def reads_context(self) -> bool:
        return isinstance(self.rule, ContextRule)

    @property
    def has_intervals(self) -> bool:
        return bool(self.interval)

    def task(self, loss: ForecastLoss, batch: Batch) -> Combine:
        rooms = batch.context.rooms if batch.context else ()
        method = Method(self.rule, loss, self.gradient, batch.pools is not None, rooms)
        return Combine(
            rule_name=self.rule_name, method=method, prior=self.prior, intervals=self.interval
        )


@for_each_hub_output
def combine(
    data: Any,
    target: Any = None,
    *,
    rule: str | Rule = "auto",
    loss: str | None = None,
    quantile: float | str | None = None,
    interval: Levels = None,
    pmf: str | None = None,
    order: Sequence[Any] | None = None,
    delay: int = 0,
    pool: Names | None = None,
    context: Names | None = None,
    sums: Any = None,
    gradient: bool = True,
    prior: Prior = None,
    rate: float | None = None,
    share: float | None = None,
    penalty: float | None = None,
    **options: Unpack[RunOptions],
) -> CombineRun:
    """Combine competing forecasts, each row from the outcomes known before it.

    `data` is a pandas, Polars or Dask frame or a file's path, and `target` names its outcome
    column. Or they are arrays, (rows, experts) and (rows,), with NaN for missing.

    Weights and audits are worked out when they are asked for, which can take a second pass.
    `prepare={"weights": True, "report": True, "audit": {}}` does it in the first; `{}` holds the
    keywords of `audit`. The other options are those of the command `hannan combine`.

    >>> run = combine([[10, 14], [11, 15], [12, 16]], [13.5, 15, 15], rule="mlpoly")
    >>> run.forecast
    array([12., 15., 16.])
    >>> run.audit().comparators["mean"].regret
    -4.0
    """
    if pooled := as_names(pool):
        options["by"] = [*as_names(options.get("by")), *pooled]
    if pmf is not None:
        if quantile is not None or interval_levels(interval) or sums is not None or context:
            raise InputError(
                "probabilities of classes have no --quantile or --interval, nor --sums or --context"
            )
        settings = {"rate": rate, "share": share, "penalty": penalty}
        method = pmf_method(rule, loss, bool(gradient), bool(pooled), **settings)
        task = CombinePmf(rule_name=str(rule), method=method, prior=prior, order=class_order(order))
        reading: Any = {"delay": delay, "pool": pooled, "options": for_reading(options)}
        of_classes = PmfRequest(target=target, pmf=str(pmf), combining=task, **reading)
        return CombineRun(execute(of_classes, data, options))
    if order or str(rule).lower() == "bayes" or str(loss).lower() in ("brier", "rps"):
        raise InputError("--order, the rule bayes, and brier and rps loss go with --pmf")
    request = CombineRequest(
        target=target,
        delay=delay,
        pool=pooled,
        context=as_names(context),
        options=for_reading(options),
        loss=loss,
        quantile=quantile,
        rule=find_rule(rule, rate=rate, share=share, penalty=penalty),
        rule_name=str(rule),
        gradient=bool(gradient),
        interval=interval_levels(interval),
        prior=prior,
        sums=open_sums(sums),
    )
    return CombineRun(execute(request, data, options))
