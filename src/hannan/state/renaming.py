"""Giving an expert's history another name."""

from dataclasses import replace

import numpy as np

from hannan.errors import InputError
from hannan.state.journal import NO_EDITS
from hannan.state.state import State
from hannan.tasks.task import Resumable


def renamed(state: State, old: str, new: str) -> State:
    earlier = state.earlier and renamed(state.earlier, old, new)
    return replace(state, names=[new if n == old else n for n in state.names], earlier=earlier)


def merged(task: Resumable, state: State, old: str, new: str, since_run: int) -> State:
    """As if the newcomer's forecasts, which began in that run, had been the old expert's."""
    if new not in state.names:
        return state
    if state.settled_run >= since_run:
        raise InputError(
            f"{new!r} has been an expert of its own since before the window; retire {old!r} instead"
        )
    inputs, ours, theirs = state.journal.inputs.copy(), *map(state.names.index, (old, new))
    moved = ~np.isnan(inputs[:, theirs])
    if (moved & ~np.isnan(inputs[:, ours]) & (inputs[:, ours] != inputs[:, theirs])).any():
        raise InputError(f"{old!r} and {new!r} have forecast one row differently, so they are two")
    inputs[moved, ours] = inputs[moved, theirs]
    # The checkpoint has seen no column from the newcomer's on, so it loses nothing by the cut.
    return replace(
        state,
        names=[name for name in state.names if name != new],
        journal=state.journal._replace(inputs=np.delete(inputs, theirs, axis=1)),
        head=state.checkpoint,
        edits=NO_EDITS,
        settled_run=state.run,
        earlier=None,
    ).refitted(task, np.arange(len(state.pools)), state.pools)
