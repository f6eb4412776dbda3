"""From signs to alarms: which are borne out, which belong together, and which come first."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

import numpy as np
import polars as pl

from hannan.monitor import performance
from hannan.monitor.health import Health, series_of
from hannan.monitor.signs import ABSENT, CLEAR, GLARING
from hannan.monitor.wording import Episode, moment, sentence

_SOME, _NEARLY_ALL = 1 / 3, 0.9  # shares of the series
_TOO_MANY_FOR_CHANCE = 4  # series
_PAST_EPISODES = 5
# In order of precedence: an expert that sends zeros is far off too, and is named once.
_KINDS = {
    "implausible": "implausible",
    "zeros": "stuck",
    "silent": "silent",
    "far": "far_off",
    "repeats": "stuck",
    "overdue": "overdue",
    "loss": "loss",
    "coverage": "coverage",
}


@dataclass(frozen=True)
class Alarm:
    """One thing that went wrong, in any number of series. `str` gives its sentence."""

    kind: str  # silent, stuck, far_off, implausible, overdue, loss or coverage
    time: Any  # of the round where it began; without times, that round's number, from 1
    until: Any  # of the last round that showed it
    ongoing: bool  # whether that is the latest round that could
    expert: Hashable | None
    outcome: str | None  # the target's name, if it is about the outcomes
    series: int  # the most that showed it in one round
    sentence: str = field(repr=False)

    def __str__(self) -> str:
        return self.sentence

    def to_dict(self) -> dict[str, Any]:
        times = {name: vars(self)[name] for name in ("time", "until")}
        return vars(self) | {
            name: at if isinstance(at, int | float) else getattr(at, "isoformat", at.__str__)()
            for name, at in times.items()
        }


def alarms_of(health: Health) -> tuple[Alarm, ...]:
    """The worst first. Of a table's history, only what is still going on and the worst few."""
    if health.totals.is_empty():
        return ()
    found = [*_of_signs(health), *_of_performance(health)]
    found.sort(key=lambda each: (not each.ongoing, -each.weight, each[:3]))
    kept = _distinct([each for each in found if each.ongoing or health.is_resumed], found)
    if not health.is_resumed:
        past = _distinct(_without_recurrences([each for each in found if not each.ongoing]), found)
        kept = chain(kept, islice(past, _PAST_EPISODES))
    return tuple(_alarm(each, health) for each in kept)


def _without_recurrences(ranked: list[Episode]) -> Iterable[Episode]:
    """Trouble that would fill the list by itself is given once, at its worst."""
    counts, seen = Counter((each.sign, each.expert) for each in ranked), set()
    for each in ranked:
        if counts[trouble := (each.sign, each.expert)] < _PAST_EPISODES:
            yield each
        elif trouble not in seen:
            seen.add(trouble)
            yield each._replace(recurrences=counts[trouble] - 1)


def _distinct(some: Iterable[Episode], every: list[Episode]) -> Iterable[Episode]:
    kin = defaultdict[str, list[Episode]](list)
    for each in every:
        kin[each.expert].append(each)
    return (each for each in some if not any(_explains(other, each) for other in kin[each.expert]))


def _explains(first: Episode, second: Episode) -> bool:
    order = list(_KINDS)
    return (
        first.expert == second.expert != ""
        and order.index(first.sign) < order.index(second.sign)
        and first.since <= second.since <= second.until <= first.until
        and first.series >= second.series
    )


def _of_signs(health: Health) -> Iterable[Episode]:
    totals = health.totals
    times = totals["time"].to_numpy()
    last_told = times[totals["told"].to_numpy() > 0].max(initial=times[0])
    signs = health.signs.filter(pl.col("sign") != ABSENT)
    for (sign, expert), rows in signs.sort("time").group_by("sign", "expert"):
        among = series_of(expert) if expert else "told" if sign == "implausible" else "series"
        places, count = times.searchsorted(rows["time"].to_numpy()), rows["count"].to_numpy()
        series, excess = (
            np.maximum(totals[among].to_numpy()[places], count),
            rows["excess"].to_numpy(),
        )
        everywhere = (count >= _NEARLY_ALL * series) & (count >= _TOO_MANY_FOR_CHANCE)
        is_wide = everywhere | ((count >= _SOME * series) & (excess >= CLEAR))
        share = count / totals["series"].to_numpy()[places]
        rows = rows.with_columns(
            place=places, among=series.astype(int), weight=share * np.log1p(excess)
        ).filter(is_wide | (excess >= GLARING))
        # What one run of a job brought is one alarm, even with good rounds in between.
        breaks = (pl.col("place").diff() > 1).fill_null(False) & (not health.is_resumed)
        episodes = rows.group_by(breaks.cum_sum().alias("episode")).agg(
            pl.col("since").min(),
            pl.col("time").max().alias("until"),
            pl.col("count").max().alias("series"),
            pl.col("among").get(pl.col("count").arg_max()),
            pl.col("value", "expected", "where").get(pl.col("excess").arg_max()),
            pl.col("weight").max() * (1 + pl.len().log()),
        )
        end = last_told if sign in ("implausible", "overdue") else times[-1]
        for each in episodes.drop("episode").iter_rows(named=True):
            yield Episode(str(sign), expert or "", ongoing=bool(each["until"] >= end), **each)


def _of_performance(health: Health) -> Iterable[Episode]:
    scored = health.totals.filter(pl.col("new rows") + pl.col("old rows") > 0)
    times, is_new = scored["time"].to_numpy(), scored["new rows"].to_numpy() > 0

    def total(name: str) -> Any:
        return (scored[f"new {name}"] + scored[f"old {name}"]).to_numpy()

    def episodes(sign: str, raised: Any, rounds: int, values: Any, of: Any) -> Iterable[Episode]:
        edges = np.flatnonzero(np.diff(raised & is_new, prepend=False, append=False))
        for first, stop in edges.reshape(-1, 2):
            span = slice(first - rounds + 1, stop)
            yield Episode(
                sign,
                "",
                int(times[span][0]),
                int(times[span][-1]),
                ongoing=bool(stop == len(times)),
                series=int(scored["series"].to_numpy()[span].max()),
                value=float(values[span].sum() / of[span].sum()),
            )

    ours, mean, rows = total("ours"), total("mean"), total("rows")
    raised = performance.loses_to_the_mean(ours, mean)
    yield from episodes("loss", raised, performance.LOSS_ROUNDS, ours, mean)
    if health.interval:
        missed = total("missed")
        raised = performance.stops_covering(missed, rows, health.interval)
        yield from episodes("coverage", raised, performance.COVERAGE_ROUNDS, rows - missed, rows)


def _alarm(episode: Episode, health: Health) -> Alarm:
    expert = next((name for name in health.experts if str(name) == episode.expert), None)
    return Alarm(
        _KINDS[episode.sign],
        moment(episode.since, health.clock).value,
        moment(episode.until, health.clock).value,
        episode.ongoing,
        expert,
        health.target if episode.sign in ("implausible", "overdue") else None,
        episode.series,
        sentence(episode, expert, health),
    )
