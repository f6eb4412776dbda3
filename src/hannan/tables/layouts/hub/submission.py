"""A run on a hub as the files that a team submits."""

import re
import warnings
from collections.abc import Collection, Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from hannan.errors import InputError
from hannan.tables.layouts.hub.config import (
    FORMATS,
    LEVEL,
    HubConfig,
    file_formats,
    model_folder,
    read_config,
)
from hannan.tables.layouts.hub.conforming import as_text, conform
from hannan.tables.layouts.hub.tasks import MEAN, Output
from hannan.tables.outputs import check_outputs, write_outputs
from hannan.tables.patterns import matching
from hannan.tables.table import listed

_TEAM_AND_MODEL = "[A-Za-z0-9_]+-[A-Za-z0-9_]+"
_OMISSIONS_SHOWN = 3
_DEFAULT_NAME = "hannan-ensemble"


class Submission(NamedTuple):
    files: dict[Path, pl.DataFrame]
    omissions: list[str]


def write_hub(
    run: Any, hub: str | Path, destination: str | Path, *, whole: str | Sequence[str] = ()
) -> list[Path]:
    """Write a run of `combine` on `hub`: its latest round to a file, or each round to a folder.

    `whole` names the targets whose values are rounded to whole numbers, and takes patterns.
    """
    hub, destination = Path(hub), Path(destination)
    whole = [whole] if isinstance(whole, str) else whole
    check_submission(hub, destination, whole)
    files, omissions = prepare_submission(run, hub, destination, whole)
    write_outputs(files)
    for omission in omissions:
        warnings.warn(omission, stacklevel=2)
    return list(files)


def check_submission(
    hub: Path, destination: Path, whole: Sequence[str], other_outputs: Sequence[Path] = ()
) -> None:
    if not hub.is_dir():
        raise InputError(f"--hub-out is for a hub's folder, and {hub} is not one")
    config = read_config(hub)
    _targets_named(whole, config)
    model = _model_at(destination, hub)
    if model is not None and not re.fullmatch(_TEAM_AND_MODEL, model):
        raise InputError(
            f"cannot write {destination}: a model's folder is named team-model, with letters, "
            "digits and underscores on either side of one hyphen"
        )
    if _is_folder(destination):
        if destination.is_file() or not destination.parent.is_dir():
            raise InputError(f"cannot write {destination}: no folder can be made there")
        return
    taken = {name for asked in config.rounds for name in file_formats(hub, asked)}
    _require_format(destination, [name for name in FORMATS if name in taken])
    if destination.resolve() in map(Path.resolve, other_outputs):
        raise InputError(f"cannot write {destination}: two outputs have this path")
    if model is None:
        check_outputs([destination], [], hub)


def prepare_submission(run: Any, hub: Path, destination: Path, whole: Sequence[str]) -> Submission:
    """The files to write, whose folder is made if need be."""
    for output, problem in run._results.refused.items():
        raise InputError(f"cannot write {destination}: the {output} was not combined: {problem}")
    model, config = _model_at(destination, hub), read_config(hub)
    if any(model in own._results.names for own in run.outputs.values()):
        raise InputError(
            f"cannot write {destination}: {model!r} is one of the models combined; "
            f"if it is your own, add --ignore {model}"
        )
    rounds = _by_round({name: own.to_frame() for name, own in run.outputs.items()}, config)
    if not rounds:
        raise InputError(f"cannot write {destination}: there is no forecast")
    latest, targets = max(rounds), _targets_named(whole, config)
    files, omissions = {}, []
    for day in sorted(rounds) if _is_folder(destination) else [latest]:
        rows, dropped, refusal = conform(rounds[day], day, config, targets)
        if refusal and day == latest:
            raise InputError(f"cannot write {destination}: in the round of {day}, {refusal}")
        if refusal:
            omissions.append(f"The round of {day} was not written: {refusal}.")
            continue
        files[_path(destination, day, model, file_formats(hub, config.round_on(day)))] = rows
        if dropped:
            omissions.append(
                f"The round of {day} lacks {dropped:,} of its rows: tasks.json does not allow "
                "them, or requires levels or classes beside them that no model has."
            )
    if _is_folder(destination) or model:
        try:
            next(iter(files)).parent.mkdir(exist_ok=True)
        except OSError as problem:
            raise InputError(f"cannot write {destination}: {problem.strerror}") from None
    if len(omissions) > _OMISSIONS_SHOWN:
        rest = len(omissions) - _OMISSIONS_SHOWN + 1
        omissions[:rest] = [f"{rest:,} earlier rounds were cut or left out, to fit tasks.json."]
    return Submission(files, omissions)


def _by_round(frames: Mapping[Output, pl.DataFrame], config: HubConfig) -> dict[date, pl.DataFrame]:
    for output, frame in frames.items():
        needed = config.round_id, *config.series_ids, *[LEVEL] * (output.type != MEAN)
        for name in (name for name in needed if name not in frame):
            raise InputError(f"the hub's model output needs {name!r}, which this run has not kept")
    rows = pl.concat(as_text(frame, output.type, config) for output, frame in frames.items())
    rounds = rows.partition_by(config.round_id, as_dict=True)
    return {date.fromisoformat(day): own for (day,), own in rounds.items()}


def _path(destination: Path, day: date, model: str | None, formats: Sequence[str]) -> Path:
    if _is_folder(destination):
        name = destination.resolve().name
        name = name if re.fullmatch(_TEAM_AND_MODEL, name) else _DEFAULT_NAME
        paths = [destination / f"{day}-{name}.{suffix}" for suffix in formats]
        return next(filter(Path.exists, paths), paths[0])  # a hub takes one file for a round
    _require_format(destination, formats)
    named = re.fullmatch(rf"\d{{4}}-\d\d-\d\d-({_TEAM_AND_MODEL})", destination.stem)
    model = model or (named[1] if named else None)
    if model and destination.name != (right := f"{day}-{model}{destination.suffix.lower()}"):
        raise InputError(f"cannot write {destination}: the latest round's file is named {right}")
    return destination


def _require_format(destination: Path, formats: Sequence[str]) -> None:
    if destination.suffix.lower()[1:] not in formats:
        suffixes = ", ".join(f".{name}" for name in formats)
        raise InputError(f"cannot write {destination}: the hub takes {suffixes}")


def _targets_named(patterns: Sequence[str], config: HubConfig) -> Collection[str]:
    names = sorted({target.name for task in config.tasks for target in task.targets})
    for pattern in (pattern for pattern in patterns if not matching(pattern, names)):
        raise InputError(f"--whole names one of the targets {listed(names)}, and not {pattern!r}")
    return {name for pattern in patterns for name in matching(pattern, names)}


def _is_folder(destination: Path) -> bool:
    return destination.is_dir() or not destination.suffix


def _model_at(destination: Path, hub: Path) -> str | None:
    """The hub's model whose folder this is, or is in."""
    folder = (destination if _is_folder(destination) else destination.parent).resolve()
    return folder.name if folder.parent == model_folder(hub).resolve() else None
