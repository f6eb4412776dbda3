"""Combine probabilities over the classes of an outcome."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hannan.arrays import Flags, Floats, read_only
from hannan.errors import InputError
from hannan.inference.metrics import OF_PMFS
from hannan.inference.verdict import Rivalry
from hannan.learners.base import ExpertRule
from hannan.losses.forecast import ITSELF, ForecastLoss
from hannan.losses.pmf import PMF_NAMES
from hannan.protocol.driver import Detail
from hannan.reductions.pmf.outcome import ISSUED, MEMBERS, WithClasses
from hannan.regret.audit import Audit, Questions
from hannan.regret.claims import expert_claim, member_claim, with_best_member
from hannan.regret.evidence import Evidence, OnMembers, Replayed
from hannan.regret.findings import Findings
from hannan.regret.record import empty_record, with_counts, with_rows
from hannan.regret.running import Payments
from hannan.regret.scored import Scored
from hannan.tasks.batch import NO_ROWS, Batch, Outputs
from hannan.tasks.combine import Combine
from hannan.tasks.contest import Contest
from hannan.tasks.learners import Learned, Learners
from hannan.tasks.pmf_method import PmfMethod
from hannan.tasks.pmf_rows import Outcomes
from hannan.tasks.prior import prior_weights
from hannan.tasks.scoring import Scoring
from hannan.tasks.task import Earlier, Wanted


@dataclass(frozen=True, kw_only=True)
class CombinePmf(Combine):
    """A batch has a row for each class, and the learners take a step for each outcome.

    A row's cache holds what each member gave its class, and then the weights of the members.
    """

    method: PmfMethod
    order: Sequence[str] = ()  # of the classes

    @property
    def loss_name(self) -> str:
        return PMF_NAMES[self.method.score.kind]

    @property
    def member_prior(self) -> Floats:
        return self.method.member_prior

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"order": list(self.order)}

    def outcomes(self, batch: Batch) -> Outcomes:
        return Outcomes(batch, self.method.score, self.order)

    def check(self, batch: Batch) -> None:
        self.outcomes(batch).check()

    def predict(self, learners: Learners, earlier: Earlier, wanted: Wanted) -> Outputs:
        batch, members = learners.batch, self.member_count
        if not batch.names:
            raise InputError("there is nothing to combine: there are no experts")
        outcomes = self.outcomes(batch)
        order, firsts = outcomes.order, outcomes.firsts
        sheet, said = np.zeros((MEMBERS + members, len(batch))), earlier.predictions
        caches = np.zeros((len(firsts), 2 * members))
        if earlier.resumes:
            sheet[ISSUED], sheet[MEMBERS:] = said[order], earlier.caches[order, :members].T
            caches, said = earlier.caches[firsts], outcomes.summed(said)
        weights = np.zeros((len(firsts), len(batch.names) * wanted.weights))
        experts = read_only(outcomes.experts[order])
        replace(learners, batch=outcomes.batch).run(
            self.forecasters(batch),
            outcomes.batch.inputs,
            2 * members,
            Detail(weights, caches, said),
            wrap=lambda bank: WithClasses(bank, experts, sheet),
        )
        by_row = np.empty((len(batch), 1 + members))
        by_row[order] = sheet[ISSUED:].T
        return Outputs(
            by_row[:, :1].copy(),
            by_row[:, 0].copy(),
            np.hstack([by_row[:, 1:], caches[outcomes.of_row, members:]]),
            weights[outcomes.of_row] if wanted.weights else NO_ROWS,
        )

    def findings(self, batch: Batch, outputs: Outputs, asked: Questions) -> Findings:
        outcomes = self.outcomes(batch)
        scoring = Scoring(self.loss, outcomes.term_batch)
        found = scoring.findings(outcomes.terms(outputs.forecasts), asked)
        scored = self._charged(outcomes, outputs.predictions, outputs.forecasts)
        found = replace(found, audit=_by_outcome(found.audit, scored))
        if not len(scored.rows):
            return found
        found = replace(found, rivalry=self._rivalry(outcomes, outputs.forecasts))
        return self._on_revised(batch, self._with_claim(found, outcomes, scored, outputs, asked))

    def payments(
        self, batch: Batch, outputs: Outputs, audit: Audit, segments: Sequence[int]
    ) -> Payments:
        outcomes = self.outcomes(batch)
        members = outputs.caches[:, : self.member_count]
        terms = outputs._replace(
            issued=outcomes.terms(outputs.issued),
            caches=outcomes.terms(members) if len(members) else members,
        )
        return super().payments(outcomes.term_batch, terms, audit, segments)

    def recorded(
        self, record: Learned, batch: Batch, outputs: Outputs, meanwhile: Floats
    ) -> tuple[Learned, Floats]:
        record, outcomes = self._empty_record(batch) | record, self.outcomes(batch)
        scored = self._charged(outcomes, outputs.predictions, outputs.forecasts)
        longer = self._with_losses(record, outcomes, outputs.forecasts, scored)
        if not (evidence := self._evidence(batch)):
            return longer, np.zeros(meanwhile.shape)
        pmfs = np.column_stack([outputs.predictions, outputs.caches[:, : self.member_count]])
        losses = outcomes.losses(pmfs)[scored.rows]
        ours, members = losses[:, 0].copy(), losses[:, 1:].copy()
        schedule, waited = outcomes.batch.schedule, meanwhile[outcomes.firsts]
        proof, waited = evidence.with_rows(
            record, Replayed(scored, ours, members, schedule, waited)
        )
        return longer | proof, waited[outcomes.of_row]

    def record_of(self, batch: Batch, issued: Floats) -> Learned:
        outcomes, forecasts = self.outcomes(batch), issued[:, 0]
        empty = empty_record(batch.series_count, len(batch.names), 0)
        scored = self._charged(outcomes, forecasts, forecasts)
        return self._with_losses(empty, outcomes, forecasts, scored)

    def audit_of(self, record: Learned, batch: Batch) -> Audit:
        return _without_median(super().audit_of(record, batch))

    def watched_losses(self, batch: Batch, forecasts: Floats) -> dict[str, Floats]:
        """Each outcome's count and losses, in the row of the class that happened."""
        outcomes = self.outcomes(batch)
        ours, mean = outcomes.losses(np.column_stack([forecasts, outcomes.mean]))[outcomes.of_row].T
        hits = batch.scored_outcomes
        return {"rows": hits, "mean": hits * mean, "ours": hits * ours}

    def has_offset(self, batch: Batch) -> bool:
        return self.method.rule.corrects

    def is_scored(self, batch: Batch, forecasts: Floats) -> Flags:
        """The classes that did not happen may be left empty."""
        return self.outcomes(batch).any(super().is_scored(batch, forecasts))

    def losses_and_errors(
        self, recent: Batch, forecasts: Floats, batch: Batch, row: int
    ) -> tuple[Floats, Floats]:
        """The errors are those for the row's own class."""
        assert batch.classes and recent.classes
        outcomes, is_same = self.outcomes(recent), recent.classes.codes == batch.classes.codes[row]
        said = np.column_stack([outcomes.experts, forecasts])
        errors = said - np.nan_to_num(recent.scored_outcomes)[:, None]
        return outcomes.losses(said), outcomes.summed(is_same[:, None] * errors)

    def _evidence(self, batch: Batch) -> Evidence | None:
        if self.member_count:
            return OnMembers(self.member_prior, with_median=False)
        return super()._evidence(batch)

    def _charged(self, outcomes: Outcomes, predictions: Floats, issued: Floats) -> Scored:
        """The scored outcomes as a table of losses, which is all that a rule's claim is about."""
        charges = outcomes.charges(predictions, self.method.on_gradient)
        paid = outcomes.losses(issued[:, None])[:, 0]
        return Scoring(ForecastLoss(ITSELF), replace(outcomes.batch, inputs=charges)).scored(paid)

    def _rivalry(self, outcomes: Outcomes, forecasts: Floats) -> Rivalry:
        theirs = outcomes.losses(outcomes.experts)
        others = outcomes.losses(np.column_stack([outcomes.mean, outcomes.median, forecasts]))
        batch = replace(outcomes.batch, outcomes=0 * outcomes.batch.scored_outcomes, revised=None)
        run, metric = len(batch.names) + 2, OF_PMFS[self.loss_name]
        contest = Contest(batch, self.loss, theirs, others, [run], metric)
        return Rivalry(batch.names, contest.sheet(contest.steps(~np.isnan(others[:, -1]))))

    def _with_losses(
        self, record: Learned, outcomes: Outcomes, forecasts: Floats, scored: Scored
    ) -> Learned:
        terms = Scoring(self.loss, outcomes.term_batch).scored(outcomes.terms(forecasts))
        longer = with_rows(record, terms, np.empty((len(terms.rows), 0)))
        return with_counts(longer, record, scored)

    def _with_claim(
        self,
        found: Findings,
        outcomes: Outcomes,
        scored: Scored,
        outputs: Outputs,
        asked: Questions,
    ) -> Findings:
        rule, audit, on_gradient = self.method.rule, found.audit, self.method.on_gradient
        if self.member_count and len(outputs.caches):
            pmfs = np.column_stack([outcomes.mean, outputs.caches[:, : self.member_count]])
            plain, members = np.hsplit(outcomes.losses(pmfs)[scored.rows], [1])
            beside_mean = scored._replace(experts=read_only(plain.copy()))
            claim, least = member_claim(
                self.member_prior, members.copy(), beside_mean, with_median=False
            )
            return replace(found, audit=with_best_member(audit, least), claim=claim)
        if self.member_count or not isinstance(rule, ExpertRule):
            return found
        prior = prior_weights(self.prior, outcomes.batch.names)
        stated = expert_claim(rule, on_gradient, prior, (), scored, asked)
        if stated and on_gradient and stated.comparator == "best_expert":
            stated = replace(stated, comparator="best_convex")  # on the tangents, no mix is better
        return replace(found, claim=stated)


def _by_outcome(audit: Audit, scored: Scored) -> Audit:
    """An audit of terms, with outcomes counted in their place."""
    counts = (~np.isnan(scored.experts)).sum(axis=0).tolist()
    experts = {
        name: replace(record, rows=count)
        for (name, record), count in zip(audit.experts.items(), counts, strict=True)
    }
    return replace(_without_median(audit), scored_rows=len(scored.rows), experts=experts)


def _without_median(audit: Audit) -> Audit:
    """The classes' medians do not add up to 1."""
    comparators = {name: each for name, each in audit.comparators.items() if name != "median"}
    return replace(audit, comparators=comparators)
