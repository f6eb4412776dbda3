"""An audit of each target by itself, since losses in different units do not add up to a score."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from hannan.arrays import Floats
from hannan.regret.audit import Audit, Questions
from hannan.tasks.problem import Problem


def with_targets(
    audit: Audit, problem: Problem, forecasts: Floats, names: Sequence[Hashable], asked: Questions
) -> Audit:
    """`audit` is of all the rows. It keeps its totals, which its guarantee is about."""
    if not problem.target_rows:
        return audit
    examine = partial(problem.examine, names=names, asked=asked)
    audits = {
        name: problem.findings(np.where(rows, forecasts, np.nan), examine).audit
        for name, rows in problem.target_rows.items()
    }
    scored = {name: own for name, own in audits.items() if own.scored_rows}
    return replace(audit, weighted_interval_score=None, targets=scored)
