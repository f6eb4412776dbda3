"""Single options that several commands take."""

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
TableOrState = Annotated[
    Path | None,
    typer.Argument(metavar="TABLE", help=f"{_TABLE} With --state and --future, none is needed."),
]
Target = Annotated[
    str | None, option("COL", "The column of outcomes. A Nixtla frame or a hub needs none.")
]
Delay = Annotated[int, option("N", "Outcomes become known N extra rounds late. Default: 0.")]
ReportingLag = Annotated[
    int | None,
    option("DAYS", "How long an outcome takes to be reported. Default: 7, or 0 with as_of."),
]
Pool = Annotated[Columns, option("COL", "Names series that learn from each other. Repeatable.")]
LOSSES = "square (the default), absolute, percentage, pinball or log."
Loss = Annotated[str | None, option("NAME", LOSSES)]
Quantile = Annotated[
    str | None, option("LEVEL|COL", "The quantile that is forecast, or a column of levels.")
]
Rate = Annotated[float | None, option("X", "A fixed learning rate for hedge, fixed-share or ogd.")]
Share = Annotated[float | None, option("X", "The weight that fixed-share hands back each round.")]
Prior = Annotated[
    Columns, option("EXPERT=WEIGHT", "An expert's first weight. Give one for every expert.")
]
Out = Annotated[
    Path | None,
    option("FILE", "Write the results: .csv, .tsv, .parquet, .arrow, .xlsx, .jsonl or a folder."),
]
Weights = Annotated[Path | None, option("FILE", "Write each expert's weight in each row.")]
Report = Annotated[Path | None, option("FILE.html", "Write a report: one page that works offline.")]
Json = Annotated[
    str | None, option("FILE|-", "Write the figures as JSON; - prints that alone.", "--json")
]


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
