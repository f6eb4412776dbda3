"""The facts about a run that are not losses."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from hannan.state.changes import Changes


@dataclass(frozen=True)
class Overview:
    rule: str | None  # None for forecasts made elsewhere
    loss_name: str | None  # None for a table of losses
    quantiles: list[float]
    rows: int
    series: int
    rows_without_forecast: int
    rows_without_outcome: int
    time_column: str | None
    skipped_columns: dict[str, str]  # not taken as experts, and why
    notes: Sequence[str] = ()  # what the reader skipped or assumed, and what a forecast knew
    state: Changes | None = None
    features: list[Any] | None = None  # instead of experts
    classes: list[Any] | None = None
    retired: Sequence[Any] = ()  # experts that the state no longer uses


def all_overviews(partitions: Sequence[Overview]) -> Overview:
    levels = sorted({level for each in partitions for level in each.quantiles})
    changes = [each.state for each in partitions if each.state]
    state = _added_up(changes) if changes else None
    return replace(_added_up(partitions), quantiles=levels, state=state)


def _added_up(records: Sequence[Any]) -> Any:
    """The first record, with the totals of the fields that are counts."""
    counts = [field.name for field in fields(records[0]) if field.type is int]
    return replace(records[0], **{n: sum(getattr(each, n) for each in records) for n in counts})
