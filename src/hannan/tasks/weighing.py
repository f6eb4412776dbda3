"""What combining and allocating share: a rule that weighs experts, and its claim."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from hannan.arrays import Floats, read_only
from hannan.errors import InputError
from hannan.learners.base import ExpertRule
from hannan.losses.forecast import ITSELF, PINBALL, ForecastLoss, admit_forecasts
from hannan.protocol.driver import Detail
from hannan.regret.audit import Audit, Questions
from hannan.regret.claims import expert_claim, makes_claim, member_claim, with_best_member
from hannan.regret.evidence import Evidence, OnExperts, OnMembers, Replayed
from hannan.regret.findings import Findings
from hannan.regret.record import audit_of, empty_record, with_rows
from hannan.regret.revisions import unless_revised
from hannan.regret.running import Payments, expert_payments
from hannan.regret.scored import Scored, has_median
from hannan.tasks.batch import Batch, Outputs
from hannan.tasks.learners import Learned, Learners
from hannan.tasks.method import Method
from hannan.tasks.prior import Prior, prior_weights
from hannan.tasks.scoring import Scoring, check_forecasts
from hannan.tasks.task import Earlier, Resumable, Wanted


@dataclass(frozen=True, kw_only=True)
class Weighing(Resumable):
    rule_name: str
    method: Method
    prior: Prior = None
    intervals: Sequence[float] = ()  # their levels, rising
    restarts: Sequence[int] = ()  # rounds before which every series starts afresh
    has_weights = True

    @property
    def loss(self) -> ForecastLoss:  # type: ignore[override]
        return self.method.loss

    @property
    def sizes(self) -> tuple[int, int]:
        return 1, self.method.cache_size

    def settings(self) -> dict[str, Any]:
        return self.method.settings()

    def check(self, batch: Batch) -> None:
        check_forecasts(self.loss, batch)

    def predict(self, learners: Learners, earlier: Earlier, wanted: Wanted) -> Outputs:
        batch, members = learners.batch, self.member_count
        if not batch.names:
            raise InputError("there is nothing to combine: there are no experts")
        caches = earlier.caches
        if not earlier.resumes:  # the audit needs only the members' forecasts
            caches = np.empty((len(batch) * (wanted.findings and members > 0), members))
        weights = np.zeros((len(batch) * wanted.weights, len(batch.names)))
        predictions = learners.run(
            self.forecasters(batch),
            admit_forecasts(self.loss, batch.inputs),
            self.method.cache_size,
            Detail(weights, caches, earlier.predictions, batch.context_rows),
        )
        return Outputs(batch.in_order(predictions)[:, None], predictions, caches, weights)

    def forecasters(self, batch: Batch) -> list[Any]:
        """A fresh one for each quantile level."""
        prior = prior_weights(self.prior, batch.names)
        levels = [None] if batch.levels is None else np.unique(batch.levels)
        return [self.method.forecaster(prior, level) for level in levels]

    def untaught(self, learners: Learners) -> Learned:
        batch = learners.batch
        return learners.untaught(self.forecasters(batch)) | self._empty_record(batch)

    def recorded(
        self, record: Learned, batch: Batch, outputs: Outputs, meanwhile: Floats
    ) -> tuple[Learned, Floats]:
        record = self._empty_record(batch) | record
        scored = Scoring(self.loss, batch).scored(outputs.forecasts)
        longer = with_rows(record, scored, outputs.issued[scored.rows, 1:])
        if not (evidence := self._evidence(batch)):
            return longer, np.zeros(meanwhile.shape)
        rows = outputs.predictions[scored.rows], self._members(outputs, scored)
        replayed = Replayed(scored, *rows, batch.schedule, meanwhile)
        proof, meanwhile = evidence.with_rows(record, replayed)
        return longer | proof, meanwhile

    def record_of(self, batch: Batch, issued: Floats) -> Learned:
        """The losses of these rows alone."""
        scored = Scoring(self.loss, batch).scored(issued[:, 0])
        empty = empty_record(batch.series_count, len(batch.names), len(self.intervals))
        return with_rows(empty, scored, issued[scored.rows, 1:])

    def audit_of(self, record: Learned, batch: Batch) -> Audit:
        """`batch` has the record's series, and need have no rows."""
        levels = Scoring(self.loss, batch).levels if self.loss.kind == PINBALL else None
        return audit_of(record, batch.names, levels, self.intervals, has_median(self.loss))

    def lifetime(self, record: Learned, batch: Batch) -> Findings:
        """The audit of a job's whole life, with the rule's claim about it."""
        audit, evidence = self.audit_of(record, batch), self._evidence(batch)
        return evidence.findings(record, audit) if evidence else Findings(audit)

    def findings(self, batch: Batch, outputs: Outputs, asked: Questions) -> Findings:
        asked = replace(asked, segments=asked.segments or self.restarts)
        claiming = partial(self._claim, batch, outputs, asked)
        found = Scoring(self.loss, batch).findings(outputs.forecasts, asked, claiming)
        return self._on_revised(batch, found)

    def payments(
        self, batch: Batch, outputs: Outputs, audit: Audit, segments: Sequence[int]
    ) -> Payments:
        scored = Scoring(self.loss, batch).scored(outputs.forecasts)
        members = self._members(outputs, scored)
        return expert_payments(scored, audit, segments or self.restarts, members)

    def prior_by_name(self, names: Sequence[str]) -> dict[str, float]:
        return dict(zip(names, prior_weights(self.prior, names).tolist(), strict=True))

    def with_prior(self, prior: dict[str, float]) -> Self:
        return replace(self, prior=prior or None)

    @property
    def member_count(self) -> int:
        return len(self.member_prior)

    @property
    def member_prior(self) -> Floats:
        return self.method.rule.member_prior(self.method.pooled)

    def _on_revised(self, batch: Batch, found: Findings) -> Findings:
        if batch.revised is None or batch.outcomes is None:
            return found
        return replace(found, claim=unless_revised(found.claim, batch.outcomes, batch.revised))

    def _claim(
        self, batch: Batch, outputs: Outputs, asked: Questions, found: Findings, scored: Scored
    ) -> Findings:
        rule, audit, members = self.method.rule, found.audit, self._members(outputs, scored)
        if members.size:
            claim, least = member_claim(self.member_prior, members, scored)
            return replace(found, audit=with_best_member(audit, least), claim=claim)
        if not isinstance(rule, ExpertRule) or self.method.pooled:
            return found
        # Putting quantiles in order lowers their total loss, so a bound on it still holds.
        shown = scored._replace(forecasts=read_only(outputs.predictions[scored.rows]))
        settings = self.method.on_gradient, prior_weights(self.prior, batch.names), self.restarts
        return replace(found, claim=expert_claim(rule, *settings, shown, asked))

    def _evidence(self, batch: Batch) -> Evidence | None:
        rule = self.method.rule
        if self.member_count:
            return OnMembers(self.member_prior)
        if not (isinstance(rule, ExpertRule) and makes_claim(rule)) or self.method.pooled:
            return None
        on_tangents = self.method.on_gradient and self.loss.kind != ITSELF
        return OnExperts(rule, on_tangents, prior_weights(self.prior, batch.names))

    def _empty_record(self, batch: Batch) -> Learned:
        evidence, series = self._evidence(batch), batch.series_count
        record = empty_record(series, len(batch.names), len(self.intervals))
        return record | (evidence.empty(series) if evidence else {})

    def _members(self, outputs: Outputs, scored: Scored) -> Floats:
        """The forecasts that a top-level combiner chose among, if they were kept."""
        if not len(outputs.caches):
            return outputs.caches
        return np.ascontiguousarray(outputs.caches[scored.rows, : self.member_count])
