"""Numbers, names and losses as a reader says them."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from hannan.regret.audit import Audit

_NAMES_SHOWN = 30
RIVALS = {
    "mean": "plain mean",
    "median": "median",
    "best_expert": "best expert",
    "best_convex": "best convex mix",
    "best_linear": "best linear mix",
    "best_per_segment": "best per segment",
    "best_per_round": "best per round",
    "best_constant": "best constant",
    "best_fixed": "best linear model",
    "best_member": "rule's best member",
}
_MEASURES = {None: "mean loss", "square": "RMSE", "absolute": "MAE", "percentage": "MAPE"}


class Measure(NamedTuple):
    """A loss in its familiar units.

    >>> rmse = Measure("square")
    >>> rmse.name, rmse.text(total=36.0, rows=4)
    ('RMSE', '3')
    """

    loss_name: str | None

    @property
    def name(self) -> str:
        return _MEASURES.get(self.loss_name, f"mean {self.loss_name} loss")

    @property
    def unit(self) -> str:
        return "%" if self.loss_name == "percentage" else ""

    def of(self, total: Any, rows: Any) -> Any:
        mean = total / rows
        if self.loss_name == "square":
            return np.sqrt(np.maximum(mean, 0))  # a difference of totals can round to below 0
        return 100 * mean if self.unit else mean

    def text(self, total: float, rows: int) -> str:
        return figure(self.of(total, rows), digits=4) + self.unit


def expert_name(name: object) -> str:
    """The experts of an array have only positions, which would read as figures."""
    return f"column {name}" if isinstance(name, int) else str(name)


def rival_name(name: str, audit: Audit) -> str:
    if name != "switching":
        return RIVALS[name]
    switches = audit.comparators[name].switches
    return f"best with {switches} switch{'es' * (switches != 1)}"


def rival_and_choice(name: str, audit: Audit) -> str:
    expert = audit.comparators[name].expert
    return rival_name(name, audit) + ("" if expert is None else f" ({expert_name(expert)})")


def standing(ours: float, theirs: float) -> int:
    """-1 if our loss is lower, 1 if it is higher, and 0 if only rounding tells them apart."""
    return 0 if abs(ours - theirs) <= 1e-9 * abs(ours) else 1 if ours > theirs else -1


def relative(ours: float, theirs: float) -> str:
    """
    >>> relative(3, 4), relative(3, 0), relative(3, 3), relative(801, 1)
    ('25.0% lower', 'higher', 'the same', '801 times as high')
    """
    direction = ("the same", "higher", "lower")[standing(ours, theirs)]
    if direction == "the same" or theirs <= 1e-6 * abs(ours) or math.isinf(theirs):
        return direction
    if ours >= 10 * theirs:
        return f"{ours / theirs:,.0f} times as high"
    change = abs(ours / theirs - 1)
    if 0 < ours <= 0.0005 * theirs:
        return ">99.9% lower"
    return f"{change:,.1%} {direction}" if change >= 0.0005 else f"<0.1% {direction}"


def figure(value: float, digits: int = 5) -> str:
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e15 else f"{value:.{digits}g}"


def counted(count: int, thing: str = "row") -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def some(names: Sequence[object]) -> str:
    rest = len(names) - _NAMES_SHOWN
    shown = ", ".join(map(str, names[:_NAMES_SHOWN]))
    return f"{shown} and {rest:,} more (--json lists them all)" if rest > 0 else shown


def with_reasons(reasons: Mapping[str, str]) -> str:
    """Names, of which many with one reason are told once.

    >>> with_reasons({"note": "text", **dict.fromkeys("abcde", "an interval's end")})
    "note (text), a, b and 3 more (an interval's end)"
    """
    by_reason = defaultdict(list)
    for name, why in reasons.items():
        by_reason[why].append(name)
    told = []
    for why, names in by_reason.items():
        few = [f"{names[0]}, {names[1]} and {len(names) - 2:,} more"] if len(names) > 4 else names
        told += [f"{name} ({why})" for name in few]
    return some(told)


def in_a_list(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
