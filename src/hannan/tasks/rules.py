"""The rules by name. A new rule is one file and one line here."""

import dataclasses
from typing import Any

from hannan.errors import InputError
from hannan.learners.base import ExpertRule, ForecastRule
from hannan.learners.boa import BOA
from hannan.learners.fixed_share import FixedShare
from hannan.learners.hedge import AdaHedge, Hedge
from hannan.learners.median import Median
from hannan.learners.mlewa import MLEWA
from hannan.learners.mlpoly import MLPoly
from hannan.learners.ridge import Ridge
from hannan.learners.simplex_ogd import SimplexOGD
from hannan.learners.uniform import Uniform
from hannan.reductions.auto import Auto, Convex
from hannan.reductions.tracker import Tracker

Rule = ExpertRule | ForecastRule

RULES: dict[str, Any] = {
    "auto": Auto,
    "convex": Convex,
    "uniform": Uniform,
    "median": Median,
    "hedge": Hedge,
    "adahedge": AdaHedge,
    "fixed-share": FixedShare,
    "tracker": Tracker,
    "mlpoly": MLPoly,
    "mlewa": MLEWA,
    "boa": BOA,
    "ogd": SimplexOGD,
    "ridge": Ridge,
}


def find_rule(rule: str | Rule, **settings: float | None) -> Rule:
    """The rule of that name, with those of the settings that are not None."""
    given = {name: value for name, value in settings.items() if value is not None}
    if isinstance(rule, Rule):
        if given:
            raise InputError(f"give {' and '.join(given)} to the rule itself, or name the rule")
        return rule
    kind = RULES.get(str(rule).lower())
    if kind is None:
        raise InputError(f"unknown rule {rule!r}; choose from {', '.join(RULES)}")
    for name in (name for name in given if name not in _settings_of(kind)):
        takers = [other for other in RULES if name in _settings_of(RULES[other])]
        others = f"these do: {', '.join(takers)}" if takers else "nor does any other"
        raise InputError(f"the rule {rule} takes no {name}; {others}")
    return kind(**given)


def _settings_of(kind: Any) -> set[str]:
    return {field.name for field in dataclasses.fields(kind)}
