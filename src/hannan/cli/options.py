"""The options that commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from hannan.errors import InputError


def option(metavar: str, help: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, show_default=False)


def flag(name: str, help: str) -> Any:
    return typer.Option(name, help=help)


Columns = list[str] | None

_TABLE = "A CSV, TSV, Parquet, Arrow, xlsx or JSON Lines file, a folder, or - for piped CSV."
TableFile = Annotated[Path, typer.Argument(metavar="TABLE", help=_TABLE)]
Target = Annotated[
    str | None, option("COL", "The column of outcomes. A Nixtla frame or a hub needs none.")
]
Time = Annotated[
    str | None, option("COL", "When each forecast was made. Default: the only date column.")
]
KnownAt = Annotated[str | None, option("COL", "When each outcome became known.")]
Horizon = Annotated[
    str | None, option("COL", "How many steps ahead each forecast is. It sets the delay.")
]
Round = Annotated[
    str | None, option("UNIT", "Forecast each hour, day, week, month or, say, 6h at once.")
]
ReportingLag = Annotated[
    int | None,
    option("DAYS", "A hub's outcomes are reported this long after their date. Default: 7."),
]
Model = Annotated[str | None, option("COL", "In a long table, the column of models' names.")]
Value = Annotated[str | None, option("COL", "In a long table, the column of their numbers.")]
Sheet = Annotated[str | None, option("NAME", "The sheet to read, if several hold data.")]
Delay = Annotated[int, option("N", "Outcomes become known N extra rounds late.")]
By = Annotated[Columns, option("COL", "A column that names independent series. Repeatable.")]
Pool = Annotated[
    Columns, option("COL", "Series that differ only in this key learn together. Repeatable.")
]
Id = Annotated[Columns, option("COL", "A column that tells apart rows of one round. Repeatable.")]
Expert = Annotated[
    Columns, option("COL", "An expert's column or model, or a pattern. Repeatable. Default: all.")
]
Ignore = Annotated[
    Columns, option("COL", "A column or model that is no expert, or a pattern. Repeatable.")
]
Missing = Annotated[Columns, option("CODE", "The file's own code for a missing value. Repeatable.")]
DateOrder = Annotated[
    str | None, option("ORDER", "day-first or month-first, if dates are unclear.")
]
Decimal = Annotated[str | None, option("MARK", "The decimal mark, . or , if numbers are unclear.")]
Loss = Annotated[
    str | None, option("NAME", "square (the default), absolute, percentage, pinball or log.")
]
Quantile = Annotated[
    str | None, option("LEVEL|COL", "The quantile that is forecast, or a column of levels.")
]
Rule = Annotated[
    str,
    option("NAME", "auto (the default), uniform, mlpoly, hedge, ... A wrong name lists them all."),
]
Rate = Annotated[float | None, option("X", "A fixed learning rate for hedge, fixed-share or ogd.")]
Share = Annotated[float | None, option("X", "The weight that fixed-share hands back each round.")]
Prior = Annotated[
    Columns, option("EXPERT=WEIGHT", "An expert's prior weight. Give one for every expert.")
]
State = Annotated[
    Path | None, option("FILE", "Go on from this saved state, if it exists, and update it.")
]
Window = Annotated[
    int | None, option("N", "The state can be corrected this many rounds back. Default: 30.")
]
Withdraw = Annotated[
    bool, flag("--withdraw", "Take back the outcomes that this table leaves empty.")
]
AllowJump = Annotated[bool, flag("--allow-jump", "Confirm a time far beyond the state's present.")]
DryRun = Annotated[bool, flag("--dry-run", "Write the outputs, and leave the state as it is.")]
FailOnAlarm = Annotated[
    bool, flag("--fail-on-alarm", "Exit with 3 if there is an alarm, after writing everything.")
]
Parts = Annotated[
    int | None, option("N", "Work through the series in N parts. Default: as the size needs.")
]
Scheduler = Annotated[str | None, option("ADDRESS", "Run on this dask.distributed cluster.")]
Scratch = Annotated[
    Path | None, option("FOLDER", "Where the parts are kept. A cluster's workers must share it.")
]
Out = Annotated[
    Path | None,
    option("FILE", "Write the results: .csv, .tsv, .parquet, .arrow, .xlsx, .jsonl or a folder."),
]
Weights = Annotated[Path | None, option("FILE", "Write each row's weights.")]
Report = Annotated[
    Path | None, option("FILE.html", "Write a report with figures: one page that works offline.")
]
Json = Annotated[
    str | None, option("FILE|-", "Write the audit as JSON; - prints it alone.", "--json")
]
Switches = Annotated[int, option("M", "The switching comparator's most switches. Default: 3.")]
Segment = Annotated[
    list[int] | None,
    option("ROUND", "A round, from 1, where the best per segment may pick anew. Repeatable."),
]
Seed = Annotated[int, option("N", "Seeds the shuffles that test switching. Default: 0.")]


def level_or_column(quantile: str | None) -> float | str | None:
    try:
        return None if quantile is None else float(quantile)
    except ValueError:
        return quantile


def prior_by_name(pairs: list[str] | None) -> dict[str, float] | None:
    prior = {}
    for pair in pairs or []:
        name, _, weight = pair.rpartition("=")
        if name in prior:
            raise InputError(f"--prior gives {name!r} more than once")
        try:
            prior[name] = float(weight)
        except ValueError:
            raise InputError(f"--prior takes EXPERT=WEIGHT, not {pair!r}") from None
    return prior or None
