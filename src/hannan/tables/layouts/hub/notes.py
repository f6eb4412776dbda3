"""What the summary says of how a hub was read."""

from collections.abc import Iterable, Sequence

import polars as pl

from hannan.tables.layouts.hub.config import HubConfig
from hannan.tables.layouts.hub.outcomes import AS_OF, OUTCOME, TargetData
from hannan.tables.layouts.hub.versions import KNOWN_AT, REPORTED

_FILES_SHOWN = 5


def on_versions(data: TargetData, cells: pl.DataFrame, config: HubConfig, lag: int) -> str:
    if not data.tables:
        return f"{data.name} has no outcomes for these forecasts, so nothing was learned."
    if not data.is_versioned:
        return (
            f"{data.name} has no {AS_OF} column, so revisions were used: each outcome is learned "
            f"in its latest version, {lag} day{'s' * (lag != 1)} after its date. Forecasters at "
            "the time may have had another, so this run may look better than it could have been."
        )
    text = (
        f"Each round uses only the versions in {data.name} that were out by its deadline, and is "
        "scored on the latest."
    )
    in_time = (pl.col(KNOWN_AT) <= pl.col(config.round_id).max()) & pl.col(REPORTED).is_not_null()
    learned = cells.filter(in_time).select(*data.keys, OUTCOME, REPORTED)
    if learned.is_empty():
        return f"{text} None was out in time for a round, so nothing was learned."
    revised = learned.filter(pl.col(REPORTED).ne_missing(pl.col(OUTCOME)))
    changed, count = (len(rows.unique(data.keys)) for rows in (revised, learned))
    return f"{text} Revised since they were learned: {changed:,} of {count:,} outcomes."


def on_added_task_ids(data: TargetData, cells: pl.DataFrame) -> Iterable[str]:
    for name in data.keys:
        outcomes = cells.filter(pl.col(name).is_null())[OUTCOME]
        if len(outcomes) and not outcomes.count():
            yield (
                f"Forecasts without {name!r} have no outcomes: {data.name} needs rows for them in "
                "which that column is empty."
            )


def on_files(notes: Sequence[str]) -> list[str]:
    rest = len(notes) - _FILES_SHOWN
    return [*notes[:_FILES_SHOWN], *[f"There are {rest:,} more notes on files."] * (rest > 0)]
