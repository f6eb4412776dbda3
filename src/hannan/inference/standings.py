"""From a scoresheet to each model's score, its ratio to the baseline, and its rank."""

import math
from dataclasses import dataclass

import numpy as np

from hannan.arrays import Flags, Floats
from hannan.inference.best_set import best_set
from hannan.inference.cosines import cosines, degrees_of_freedom
from hannan.inference.ratios import Ratio, direction, loss_ratio, size_noise, size_ratio
from hannan.inference.scoresheet import BASELINE, MEDIAN, OWN, THEIRS, UNIT, Scoresheet
from hannan.inference.wild_rounds import wild_rounds


@dataclass(frozen=True)
class Standing:
    """One model. What cannot be told is None."""

    name: str
    score: float | None  # on its own rows
    ratio: float | None  # to the baseline's score, on the rows that they share
    low: float | None
    high: float | None
    p_value: float | None
    wild_rounds: int | None  # how many, if the difference is clear only with them
    in_best_set: bool
    rows: int
    kind: str  # expert, rule, mean or median
    too_few_rounds: bool
    relative_skill: float | None = None  # what it is ranked by, if some model is ever absent
    coverage: float | None = None


def standings(
    sheet: Scoresheet, names: list[str], kinds: list[str], baseline: int
) -> list[Standing]:
    """In the models' own order. `ranked` sorts them."""
    with np.errstate(divide="ignore", invalid="ignore"):
        own = scores(sheet)
        estimates, noises = (_sizes if sheet.metric.is_signed else _skills)(sheet)
        skills = np.exp(sheet.metric.power * (estimates - estimates[baseline]))
        in_set = best_set(estimates, noises)
        if not sheet.metric.is_signed:
            in_set |= best_set(*_tame_skills(sheet))
    in_set &= sheet.rows > 0
    shows_skill = np.ptp(sheet.rows) > 0 and not sheet.metric.is_signed
    return [
        Standing(
            name,
            _known(own[i]),
            *(Ratio(1.0) if i == baseline and sheet.rows[i] else against_baseline(sheet, i)),
            in_best_set=bool(in_set[i]),
            rows=int(sheet.rows[i]),
            kind=kind,
            too_few_rounds=not len(noises[i]),
            relative_skill=_known(skills[i]) if shows_skill else None,
        )
        for i, (name, kind) in enumerate(zip(names, kinds, strict=True))
    ]


def ranked(found: list[Standing]) -> list[Standing]:
    """One that came for a few rounds would be first by luck, so it follows the others.

    Relative skill goes through third models, and yields to a clear result against the baseline.
    """

    def place(each: Standing) -> tuple[bool, float, int]:
        value, side = each.score, 0
        if each.relative_skill is not None:
            value, side = each.relative_skill, direction(each.ratio, each.p_value)
            value = 1.0 if side * (value - 1) < 0 else value
        size = math.inf if value is None else float(f"{abs(value):.12g}")
        return each.too_few_rounds, size, side

    return sorted(found, key=place)


def scores(sheet: Scoresheet) -> Floats:
    own, unit = sheet.totals[:, UNIT].sum(axis=0)
    return sheet.metric.factor * (own / np.where(unit > 0, unit, np.nan)) ** sheet.metric.power


def against_baseline(sheet: Scoresheet, model: int, inverted: bool = False) -> Ratio:
    """The model's score over the baseline's, or the reverse."""
    own, theirs = sheet.totals[:, BASELINE, :, model].T[:: -1 if inverted else 1]
    rows = sheet.totals[:, UNIT, THEIRS, model]
    telling = (own != 0) | (theirs != 0)
    if not telling.any():  # they share no row, or neither lost anything
        return Ratio(1.0) if sheet.rows[model] == sheet.rows.max() == sheet.rows.min() else Ratio()
    if sheet.metric.is_signed:
        return size_ratio(own[telling], theirs[telling], rows[telling], _freedom(sheet, telling))
    found = loss_ratio(own[telling], theirs[telling], _freedom(sheet, telling), sheet.overlap)
    return found.to_the(sheet.metric.power)


def _freedom(sheet: Scoresheet, times: Flags) -> int:
    """Series whose times are staggered make more times, but no more rounds."""
    count = degrees_of_freedom(sheet.rounds * int(times.sum()) / len(times), sheet.overlap)
    return count if count < times.sum() else 0


def _skills(sheet: Scoresheet) -> tuple[Floats, list[Floats]]:
    """Logarithms of relative skill: the geometric mean of a model's ratios to every other.

    Their noise is that of the ratio to the median, which has every row.
    """
    own, median = sheet.totals[:, MEDIAN, OWN], sheet.totals[:, MEDIAN, THEIRS]
    return _against_the_median(sheet, own, median, sheet.pairs)


def _tame_skills(sheet: Scoresheet) -> tuple[Floats, list[Floats]]:
    """Without each model's wild rounds, and without third models, whose luck is not its own."""
    own, median = sheet.totals[:, MEDIAN, OWN], sheet.totals[:, MEDIAN, THEIRS]
    wild = [np.apply_along_axis(wild_rounds, 0, each, sheet.overlap) for each in (own, median)]
    tame = ~np.any(wild, axis=0)
    return _against_the_median(sheet, own * tame, median * tame, np.empty((0, 0)))


def _against_the_median(
    sheet: Scoresheet, own: Floats, median: Floats, pairs: Floats
) -> tuple[Floats, list[Floats]]:
    """From (times, models) losses. Without `pairs`, the ratio to the median is the skill."""
    totals, medians = own.sum(axis=0), median.sum(axis=0)
    ours, theirs = (pairs, pairs.T) if pairs.size else (totals[:, None], medians[:, None])
    least, met = 1e-30 * totals.max(), ours + theirs > 0  # a perfect model has no logarithm
    logarithms = np.log(np.maximum(ours, least) / np.maximum(theirs, least))
    estimates = logarithms.sum(axis=1, where=met) / met.sum(axis=1)
    shares = np.nan_to_num(own / totals) - np.nan_to_num(median / medians)
    return estimates, _noises(sheet, shares, estimates)


def _sizes(sheet: Scoresheet) -> tuple[Floats, list[Floats]]:
    """How far each signed score is from 0, in units of the largest."""
    own, rows = sheet.totals[:, UNIT, OWN], sheet.totals[:, UNIT, THEIRS]
    sizes = np.abs(scores(sheet))
    unit = np.nan_to_num(sizes).max() or 1.0
    shares = np.column_stack([*map(size_noise, own.T, rows.T, strict=True)]) / rows.sum(axis=0)
    return sizes / unit, _noises(sheet, shares / unit, sizes)


def _noises(sheet: Scoresheet, shares: Floats, estimates: Floats) -> list[Floats]:
    """Each model's cosines, over the times at which it was present."""
    present = (sheet.totals[:, UNIT] != 0).any(axis=1)
    return [
        cosines(own[times], _freedom(sheet, times)) if np.isfinite(estimate) else np.empty(0)
        for own, times, estimate in zip(shares.T, present.T, estimates, strict=True)
    ]


def _known(value: float) -> float | None:
    return None if math.isnan(value) else float(value)
