"""Combine a whole table of forecasts."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from hannan.arrays import Floats, read_only
from hannan.learners.base import ExpertRule
from hannan.reductions.auto import Auto
from hannan.regret.audit import Comparator, Questions, oracle_label
from hannan.regret.calibration import interval_record
from hannan.regret.claims import expert_claim, member_claim
from hannan.regret.findings import Findings
from hannan.regret.revisions import unless_revised
from hannan.regret.scored import Scored
from hannan.tasks.by_target import with_targets
from hannan.tasks.job import Combined, Job
from hannan.tasks.method import Method


@dataclass(frozen=True)
class Combination(Job):
    method: Method

    @property
    def has_offset(self) -> bool:
        rule = self.method.rule
        return (isinstance(rule, Auto) and rule.corrects) or self.problem.targets is not None

    def findings(self, combined: Combined, names: Sequence[Hashable], asked: Questions) -> Findings:
        asked, problem = replace(asked, segments=asked.segments or self.restarts), self.problem
        found = problem.findings(combined.forecasts, partial(self._examine, combined, names, asked))
        audit = replace(found.audit, oracle=oracle_label(self.restarts, problem.rounds.max()))
        if self.interval is not None:
            lower, upper = combined.intervals[:, :2].T
            record = interval_record(self.interval, lower, upper, problem.outcomes)
            audit = replace(audit, interval=record)
        audit = with_targets(audit, problem, combined.forecasts, names, asked)
        claim = unless_revised(found.claim, problem.lessons, problem.outcomes)
        return replace(found, audit=audit, claim=claim)

    def _examine(
        self, combined: Combined, names: Sequence[Hashable], asked: Questions, scored: Scored
    ) -> Findings:
        found, rule = self.problem.examine(scored, names, asked), self.method.rule
        audit = found.audit
        if audit.scored_rows and isinstance(rule, Auto):
            members = np.ascontiguousarray(combined.notes[scored.rows, : len(self._member_prior)])
            claim, least = member_claim(self._member_prior, members, scored)
            comparators = audit.comparators | {"best_member": Comparator(least, audit.loss - least)}
            return replace(found, audit=replace(audit, comparators=comparators), claim=claim)
        if audit.scored_rows and isinstance(rule, ExpertRule) and self.pools is None:
            # Putting quantiles in order lowers their total loss, so a bound on it still holds.
            shown = scored._replace(forecasts=read_only(combined.unsorted[scored.rows]))
            settings = self.method.on_gradient, self.prior, self.restarts
            return replace(found, claim=expert_claim(rule, *settings, shown, asked))
        return found

    @property
    def member_count(self) -> int:
        """How many forecasts the rule chose among. A row's note starts with them."""
        return len(self._member_prior)

    def _detail(self) -> tuple[int, int]:
        return len(self.prior), len(self._member_prior)

    @cached_property
    def _member_prior(self) -> Floats:
        rule = self.method.rule
        return rule.member_prior(self.method.pooled) if isinstance(rule, Auto) else np.empty(0)
