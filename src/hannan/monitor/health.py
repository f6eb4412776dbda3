"""What watching a run found. That of different series adds up."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from hannan.losses.forecast import LEAST_PROBABILITY, LOG
from hannan.losses.issued import issued_losses
from hannan.monitor.rounds import Rounds
from hannan.monitor.signs import ABSENT, Sign, Signs
from hannan.monitor.spells import WINDOW
from hannan.monitor.watched import Watched
from hannan.tasks.pmf import CombinePmf


class Losses(NamedTuple):
    """Totals over some scored rows. `mean` is the plain mean's, and NaN without experts."""

    rounds: int
    rows: int
    ours: float
    mean: float


@dataclass(frozen=True, eq=False)
class Health:
    """Both frames are by time, so one model's bad day is one row, however many series it hit."""

    totals: pl.DataFrame = field(default_factory=pl.DataFrame)  # of series, rows and losses
    signs: pl.DataFrame = field(default_factory=pl.DataFrame)  # each with its worst series
    experts: Sequence[Hashable] = ()
    target: str = "outcome"
    clock: str | None = None  # None if the times only number the rounds
    interval: float | None = None
    is_resumed: bool = False

    def __add__(self, other: Health) -> Health:
        if self.totals.is_empty() or other.totals.is_empty():
            return other if self.totals.is_empty() else self
        totals = pl.concat([self.totals, other.totals], how="diagonal")
        return replace(
            self,
            totals=totals.group_by("time").sum().sort("time"),
            signs=_by_time(pl.concat([self.signs, other.signs])),
            experts=list(dict.fromkeys([*self.experts, *other.experts])),
        )

    def of_latest(self, rounds: int) -> Health:
        if len(self.totals) <= rounds:
            return self
        is_kept = pl.col("time") >= self.totals["time"][-rounds]
        return replace(self, totals=self.totals.filter(is_kept), signs=self.signs.filter(is_kept))

    def absentees(self) -> list[str]:
        """Regular experts that have just stayed away, from a table where that is common."""
        if self.signs.is_empty():
            return []
        return sorted(set(self.signs.filter(pl.col("sign") == ABSENT)["expert"]))

    def latest_and_before(self) -> tuple[Losses, Losses] | None:
        """On the outcomes that this run brought, and on the 30 latest rounds of the others."""
        if self.totals.is_empty() or not self.totals["new rows"].sum():
            return None

        def over(age: str, rounds: int) -> Losses:
            some = self.totals.filter(pl.col(f"{age} rows") > 0).tail(rounds)
            rows, ours, mean = (float(some[f"{age} {n}"].sum()) for n in ("rows", "ours", "mean"))
            return Losses(len(some), int(rows), ours, mean)

        return over("new", len(self.totals)), over("old", WINDOW)


def health_of(watched: Watched) -> Health:
    is_issued, is_resumed = ~np.isnan(watched.issued[:, 0]), watched.new_inputs is not None
    if not is_issued.any():
        return Health(is_resumed=is_resumed)
    batch, rounds = watched.batch, Rounds(watched.batch, is_issued)
    with np.errstate(all="ignore"):  # a missing value is NaN, and is never a sign
        signs = Signs(watched, rounds)
        found = [_entries(rounds, sign) for sign in signs if len(sign.spells.round)]
        totals = _totals(watched, rounds, signs)
    return Health(
        totals,
        _named(watched, pl.concat(found)) if found else pl.DataFrame(schema=_SIGNS),
        [batch.names[k] for k in signs.experts],
        watched.target or "outcome",
        None if batch.timing.time is None else watched.clock,
        min(getattr(watched.task, "intervals", ()), default=None),
        is_resumed,
    )


def series_of(expert: object) -> str:
    """The column of the totals that counts the series in which an expert is at work."""
    return f"series of {expert}"


_SIGNS: dict[str, Any] = {
    "sign": pl.String,
    "expert": pl.String,
    "time": pl.Int64,
    "since": pl.Int64,
    "count": pl.Int64,
    "excess": pl.Float64,
    "value": pl.Float64,
    "expected": pl.Float64,
    "where": pl.String,
}


def _entries(rounds: Rounds, sign: Sign) -> pl.DataFrame:
    """With numbers for the expert and the series."""
    at, start, excess = sign.spells
    times, numbers = (rounds.time[at], rounds.time[start]), (sign.values[at], sign.expected[at])
    alike = (
        pl.repeat(each, len(at), dtype=kind, eager=True)
        for each, kind in ((sign.name, pl.String), (sign.expert, pl.Int64))
    )
    columns = *alike, *times, np.ones_like(at), excess.astype(float), *numbers, rounds.series[at]
    return pl.DataFrame(dict(zip(_SIGNS, columns, strict=True)))


def _named(watched: Watched, entries: pl.DataFrame) -> pl.DataFrame:
    keys, where = watched.series_keys, pl.lit(None)
    if keys is not None and keys.width:
        series = entries["where"].unique()
        parts = [f"{key.name} " + key.cast(pl.String).fill_null("(empty)") for key in keys[series]]
        labels = pl.select(pl.concat_str(parts, separator=", ")).to_series()
        where = pl.col("where").replace_strict(series, labels)
    experts = pl.Series([*map(str, watched.batch.names)], dtype=pl.String).gather(entries["expert"])
    return _by_time(entries.with_columns(expert=experts, where=where).cast(_SIGNS))  # type: ignore[arg-type]


def _by_time(signs: pl.DataFrame) -> pl.DataFrame:
    worst = pl.col("excess", "value", "expected", "where").first()
    ranked = signs.sort("excess", "where", descending=[True, False])
    return ranked.group_by("sign", "expert", "time").agg(
        pl.col("since").min(), pl.col("count").sum(), worst
    )


def _totals(watched: Watched, rounds: Rounds, signs: Signs) -> pl.DataFrame:
    batch, rows, outcomes = watched.batch, rounds.rows, signs.outcomes
    times = pl.Series(rounds.time).unique().sort().to_numpy()
    places = times.searchsorted(rounds.time)

    def total(by_round: Any) -> Any:
        return np.bincount(places, by_round, len(times))

    series = total(None).astype(float)
    totals = {"time": times, "series": series, "told": total(signs.new_outcomes)}
    for k, present in signs.present.items():
        at_work = (
            series if present.all() else total(present | (np.roll(present, 1) & (rounds.age > 0)))
        )
        totals[series_of(batch.names[k])] = at_work

    loss, scored, issued = watched.task.loss, ~np.isnan(outcomes), watched.issued
    if batch.levels is not None:
        levels: Any = batch.levels[batch.series[rows]]
        loss = loss._replace(level=levels)
    ours, mean, paid = signs.forecasts, signs.mean, {"rows": np.ones(len(rows))}
    if loss.kind == LOG:
        ours, mean = np.clip([ours, mean], LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
    if getattr(watched.task, "intervals", ()):  # the narrowest is watched
        paid["missed"] = (outcomes < issued[rows, 1]) | (outcomes > issued[rows, 2])
    elif issued.shape[1] > 1 and loss.kind == LOG:  # a probability for each class
        ours = issued[rows]
    paid["mean"], paid["ours"] = (issued_losses(loss, each, outcomes) for each in (mean, ours))
    if isinstance(watched.task, CombinePmf):
        by_row = watched.task.watched_losses(batch, issued[:, 0])
        paid = {name: values[rows] for name, values in by_row.items()}
    is_new = scored if watched.new_outcomes is None else scored & watched.new_outcomes[rows]
    for age, chosen in ("new", is_new), ("old", scored & ~is_new):
        for name, values in paid.items():
            totals[f"{age} {name}"] = (
                total(rounds.reduced(np.add, np.where(chosen, values, 0.0)))
                if chosen.any()
                else np.zeros(len(times))
            )
    return pl.DataFrame(totals)
