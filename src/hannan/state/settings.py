"""The options that a state was made with, as plain data."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from hannan.errors import InputError
from hannan.losses.forecast import NAMES, PINBALL
from hannan.names import loose_name
from hannan.tables import Roles
from hannan.tasks.learn import LinearMethod
from hannan.tasks.method import Method
from hannan.tasks.rules import RULES, Rule


def method_settings(method: Method | LinearMethod, interval: float | None) -> dict[str, Any]:
    if isinstance(method, LinearMethod):
        return {
            "rule": f"linear {method.rule}",
            "rate": None if method.rate is None else float(method.rate),
            "loss": method.loss_name,
            "quantile": method.loss.level if method.loss.kind == PINBALL else None,
            "class": list(method.classes),
        }
    names = [name for name, kind in RULES.items() if type(method.rule) is kind]
    if not names:
        raise InputError("only the built-in rules can be saved")
    rule: Any = method.rule
    return {
        "rule": names[0],
        **{name: None if value is None else float(value) for name, value in asdict(rule).items()},
        "gradient": bool(method.on_gradient),
        "loss": NAMES[method.loss.kind],
        "quantile": method.loss.level if method.loss.kind == PINBALL else None,
        "interval": None if interval is None else float(interval),
    }


def rule_of(settings: Mapping[str, Any]) -> Rule:
    kind = RULES[settings["rule"]]
    return kind(**{name: settings[name] for name in kind.__dataclass_fields__ if name in settings})


def table_settings(roles: Roles, pool: list[str], delay: int) -> dict[str, Any]:
    single = {"target": roles.target, "time": roles.time, "known_at": roles.known_at}
    several = {"pool": pool, "by": roles.by, "id": roles.id}
    return {
        **{role: name and loose_name(name) for role, name in single.items()},
        **{role: sorted(set(map(loose_name, names))) for role, names in several.items()},
        **({"quantile": loose_name(roles.quantile)} if roles.quantile else {}),
        **({"horizon": loose_name(roles.horizon)} if roles.horizon else {}),
        "round": roles.round,
        "delay": int(delay),
    }


def require_same(given: Mapping[str, Any], saved: Mapping[str, Any], path: Path) -> None:
    for name, value in saved.items():
        if given.get(name) != value:
            option = "--" + name.replace("_", "-")
            raise InputError(
                f"{option} is {_shown(given.get(name))} in this run, but {_shown(value)} in "
                f"{path}; repeat the state's options, or start a new state file"
            )


def _shown(value: Any) -> str:
    if value is None or value == []:
        return "not given"
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)
