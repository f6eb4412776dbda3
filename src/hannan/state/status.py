"""Where a job stands, as plain data."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from hannan.inference.sequential import Lead
from hannan.regret.audit import ExpertRecord, Guarantee, IntervalRecord, QuantileRecord, Questions
from hannan.regret.findings import Findings
from hannan.state.job import Job
from hannan.state.settings import task_of
from hannan.state.state import State
from hannan.state.survey import SeriesRecord, Survey
from hannan.tables.moments import Moment
from hannan.tasks.allocate import Allocate
from hannan.tasks.weighing import Weighing


@dataclass(frozen=True)
class Losses:
    """Totals over the scored rows of some period, for the forecasts as they were issued."""

    rows: int
    loss: float
    rivals: dict[str, float]  # the losses of "mean", "median" and "best_constant", where they apply
    intervals: list[IntervalRecord] | None
    quantiles: list[QuantileRecord] | None


@dataclass(frozen=True)
class ExpertStatus:
    weight: float | None  # now, averaged over the series
    last_seen: str | None  # None if in none of the remembered rows
    retired: bool
    lifetime: ExpertRecord
    recent: ExpertRecord


@dataclass(frozen=True)
class Status:
    file: str
    command: str
    options: dict[str, Any]
    window: int
    runs: int
    undoable_runs: int
    series: int
    present: str | None  # the time of the latest forecast
    series_at_present: int
    outcomes: int  # received over the job's life
    waiting: int  # rows that have a forecast and no outcome
    waiting_since: str | None
    unlearned: int  # rows whose outcomes have come, and are not yet due
    experts: dict[str, ExpertStatus]
    features: list[str] | None
    lifetime: Losses | None
    leads: dict[str, Lead]  # over the mean and the median, in the job's life
    record_is_whole: bool  # False if it began only when a state of format 1 was upgraded
    recent: Losses | None  # in the window
    guarantee: Guarantee
    series_behind_mean: int  # in the window
    worst_series: list[SeriesRecord]

    @classmethod
    def of(cls, file: str, job: Job, states: Iterable[State]) -> Self:
        task, found = task_of(job.settings).with_prior(job.prior), Survey()
        for state in states:
            found.add(task, state, job)
            del state  # before the next one is read
        weighs = isinstance(task, Weighing)
        command = "allocate" if isinstance(task, Allocate) else "combine" if weighs else "learn"
        uneven = {"prior": job.prior} if len(set(job.prior.values())) > 1 else {}
        options = job.settings | uneven
        if totals := options.pop("totals", None):
            options["sums"] = f"({len(totals):,} totals)"
        return cls(
            file=file,
            command=command,
            options=options,
            window=job.window,
            runs=job.runs[-1].number,
            undoable_runs=sum(run.number > found.settled_run for run in job.runs),
            series=found.series,
            present=_text(found.present),
            series_at_present=found.series_at_present,
            outcomes=found.outcomes,
            waiting=found.waiting,
            waiting_since=_text(found.waiting_since),
            unlearned=found.unlearned,
            experts={name: _expert(name, job, found) for name in job.names if weighs},
            features=None if weighs else job.names,
            lifetime=_losses(found.lifetime),
            leads={
                rival: lead
                for rival, totals in found.leads.items()
                if (rival == "mean" or command == "combine") and (lead := totals.conclude())
            },
            record_is_whole=found.is_whole,
            recent=_losses(found.recent),
            guarantee=found.lifetime.conclude(Questions()).guarantee
            if found.lifetime
            else Guarantee("none claimed"),
            series_behind_mean=found.series_behind_mean,
            worst_series=found.worst_series,
        )


def _text(moment: Moment | None) -> str | None:
    return moment.text if moment else None


def _expert(name: str, job: Job, found: Survey) -> ExpertStatus:
    nothing = ExpertRecord(0, 0.0, 0.0)
    lifetime, recent = (
        period.audit.experts.get(name, nothing) if period else nothing
        for period in (found.lifetime, found.recent)
    )
    weight = found.weights.get(name, 0.0) / found.weighed if found.weighed else None
    last_seen = _text(found.last_seen.get(name))
    return ExpertStatus(weight, last_seen, name in job.retired, lifetime, recent)


def _losses(period: Findings | None) -> Losses | None:
    if period is None or not (audit := period.audit).scored_rows:
        return None
    naive = "mean", "median", "best_constant"
    rivals = {name: each.loss for name, each in audit.comparators.items() if name in naive}
    return Losses(audit.scored_rows, audit.loss, rivals, audit.intervals, audit.quantiles)
