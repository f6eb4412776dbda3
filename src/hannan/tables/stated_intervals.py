"""The intervals that experts bring, in columns such as `ETS-lo-80` and `ETS-hi-80`."""

import math
import re
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import polars as pl

from hannan.arrays import LARGEST, Floats
from hannan.tables.panel import Panel
from hannan.tables.table import Table

_LOWER_END = re.compile(r"(?P<expert>.+)-lo-(?P<percent>\d\d?(\.\d+)?)")


class StatedInterval(NamedTuple):
    expert: int  # its place among the panel's
    ends: tuple[str, str]  # their columns
    level: float


def stated_intervals(table: Table, panel: Panel) -> list[StatedInterval]:
    """Ignored columns do not count."""
    found, unused = [], panel.skipped.keys() & table.columns
    # Under a quantile loss, neuralforecast has `NHITS-median` beside `NHITS-lo-80`.
    experts = {name.removesuffix("-median"): k for k, name in enumerate(panel.experts)}
    experts |= {name: k for k, name in enumerate(panel.experts)}
    for lower in filter(None, map(_LOWER_END.fullmatch, table.columns)):
        ends = lower[0], f"{lower['expert']}-hi-{lower['percent']}"
        level = float(lower["percent"]) / 100
        if lower["expert"] in experts and unused.issuperset(ends) and level:
            found.append(StatedInterval(experts[lower["expert"]], ends, level))
    return found


def stated_errors(table: Table, panel: Panel) -> Floats | None:
    """The mean error that a row's median interval implies, if errors are normal; NaN for none."""
    implied = []
    for _, ends, level in stated_intervals(table, panel):
        cells = table.try_numbers(ends)[0]
        lower, upper = np.where(np.abs(cells) <= LARGEST, cells, np.nan).T
        errors_across = NormalDist().inv_cdf((1 + level) / 2) * math.sqrt(2 * math.pi)
        implied.append(np.where(upper > lower, (upper - lower) / errors_across, np.nan))
    if not implied:
        return None
    rows = pl.Series(np.column_stack(implied)).arr.to_list()
    return rows.list.eval(pl.element().drop_nans()).list.median().to_numpy()
