"""Refuse columns that would become experts by default, but do not behave as forecasts.

This looks at outcomes, so it may stop a run but must never change one.
"""

import shlex
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from hannan.arrays import Floats, Ints
from hannan.errors import InputError
from hannan.tables.screening.distance import strays
from hannan.tables.screening.leaks import leaks
from hannan.tables.screening.parts import parts_of_models
from hannan.tables.screening.sample import FEWEST_ROWS, draw_sample
from hannan.tables.table import Table, listed

_NAMES_SPELLED_OUT = 40


def refuse_non_forecasts(
    table: Table,
    experts: Sequence[str],
    forecasts: Floats,
    outcomes: Floats,
    series: Ints | None = None,
    time: Ints | None = None,
    levels: Floats | float | None = None,
    known: Collection[str] = (),
) -> None:
    """`levels` is the quantile level of all series, or of each. `known` experts are not judged."""
    if set(experts) <= set(known):
        return
    sample = draw_sample(experts, forecasts, outcomes, series, time, levels)
    with np.errstate(all="ignore"):  # NaN, from too few rows or from 0 / 0, is never evidence
        reasons = parts_of_models(sample, table.columns)
        if len(sample.outcomes) >= FEWEST_ROWS:
            far = strays(sample)
            reasons = far | reasons | leaks(sample, far)
    if offenders := {n: reasons[n] for n in experts if n in reasons and n not in known}:
        raise InputError(_refusal(table.source, offenders))


def _refusal(source: str, offenders: Mapping[str, str]) -> str:
    by_reason = defaultdict(list)
    for name, reason in offenders.items():
        by_reason[reason].append(name)
    found = [f"{listed(names)} ({reason})" for reason, names in by_reason.items()]
    ignore = [f"--ignore {shlex.quote(name)}" for name in offenders]
    if len(offenders) > _NAMES_SPELLED_OUT:
        found, ignore = found[:_NAMES_SPELLED_OUT], [*ignore[:_NAMES_SPELLED_OUT], "..."]
    fault = "a column does not look like a forecast"
    if len(offenders) > 1:
        fault = f"{len(offenders):,} columns do not look like forecasts"
    return (
        f"{source}: {fault}: {'; '.join(found)}. Name a time or a key with --time, --by or --id, "
        f"and leave out anything else ({' '.join(ignore)}). Columns named with "
        "--expert are taken as they are"
    )
