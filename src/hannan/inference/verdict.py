"""How a run did against the mean, the median and the best expert, and whether that is clear."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from hannan.inference.scoresheet import BASELINE, Scoresheet
from hannan.inference.sequential import leads
from hannan.inference.standings import against_baseline, scores


@dataclass(frozen=True)
class Versus:
    """The run's score over a rival's, on the rival's rows. What cannot be told is None."""

    score: float  # the rival's own
    rows: int
    ratio: float
    low: float | None
    high: float | None
    p_value: float | None
    wild_rounds: int | None = None  # how many, if the difference is clear only with them
    expert: Any = None


@dataclass(frozen=True)
class Verdict:
    metric: str
    score: float
    series: int
    unscaled_series: int  # left out, since they have no scale
    against: dict[str, Versus]  # "mean", "median" and "best_expert"


@dataclass(frozen=True)
class Rivalry:
    """A verdict that waits until every series is in.

    The sheet's models are the experts, their mean, their median, and the run as the baseline.
    """

    experts: Sequence[Hashable]
    sheet: Scoresheet

    def __add__(self, other: Rivalry) -> Rivalry:
        return replace(self, sheet=self.sheet + other.sheet)

    def conclude(self, best_expert: Hashable | None = None) -> Verdict:
        """`best_expert` is the audit's, which names one only where there is one series."""
        sheet, count, own = self.sheet, len(self.experts), scores(self.sheet).tolist()

        def versus(rival: int) -> Versus:
            found = against_baseline(sheet, rival, inverted=True)
            ratio = 1.0 if found.ratio is None else found.ratio
            return Versus(own[rival], int(sheet.rows[rival]), ratio, *found[1:])

        if best_expert is None:  # one that came for a few rows would be the best by luck
            regulars = (2 * sheet.rows[:count] >= sheet.rows[:count].max()).nonzero()[0]
            theirs, ours = sheet.totals[:, BASELINE].sum(axis=0)[:, regulars]
            best = int(regulars[leads(ours, theirs).argmin()])
        else:
            best = list(self.experts).index(best_expert)
        against = {"mean": versus(count), "median": versus(count + 1)}
        against["best_expert"] = replace(versus(best), expert=self.experts[best])
        return Verdict(sheet.metric.name, own[-1], sheet.series, sheet.unscaled, against)
