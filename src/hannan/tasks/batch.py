"""What goes into a task, and what comes out of it, as plain arrays."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from hannan.arrays import Flags, Floats, Ints
from hannan.protocol.schedule import Schedule, Timing, due_steps, plan, round_numbers
from hannan.tasks.context import Context

NO_ROWS: Floats = np.empty((0, 0))


class Classes(NamedTuple):
    """Rows with one series, time and case are the classes of one outcome."""

    cases: Ints
    codes: Ints  # each row's place in `names`
    names: Sequence[str]


@dataclass(frozen=True, eq=False)
class Batch:
    """Rows in the order they were given."""

    names: Sequence[Hashable]  # of the experts, or of the features
    inputs: Floats  # (rows, columns): forecasts, losses or features; NaN where one is absent
    outcomes: Floats | None  # None where a row is its own feedback, as a row of losses is
    timing: Timing
    pools: Ints | None = None  # each series' pool
    levels: Floats | None = None  # each series' quantile level, if the table gives them
    targets: Ints | None = None  # rows with one code are quantiles of one outcome
    horizons: Ints | None = None  # each row's, if the table gives them within a series
    stated_errors: Floats | None = None  # what the experts' own intervals expect; NaN for nothing
    context: Context | None = None
    series_keys: Any = None  # a frame with a row for each series, if some must add up
    sparse: Any = None  # a matrix of features, into which `inputs` then points
    row_weights: Floats | None = None  # how much each label teaches
    audited: Floats | None = None  # forecasts that were made elsewhere
    revised: Floats | None = None  # the latest outcomes, to score on, if not those to learn from
    target_rows: Mapping[str, Flags] | None = None  # if there are targets in different units
    known_series: int | None = None  # how many there are, if some may have no rows
    has_series: bool = False  # whether the table has keys for them, even if a partition has one
    place: Sequence[int] = ()  # which partition and run it is, if it is not all that there is
    classes: Classes | None = None  # if the inputs are probabilities of classes

    def __len__(self) -> int:
        return len(self.inputs)

    @cached_property
    def scored_outcomes(self) -> Floats:
        """A row of losses has none, and its loss function reads none."""
        latest = self.outcomes if self.revised is None else self.revised
        return np.zeros(len(self)) if latest is None else latest

    @property
    def context_rows(self) -> Floats:
        """As the driver takes them."""
        return self.context.values if self.context and self.context.rooms else NO_ROWS

    @property
    def side_columns(self) -> Floats:
        """What a state keeps of each row beside its inputs: its context, or its weight."""
        if self.row_weights is not None:
            return self.row_weights[:, None]
        return self.context.values if self.context else np.empty((len(self), 0))

    @cached_property
    def series_count(self) -> int:
        if self.known_series is not None:
            return self.known_series
        return 1 if self.timing.series is None else int(self.timing.series.max()) + 1

    @cached_property
    def series(self) -> Ints:
        return np.zeros(len(self), np.int64) if self.timing.series is None else self.timing.series

    @cached_property
    def schedule(self) -> Schedule:
        return plan(len(self), self.timing)

    @cached_property
    def order(self) -> Ints:
        """The row of each step."""
        return self.schedule.order if len(self.schedule.order) else np.arange(len(self))

    @cached_property
    def rounds(self) -> Ints:
        """Each step's round within its series."""
        return round_numbers(self.schedule, self.timing)

    @cached_property
    def due(self) -> Ints:
        return due_steps(self.schedule)

    def in_order(self, forecasts: Floats) -> Floats:
        """The forecasts with each target's quantiles sorted, so that they never cross."""
        if self.targets is None or self.levels is None:
            return forecasts
        rows = np.flatnonzero(~np.isnan(forecasts))
        targets, ordered = self.targets[rows], forecasts.copy()
        by_level = np.lexsort((self.levels[self.series[rows]], targets))
        ordered[rows[by_level]] = forecasts[rows][np.lexsort((forecasts[rows], targets))]
        return ordered


class Outputs(NamedTuple):
    """By row of the batch. `caches` and `weights` have no rows unless they were asked for."""

    issued: Floats  # what is handed over: a forecast and its interval, or class probabilities
    predictions: Floats  # the model's own number, before quantiles are put in order
    caches: Floats = NO_ROWS  # what it kept about each row, or the start of that
    weights: Floats = NO_ROWS
    projection: Floats = NO_ROWS  # how each row was made to add up, if it was

    @property
    def forecasts(self) -> Floats:
        return self.issued[:, 0]
