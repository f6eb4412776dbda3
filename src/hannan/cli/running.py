"""What every command on a table does: check its outputs, make its call, write, and print."""

import atexit
import gc
import json
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any

import typer

from hannan.cli.future import announce, check_future, future_files
from hannan.cli.waiting import showing_progress
from hannan.names import printable

_OUTPUTS = "out", "weights", "json", "report", "hub_out"
_ALARMED = 3  # the exit code

# The last search for garbage would take a sixth of a small command, to free what is freed anyway.
atexit.register(gc.freeze)


def run_command(context: typer.Context, call: Callable[..., Any]) -> None:
    """`call` is given the table, and the options that commands share as keywords."""
    from hannan.engine.execute import RunOptions
    from hannan.report.summary import summarise
    from hannan.state.file import StateFile
    from hannan.tables.outputs import remove_drafts

    gc.freeze()  # what was imported is no garbage
    given = context.params
    table, as_json = Path(given["table"]), given["json"] == "-"
    paths = {name: Path(given[name]) for name in (*_OUTPUTS, "state") if given.get(name)}
    if as_json:
        del paths["json"]
    check_future(given, paths)
    whole = given.get("whole") or ()
    _check(table, paths, whole)
    shared = {name: given[name] for name in RunOptions.__annotations__ if name in given}
    shared["scratch"] = (
        given["scratch"] or ("out" in paths and paths["out"].resolve().parent) or None
    )
    asked: dict[str, Any] = {name: given[name] for name in ("switches", "seed") if name in given}
    asked["segments"] = given.get("segment") or ()
    wants_weights = "weights" in paths or (context.info_name == "allocate" and "out" in paths)
    shared["prepare"] = {"weights": wants_weights, "report": "report" in paths, "audit": asked}

    # The state is replaced last, so a run that fails anywhere can simply be repeated.
    with (
        showing_progress() as progress,
        StateFile(paths["state"]) if "state" in paths else nullcontext() as held,
    ):
        for path in paths.values() if held else ():  # the state's lock shows that no run is writing
            remove_drafts(path)
        run = call(table, **shared | ({"state": held} if held else {}), progress=progress)
        story = run._outline(run.audit(**asked))
        facts = _as_json(story) if given["json"] else ""
        _write(table, paths, run, story.audit, asked, facts, given.get("future"), whole)
    print(facts if as_json else summarise(story))
    if given.get("future") and not as_json:
        print(f"\n{announce(given)}")
    if story.alarms and given["fail_on_alarm"]:
        raise typer.Exit(_ALARMED)


def _as_json(story: Any) -> str:
    alarms = {"alarms": [alarm.to_dict() for alarm in story.alarms]}
    others = {name: _facts(own) for name, own in story.others.items()}
    return json.dumps(_facts(story) | alarms | ({"outputs": others} if others else {}), indent=2)


def _facts(story: Any) -> dict[str, Any]:
    return asdict(story.overview) | story.audit.to_dict()


def _check(table: Path, paths: dict[str, Path], whole: Sequence[str]) -> None:
    """Refuse a bad destination before the work, not after it."""
    from hannan.api.run import check_report_name
    from hannan.errors import InputError
    from hannan.tables import check_outputs
    from hannan.tables.layouts.hub.submission import check_submission

    if "report" in paths:
        check_report_name(paths["report"])
    tables = [paths[name] for name in ("out", "weights") if name in paths]
    others = [paths[name] for name in ("json", "report", "state") if name in paths]
    check_outputs(tables, others, table)
    if "hub_out" in paths:
        check_submission(table, paths["hub_out"], whole, [*tables, *others])
    elif whole:
        raise InputError("--whole is for --hub-out")


def _write(
    table: Path,
    paths: dict[str, Path],
    run: Any,
    audit: Any,
    asked: dict[str, Any],
    facts: str,
    future: Path | None,
    whole: Sequence[str],
) -> None:
    """Every file, or none."""
    from hannan.tables import write_outputs
    from hannan.tables.formats.files import STANDARD_INPUT
    from hannan.tables.layouts.hub.submission import prepare_submission

    files: dict[Path, Any] = {}
    if future:
        files = future_files(run._predict(future, "weights" in paths), paths)
    for name in () if future else paths.keys() & {"out", "weights"}:
        files[paths[name]] = run._content(paths[name], weights=name == "weights")
    if "json" in paths:
        files[paths["json"]] = facts + "\n"
    if "hub_out" in paths:
        submission = prepare_submission(run, table, paths["hub_out"], whole)
        files |= submission.files
        for omission in submission.omissions:
            typer.echo(printable(omission), err=True)
    if "report" in paths:
        from hannan.report.page import render_page

        source = None if table == STANDARD_INPUT else table.resolve().name
        files[paths["report"]] = render_page(run._story(audit, asked, source))
    write_outputs(files)
