"""The options that a state was made with, as plain data."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from hannan.errors import InputError
from hannan.learners.base import ContextRule
from hannan.learners.conformal import interval_levels
from hannan.losses.forecast import ITSELF, ForecastLoss, forecast_loss
from hannan.losses.label import label_loss
from hannan.names import loose_name
from hannan.tables import Roles
from hannan.tasks.allocate import Allocate
from hannan.tasks.combine import Combine
from hannan.tasks.context import rooms_for
from hannan.tasks.learn import LinearMethod
from hannan.tasks.learn_quantiles import learn_task
from hannan.tasks.method import Method
from hannan.tasks.pmf import CombinePmf
from hannan.tasks.pmf_method import pmf_method
from hannan.tasks.reconcile import Reconcile
from hannan.tasks.rules import RULES, Rule
from hannan.tasks.sums import Sums
from hannan.tasks.task import Resumable

_SAVED_ONLY_IF_GIVEN = "sums", "context", "weight"


def task_of(settings: Mapping[str, Any]) -> Resumable:
    if "class" in settings:
        others, intervals = (settings.get(name, ()) for name in ("other_quantiles", "interval"))
        return learn_task(linear_method_of(settings), others, intervals, settings.get("weight"))
    name, level = settings["rule"], settings["quantile"]
    if "pmf" in settings:
        rule = name if name == "bayes" else rule_of(settings)
        chosen = pmf_method(rule, settings["loss"], settings["gradient"], bool(settings["pool"]))
        return CombinePmf(rule_name=name, method=chosen, order=settings["order"])
    if settings["loss"] == "given":
        return Allocate(
            rule_name=name, method=Method(rule_of(settings), ForecastLoss(ITSELF), True)
        )
    loss = forecast_loss(settings["loss"], 0.5 if isinstance(level, str) else level)
    pooled, rooms = bool(settings["pool"]), rooms_of(settings)
    method = Method(rule_of(settings), loss, settings["gradient"], pooled, rooms)
    combining: Any = Combine
    if settings.get("sums"):
        combining = partial(Reconcile, sums=Sums(settings["totals"], settings["sums"]))
    return combining(rule_name=name, method=method, intervals=interval_levels(settings["interval"]))


def rooms_of(settings: Mapping[str, Any]) -> tuple[int, ...]:
    """Those of the context that a job's rule reads."""
    if not issubclass(RULES.get(settings["rule"], object), ContextRule):
        return ()
    has_ids = bool(settings["id"] or settings["round"])
    return rooms_for(True, has_ids, len(settings.get("context", ())))


def rule_of(settings: Mapping[str, Any]) -> Rule:
    kind = RULES[settings["rule"]]
    return kind(**{name: settings[name] for name in kind.__dataclass_fields__ if name in settings})


def linear_method_of(settings: Mapping[str, Any]) -> LinearMethod:
    loss = label_loss(settings["loss"], settings["quantile"]).loss
    rule = settings["rule"].removeprefix("linear ")
    return LinearMethod(rule, loss, settings["rate"], settings["class"])


def table_settings(roles: Roles, pool: Sequence[str], delay: int) -> dict[str, Any]:
    single = {"target": roles.target, "time": roles.time, "known_at": roles.known_at}
    several = {"pool": pool, "by": roles.by, "id": roles.id}
    return {
        **{role: name and loose_name(name) for role, name in single.items()},
        **{role: sorted(set(map(loose_name, names))) for role, names in several.items()},
        **({"quantile": loose_name(roles.quantile)} if roles.quantile else {}),
        **({"horizon": loose_name(roles.horizon)} if roles.horizon else {}),
        **({"context": sorted(map(loose_name, roles.context))} if roles.context else {}),
        **({"pmf": loose_name(roles.pmf)} if roles.pmf else {}),
        "round": roles.round,
        "delay": int(delay),
    }


def require_same(given: Mapping[str, Any], saved: Mapping[str, Any], path: Path) -> None:
    """Only the totals may change, as products come and go."""
    if not saved:
        return
    for name, value in (dict.fromkeys(_SAVED_ONLY_IF_GIVEN) | {**saved}).items():
        if name != "totals" and given.get(name) != value:
            option = "--" + name.replace("_", "-")
            raise InputError(
                f"{option} is {_shown(given.get(name))} in this run, but {_shown(value)} in "
                f"{path}; repeat the state's options, or start a new state file"
            )


def _shown(value: Any) -> str:
    if value is None or value == []:
        return "not given"
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)
