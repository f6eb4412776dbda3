"""The models in order, for a whole table or for each group of its rows."""

from dataclasses import dataclass, field, replace
from typing import Any

from hannan.inference.cosines import degrees_of_freedom
from hannan.inference.scoresheet import Scoresheet
from hannan.inference.standings import Standing, ranked, standings

Sheets = dict[tuple[Any, ...], Scoresheet]  # by the values of the columns that group the rows


@dataclass(frozen=True)
class Group:
    keys: dict[str, Any]
    series: int
    unscaled_series: int  # left out, since they have no scale
    rounds: int
    too_few_rounds: bool
    models: list[Standing]  # the best first


@dataclass(frozen=True)
class Ranking:
    metric: str
    baseline: str
    interval: float | None
    groups: list[Group]


@dataclass(frozen=True)
class Scores:
    """A ranking that waits until every series is in."""

    names: list[str]
    kinds: list[str]
    baseline: int
    per: list[str]
    interval: float | None
    sheets: Sheets
    coverage: Sheets = field(default_factory=dict)

    def __add__(self, other: Scores) -> Scores:
        sheets, coverage = _both(self.sheets, other.sheets), _both(self.coverage, other.coverage)
        return replace(self, sheets=sheets, coverage=coverage)

    def conclude(self) -> Ranking | None:
        """None if no row was scored."""
        if not self.sheets:
            return None
        metric = max((each.metric for each in self.sheets.values()), key=lambda each: each.scaled)
        keys = [key for key, sheet in self.sheets.items() if sheet.metric == metric]
        keys.sort(key=lambda key: [(value is None, value) for value in key])
        return Ranking(
            metric.name, self.names[self.baseline], self.interval, [*map(self._group, keys)]
        )

    def _group(self, key: tuple[Any, ...]) -> Group:
        sheet = self.sheets[key]
        models = standings(sheet, self.names, self.kinds, self.baseline)
        if key in self.coverage:
            misses = standings(self.coverage[key], self.names, self.kinds, self.baseline)
            models = [
                replace(own, coverage=self._covered(missed))
                for own, missed in zip(models, misses, strict=True)
            ]
        models = ranked(models)
        if sheet.metric.name == "coverage":
            models = [replace(own, score=self._covered(own)) for own in models]
        too_few = not degrees_of_freedom(sheet.rounds, sheet.overlap)
        keys = dict(zip(self.per, key, strict=True))
        return Group(keys, sheet.series, sheet.unscaled, sheet.rounds, too_few, models)

    def _covered(self, misses: Standing) -> float | None:
        """Coverage is added up as its distance from the level."""
        assert self.interval
        return None if misses.score is None else round(misses.score + self.interval, 12)


def _both(first: Sheets, second: Sheets) -> Sheets:
    return first | second | {key: first[key] + second[key] for key in first.keys() & second.keys()}
