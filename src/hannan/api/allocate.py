"""Share a weight of 1 among experts, given a table of their losses."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Unpack

import numpy as np

from hannan.api.run import ExpertRun
from hannan.arrays import later_rounds
from hannan.engine.execute import RunOptions, execute, for_reading
from hannan.engine.request import ExpertRequest
from hannan.engine.results import Layout
from hannan.errors import InputError, require_count
from hannan.learners.base import ExpertRule
from hannan.learners.hedge import Hedge
from hannan.losses.forecast import ITSELF, ForecastLoss
from hannan.tasks.allocate import Allocate
from hannan.tasks.batch import Batch
from hannan.tasks.method import Method
from hannan.tasks.prior import Prior
from hannan.tasks.rules import Rule, find_rule


class AllocateRun(ExpertRun):
    """The result of `allocate`."""

    @cached_property
    def losses(self) -> Any:
        """Each row's weighted mean loss, which is the expected loss of a drawn expert."""
        return self._results.series("loss")

    @cached_property
    def loss(self) -> float:
        """The total of `losses`."""
        return float(np.nansum(np.asarray(self.losses)))

    @cached_property
    def drawn(self) -> Any:
        """The expert drawn in each row, by name, or by position for arrays."""
        if "drawn" not in self._results.task.columns(weighed=True):
            raise InputError("give a seed to draw experts: allocate(..., draw=0)")
        return self._results.series("drawn")

    @cached_property
    def next_weights(self) -> dict[Any, float]:
        """The weights for the round after the last, if there is one series."""
        task, batch = self._results.task, self._results.whole_batch()
        if batch is None or not isinstance(task, Allocate):
            raise InputError("with a state or in parts, add a row for the next round to the table")
        return dict(zip(batch.names, task.next_weights(batch).tolist(), strict=True))

    def _layout(self) -> Layout:
        return Layout(
            [*self._results.task.columns(weighed=True), *self._results.experts], keys=True
        )


@dataclass(frozen=True, kw_only=True)
class _Request(ExpertRequest):
    allocate: Allocate
    has_outcomes = False

    def task(self, loss: ForecastLoss, batch: Batch) -> Allocate:
        if not batch.names:
            raise InputError("there are no experts")
        return self.allocate.with_horizon(batch) if len(batch) else self.allocate

    def settled(self, inputs: Any) -> Any:
        if self.allocate.method.rule == Hedge():
            raise InputError(_NEEDS_A_RATE)
        return super().settled(inputs)


_NEEDS_A_RATE = (
    "hedge sets its rate by the whole table's length; with --state or in parts, give --rate"
)


def allocate(
    losses: Any,
    *,
    rule: str | Rule = "auto",
    restart_at: int | Sequence[int] = (),
    draw: int | None = None,
    delay: int = 0,
    prior: Prior = None,
    rate: float | None = None,
    share: float | None = None,
    **options: Unpack[RunOptions],
) -> AllocateRun:
    """Weigh experts each round from their past losses alone.

    `losses` is a frame, a file's path or an array, with a column for each expert. `draw` is a seed
    for drawing one expert a row by the weights. The options are those of `hannan allocate`.

    >>> run = allocate([[0, 1], [1, 0]], rule="hedge", rate=np.log(3))
    >>> run.weights.round(9)
    array([[0.5 , 0.5 ],
           [0.75, 0.25]])
    >>> round(run.audit().regret, 9)
    0.25
    """
    if draw is not None:
        require_count("draw, a seed,", draw, least=0)
    name = "tracker" if str(rule).lower() == "auto" else rule
    found = find_rule(name, rate=rate, share=share)
    if not isinstance(found, ExpertRule):
        raise InputError("this rule needs forecasts and outcomes, and cannot work on losses alone")
    restarts = later_rounds(restart_at, "a round to restart at")
    if options.get("state") and (restarts or found == Hedge()):
        raise InputError(
            "--restart-at is for one whole table, and takes no --state"
            if restarts
            else _NEEDS_A_RATE
        )
    method = Method(found, ForecastLoss(ITSELF), on_gradient=True)
    task = Allocate(rule_name=str(rule), method=method, prior=prior, restarts=restarts, draw=draw)
    request = _Request(allocate=task, delay=delay, options=for_reading(options))
    return AllocateRun(execute(request, losses, options))
