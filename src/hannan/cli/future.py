"""hannan combine --future: the outputs are about the rows to come."""

from pathlib import Path
from typing import Any

import typer

from hannan.errors import InputError
from hannan.names import printable


def check_future(given: dict[str, Any], paths: dict[str, Path]) -> None:
    """Refuse a call whose forecasts would go nowhere, or over one of its other inputs."""
    from hannan.engine.future import HUB_HAS_NO_FUTURE
    from hannan.engine.opening import hub_at
    from hannan.tables import check_outputs

    if given.get("future") and given["table"] and hub_at(Path(given["table"]), {}):
        raise InputError(HUB_HAS_NO_FUTURE)
    if given.get("future") and "out" not in paths:
        raise InputError("--future needs --out, the file for its forecasts")
    tables = [paths[name] for name in ("out", "weights") if name in paths]
    for name in "future", "sums":
        if given.get(name):
            check_outputs(tables, [], Path(given[name]))


def future_files(prediction: Any, paths: dict[str, Path]) -> dict[Path, Any]:
    frames = {"out": prediction.forecasts, "weights": prediction.weights}
    return {paths[name]: frame for name, frame in frames.items() if name in paths}


def announce(given: dict[str, Any]) -> str:
    return printable(f"The forecasts for {given['future']} are in {given['out']}.")


def predict_from_state(context: typer.Context) -> None:
    from hannan.api import predicting
    from hannan.engine.opening import TableOptions
    from hannan.tables import check_outputs, write_outputs

    given = context.params
    if not (given["state"] and given["future"]):
        raise InputError("give a TABLE, or else --state and --future for a saved job's forecast")
    for name in "json", "report", "hub_out":
        if given[name]:
            raise InputError(f"--{name.replace('_', '-')} needs a TABLE")
    paths = {name: Path(given[name]) for name in ("out", "weights") if given[name]}
    check_future(given, paths)
    check_outputs([*paths.values()], [], Path(given["state"]))
    options: Any = {name: given[name] for name in TableOptions.__annotations__ if given.get(name)}
    asked = given["future"], given["state"], given["sums"], options, "weights" in paths
    defaults = {each.name: each.default for each in context.command.params}
    said = {name: value for name, value in given.items() if value not in (defaults[name], ())}
    write_outputs(future_files(predicting.predict_from_state(*asked, said), paths))
    print(announce(given))
