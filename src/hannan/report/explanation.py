"""Why one row got its forecast: as data, as text and for a notebook."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import polars as pl

from hannan.report.layout import Grid, Row
from hannan.report.plain_text import aligned, wrapped
from hannan.report.words import Measure, counted, expert_name, figure, in_a_list
from hannan.tables.picking import described

_MOST_LISTED = 20
_COLUMNS: dict[str, Any] = {
    **dict.fromkeys(["name", "status"], pl.String),
    **dict.fromkeys(["forecast", "weight", "contribution"], pl.Float64),
    "recent_rows": pl.Int64,
    **dict.fromkeys(["recent_score", "recent_bias"], pl.Float64),
    "reason": pl.String,
}


@dataclass(frozen=True)
class RecentRecord:
    """On the recent rows that had a forecast, and whose outcomes were known at the time."""

    rows: int
    score: float  # the loss in familiar units, such as RMSE
    bias: float  # the mean of forecast minus outcome


@dataclass(frozen=True)
class Interval:
    level: float
    lower: float
    upper: float


@dataclass(frozen=True)
class ExpertPart:
    name: Hashable
    forecast: float | None
    weight: float
    contribution: float  # the weight times the forecast
    status: str  # "used", "absent" or "set aside"
    reason: str | None  # why it was set aside
    record: RecentRecord | None


@dataclass(frozen=True, repr=False)
class Explanation:
    """The experts' contributions and the parts of the offset add up to the forecast."""

    row: int
    keys: Mapping[str, Any]
    rule: str
    forecast: float | None
    intervals: Sequence[Interval]
    outcome: float | None  # which the forecast did not see
    experts: Sequence[ExpertPart]
    offset: Mapping[str, float]
    loss_name: str
    recent_rounds: int
    record: RecentRecord | None  # the run's own
    notes: Sequence[str]

    def to_dict(self) -> dict[str, Any]:
        """Plain data that `json.dumps` takes."""
        keys = {
            name: at if isinstance(at, int | float | None) else str(at)
            for name, at in self.keys.items()
        }
        return asdict(replace(self, keys=keys))

    def to_frame(self) -> pl.DataFrame:
        """A row for each expert, and then one with the status "offset" for each part of that."""
        rows = [
            vars(each)
            | {"name": str(each.name)}
            | ({f"recent_{n}": at for n, at in asdict(each.record).items()} if each.record else {})
            for each in self.experts
        ]
        rows += [
            {"name": n, "status": "offset", "contribution": at} for n, at in self.offset.items()
        ]
        columns = [pl.Series(n, [row.get(n) for row in rows], kind) for n, kind in _COLUMNS.items()]
        return pl.DataFrame(columns)

    def __repr__(self) -> str:
        table = ["", *aligned(_grid(self)), ""]
        return "\n".join([*wrapped(f"{_headline(self)}."), *table, *wrapped(*_sentences(self))])

    def _repr_html_(self) -> str:
        from hannan.report.markup import template

        return template("explanation_card.html").render(
            headline=_headline(self), grid=_grid(self), sentences=_sentences(self)
        )


def _headline(why: Explanation) -> str:
    row = f"Row {why.row}" + f" ({described(why.keys)})" * bool(why.keys)
    if why.forecast is None:
        return f"{row} has no forecast, since every expert was absent"
    ends = [
        f", {each.level * 100:g}% interval {figure(each.lower)} to {figure(each.upper)}"
        for each in why.intervals
    ]
    return f"{row}: forecast {figure(why.forecast)}{''.join(ends)}, by the rule {why.rule}"


def _grid(why: Explanation) -> Grid:
    """The experts that count most come first, and minor ones are taken together."""
    measure, write = Measure(why.loss_name), _alike(why)

    def recent(record: RecentRecord | None) -> list[str]:
        if record is None:
            return [""] * 3 * bool(why.recent_rounds)
        score = f"{record.score:.2f}%" if measure.unit else write(record.score)
        return [score, write(record.bias, "+"), f"{record.rows:,}"]

    def line(name: str, *cells: str, record: RecentRecord | None = None, tone: str = "") -> Row:
        return Row(name, [*cells, *recent(record)], tone)

    ranked = sorted(why.experts, key=lambda each: (each.status == "absent", -abs(each.weight)))
    listed = ranked if len(ranked) <= _MOST_LISTED + 1 else ranked[:_MOST_LISTED]
    rows = []
    for each in listed:
        cells = [write(each.forecast or 0.0), f"{each.weight:z.1%}", write(each.contribution)]
        if each.status != "used":
            cells = ["" if each.forecast is None else figure(each.forecast), each.status, ""]
        rows.append(line(expert_name(each.name), *cells, record=each.record))
    if rest := [each for each in ranked[len(listed) :] if each.status != "absent"]:
        weight, total = sum(e.weight for e in rest), sum(e.contribution for e in rest)
        rows.append(line(counted(len(rest), "other"), "", f"{weight:z.1%}", write(total)))
    rows += [line(f"offset: {name}", "", "", write(at, "+")) for name, at in why.offset.items()]
    if why.forecast is not None:
        rows.append(line("forecast", "", "", write(why.forecast), record=why.record, tone="ours"))
    record = [f"Recent {measure.name.removeprefix('mean ')}", "Bias", "Rows"]
    return Grid(["", "Forecast", "Weight", "Adds", *record * bool(why.recent_rounds)], rows)


def _alike(why: Explanation) -> Callable[..., str]:
    """One number of decimals for all, so that a column can be added up by eye."""
    used = [abs(each.forecast or 0.0) for each in why.experts if each.status == "used"]
    decimals = 4 - int(f"{max([abs(why.forecast or 0.0), *used]):e}".partition("e")[2])
    form = f"z,.{max(decimals, 0)}f" if -10 < decimals < 9 else ".5g"
    return lambda value, sign="": format(value, sign + form)


def _sentences(why: Explanation) -> list[str]:
    said, aside = [], dict[str, list[Hashable]]()
    for each in (each for each in why.experts if each.reason):
        aside.setdefault(str(each.reason), []).append(each.name)
    said += [f"Set aside: {_named(names)} ({reason})." for reason, names in aside.items()]
    absent = [each.name for each in why.experts if each.status == "absent"]
    if absent and why.forecast is not None:
        said.append(f"Absent: {_named(absent)} (no forecast for this row).")
    said += why.notes
    if why.recent_rounds:
        said.append(
            f"The record covers this series' last {counted(why.recent_rounds, 'round')} with "
            "outcomes known at the time. Bias is forecast minus outcome."
        )
    else:
        said.append("No outcome of this series was known at the time.")
    return said + [f"The outcome was {figure(why.outcome or 0.0)}."] * (why.outcome is not None)


def _named(names: Sequence[Hashable]) -> str:
    rest = len(names) - _MOST_LISTED
    return in_a_list([*map(expert_name, names[:_MOST_LISTED]), *[f"{rest:,} more"] * (rest > 0)])
