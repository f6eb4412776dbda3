"""Notice a wild label that came before there was a typical error to cap it by."""

from typing import NamedTuple

import numpy as np

from hannan.arrays import Floats, Ints
from hannan.compiling import part, saved

OPENING = 10  # values
LOPSIDED = 20.0  # a range this many times its inner range comes from one wild value


@part
@saved("labels", "taken")
class Opening(NamedTuple):
    labels: Floats  # the first few, in ascending order
    taken: Ints  # (1,)

    def ends_spoilt(self, label: float) -> bool:
        """Take a label. True at most once, so that labels which are often wild are learned."""
        labels, place = self.labels, self.taken[0]
        if place >= len(labels):
            return False
        while place > 0 and labels[place - 1] > label:
            labels[place] = labels[place - 1]
            place -= 1
        labels[place] = label
        self.taken[0] += 1
        inner = labels[-2] - labels[1]
        return self.taken[0] == len(labels) and labels[-1] - labels[0] > LOPSIDED * inner

    def median(self) -> float:
        return self.labels[len(self.labels) // 2]


def opening() -> Opening:
    return Opening(np.zeros(OPENING), np.zeros(1, dtype=np.int64))
