"""The losses of many forecasts at once, without compiled code."""

from typing import Any

import numpy as np

from hannan.arrays import Floats
from hannan.losses.forecast import LOG, ForecastLoss


def issued_losses(loss: ForecastLoss, issued: Any, outcomes: Any) -> Floats:
    """`issued` has a forecast for each row, perhaps as a column, or each class's probability.

    The loss's level may be an array, with one for each row.
    """
    if issued.shape[1:] == (1,):
        issued = issued[:, 0]
    if issued.ndim > 1:
        return -np.log(issued[np.arange(len(issued)), np.nan_to_num(outcomes).astype(int)])
    if loss.kind == LOG:
        return -outcomes * np.log(issued) - (1 - outcomes) * np.log1p(-issued)
    if not loss.is_kinked():
        return np.asarray(loss.value(issued, outcomes))
    return np.maximum(*(slope * (issued - outcomes) for slope in loss.kink(outcomes)))
