"""The part of a job's record from which its confidence sequences are read."""

import numpy as np

from hannan.arrays import Floats, Ints
from hannan.inference.sequential import LeadTotals, leads
from hannan.regret.claims import FORECAST_ROUNDING
from hannan.regret.scored import Scored, row_losses

RIVALS = "mean", "median"


def no_leads(series: int) -> Floats:
    """For each rival: the rows, the sum of the leads, and the sum of their squares."""
    return np.zeros((series, len(RIVALS), 3))


def summed_leads(scored: Scored, rivals: Floats) -> Floats:
    """`rivals` has a column of forecasts for each. A lead has no units, so rounding gives none."""
    sums = no_leads(len(scored.bounds) - 1)
    ours = row_losses(scored, scored.forecasts[:, None].copy())[:, 0]
    apart = ~np.isclose(rivals, scored.forecasts[:, None], rtol=FORECAST_ROUNDING, atol=0)
    for k, theirs in enumerate(row_losses(scored, rivals).T):
        each = leads(ours, theirs) * apart[:, k]
        sums[:, k] = scored.by_series(np.ones(len(each)), each, each**2)
    return sums


def lead_totals(sums: Floats, awaited: Ints) -> dict[str, LeadTotals]:
    """`awaited` is the most outcomes that each series waits for at once."""
    streams = int(awaited[sums[:, 0, 0] > 0].sum())
    return {
        name: LeadTotals(rows, total, squares, streams)
        for name, (rows, total, squares) in zip(RIVALS, sums.sum(axis=0).tolist(), strict=True)
    }
