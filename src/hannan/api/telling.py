"""Gather a run's rows for its report. Matplotlib and Jinja load only when one is asked for."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from hannan.api.inputs import Inputs
from hannan.arrays import Floats
from hannan.errors import InputError
from hannan.regret.audit import Audit
from hannan.regret.running import Payments, blocks, expert_payments, linear_payments
from hannan.report.clock import read_clock
from hannan.report.overview import Overview
from hannan.report.story import History, Story
from hannan.report.summary import summarise
from hannan.state.resume import Resumed
from hannan.tables import write_outputs
from hannan.tables.keys import number_keys
from hannan.tasks.combine import Combination
from hannan.tasks.job import Combined
from hannan.tasks.learn import Learning
from hannan.tasks.problem import Problem

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Reportable(ABC):
    """A run that people can read. The keywords of these methods are those of its `audit`."""

    @abstractmethod
    def audit(self) -> Audit: ...

    @abstractmethod
    def overview(self) -> Overview: ...

    def summary(self, **asked: Any) -> str:
        """The text that the command prints."""
        return summarise(self.overview(), self.audit(**asked))

    def report(self, path: str | PathLike[str], **asked: Any) -> None:
        """Write the HTML report, as `--report` does."""
        check_report_name(Path(path))
        write_report(self._story(asked), path)

    def plot(self, *names: str, **asked: Any) -> "Figure":
        """The report's figures in one pyplot figure: all, or those named, such as "weights"."""
        from hannan.report.charts import plot

        return plot(self._story(asked), names)

    def _repr_html_(self) -> str:
        from hannan.report.markup import render_card

        return render_card(Story(self.overview(), self.audit()))

    def _history(self, audit: Audit, segments: Sequence[int]) -> History | None:
        """None for a run that does not hold its rows."""
        return None

    def _story(self, asked: dict[str, Any]) -> Story:
        return story_of(self.overview(), self.audit(**asked), self, asked.get("segments", ()))


@dataclass(frozen=True)
class MadeElsewhere:
    """The rows of audited forecasts."""

    inputs: Inputs
    problem: Problem
    forecasts: Floats

    def _history(self, audit: Audit, segments: Sequence[int]) -> History:
        scored = self.problem.scored(self.forecasts)
        paid = expert_payments(scored, audit, segments, members=np.empty((0, 0)))
        history = _placed(self.problem, self.forecasts, paid, self.inputs, None)
        return replace(history, experts=self.problem.given)


def story_of(
    overview: Overview,
    audit: Audit,
    run: Reportable | MadeElsewhere | None,
    segments: Sequence[int] = (),
    source: str | None = None,
) -> Story:
    """`segments` are those that the audit was given. Without a run, only totals are told."""
    history = run._history(audit, segments) if run and audit.scored_rows else None
    return Story(overview, audit, history, source)


def check_report_name(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"cannot write {path}: a report's name ends in .html")


def write_report(story: Story, path: str | PathLike[str]) -> None:
    from hannan.report.page import render_page

    check_report_name(Path(path))
    write_outputs({Path(path): render_page(story)})


def expert_history(
    ran: Combination | Resumed,
    result: Combined,
    inputs: Inputs,
    audit: Audit,
    segments: Sequence[int],
) -> History:
    """`result` must hold the weights and the notes."""
    job, result, resumed = _as_audited(ran, result)
    problem, weights, offsets = job.problem, result.weights, None
    scored = problem.scored(result.forecasts)
    members = result.caches[scored.rows, : job.member_count] if job.member_count else result.caches
    paid = expert_payments(scored, audit, segments or job.restarts, members)
    if job.has_offset:
        sums = [np.nansum(weights[at] * problem.given[at], axis=1) for at in blocks(weights)]
        offsets = np.where(np.isnan(weights[:, 0]), np.nan, result.forecasts - np.concatenate(sums))
    history = replace(
        _placed(problem, result.forecasts, paid, inputs, resumed),
        experts=problem.given,
        weights=weights,
        offsets=offsets,
        intervals=None if job.interval is None else result.intervals[:, :2],
    )
    return _without_remembered(history, result) if resumed else history


def learning_history(
    ran: Learning | Resumed, result: Combined, inputs: Inputs, audit: Audit
) -> History:
    job, result, resumed = _as_audited(ran, result)
    problem, method, series = job.problem, job.method, job.problem.timing.series
    features = problem.given if job.matrix is None else job.matrix
    said = result.caches if method.outputs > 1 else result.forecasts[:, None]
    series = np.zeros(len(said), dtype=np.int64) if series is None else series
    paid = linear_payments(method.loss, features, problem.outcomes, said, series, audit)
    history = _placed(problem, result.forecasts, paid, inputs, resumed)
    if method.classes:
        chances = said if method.outputs > 1 else np.hstack([1 - said, said])
        history = replace(history, probabilities=chances)
    return _without_remembered(history, result) if resumed else history


def _without_remembered(history: History, result: Combined) -> History:
    """Only the rows that a run from a state forecast or scored."""
    return history.only(history.scored | ~np.isnan(result.weights[:, 0]))


def _as_audited(ran: Any, result: Combined) -> tuple[Any, Combined, Resumed | None]:
    """A run from a state is audited on rows of its own, some of them from earlier tables."""
    return (*ran.scored, ran) if isinstance(ran, Resumed) else (ran, result, None)


def _placed(
    problem: Problem, forecasts: Floats, paid: Payments, inputs: Inputs, resumed: Resumed | None
) -> History:
    """Place each row on the clock and in its series."""
    timing, panel, order = problem.timing, inputs.panel, problem.schedule.order
    named, zeros = resumed or panel, np.zeros(len(forecasts), dtype=np.int64)
    if named and panel and timing.time is not None:
        clock, steps = read_clock(timing.time, named.clock, str(panel.time_column))
    else:
        rounds = problem.rounds[np.argsort(order)] if len(order) else problem.rounds
        clock, steps = read_clock(rounds, "whole numbers", "round")

    series = zeros if timing.series is None else timing.series
    keys = named.series_keys if named else None
    levels = None if problem.targets is None else problem.series_levels[series]
    if keys is not None and panel and panel.roles.quantile:  # the level is the last key
        others = keys.get_columns()[:-1]
        merged, keys = number_keys(others) if others else (np.zeros(keys.height, np.int64), None)
        series = merged[series]
    return History(
        clock=clock,
        steps=steps,
        ranks=zeros if timing.rank is None else timing.rank,
        series=series,
        series_keys=keys,
        levels=levels,
        target=panel.target if panel else None,
        outcomes=problem.outcomes,
        forecasts=forecasts,
        paid=paid,
    )
