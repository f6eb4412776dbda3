"""Run a table from a saved state: its rows join the remembered ones, and the driver goes on."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from hannan.arrays import Flags, Floats, Ints
from hannan.errors import InputError
from hannan.learners.claims import Assumption
from hannan.protocol.driver import Progress
from hannan.protocol.schedule import Timing
from hannan.regret.audit import Questions
from hannan.regret.findings import Findings
from hannan.state.aligning import Aligned, align, digest_of
from hannan.state.archive import reading
from hannan.state.forgotten import Forgotten
from hannan.state.learners import learners_of, restore_learners
from hannan.state.ledger import Ledger, join, selecting, worth_keeping
from hannan.state.memory import Memory
from hannan.state.settings import method_settings, table_settings
from hannan.tables import Panel
from hannan.tables.keys import number_keys
from hannan.tasks.job import Combined, Job, Start
from hannan.tasks.prior import Prior, prior_weights
from hannan.tasks.problem import Problem

_FROM_THE_START = Assumption("a run from the start", False, "this one goes on from a saved state")


@dataclass(frozen=True)
class Changes:
    """What a run did to its state."""

    retry: bool  # the table was that of the latest run, which was repeated
    learned: int
    waiting: int
    new_series: int
    new_experts: list[str]
    repeated_rows: int  # forecast by an earlier run, whose forecast is given again
    earlier_rows: int  # from before the state's present and not remembered, so not forecast
    revised_outcomes: int  # learned already, and not learned again
    changed_forecasts: int  # rows whose experts' forecasts changed too late to be used


@dataclass(frozen=True)
class Resumed:
    """A finished run, in the terms of the table that was given."""

    experts: list[str]
    problem: Problem
    result: Combined
    has_offset: bool
    changes: Changes
    scored: tuple[Any, Combined]  # a job on the rows whose outcomes this table brought
    from_the_start: bool
    series_keys: pl.DataFrame | None  # of the scored job's series
    clock: str  # the scale of its times

    def run(self, weights: bool = False, members: bool = False) -> Combined:
        return self.result

    def findings(self, combined: Combined, names: Sequence[Hashable], asked: Questions) -> Findings:
        job, result = self.scored
        found = job.findings(result, names, asked)
        if self.from_the_start or found.claim is None:
            return found
        return replace(found, claim=replace(found.claim, assumptions=[_FROM_THE_START]))


def resume(
    state: Memory,
    job: Job,
    panel: Panel,
    pool: list[str],
    prior: Prior,
    progress: Progress | None,
) -> Resumed:
    """`job` is the table's, as it would be run without a state."""
    given, delay = job.problem, job.problem.timing.delay
    settings = method_settings(job.method, job.interval) | table_settings(panel.roles, pool, delay)
    digest = digest_of(panel, given)
    saved, retry = state.starting_point(settings, digest)
    goes_on = bool(saved or (state.settings and not retry))  # a part may be new to an old state
    common = align(panel, given, saved, job.method)
    weights = prior_weights(prior, common.experts)
    if saved and weights[: len(saved.prior)].tolist() != saved.prior:
        theirs = dict(zip(saved.experts, saved.prior, strict=True))
        raise InputError(f"--prior differs from that in {state.path}, which is {theirs}")

    pools = common.grouped(without=pool)
    joined = join(common.kept, common.table, pools)
    ledger, reached = joined.ledger, joined.ledger.reached(pools)
    if not reached.any():
        if not (state.is_part and common.experts):
            raise InputError(f"there are no forecasts, in the table or in {state.path}")
        reached[0] = True  # the forecasts are in other parts; a run needs a row, if an empty one
    ran = selecting(reached)
    rows = ledger.take(ran)
    problem = _problem_of(rows, given, common, panel)
    job = replace(job, prior=weights, problem=problem, pools=pools if pool else None)
    start = Start(*job.fresh_banks(), rows.forecast, rows.note, rows.interval)
    if saved:
        with reading(state.path):
            restore_learners(job, start, saved, common.saved_series, pools)
    result = job.run(weights=True, start=start, progress=progress)

    learned = job.taught() & ~np.isnan(problem.outcomes) & ~np.isnan(result.unsorted)
    result.weights[rows.is_forecast] = np.nan  # those of earlier runs' forecasts are not known
    ledger.learned[ran] |= learned
    ledger.forecast[ran] = result.unsorted
    ledger.note[ran], ledger.interval[ran] = result.notes, result.intervals
    earlier = joined.places < 0
    forgotten, revised = common.forgotten.check(Forgotten.of(common.table, earlier, len(pools)))
    if not retry:
        keep = worth_keeping(ledger, reached, delay)
        forgotten = forgotten.plus(Forgotten.of(ledger, reached & ~keep, len(pools)))
        now = common.snapshot(
            weights, pools, ledger.take(keep), forgotten, learners_of(start, pools)
        )
        state.advance(settings, digest, now)

    changes = Changes(
        retry=retry,
        learned=int(learned.sum()),
        waiting=int(ledger.is_waiting.sum()),
        new_series=len(pools) - len(common.saved_series) if goes_on else 0,
        new_experts=common.experts[len(saved.experts) :] if saved else [],
        repeated_rows=joined.repeated_rows,
        earlier_rows=int(earlier.sum()),
        revised_outcomes=joined.revised_outcomes + revised,
        changed_forecasts=joined.changed_forecasts,
    )
    scored = replace(problem, outcomes=np.where(joined.arrived[reached], rows.outcome, np.nan))
    if given.reported is not None:
        scored = _on_latest(scored, given, joined.places, reached)
    return Resumed(
        experts=common.experts,
        problem=replace(given, given=common.table.experts),
        result=_for_table(result, joined.places, reached, job),
        has_offset=job.has_offset,
        changes=changes,
        scored=(replace(job, problem=scored), result),
        from_the_start=saved is None,
        series_keys=common.series_keys,
        clock=common.clock,
    )


def _problem_of(rows: Ledger, given: Problem, common: Aligned, panel: Panel) -> Problem:
    """Learned rows are there for their place in time, and teach nothing again."""
    known_at = None if panel.known_at is None else rows.known_at
    timing = Timing(rows.series, rows.time, known_at, rows.rank, given.timing.delay)
    lessons = np.where(rows.learned, np.nan, rows.outcome)
    levels, targets = np.full(len(common.forgotten.count), given.loss.level), None
    if panel.roles.quantile and common.series_keys is not None:
        levels = common.series_keys[:, -1].to_numpy()
    if np.ptp(levels) > 0:
        parts = common.grouped(without=[panel.roles.quantile])[rows.series], rows.time, rows.rank
        targets = number_keys([pl.Series(str(k), part) for k, part in enumerate(parts)])[0]
    return Problem(given.loss, rows.experts, lessons, timing, levels, targets)


def _on_latest(scored: Problem, given: Problem, places: Ints, reached: Flags) -> Problem:
    """A state holds outcomes as they were reported, but they are scored on the table's latest."""
    rows = np.zeros(len(reached), dtype=np.int64)  # an outcome that arrived has one in the table
    rows[places[places >= 0]] = np.flatnonzero(places >= 0)
    rows = rows[reached]
    latest = np.where(np.isnan(scored.outcomes), np.nan, given.outcomes[rows])
    target_rows = {name: own[rows] for name, own in (given.target_rows or {}).items()}
    return replace(scored, outcomes=latest, reported=scored.outcomes, target_rows=target_rows)


def _for_table(result: Combined, places: Ints, reached: Flags, job: Job) -> Combined:
    """The results in the table's rows."""
    among_reached = np.append(np.where(reached, np.cumsum(reached) - 1, -1), -1)[places]

    def picked(values: Floats) -> Floats:
        values = values[among_reached]
        values[among_reached < 0] = np.nan
        return values

    # A rule's own notes are large, and matter only to the audit, which has the job's rows.
    notes = result.notes[:, :0] if job.method.note_size else result.notes
    shown = Combined(*map(picked, result._replace(notes=notes)))
    return shown if job.interval is not None else shown._replace(intervals=np.empty((0, 2)))
