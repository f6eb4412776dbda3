"""A run for each output of a hub, from one reading of its files."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from hannan.engine.execute import execute
from hannan.engine.opening import open_hub, roles_of
from hannan.engine.request import Request
from hannan.engine.results import Results
from hannan.errors import InputError
from hannan.tables.layouts.hub.reading import HubTable

Asked = TypeVar("Asked", bound=Request)
_SHARED = "scheduler", "scratch", "progress"


def execute_hub(
    request: Asked,
    path: Path,
    options: Mapping[str, Any],
    for_other: Callable[[Asked, Results], Asked],
) -> Results:
    """The main output's results, which hold those of the others.

    A state holds one task, so the others are learned from the hub's whole history in every run.
    One that cannot be combined is noted, and keeps no one from having the main forecasts.
    """
    hub = open_hub(path, roles_of(request.target, request.options), request.options, request.delay)
    results = execute(request, hub.table(hub.outputs[0]), options)
    shared, others, refused = {name: options.get(name) for name in _SHARED}, {}, {}
    for output in hub.outputs[1:]:
        try:
            table = hub.table(output)
            others[output] = execute(_within(for_other(request, results), table), table, shared)
            others[output].output = output
        except InputError as problem:
            refused[output] = str(problem)
    results.output, results.others, results.refused = hub.outputs[0], others, refused
    notes = [f"The {name} was not combined: {why}." for name, why in refused.items()]
    results.overview = replace(results.overview, notes=[*results.overview.notes, *notes])
    return results


def _within(request: Asked, table: HubTable) -> Asked:
    """Without the keys to pool over that are no series of this output, as a level may not be."""
    series = {*table.roles.by, table.roles.quantile}
    pool = [name for name in request.pool if table.find(name) in series - {None}]
    return replace(request, pool=pool, options=request.options | {"by": pool})
