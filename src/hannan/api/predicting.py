"""The next forecast from a saved state alone."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from hannan.api.combine import CombineRequest
from hannan.api.repair import Place, existing_state
from hannan.engine.future import PastState, Prediction
from hannan.engine.opening import TableOptions, as_names
from hannan.engine.pmf import PmfRequest
from hannan.engine.request import ExpertRequest
from hannan.engine.summing import open_sums
from hannan.errors import InputError
from hannan.names import loose_name
from hannan.state.job import Job
from hannan.state.settings import require_same, task_of
from hannan.tables import Roles
from hannan.tasks.combine import Combine
from hannan.tasks.pmf import CombinePmf
from hannan.tasks.reconcile import Reconcile

_ROLES = "target", "time", "known_at", "horizon", "by", "id", "round", "pmf", "context"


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
        job, settings = file.job, file.job.settings
        request, level = _request_of(job, file.path, sums, options), settings["quantile"]
        _refuse_others(said or options, settings, file.path)
        roles = Roles(
            **{name: settings[name] for name in _ROLES if name in settings},
            quantile=level if isinstance(level, str) else None,
        )
        names = as_names(options.get("expert")) or job.names
        saved: Any = {"job": job, "states": file.partitions, "path": file.path}
        return PastState(request=request, roles=roles, names=names, **saved).predict(
            future, weighed
        )


def _request_of(job: Job, path: Path, sums: Any, options: TableOptions) -> ExpertRequest:
    settings, task = job.settings, task_of(job.settings)
    prior = job.prior if any(weight != 1 for weight in job.prior.values()) else None
    reading: Any = {"target": settings["target"] or [], "options": options}
    reading |= {name: settings[name] for name in ("delay", "pool")}
    if isinstance(task, CombinePmf):
        combining = replace(task, prior=prior)
        return PmfRequest(pmf=settings["pmf"], combining=combining, sums=open_sums(sums), **reading)
    if not isinstance(task, Combine):
        raise InputError(f"{path} was not saved by hannan combine")
    return CombineRequest(
        loss=settings["loss"],
        quantile=settings["quantile"],
        rule=task.method.rule,
        rule_name=task.rule_name,
        gradient=task.method.on_gradient,
        interval=tuple(task.intervals),
        prior=prior,
        context=settings.get("context", ()),
        sums=open_sums(sums) or (task.sums if isinstance(task, Reconcile) else None),
        **reading,
    )


def _refuse_others(said: Mapping[str, Any], settings: Mapping[str, Any], path: Path) -> None:
    """The state's options need not be repeated, but cannot be changed."""
    for name in sorted(said.keys() & settings.keys() - {"sums"}):
        given, saved = ({*map(loose_name, as_names(each[name]))} for each in (said, settings))
        if not given <= saved:
            require_same({name: said[name]}, {name: settings[name]}, path)
