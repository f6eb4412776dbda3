"""The next forecast from a saved state alone."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Unpack

from hannan.api.combine import _Request
from hannan.api.repair import Place, existing_state
from hannan.engine.future import PastState, Prediction
from hannan.engine.opening import TableOptions, as_names
from hannan.engine.summing import open_sums
from hannan.errors import InputError
from hannan.names import loose_name
from hannan.state.settings import require_same, task_of
from hannan.tables import Roles
from hannan.tasks.combine import Combine
from hannan.tasks.reconcile import Reconcile

_ROLES = "target", "time", "known_at", "horizon", "by", "id", "round"


def predict(future: Any, *, state: Place, sums: Any = None, **options: Unpack[TableOptions]) -> Any:
    """As `CombineRun.predict`, from a state that `combine` saved. The file is left as it is.

    The state knows its rule, columns and sums. `sums` takes the place of those, and the options
    say how to read `future`: `expert`, `ignore`, `model`, `value` and those of its spelling.
    """
    found = predict_from_state(future, state, sums, options)
    return found.like_input(found.forecasts)


def predict_from_state(
    future: Any,
    state: Place,
    sums: Any,
    options: TableOptions,
    weighed: bool = False,
    said: Mapping[str, Any] | None = None,
) -> Prediction:
    """`said` has every option that the user gave."""
    with existing_state(state) as file:
        job, task, settings = file.job, task_of(file.job.settings), file.job.settings
        if not isinstance(task, Combine):
            raise InputError(f"{file.path} was not saved by hannan combine")
        _refuse_others(said or options, settings, file.path)
        level = settings["quantile"]
        request = _Request(
            target=settings["target"] or [],
            delay=settings["delay"],
            pool=settings["pool"],
            options=options,
            loss=settings["loss"],
            quantile=level,
            rule=task.method.rule,
            rule_name=task.rule_name,
            gradient=task.method.on_gradient,
            interval=tuple(task.intervals),
            prior=job.prior if any(weight != 1 for weight in job.prior.values()) else None,
            sums=open_sums(sums) or (task.sums if isinstance(task, Reconcile) else None),
        )
        roles = Roles(
            **{name: settings[name] for name in _ROLES if name in settings},
            quantile=level if isinstance(level, str) else None,
        )
        names = as_names(options.get("expert")) or job.names
        saved: Any = {"job": job, "states": file.partitions, "path": file.path}
        return PastState(request=request, roles=roles, names=names, **saved).predict(
            future, weighed
        )


def _refuse_others(said: Mapping[str, Any], settings: Mapping[str, Any], path: Path) -> None:
    """The state's options need not be repeated, but cannot be changed."""
    for name in sorted(said.keys() & settings.keys() - {"sums"}):
        given, saved = ({*map(loose_name, as_names(each[name]))} for each in (said, settings))
        if not given <= saved:
            require_same({name: said[name]}, {name: settings[name]}, path)
