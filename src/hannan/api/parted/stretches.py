"""A series or pool that is too large to hold, run as a daily job would be: a stretch at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

import polars as pl

from hannan.api.opening import read_inputs
from hannan.api.parted.reading import Reading
from hannan.api.whole import CombineRun
from hannan.arrays import Floats
from hannan.learners.claims import Assumption, Claim
from hannan.regret.audit import Questions
from hannan.regret.findings import Findings
from hannan.regret.forecasts import best_expert
from hannan.regret.scored import tally
from hannan.report.overview import Overview, all_overviews
from hannan.state.keys import unite_keys
from hannan.state.resume import Resumed
from hannan.tables.table import ROW

_CELLS_TO_A_STRETCH = 1 << 21  # a run from a state needs several times the memory of a plain one
_HELD_WHOLE = Assumption(
    "a series that fits in memory", False, "one does not, so most comparators are left out too"
)


def whole_rounds(reading: Reading, pieces: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """The same rows, with each piece's last round held back, since the next may go on with it."""
    held, options = pl.DataFrame(), reading.request.table | {"expert": None}
    most = max(_CELLS_TO_A_STRETCH // len(reading.columns), 1)
    for piece in chain.from_iterable(piece.iter_slices(most) for piece in pieces):
        cells = pl.concat([held, piece], how="diagonal_relaxed")
        hints = () if options["time"] else reading.hints
        table = reading.table(cells[[*reading.roles, *hints]], cells[ROW].to_numpy())
        quantile = reading.request.quantile
        levels = quantile if isinstance(quantile, str) else None
        time = read_inputs(
            table, reading.target, reading.request.delay, options, levels, True
        ).timing.time
        time = cells[ROW].to_numpy() if time is None else time
        if len(held):
            problem = "a series or pool that is too large for memory must run forwards in time"
            table.refuse(time < time[0], reading.roles[0], f"{problem}; sort the table by time")
        last = time == time.max()
        held = cells.filter(last)
        if not last.all():
            yield cells.filter(~last)
    yield held


class Totals:
    """What can be added up over time. The other comparators need a whole series at once."""

    def __init__(self, asked: Questions | None) -> None:
        self.has_offset = False
        self._asked = asked and Questions(switches=0)
        self._overviews: list[Overview] = []
        self._found: Findings | None = None
        self._keys: pl.DataFrame | None = None
        self._standings: Floats | None = None

    def add(self, run: CombineRun) -> None:
        resumed = run._job
        assert isinstance(resumed, Resumed)
        self.has_offset |= resumed.has_offset
        self._overviews.append(run.overview())
        self._keys, earlier, _ = unite_keys(self._keys, resumed.series_keys)
        if self._asked is None:
            return
        found = run._findings(self._asked)
        self._found = self._found + found if self._found else found
        job, result = resumed.scored
        standings = tally(job.problem.scored(result.forecasts)).standings
        if self._standings is not None:
            standings[earlier] += self._standings
        self._standings = standings

    def overview(self) -> Overview:
        overview = all_overviews(self._overviews)
        series = 1 if self._keys is None else len(self._keys)
        time = None if overview.time_column == ROW else overview.time_column
        return replace(overview, series=series, time_column=time, state=None)

    def findings(self) -> Findings | None:
        if self._found is None or self._standings is None:
            return None
        audit = self._found.audit
        comparators = {
            "mean": audit.comparators["mean"],
            "best_expert": best_expert(self._standings, audit.loss, list(audit.experts)),
        }
        claim = Claim("", 0, [_HELD_WHOLE], "best_expert")
        return Findings(replace(audit, comparators=comparators), claim)
