"""Share a weight of 1 among experts, given their losses."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hannan.arrays import Floats, Ints
from hannan.errors import InputError
from hannan.learners.hedge import Hedge
from hannan.protocol.schedule import Timing, restarted
from hannan.regret.audit import Questions, oracle_label
from hannan.regret.findings import Findings
from hannan.tasks.batch import Batch, Outputs
from hannan.tasks.learners import Learners
from hannan.tasks.task import Earlier, Wanted
from hannan.tasks.weighing import Weighing


@dataclass(frozen=True, kw_only=True)
class Allocate(Weighing):
    """What it predicts is its own loss: the weighted mean of the experts'."""

    draw: int | None = None  # a seed

    def with_horizon(self, batch: Batch) -> Allocate:
        """Give `hedge` the textbook rate, for a known horizon and losses in [0, 1]."""
        if self.method.rule != Hedge():
            return self
        series = batch.schedule.series[batch.schedule.order]
        lengths = batch.rounds[np.append(np.flatnonzero(np.diff(series)), -1)]
        if lengths.min() < lengths.max():
            raise InputError(
                "hedge sets its rate by the series' length, and those differ: give --rate"
            )
        rule = Hedge(math.sqrt(8 * math.log(len(batch.names)) / lengths[0]), loss_range=1)
        return replace(self, method=replace(self.method, rule=rule))

    def predict(self, learners: Learners, earlier: Earlier, wanted: Wanted) -> Outputs:
        if self.restarts:
            batch = learners.batch
            timing = restarted(batch.schedule, batch.timing, self.restarts)
            learners = replace(learners, batch=replace(batch, timing=timing))
        return super().predict(learners, earlier, wanted)

    def findings(self, batch: Batch, outputs: Outputs, asked: Questions) -> Findings:
        found = super().findings(batch, outputs, asked)
        oracle = oracle_label(self.restarts, int(batch.rounds.max()))
        return replace(found, audit=replace(found.audit, oracle=oracle))

    def columns(self, weighed: bool) -> Sequence[str]:
        return ["loss", "drawn", "drawn_loss"] if weighed and self.draw is not None else ["loss"]

    def column(self, name: str, batch: Batch, outputs: Outputs) -> Any:
        if name == "loss":
            return outputs.forecasts
        picks = self._drawn(batch, outputs.weights)
        if name == "drawn_loss":
            return np.where(picks < 0, np.nan, batch.inputs[np.arange(len(picks)), picks])
        if isinstance(batch.names, range):
            return picks
        return np.array([*batch.names, None], dtype=object)[picks].tolist()

    def next_weights(self, batch: Batch) -> Floats:
        """Run again with one more round, in which every expert seen so far is present."""
        if batch.series_count > 1:
            raise InputError("with several series, add a row for the next round to each")

        def extended(values: Ints | None, last: int) -> Ints | None:
            return None if values is None else np.append(values, last)

        timing = batch.timing
        now = 0 if timing.time is None else int(timing.time.max()) + 1
        later = Timing(
            extended(timing.series, 0),
            extended(timing.time, now),
            extended(timing.known_at, now + 1),
            extended(timing.rank, 0),
            timing.delay,
        )
        never_seen = np.isnan(batch.inputs).all(axis=0)
        losses = np.vstack([batch.inputs, np.where(never_seen, np.nan, 0.0)])
        longer = Learners(replace(batch, inputs=losses, timing=later))
        return self.predict(longer, Earlier(), Wanted(weights=True)).weights[-1]

    def _drawn(self, batch: Batch, weights: Floats) -> Ints:
        """One expert for each row, with the weights as chances; -1 where there are none."""
        seed: Any = [self.draw, *batch.place] if batch.place else self.draw
        chances = np.empty(len(weights))  # by step, so that the file's order does not matter
        chances[batch.order] = np.random.default_rng(seed).random(len(weights))
        reached = np.nan_to_num(weights).cumsum(axis=1)
        picks = (reached <= chances[:, None] * reached[:, -1:]).sum(axis=1)
        return np.where(picks < weights.shape[1], picks, -1)
