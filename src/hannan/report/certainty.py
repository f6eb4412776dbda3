"""Ratios, intervals and p-values in plain words."""

import math
from collections.abc import Mapping

from hannan.inference.metrics import Metric
from hannan.report.words import capitalised, counted, figure, some

TOO_FEW = "too few rounds to tell"


def score_text(metric: Metric, score: float | None) -> str:
    if score is None:
        return ""
    if metric.name in ("mape", "wape", "coverage"):
        return figure(100 * score, digits=4) + "%"
    return figure(score, digits=4)


def ratio_text(ratio: float | None) -> str:
    """
    >>> ratio_text(0.98765), ratio_text(1234.5), ratio_text(math.inf)
    ('0.988', '1,234', 'any')
    """
    if ratio is None or math.isinf(ratio):
        return "" if ratio is None else "any"
    if 0 < ratio < 0.0005:
        return "<0.001"
    return f"{ratio:.3f}" if ratio < 10 else figure(ratio, digits=3)


def p_text(p_value: float | None) -> str:
    return "" if p_value is None else "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


def weighing(metric: Metric, series: int, unscaled: int) -> list[str]:
    """How several series make one score."""
    said = []
    if metric.scaled and series > 1:
        said.append(
            f"{capitalised(metric.label)} weighs the {series:,} series alike: "
            "each one's errors are divided by those of its naive forecast."
        )
    if unscaled:
        said.append(f"Left out for want of a scale: {unscaled:,} series with no change to measure.")
    return said


def rests_on_wild_rounds(counts: Mapping[str, int | None]) -> list[str]:
    """`counts` are by the name of a model."""
    if not (names := [name for name, count in counts.items() if count]):
        return []
    most = max(filter(None, counts.values()))
    rounds = "one wild round, which is" if most == 1 else f"up to {most} wild rounds, which are"
    return [
        f"For {some(names)}, the difference rests on {rounds} no evidence. "
        "The interval spans the results with and without."
    ]


def too_few(rounds: int) -> str:
    return f"With {counted(rounds, 'round')}, there are {TOO_FEW} a gain from luck."
