"""A rule's claim is about the outcomes that it learned, which may not be those that are scored."""

from dataclasses import replace

import numpy as np

from hannan.arrays import Floats
from hannan.learners.claims import Assumption, Claim


def unless_revised(claim: Claim | None, learned: Floats, latest: Floats) -> Claim | None:
    if claim is None or learned is latest:
        return claim
    count = int(((learned != latest) & ~np.isnan(learned)).sum())
    detail = f"{count:,} row{'s' * (count != 1)} learned in one version and scored on another"
    unrevised = Assumption("no revised outcomes", count == 0, detail, count)
    return replace(claim, assumptions=[*claim.assumptions, unrevised])
