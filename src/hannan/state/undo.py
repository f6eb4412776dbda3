"""Taking back what runs have done to a state."""

from dataclasses import replace

import numpy as np

from hannan.arrays import Flags
from hannan.errors import InputError
from hannan.state.snapshot import AHEAD, DONE
from hannan.state.state import State

REBUILD = "to rebuild, run the whole corrected history with a new state file"


def before_run(state: State, run: int) -> State | None:
    """The state as that run found it, if it is the latest. None if it had no series then."""
    if state.run != run:
        return state
    if state.earlier:
        return _without_empty_series(state.earlier)
    if state.settled_run >= run:
        raise InputError(f"that run is older than the state's window; {REBUILD}")
    return _reverted(state, state.edits.run == run, state.journal.run == run)


def up_to(state: State, time: int) -> State | None:
    """Without the rows after that time, and without what later tables changed in the others."""
    later = state.journal.time > time
    if (later & (state.checkpoint.stages != AHEAD)).any():
        raise InputError(f"that time is before the state's window; {REBUILD}")
    edits = (state.edits.time > time) & (state.checkpoint.stages[state.edits.row] != DONE)
    if not (later.any() or edits.any()):
        return state
    return _reverted(replace(state, earlier=None), edits, later)


def _reverted(state: State, edits: Flags, rows: Flags) -> State | None:
    """The head is left at the checkpoint, and catches up when it is next needed."""
    journal = state.edits.take(edits).reverted(state.journal)
    state = replace(state, journal=journal, edits=state.edits.take(~edits), head=state.checkpoint)
    state = state.of_rows(~rows)
    latest = np.concatenate([state.journal.run, state.edits.run, [state.settled_run]]).max()
    return _without_empty_series(replace(state, run=int(latest)))


def _without_empty_series(state: State) -> State | None:
    return state.of_series(np.bincount(state.journal.series, minlength=len(state.pools)) > 0)
