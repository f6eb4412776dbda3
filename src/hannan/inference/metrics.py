"""The scores that forecasts are compared by."""

from dataclasses import dataclass

from hannan.errors import InputError
from hannan.losses.forecast import ABSOLUTE, ITSELF, LOG, PERCENTAGE, PINBALL, SQUARE
from hannan.losses.pmf import PMF_NAMES


@dataclass(frozen=True)
class Metric:
    """A mean of one kind of loss. With the kind `ITSELF`, it is a mean of signed misses."""

    name: str
    label: str
    kind: int
    factor: float = 1.0
    root: bool = False
    scaled: bool = False  # a mean over series, each in units of its naive forecast's loss
    of_outcomes: bool = False  # divided by the outcomes' total size, and not by their number

    @property
    def is_signed(self) -> bool:
        return self.kind == ITSELF

    @property
    def power(self) -> float:
        """From a ratio of totals to a ratio of scores. A scaled score has its roots by series."""
        return 0.5 if self.root and not self.scaled else 1.0


METRICS = {
    metric.name: metric
    for metric in (
        Metric("square", "mean square loss", SQUARE),
        Metric("absolute", "mean absolute loss", ABSOLUTE),
        Metric("percentage", "mean percentage loss", PERCENTAGE),
        Metric("pinball", "mean pinball loss", PINBALL),
        Metric("log", "mean log loss", LOG),
        Metric("mse", "MSE", SQUARE),
        Metric("rmse", "RMSE", SQUARE, root=True),
        Metric("mae", "MAE", ABSOLUTE),
        Metric("mape", "MAPE", PERCENTAGE),
        Metric("wape", "WAPE", ABSOLUTE, of_outcomes=True),
        Metric("wis", "WIS", PINBALL, factor=2),
        Metric("mase", "MASE", ABSOLUTE, scaled=True),
        Metric("rmsse", "RMSSE", SQUARE, root=True, scaled=True),
        Metric("scaled-pinball", "scaled pinball loss", PINBALL, scaled=True),
        Metric("scaled-wis", "scaled WIS", PINBALL, factor=2, scaled=True),
        Metric("bias", "bias", ITSELF),
        Metric("coverage", "coverage", ITSELF),
    )
}
# For losses that were worked out beforehand, each of which is its own distance from 0.
OF_PMFS = {name: Metric(name, f"mean {name} loss", ABSOLUTE) for name in PMF_NAMES}
OF_RUNS = OF_PMFS | METRICS
_USUAL = {  # for one series, and for many
    SQUARE: ("rmse", "rmsse"),
    ABSOLUTE: ("mae", "mase"),
    PERCENTAGE: ("mape", "mape"),
    PINBALL: ("pinball", "scaled-pinball"),
    LOG: ("log", "log"),
}


def find_metric(name: str) -> Metric:
    if (metric := METRICS.get(str(name).lower())) is None:
        raise InputError(f"unknown metric {name!r}; choose from {', '.join(METRICS)}")
    return metric


def usual_metric(kind: int, many_series: bool, many_levels: bool = False) -> Metric:
    """A loss in its familiar units, or with many series in units that weigh them alike."""
    return METRICS[(("wis", "scaled-wis") if many_levels else _USUAL[kind])[many_series]]
