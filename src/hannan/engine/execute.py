"""Choosing an executor."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from hannan.engine.in_memory import run_in_memory
from hannan.engine.inputs import Inputs
from hannan.engine.opening import TableOptions, is_table
from hannan.engine.partitions.executor import run_in_partitions
from hannan.engine.partitions.plan import Ahead
from hannan.engine.partitions.sources import Scale, source_of
from hannan.engine.pasts import Origin, slim
from hannan.engine.request import Request
from hannan.engine.results import Results
from hannan.engine.visiting import Keeping
from hannan.errors import InputError
from hannan.protocol.driver import Progress
from hannan.regret.audit import Questions
from hannan.state.file import StateFile, holding
from hannan.tasks.task import Wanted
from hannan.threads import refuse_forked_tables


class ScaleOptions(TableOptions, total=False):
    """Also where the work is done, and what is found in its first pass."""

    parts: int | None
    scheduler: Any
    scratch: str | os.PathLike[str] | None
    prepare: Mapping[str, Any] | None
    progress: Progress | None


class RunOptions(ScaleOptions, total=False):
    """Also the saved state, and what this run may do to it."""

    state: str | os.PathLike[str] | StateFile | None
    window: int | None
    withdraw: bool
    allow_jump: bool
    dry_run: bool


_ON_STATE = "window", "withdraw", "allow_jump", "dry_run"
_NOT_FOR_READING = RunOptions.__annotations__.keys() - TableOptions.__annotations__.keys()


def for_reading(options: Mapping[str, Any]) -> Any:
    return {name: value for name, value in options.items() if name not in _NOT_FOR_READING}


def execute(request: Request, data: Any, options: Mapping[str, Any]) -> Results:
    scale = Scale(options.get("parts"), options.get("scheduler"), options.get("scratch"))
    ahead, progress = _Prepared(**options.get("prepare") or {}), options.get("progress")
    said = {name: options[name] for name in _ON_STATE if options.get(name) not in (None, False)}
    if is_table(data):
        refuse_forked_tables()
    with holding(options.get("state")) as file:
        for name in said if file is None else ():
            raise InputError(f"--{name.replace('_', '-')} is for a run with --state")
        keeping = Keeping(file, **said) if file else None
        source = source_of(request, data, scale, keeping)
        if not isinstance(source, Inputs):
            asked = None if ahead.audit is None else Questions(**ahead.audit)
            first = Ahead(ahead.weights, asked)
            results: Results = run_in_partitions(source, scale, keeping, first, progress)
        elif keeping and source.panel is None:
            raise InputError("a state needs a table with times; for arrays, save a live object")
        else:
            wanted = Wanted(ahead.weights or ahead.report)
            results = run_in_memory(source, wanted, keeping, progress)
    if request.has_future:
        inputs = slim(source) if isinstance(source, Inputs) else None
        results.origin = Origin(request, inputs, keeping.left[0] if keeping else None)
    return results


@dataclass(frozen=True)
class _Prepared:
    weights: bool = False
    report: bool = False  # which shows the weights, unless the table is in partitions
    audit: Mapping[str, Any] | None = None
