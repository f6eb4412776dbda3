"""What the runs over a table of experts have in common."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from hannan.api.inputs import Inputs
from hannan.api.telling import Reportable, expert_history
from hannan.arrays import Floats
from hannan.errors import InputError
from hannan.regret.audit import DEFAULT_SWITCHES, Audit, Questions
from hannan.regret.findings import Findings
from hannan.report.overview import Overview
from hannan.report.story import History
from hannan.state.resume import Resumed
from hannan.tasks.combine import Combination
from hannan.tasks.job import Combined


class ExpertRun(Reportable):
    """Results are in the input's row order, and in its kind of array or frame."""

    def __init__(
        self, job: Combination | Resumed, inputs: Inputs, rule: str, result: Combined
    ) -> None:
        self._job, self._inputs, self._rule, self._result = job, inputs, rule, result
        self._combined = result.forecasts

    @cached_property
    def weights(self) -> Any:
        """Each expert's weight in each row; 0 where it is absent."""
        return self._inputs.per_expert(self._weights)

    def weights_frame(self) -> Any:
        """The key columns and the weights, as `--weights` writes them."""
        return self._inputs.beside_keys(self._weight_columns(), target=False)

    def audit(
        self, *, switches: int = DEFAULT_SWITCHES, segments: Sequence[int] = (), seed: int = 0
    ) -> Audit:
        """The regret against each comparator, and the rule's guarantee checked on this run.

        `switches` limits the switching comparator, and `seed` seeds the test of it. `segments`
        lists the rounds, counting from 1, where `best_per_segment` may pick anew.
        """
        asked = Questions(switches, segments, seed)
        return self._findings(asked).conclude(asked)

    def overview(self) -> Overview:
        """What was read and run."""
        return self._inputs.overview(self._rule, self._job.problem, self._combined)

    def _findings(self, asked: Questions) -> Findings:
        result = self._result
        if self._inputs.table is None or (result.caches.shape[1] and not len(result.caches)):
            result = self._replay(weights=False)
        return self._job.findings(result, self._inputs.names, asked)

    def _history(self, audit: Audit, segments: Sequence[int]) -> History:
        return expert_history(self._job, self._weighed(), self._inputs, audit, segments)

    def _weight_columns(self) -> list[tuple[Any, Floats]]:
        return list(zip(self._inputs.names, self._weights.T, strict=True))

    @property
    def _weights(self) -> Floats:
        return self._weighed().weights

    def _weighed(self) -> Combined:
        if not len(self._result.weights):
            self._result = self._replay(weights=True)
        return self._result

    def _replay(self, weights: bool) -> Combined:
        """Arrays are not copied, so the caller may have changed them since."""
        result = self._job.run(weights, members=True)
        if not np.array_equal(result.forecasts, self._combined, equal_nan=True):
            raise InputError("the data has been changed since this run; run it again")
        return result
