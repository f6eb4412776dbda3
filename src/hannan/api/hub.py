"""A run for each output of a hub, from one reading of its files."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import wraps
from typing import Any, cast

from hannan.engine.execute import for_reading
from hannan.engine.opening import as_names, hub_at, open_hub, roles_of
from hannan.errors import InputError
from hannan.tables.layouts.hub.config import LEVEL
from hannan.tables.layouts.hub.reading import HubTable
from hannan.tables.layouts.hub.tasks import PMF, Output
from hannan.tasks.pmf_method import pmf_method

_OF_THE_RULE = "rule", "rate", "share", "penalty"
_FOR_EVERY_OUTPUT = *_OF_THE_RULE, "gradient", "prior", "scheduler", "scratch", "progress"


def for_each_hub_output[Call: Callable[..., Any]](combine: Call) -> Call:
    """Given a hub, return the run of its main output, which holds those of the others.

    A state holds one task, so the others are learned from the hub's whole history in every run.
    One that cannot be combined is noted, and keeps no one from having the main forecasts.
    """

    @wraps(combine)
    def call(data: Any, target: Any = None, **options: Any) -> Any:
        reading = for_reading(options)
        if not (isinstance(target, str | int | None) and (path := hub_at(data, reading))):
            return combine(data, target, **options)
        if as_names(options.get("context")):
            raise InputError("a hub has no columns for --context; to share across task ids, --pool")
        hub = open_hub(path, roles_of(target, reading), reading, options.get("delay", 0))
        main, *rest = hub.outputs
        run = combine(hub.table(main), **options | _of_type(main))
        results, others, refused = run._results, {}, {}
        for output in rest:
            try:
                table = hub.table(output)
                own = _options_for(output, table, options, results.names)
                others[output] = combine(table, **own)._results
                others[output].output = output
            except InputError as problem:
                refused[output] = str(problem)
        results.output, results.others, results.refused = main, others, refused
        notes = [f"The {name} was not combined: {why}." for name, why in refused.items()]
        results.overview = replace(results.overview, notes=[*results.overview.notes, *notes])
        return run

    return cast(Call, call)


def _of_type(output: Output) -> dict[str, Any]:
    return {"pmf": LEVEL} if output.type == PMF else {}


def _options_for(
    output: Output, table: HubTable, options: dict[str, Any], experts: Sequence[Hashable]
) -> dict[str, Any]:
    """The main output's way of learning, with this one's own loss."""
    own = {name: options[name] for name in _FOR_EVERY_OUTPUT if options.get(name) is not None}
    series = {*table.roles.by, table.roles.quantile} - {None}
    own["pool"] = [name for name in as_names(options.get("pool")) if table.find(name) in series]
    if "prior" in own and not hasattr(own["prior"], "keys"):
        own["prior"] = dict(zip(experts, own["prior"], strict=True))
    if output.type == PMF and not _combines_pmfs(own):
        own = {name: value for name, value in own.items() if name not in _OF_THE_RULE}
    return own | _of_type(output)


def _combines_pmfs(options: dict[str, Any]) -> bool:
    settings = {name: options.get(name) for name in _OF_THE_RULE[1:]}
    try:
        pmf_method(options.get("rule", "auto"), None, True, False, **settings)
    except InputError:
        return False
    return True
