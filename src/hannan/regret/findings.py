"""Audits of different series, which add up to the audit of them all."""

from collections.abc import Callable, Mapping
from dataclasses import astuple, dataclass, replace
from functools import partial
from operator import add
from typing import Any

from hannan.inference.ranking import Scores
from hannan.inference.verdict import Rivalry, Verdict
from hannan.learners.claims import Claim
from hannan.regret.audit import (
    Audit,
    Comparator,
    ExpertRecord,
    IntervalRecord,
    QuantileRecord,
    Questions,
    SumsRecord,
    judge,
)
from hannan.regret.claims import both_claims
from hannan.regret.drift import shuffle_test
from hannan.regret.sampling import Sample, both_samples


@dataclass(frozen=True)
class Findings:
    """An audit whose verdict and shuffle test wait until every series is in."""

    audit: Audit
    claim: Claim | None = None
    sample: Sample | None = None
    lifetime: Findings | None = None  # of the job, if these rows are only its latest
    rivalry: Rivalry | None = None
    scores: Scores | None = None
    targets: dict[str, Findings] | None = None  # each by itself, if a hub has several

    def __add__(self, other: Findings) -> Findings:
        goes_on = self.lifetime or other.lifetime
        return Findings(
            _both_audits(self.audit, other.audit),
            _either(both_claims, self.claim, other.claim),
            _either(both_samples, self.sample, other.sample),
            (self.lifetime or self) + (other.lifetime or other) if goes_on else None,
            _either(add, self.rivalry, other.rivalry),
            _either(add, self.scores, other.scores),
            _either(partial(_by_key, add), self.targets, other.targets),
        )

    def as_latest_of(self, lifetime: Findings) -> Findings:
        """A job is looked at after every run, which a test for one look does not allow."""
        targets = self.targets and {
            name: replace(own, rivalry=None) for name, own in self.targets.items()
        }
        return replace(self, claim=None, rivalry=None, targets=targets, lifetime=lifetime)

    def conclude(self, asked: Questions) -> Audit:
        magnitude = sum(abs(record.loss) for record in self.audit.experts.values())
        lifetime = self.lifetime.conclude(asked) if self.lifetime else None
        return replace(
            self.audit,
            guarantee=lifetime.guarantee
            if lifetime
            else judge(self.claim, self.audit.loss, self.audit.comparators, magnitude),
            lifetime=lifetime,
            verdict=self._verdict(),
            ranking=self.scores.conclude() if self.scores else None,
            shuffle_test=self.sample and shuffle_test(self.sample, asked),
            targets=self._by_target(asked),
        )

    def _by_target(self, asked: Questions) -> dict[str, Audit] | None:
        if self.targets is None:
            return None
        audits = {name: self.targets[name].conclude(asked) for name in sorted(self.targets)}
        return {name: own for name, own in audits.items() if own.scored_rows}

    def _verdict(self) -> Verdict | None:
        if self.rivalry is None:
            return None
        return self.rivalry.conclude(self.audit.comparators["best_expert"].expert)


def _both_audits(first: Audit, second: Audit) -> Audit:
    loss, rows = first.loss + second.loss, first.scored_rows + second.scored_rows
    levels = ({each.level: each for each in audit.quantiles or ()} for audit in (first, second))
    quantiles = _by_key(_both_quantiles, *levels)
    scores = first.weighted_interval_score, second.weighted_interval_score
    comparators = _by_key(_both_comparators, first.comparators, second.comparators)
    scoring = [audit.comparators for audit in (first, second) if audit.scored_rows]
    return replace(
        first,
        loss=loss,
        scored_rows=rows,
        oracle=_either(max, first.oracle, second.oracle),  # the longest series met every restart
        comparators={n: c for n, c in comparators.items() if all(n in each for each in scoring)},
        experts=_by_key(_both_experts, first.experts, second.experts),
        quantiles=[quantiles[level] for level in sorted(quantiles)] or None,
        weighted_interval_score=None if scores == (None, None) else 2 * loss / rows,
        intervals=_either(_both_intervals, first.intervals, second.intervals),
        sums=_either(_both_sums, first.sums, second.sums),
    )


def _either[Record](
    both: Callable[[Record, Record], Record], first: Any, second: Any
) -> Record | None:
    return second if first is None else first if second is None else both(first, second)


def _by_key[Record](both: Callable[[Record, Record], Record], *sides: Mapping[Any, Record]) -> Any:
    first, second = sides
    return {key: _either(both, first.get(key), second.get(key)) for key in {**first, **second}}


def _both_comparators(first: Comparator, second: Comparator) -> Comparator:
    """The choices themselves are dropped, since each series has its own."""
    gap = None if first.gap is None else first.gap + (second.gap or 0)
    return Comparator(first.loss + second.loss, first.regret + second.regret, gap, first.switches)


def _both_experts(first: ExpertRecord, second: ExpertRecord) -> ExpertRecord:
    rows, loss = first.rows + second.rows, first.loss + second.loss
    return ExpertRecord(rows, loss, first.regret + second.regret)


def _both_quantiles(first: QuantileRecord, second: QuantileRecord) -> QuantileRecord:
    return replace(_averaged(first, second, "coverage"), loss=first.loss + second.loss)


def _both_intervals(*sides: list[IntervalRecord]) -> list[IntervalRecord]:
    pairs = zip(*sides, strict=True)
    return [_averaged(first, second, "coverage", "mean_width", "score") for first, second in pairs]


def _both_sums(first: SumsRecord, second: SumsRecord) -> SumsRecord:
    return SumsRecord(*map(add, astuple(first), astuple(second), strict=True))


def _averaged(first: Any, second: Any, *means: str) -> Any:
    rows = first.rows + second.rows
    totals = {m: getattr(first, m) * first.rows + getattr(second, m) * second.rows for m in means}
    return replace(first, rows=rows, **{name: total / rows for name, total in totals.items()})
