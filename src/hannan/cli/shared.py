"""The lists of options that several commands take. They are read from the command's context."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from hannan.cli.options import Columns, Json, Report, flag, option


def takes(*lists: type) -> Callable[[Any], Any]:
    """Show Typer the fields of these classes in place of a command's `**` parameter."""

    def extend(command: Any) -> Any:
        *own, _ = inspect.signature(command).parameters.values()
        shared = [field for each in lists for field in inspect.signature(each).parameters.values()]
        command.__signature__ = inspect.Signature([*own, *shared])
        return command

    return extend


@dataclass
class AnyTable:
    time: Annotated[
        str | None, option("COL", "When each forecast was made. Default: the only date column.")
    ] = None
    round: Annotated[
        str | None, option("UNIT", "Each hour, day, week, month or, say, 6h is forecast at once.")
    ] = None
    known_at: Annotated[str | None, option("COL", "When each outcome became known.")] = None
    by: Annotated[Columns, option("COL", "Names series that learn apart. Repeatable.")] = None
    id: Annotated[
        Columns, option("COL", "Tells apart the rows of one series and time. Repeatable.")
    ] = None
    sheet: Annotated[str | None, option("NAME", "The sheet to read, if several hold data.")] = None
    missing: Annotated[
        Columns, option("CODE", "The file's own code for a missing value. Repeatable.")
    ] = None
    date_order: Annotated[
        str | None, option("ORDER", "day-first or month-first, if dates are unclear.")
    ] = None
    decimal: Annotated[
        str | None, option("MARK", "The decimal mark, . or , if numbers are unclear.")
    ] = None
    parts: Annotated[
        int | None, option("N", "Work through the series in N parts. Default: as the size needs.")
    ] = None
    scheduler: Annotated[str | None, option("ADDRESS", "Run on this Dask cluster.")] = None
    scratch: Annotated[
        Path | None, option("FOLDER", "Where the parts are kept. A cluster must share it.")
    ] = None


@dataclass
class Experts:
    horizon: Annotated[
        str | None, option("COL", "How many steps ahead each forecast is. It sets the delay.")
    ] = None
    model: Annotated[str | None, option("COL", "In a long table, the models' names.")] = None
    value: Annotated[str | None, option("COL", "In a long table, the models' numbers.")] = None
    expert: Annotated[
        Columns, option("COL", "Take only this column, model or pattern as an expert. Repeatable.")
    ] = None
    ignore: Annotated[
        Columns, option("COL", "Leave out this column, model or pattern. Repeatable.")
    ] = None


@dataclass
class Comparators:
    switches: Annotated[
        int, option("M", "How often the switching comparator may switch. Default: 3.")
    ] = 3
    segment: Annotated[
        list[int] | None,
        option("ROUND", "A round, from 1, where the best per segment may pick anew. Repeatable."),
    ] = None
    seed: Annotated[int, option("N", "Seeds the shuffles that test for drift. Default: 0.")] = 0


@dataclass
class Saving:
    state: Annotated[
        Path | None, option("FILE", "Go on from this saved state, if it exists, and update it.")
    ] = None
    window: Annotated[
        int | None, option("N", "The state can be corrected this many rounds back. Default: 30.")
    ] = None
    withdraw: Annotated[
        bool, flag("--withdraw", "Take back the outcomes that this table leaves empty.")
    ] = False
    allow_jump: Annotated[
        bool, flag("--allow-jump", "Confirm a time far before or after the state's own.")
    ] = False
    dry_run: Annotated[
        bool, flag("--dry-run", "Write the outputs, and leave the state as it is.")
    ] = False


@dataclass
class Reporting:
    json: Json = None
    report: Report = None
    fail_on_alarm: Annotated[
        bool, flag("--fail-on-alarm", "Exit with 3 if there is an alarm, after writing everything.")
    ] = False
