"""What every task over a table provides: its model, its output columns and its findings."""

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from hannan.arrays import Floats
from hannan.losses.forecast import ITSELF, NAMES, ForecastLoss
from hannan.regret.audit import Audit, Questions
from hannan.regret.findings import Findings
from hannan.regret.running import Payments
from hannan.tasks.batch import NO_ROWS, Batch, Outputs
from hannan.tasks.learners import Learned, Learners


class Earlier(NamedTuple):
    """What learners with a past have said of a batch's rows. A fresh run has no rows here."""

    predictions: Floats = np.empty(0)  # infinite for a row that is yet to be predicted
    caches: Floats = NO_ROWS  # filled in as the others are

    @property
    def resumes(self) -> bool:
        return len(self.predictions) > 0

    def caches_cut_at(self, column: int) -> tuple[Floats, Floats]:
        """Copies, since each of two models fills in its own."""
        return self.caches[:, :column].copy(), self.caches[:, column:].copy()


class Wanted(NamedTuple):
    """What to record beside the predictions."""

    weights: bool = False
    findings: bool = False


class Task(ABC):
    """It holds settings and no state, so it can be run again for more detail."""

    rule_name: str | None  # None for forecasts that were made elsewhere
    loss: ForecastLoss
    has_weights = False
    is_watched = True  # whether its forecasts can raise alarms

    @property
    def loss_name(self) -> str | None:
        """None for a table of losses."""
        return None if self.loss.kind == ITSELF else NAMES[self.loss.kind]

    @property
    def member_count(self) -> int:
        """How many forecasts a top-level combiner chose among. They open a row's cache."""
        return 0

    @abstractmethod
    def check(self, batch: Batch) -> None:
        """Refuse what the task cannot take, before anything is learned."""

    @abstractmethod
    def predict(self, learners: Learners, earlier: Earlier, wanted: Wanted) -> Outputs:
        """The outputs for each row of the learners' batch, from the outcomes known before it."""

    @abstractmethod
    def findings(self, batch: Batch, outputs: Outputs, asked: Questions) -> Findings: ...

    @abstractmethod
    def payments(
        self, batch: Batch, outputs: Outputs, audit: Audit, segments: Sequence[int]
    ) -> Payments:
        """The audit's losses, round by round."""

    def columns(self, weighed: bool) -> Sequence[str]:
        """The names of its output columns. Some are there only once the weights are."""
        return ["forecast"]

    def column(self, name: str, batch: Batch, outputs: Outputs) -> Any:
        return outputs.issued[:, self.columns(False).index(name)]

    def has_offset(self, batch: Batch) -> bool:
        """Whether a forecast can be other than its weighted sum."""
        return False


class Resumable(Task):
    """A task whose learners can be saved, and go on with a later batch."""

    audits_its_life = True  # whether a run that goes on from a state reports its `lifetime`

    @property
    @abstractmethod
    def sizes(self) -> tuple[int, int]:
        """How many numbers it issues for a row, and how many it caches until the outcome comes."""

    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """The options that a state must be run with again, as plain data."""

    @abstractmethod
    def untaught(self, learners: Learners) -> Learned:
        """What the learners hold before their first row."""

    def recorded(
        self, record: Learned, batch: Batch, outputs: Outputs, meanwhile: Floats
    ) -> tuple[Learned, Floats]:
        """The job's record with these rows added: those that have an outcome and were issued.

        `meanwhile` is what has been recorded while each row waited, or NaN for a row that has only
        now been predicted. It is handed back up to date.
        """
        return {}, np.zeros(meanwhile.shape)

    @abstractmethod
    def lifetime(self, record: Learned, batch: Batch) -> Findings:
        """The audit of a job's whole life. `batch` has the record's series, and no rows."""

    def prior_by_name(self, names: Sequence[str]) -> dict[str, float]:
        return {}

    def with_prior(self, prior: dict[str, float]) -> Self:
        return self

    def when_absent(self, name: Hashable) -> float:
        """What a column holds in a table that lacks it."""
        return math.nan
