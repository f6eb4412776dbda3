"""Score forecasts that were made elsewhere."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hannan.arrays import refuse_huge
from hannan.losses.forecast import ForecastLoss
from hannan.regret.audit import Audit, Questions
from hannan.regret.findings import Findings
from hannan.regret.running import Payments, expert_payments
from hannan.tasks.batch import NO_ROWS, Batch, Outputs
from hannan.tasks.learners import Learners
from hannan.tasks.scoring import Scoring, check_forecasts
from hannan.tasks.task import Earlier, Task, Wanted


@dataclass(frozen=True)
class AuditForecasts(Task):
    loss: ForecastLoss
    rule_name = None

    def check(self, batch: Batch) -> None:
        check_forecasts(self.loss, batch)
        refuse_huge(batch.inputs)

    def predict(self, learners: Learners, earlier: Earlier, wanted: Wanted) -> Outputs:
        batch = learners.batch
        assert batch.audited is not None
        forecasts = np.where(np.isnan(batch.inputs).all(axis=1), np.nan, batch.audited)
        return Outputs(forecasts[:, None], forecasts)

    def findings(self, batch: Batch, outputs: Outputs, asked: Questions) -> Findings:
        return Scoring(self.loss, batch).findings(outputs.forecasts, asked)

    def payments(
        self, batch: Batch, outputs: Outputs, audit: Audit, segments: Sequence[int]
    ) -> Payments:
        scored = Scoring(self.loss, batch).scored(outputs.forecasts)
        return expert_payments(scored, audit, segments, members=NO_ROWS)
