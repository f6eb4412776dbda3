"""Why a row got its forecast. Its pool is run again up to that row, and nothing is kept."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from hannan.arrays import Floats, Ints
from hannan.engine.inputs import require_unchanged
from hannan.errors import InputError
from hannan.learners.base import Reasons
from hannan.names import loose_name
from hannan.report.explanation import ExpertPart, Explanation, Interval, RecentRecord
from hannan.report.words import Measure
from hannan.state.resume import Trail
from hannan.state.snapshot import DONE, WAITING
from hannan.tables import Panel
from hannan.tables.picking import described, rows_with
from hannan.tasks.batch import Batch, Outputs
from hannan.tasks.combine import Combine
from hannan.tasks.explaining import Record, Remade, excerpt, pool_around, recent_record, remake
from hannan.tasks.learners import Learners
from hannan.tasks.task import Earlier

RowChoice = int | Mapping[str, Any]  # a position, or the values of keys

_ROUNDING = 1e-10  # of the largest term


def position(row: RowChoice, count: int, matches: Ints | None = None) -> int:
    """The one row that is meant. `matches` are the rows that have the keys, if keys are given."""
    if isinstance(row, Mapping) and matches is not None:
        if len(matches) == 1:
            return int(matches[0])
        if not len(matches):
            raise InputError(f"no row has {described(row)}")
        raise InputError(f"{len(matches):,} rows have {described(row)}; give more of the keys")
    if isinstance(row, bool) or not isinstance(row, int | np.integer):
        raise InputError(f"a row is a position, or a dict of keys and their values, not {row!r}")
    if not -count <= row < count:
        raise InputError(f"there is no row {row}; they go from 0 to {count - 1}")
    return int(row) % count


class Explainer(NamedTuple):
    """What one step ran on, and what came of it."""

    task: Combine
    batch: Batch
    outputs: Outputs
    panel: Panel | None
    trail: Trail | None  # if it went on from a state
    retired: Sequence[Hashable]

    def explain(self, choice: RowChoice, rounds: int) -> Explanation:
        task, batch, keys = self.task, self.batch, self._keys
        matches = np.flatnonzero(rows_with(keys, choice)) if isinstance(choice, Mapping) else None
        row = position(choice, len(batch), matches)
        remade, record = self._from_state(row, rounds) if self.trail else self._afresh(row, rounds)
        issued, said = self.outputs.issued[row].tolist(), batch.inputs[row]
        said = np.where(np.isnan(said) & (remade.weights != 0), 0.0, said)  # a class left out
        terms = np.where(np.isnan(said), 0.0, remade.weights * said)
        ends = zip(task.intervals, issued[1::2], issued[2::2], strict=False)
        *records, own_record = _records(record, Measure(task.loss_name))
        experts = [
            ExpertPart(
                name=name,
                forecast=_known(said[k]),
                weight=float(remade.weights[k]),
                contribution=float(terms[k]),
                status="absent" if np.isnan(said[k]) else "set aside" if reason else "used",
                reason=reason,
                record=records[k],
            )
            for k, name in enumerate(batch.names)
            for reason in [remade.reasons.set_aside.get(k)]
            if name not in self.retired
        ]
        return Explanation(
            row=row,
            keys=keys.row(row, named=True) if keys.width else {},
            rule=task.rule_name,
            forecast=_known(issued[0]),
            intervals=[Interval(*each) for each in ends if np.isfinite(each).all()],
            outcome=_known(self._outcome(row)),
            experts=experts,
            offset=self._offset(row, remade, terms),
            loss_name=str(task.loss_name),
            recent_rounds=record.rounds,
            record=own_record,
            notes=list(remade.reasons.notes),
        )

    @property
    def _keys(self) -> pl.DataFrame:
        if self.panel is None:
            return pl.DataFrame(height=len(self.batch))
        keys = [key for key in self.panel.keys if key.name != self.panel.target]
        return pl.DataFrame(keys or None, height=len(self.batch))

    def _outcome(self, row: int) -> float:
        if self.trail:
            return float(self.trail.state.journal.outcome[self.trail.places[row]])
        return float(self.batch.scored_outcomes[row])

    def _afresh(self, row: int, rounds: int) -> tuple[Remade, Record]:
        batch, series = self.batch, pool_around(self.batch, row)
        rows = series[batch.series]
        remade = self._remake(
            Learners(excerpt(batch, series, rows)), Earlier(), int(rows[:row].sum())
        )
        if self.panel is None:
            require_unchanged(remade.prediction, self.outputs.predictions[row])
        return remade, recent_record(self.task, batch, self.outputs.forecasts, row, rounds)

    def _from_state(self, row: int, rounds: int) -> tuple[Remade, Record]:
        """Replay the journal from the checkpoint, which is how the state's learners came to be."""
        assert self.trail
        state, place, weights = self.trail.state, self.trail.places[row], self.outputs.weights[row]
        if np.isnan(weights).any():
            raise InputError(
                f"this run did not forecast row {row}; only the run that issues a forecast from a "
                "state can explain it"
            )
        batch, checkpoint = state.batch(slice(None)), state.checkpoint
        record = recent_record(self.task, batch, state.journal.issued[:, 0], place, rounds)
        if checkpoint.stages[place] in (WAITING, DONE):
            why = "This row is older than the state's window, so its offset is known only in total."
            return Remade(self.outputs.forecasts[row], weights, Reasons(notes=[why])), record
        series = pool_around(batch, place)
        rows = series[batch.series] & (checkpoint.stages != DONE)
        start = checkpoint.of_rows(rows).of_series(series, state.pools)
        learners = Learners(excerpt(batch, series, rows), start.learned)
        return self._remake(learners, start.earlier(), rows[:place].sum()), record

    def _remake(self, learners: Learners, earlier: Earlier, row: int) -> Remade:
        context = sorted(self.panel.roles.context, key=loose_name) if self.panel else []
        return remake(self.task, learners, earlier, row, context)

    def _offset(self, row: int, remade: Remade, terms: Floats) -> dict[str, float]:
        """The parts that take the weighted sum to the forecast as it was issued."""
        forecast, parts = self.outputs.forecasts[row], dict(remade.reasons.offset)
        parts[remade.reasons.rest] = remade.prediction - terms.sum() - sum(parts.values())
        parts[self.task.adjustment(self.batch)] = forecast - remade.prediction
        least = _ROUNDING * max(abs(forecast), np.abs(terms).max())
        return {name: float(amount) for name, amount in parts.items() if abs(amount) > least}


def _records(record: Record, measure: Measure) -> list[RecentRecord | None]:
    return [
        RecentRecord(int(rows), float(measure.of(loss, rows)), float(error / rows))
        if rows
        else None
        for rows, loss, error in zip(record.rows, record.losses, record.errors, strict=True)
    ]


def _known(value: float) -> float | None:
    return None if np.isnan(value) else float(value)
