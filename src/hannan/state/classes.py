"""The classes of one outcome go through a state together."""

import numpy as np

from hannan.arrays import Flags, Ints
from hannan.state.journal import Journal
from hannan.state.state import State
from hannan.tables.classes import classes_among
from hannan.tables.codes import codes_of
from hannan.tasks.pmf_rows import ClassError


def with_other_classes(state: State, rows: Journal, flags: Flags) -> Flags:
    """These rows, and those that are other classes of their outcomes."""
    classes = classes_among(state.id_keys, state.settings.get("pmf"), rows.rank)
    if classes is None or not flags.any():
        return flags
    outcomes = codes_of([rows.series, rows.time, classes.cases], len(flags))
    return np.isin(outcomes, outcomes[flags])


def refuse_other_classes(state: State, journal: Journal, places: Ints) -> None:
    """A table that returns to an outcome must have its classes, or they would not add up to 1.

    `journal` has the state's rows and then the new ones, and the table's are at `places`.
    """
    if "pmf" not in state.settings:
        return
    is_new = np.arange(len(journal.time)) >= len(state.journal.time)
    is_left_out = np.ones(len(journal.time), dtype=bool)
    is_left_out[places[places >= 0]] = False
    differs = with_other_classes(state, journal, is_left_out)
    differs |= is_new & with_other_classes(state, journal, ~is_new)
    for row in np.flatnonzero(differs[places] & (places >= 0))[:1]:
        problem = "the state has other classes for this outcome; give a row for each of those"
        raise ClassError(int(row), None, problem)
