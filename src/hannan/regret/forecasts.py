"""The comparators for forecasts, chosen among the experts that they were made from."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hannan.arrays import Floats, Ints
from hannan.losses.forecast import ITSELF, LOG
from hannan.regret.audit import Comparator, ExpertRecord, Questions, Stretch
from hannan.regret.mixes import best_mixes
from hannan.regret.scored import Scored, Tally, row_losses
from hannan.regret.switching import best_path, least_losses


class Picks(NamedTuple):
    """An expert for each stretch of a tally's rounds."""

    starts: Ints
    experts: Ints

    def paid(self, by_round: Floats) -> Floats:
        """The loss of each round's pick."""
        picked = self.experts.repeat(np.diff(self.starts, append=len(by_round)))
        return by_round[np.arange(len(by_round)), picked]


def expert_comparators(
    scored: Scored,
    totals: Tally,
    names: Sequence[Hashable],
    asked: Questions,
    medians: Floats | None,
) -> dict[str, Comparator]:
    """`medians` are those of all the input's rows, if there is such a comparator."""
    loss, alone = float(totals.run.sum()), len(totals.run) == 1 and len(scored.outcomes) > 0

    def losing(least: float) -> Comparator:
        return Comparator(float(least), loss - float(least))

    def along(picks: Picks) -> Comparator:
        found = losing(picks.paid(totals.by_round).sum())
        if not alone:
            return found
        rounds = scored.rounds[totals.firsts[picks.starts]].tolist()
        path = [Stretch(t, names[k]) for t, k in zip(rounds, picks.experts, strict=True)]
        return replace(found, path=path)

    found = {"mean": losing(totals.mean.sum())}
    if medians is not None:
        found["median"] = losing(row_losses(scored, medians[scored.rows, None]).sum())
    found["best_expert"] = best_expert(totals.standings, loss, names)
    for name, convex in mixes_that_apply(scored).items():
        mixes = best_mixes(scored.losses, scored.experts, scored.outcomes, scored.bounds, convex)
        weights = dict(zip(names, mixes.weights[0].tolist(), strict=True)) if alone else None
        found[name] = replace(losing(mixes.loss.sum()), gap=float(mixes.gap.sum()), weights=weights)
    if asked.segments:
        found["best_per_segment"] = along(segment_picks(scored, totals, asked.segments))
    if alone:
        switching = along(switching_picks(totals, asked.switches))
    else:  # no path is shown, and the totals alone are quicker to find
        switching = losing(least_losses(totals.by_round, totals.round_bounds, asked.switches).sum())
    found["switching"] = replace(switching, switches=asked.switches)
    each_round = np.arange(len(totals.by_round) + 1)
    found["best_per_round"] = losing(least_losses(totals.by_round, each_round, 0).sum())
    return found


def best_expert(standings: Floats, loss: float, names: Sequence[Hashable]) -> Comparator:
    """Each series' best expert, against a run that lost `loss`. See `Tally.standings`."""
    series, experts, totals = _leaders(standings)
    least, alone = float(totals.sum()), len(standings) == len(series) == 1
    return Comparator(least, loss - least, expert=names[experts[0]] if alone else None)


def expert_picks(totals: Tally) -> Picks:
    series, experts, _ = _leaders(totals.standings)
    return Picks(totals.round_bounds[series], experts)


def segment_picks(scored: Scored, totals: Tally, segments: Sequence[int]) -> Picks:
    parts = split(totals.round_bounds, scored.rounds[totals.firsts], segments)
    return least_within(totals.by_round, parts)


def switching_picks(totals: Tally, switches: int) -> Picks:
    starts, experts = [], []
    for first, stop in pairwise(np.unique(totals.round_bounds)):
        path = best_path(totals.by_round[first:stop], switches)
        starts.append(first + path.starts)
        experts.append(path.experts)
    return Picks(np.concatenate(starts), np.concatenate(experts))


def least_within(losses: Floats, bounds: Ints) -> Picks:
    """The column that loses least between each bound and the next."""
    return Picks(bounds[:-1], np.add.reduceat(losses, bounds[:-1]).argmin(axis=1))


def _leaders(standings: Floats) -> tuple[Ints, Ints, Floats]:
    """The series that have rows, the best expert of each, and its loss.

    The plain mean often beats every expert, so to rank by `filled` would reward absence. To rank
    by `judged` is to rank by the lead over the average expert on one's own rows.
    """
    rows, filled, judged = standings.swapaxes(0, 1)
    series = np.flatnonzero(rows.any(axis=1))
    experts = np.where(rows > 0, judged, np.inf).argmin(axis=1)[series]
    return series, experts, filled[series, experts]


def split(bounds: Ints, rounds: Ints, starts: Sequence[int]) -> Ints:
    """Series' bounds, without empty series and cut again where a segment starts."""
    if not starts:
        return np.unique(bounds)
    segments = np.searchsorted(starts, rounds, side="right")
    return np.union1d(bounds, np.flatnonzero(np.diff(segments)) + 1)


def expert_records(totals: Tally, names: Sequence[Hashable]) -> dict[Hashable, ExpertRecord]:
    own = (total.sum(axis=0).tolist() for total in (totals.rows, totals.own, totals.run_on_own))
    return {
        name: ExpertRecord(int(rows), theirs, ours - theirs)
        for name, rows, theirs, ours in zip(names, *own, strict=True)
    }


def mixes_that_apply(scored: Scored) -> dict[str, bool]:
    """Whether each is convex."""
    if np.all(scored.losses.kind == ITSELF):  # no mix of losses beats the best of them
        return {}
    if np.all(scored.losses.kind == LOG):  # a linear mix need not be a probability
        return {"best_convex": True}
    return {"best_convex": True, "best_linear": False}
