"""An alarm's one sentence."""

from collections.abc import Hashable
from typing import NamedTuple

from hannan.monitor.health import Health
from hannan.tables.moments import Moment, moment_of

_SENTENCES = {
    "silent": "{expert} sent nothing {when}{where}",
    "zeros": "{expert} sent zeros {when}{where}",
    "repeats": "{expert} repeated its previous forecast {when}{where}",
    "far": "{expert} was far off {when}{where}: {value}{worst}, where the median was {expected}",
    "implausible": "{outcomes} are implausible {when}{where}: {value}{worst}, "
    "where the forecasts said {expected}",
    "overdue": "{outcomes} are overdue {when}{where}",
    "loss": "This run's loss was {value} times the plain mean's {when}",
    "coverage": "The {level:g}% interval covered only {share:.0%} of outcomes {when}",
}


class Episode(NamedTuple):
    """Neighbouring rounds with one sign. Its values are those of the worst series and round."""

    sign: str
    expert: str  # empty if it is about none
    since: int
    until: int
    ongoing: bool
    series: int
    value: float
    expected: float = 0.0
    among: int = 1
    where: str | None = None
    weight: float = 1.0
    recurrences: int = 0  # milder episodes that it stands for


def sentence(episode: Episode, expert: Hashable | None, health: Health) -> str:
    since, until = (_said(at, health.clock) for at in (episode.since, episode.until))
    where = worst = ""
    if episode.series == 1 and episode.where:
        where = f" in {episode.where}"
    elif episode.among > 1:
        how_many = "all" if episode.series == episode.among else f"{episode.series:,} of"
        where, worst = f" in {how_many} {episode.among:,} series", f" in {episode.where}"
    end = f" (the worst of {episode.recurrences + 1:,} such episodes)" * bool(episode.recurrences)
    return f"{_SENTENCES[episode.sign]}{end}.".format(
        expert=f"Column {expert}" if isinstance(expert, int) else f"Expert {expert}",
        outcomes="The outcomes" + f" ({health.target})" * (health.target != "outcome"),
        when=f"for {since}" if since == until else f"from {since} to {until}",
        where=where,
        worst=worst * bool(episode.where),
        value=_number(episode.value),
        expected=_number(episode.expected),
        share=episode.value,
        level=100 * (health.interval or 0),
    )


def moment(ticks: int, clock: str | None) -> Moment:
    return moment_of(ticks, clock or "whole numbers")


def _said(ticks: int, clock: str | None) -> str:
    at = moment(ticks, clock)
    is_number = isinstance(at.value, int | float)
    return f"{'time' if clock else 'round'} {at.text}" if is_number else at.text


def _number(value: float) -> str:
    return f"{value:,.0f}" if 100 <= abs(value) < 1e15 else f"{value:.3g}"
