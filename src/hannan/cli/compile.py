"""hannan compile"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Annotated, Any

import typer

from hannan.errors import InputError

Rules = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="Compile only this rule. Repeatable."),
]


def compile(rule: Rules = None) -> None:
    """Compile in advance, so that no later run waits for it."""
    from hannan.compiling import cache_folder, tier
    from hannan.tasks import learn, rules

    jobs = dict(_jobs([name.lower() for name in rule or (*rules.RULES, *learn.RULES)]))
    with tier("compiled"):
        for name, job in jobs.items():
            print(f"Compiling {name}", flush=True)
            job()
    if not any(cache_folder().glob("*")):
        raise InputError(
            f"nothing could be kept in {cache_folder()}; set HANNAN_CACHE to a folder that you "
            "may write to, and leave NUMBA_DISABLE_JIT unset"
        )
    print(f"The compiled code is in {cache_folder()}")


def _jobs(rules: list[str]) -> Iterator[tuple[str, Callable[[], None]]]:
    from hannan.learners.base import ExpertRule
    from hannan.tasks import learn
    from hannan.tasks.rules import RULES, find_rule

    for rule in rules:
        if rule in RULES or rule not in learn.RULES:
            yield f"combine --rule {rule}", partial(_combine, rule)
            if isinstance(find_rule(rule), ExpertRule):
                yield f"allocate --rule {rule}", partial(_allocate, rule)
        if rule in learn.RULES:
            yield f"learn --rule {rule}", partial(_learn, rule)
    yield "audit and compare", _audit


def _table() -> Any:
    """Synthetic. Compiled code depends on the types of its arguments, and not on their values."""
    import numpy as np
    import polars as pl

    numbers = dict(zip("yabc", np.random.default_rng(0).random((4, 40)), strict=True))
    return pl.DataFrame({"t": np.arange(40) // 2, "s": ["p", "q"] * 20, "g": "all", **numbers})


def _combine(rule: str) -> None:
    import hannan

    roles: dict[str, Any] = {"time": "t", "by": ["g", "s"], "rule": rule, "interval": 0.9}
    for pool in None, "g":
        hannan.combine(_table(), "y", pool=pool, **roles).audit()
    live = hannan.Combiner(rule, interval=0.9)
    live.predict([1.0, 2.0])
    live.update(1.0)


def _allocate(rule: str) -> None:
    import hannan

    hannan.allocate(_table().select(*"abc"), rule=rule).audit()


def _learn(rule: str) -> None:
    import scipy.sparse

    import hannan

    features, labels = _table().select(*"abc").to_numpy(), _table()["y"].to_numpy()
    for rows in features, scipy.sparse.csr_array(features):
        hannan.learn(rows, labels, rule=rule).audit()
        hannan.learn(rows, labels, rule=rule, weight=labels)
    hannan.Regressor(rule)


def _audit() -> None:
    import hannan

    for loss in "square", "absolute":  # each has its own solver
        hannan.audit(_table().select(*"yabc"), "y", forecast="a", loss=loss)
    hannan.compare([[1, 2], [1, None]], [0, 0], rule=[])  # an absence brings in a tournament
