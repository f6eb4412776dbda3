"""How a table's rows join the remembered ones."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from hannan.arrays import Flags, Floats, Ints
from hannan.state.changes import Changes
from hannan.state.classes import refuse_other_classes, with_other_classes
from hannan.state.journal import Journal
from hannan.state.snapshot import DONE
from hannan.state.state import State
from hannan.tables.times import NEVER


class Merged(NamedTuple):
    state: State  # with the remembered rows, and then the new ones
    places: Ints  # each table row's place in its journal; -1 for one that is too old
    to_issue: Flags  # by journal row: it gets a forecast from this run
    arrived: Flags  # by journal row: this run brought the last thing needed to score it
    told: Flags  # by journal row: this run brought its outcome, or another one
    stale: Flags  # by series: the head has seen a past that is no longer the journal's
    changes: Changes


def merge(state: State, table: Journal, withdraw: bool) -> Merged:
    """An empty cell erases nothing, but with `withdraw` an empty outcome takes back a known one."""
    kept, pools = state.journal, state.ties
    settled, reached = state.reach_of(state.checkpoint), state.reach_of(state.head)
    places = kept.places_of(table)
    is_known = places >= 0
    is_new = ~is_known & (table.time >= settled[table.series])
    new = table if is_new.all() else table.take(is_new)
    mine, again = places[is_known], table.take(is_known)
    before, journal = kept.take(mine), kept.followed_by(new)
    fresh = places[is_new] = len(kept.time) + np.arange(len(new.time))
    refuse_other_classes(state, journal, places)

    # Outcomes. One that the checkpoint has learned is put on record, and can change no learner.
    told = again.has_outcome & ~_same(again.outcome, before.outcome)
    weighed = again.has_outcome & bool(state.settings.get("weight"))  # it comes with the label
    told |= weighed & ~_same(again.context, before.context).all(axis=1)
    withdrawn = withdraw & before.has_outcome & ~again.has_outcome
    journal.outcome[mine[told | withdrawn]] = again.outcome[told | withdrawn]
    was_due, is_settled = (each.stages[mine] == DONE for each in (state.head, state.checkpoint))
    redated = (again.known_at != NEVER) & (again.known_at != before.known_at)
    redated &= ~before.has_outcome | (again.has_outcome & ~was_due)
    journal.known_at[mine[redated]] = again.known_at[redated]
    was_due |= journal.known_at[mine] <= reached[again.series]
    relearned = (told | withdrawn | redated) & was_due & ~is_settled

    # Inputs. A row is open to new forecasts for as long as nobody can have seen its outcome.
    may_change = again.has_inputs & (again.time >= settled[again.series])
    given = ~np.isnan(again.inputs) & ~_same(again.inputs, before.inputs)
    is_open = ~before.is_issued | _is_open(state, journal, mine, given)
    if state.settings["loss"] == "given":  # the inputs are losses, and so are outcomes themselves
        corrected = (given & ~np.isnan(before.inputs)).any(axis=1) & may_change
        is_open, told = is_open | corrected, told | corrected
    taken = given & may_change[:, None] & (is_open[:, None] | np.isnan(before.inputs))
    journal.inputs[mine] = np.where(taken, again.inputs, before.inputs)
    is_current = (may_change & is_open | weighed)[:, None] & ~np.isnan(again.context)
    journal.context[mine] = np.where(is_current, again.context, before.context)
    restated = may_change & is_open & ~np.isnan(again.stated_error)
    journal.stated_error[mine[restated]] = again.stated_error[restated]
    reopened = mine[taken.any(axis=1) | (may_change & is_open)]

    # In a pool, a series' new round also makes its last outcome known to the others in that round.
    stale = np.zeros(len(pools), dtype=bool)
    behind = (
        (new.time <= reached[new.series])
        if state.settings["pool"]
        else (new.time < reached[new.series])
    )
    earlier = reopened[journal.time[reopened] < reached[journal.series[reopened]]]
    stale[pools[journal.series[np.concatenate([mine[relearned], earlier, fresh[behind]])]]] = True

    to_issue, arrived, is_told = np.zeros((3, len(journal.time)), dtype=bool)
    to_issue[fresh] = arrived[fresh] = True
    to_issue[mine] = may_change & is_open
    arrived[mine] = (told & ~before.has_outcome) | (to_issue[mine] & ~before.is_issued)
    is_told[fresh], is_told[mine] = new.has_outcome, told
    revised = told & before.has_outcome
    changes = Changes(
        outcomes=int(new.has_outcome.sum() + (told & ~before.has_outcome).sum()),
        repeated_rows=int(
            (before.is_issued & again.has_inputs & ~(to_issue[mine] & taken.any(axis=1))).sum()
        ),
        earlier_rows=int((places < 0).sum()),
        missed_rows=int(table.take(places < 0).has_inputs.sum()),
        revised_outcomes=int(revised.sum()),
        withdrawn_outcomes=int(withdrawn.sum()),
        revised_too_late=int(((told | withdrawn) & is_settled).sum()),
        changed_forecasts=int(
            (given & ~taken & (may_change[:, None] | ~np.isnan(before.inputs))).any(axis=1).sum()
        ),
    )
    checkpoint, head = (
        each.with_rows_ahead(reopened, len(fresh)) for each in (state.checkpoint, state.head)
    )
    state = replace(state, journal=journal, checkpoint=checkpoint, head=head)
    return Merged(state, places, to_issue, arrived, is_told, stale[pools], changes)


def _is_open(state: State, journal: Journal, rows: Ints, given: Flags) -> Flags:
    """Whether no outcome of these rows' rounds, or of later ones, has come.

    With dated outcomes, the time says when a forecast was made. Once the present has moved on, a
    new one would have been made later than that. A row that only sits out its delay has had all
    the outcomes that it may use, so only new inputs give it a new forecast.
    """
    told = journal.latest(journal.has_outcome, np.arange(len(state.pools)))
    is_open = journal.time > told[journal.series]
    present = journal.latest(journal.has_inputs | journal.is_issued, state.pools)
    is_past = journal.time[rows] < present[journal.series[rows]]
    if state.is_dated:
        return is_open[rows] & ~is_past
    if not (delay := state.settings["delay"]):
        return is_open[rows]
    waiting = pl.DataFrame({"series": journal.series, "time": journal.time}).filter(is_open)
    rounds = np.zeros(len(is_open), np.int64)
    rounds[is_open] = waiting.select(pl.col("time").rank("dense").over("series"))["time"]
    has_news = with_other_classes(state, journal.take(rows), given.sum(axis=1) > 0)
    return is_open[rows] & (has_news | ~is_past | (rounds[rows] > delay))


def _same(first: Floats, second: Floats) -> Flags:
    """Equal, but for the digits that a text file or a 32-bit float may have lost."""
    return np.isclose(first, second, rtol=1e-7, atol=0)
