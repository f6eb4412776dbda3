"""hannan compare"""

from json import dumps
from pathlib import Path
from typing import Annotated, Any

import typer

import hannan
from hannan.cli import options, shared
from hannan.cli.waiting import showing_progress

_METRICS = "rmse, mae, wape, bias, mase, rmsse, wis, coverage, ... A wrong name lists them all."


@shared.takes(shared.AnyTable, shared.Experts)
def compare(
    context: typer.Context,
    table: options.TableFile,
    target: options.Target = None,
    rule: Annotated[
        options.Columns,
        options.option("NAME", "A rule to run, or none. Repeatable. Default: auto."),
    ] = None,
    baseline: Annotated[
        str | None, options.option("NAME", "An expert, a rule, mean (the default) or median.")
    ] = None,
    metric: Annotated[str | None, options.option("NAME", _METRICS)] = None,
    per: Annotated[
        options.Columns, options.option("COL", "Rank by a column, horizon or month. Repeatable.")
    ] = None,
    history: Annotated[
        Path | None, options.option("FILE", "Earlier outcomes, which give each series its scale.")
    ] = None,
    season: Annotated[
        int, options.option("N", "A series' scale is its change over N steps. Default: 1.")
    ] = 1,
    interval: Annotated[
        float | None, options.option("LEVEL", "Give the coverage of this interval, such as 0.8.")
    ] = None,
    delay: options.Delay = 0,
    reporting_lag: options.ReportingLag = None,
    pool: options.Pool = None,
    loss: options.Loss = None,
    quantile: options.Quantile = None,
    out: Annotated[Path | None, options.option("FILE", "Write the ranking as a table.")] = None,
    json: options.Json = None,
    report: options.Report = None,
    **_shared: object,
) -> None:
    """Rank forecasts, and say which differences are more than luck.

    The experts, their mean, their median and each --rule are set against a baseline.
    """
    from hannan.api.run import check_report_name
    from hannan.tables import check_outputs, write_outputs
    from hannan.tables.formats.files import STANDARD_INPUT

    json_file = Path(json) if json and json != "-" else None
    if report:
        check_report_name(report)
    for source in filter(None, (table, history)):
        check_outputs([*filter(None, [out])], [*filter(None, (json_file, report))], source)
    given = {n: v for n, v in context.params.items() if n not in ("table", "out", "json", "report")}
    given["rule"] = [name for name in rule or ["auto"] if name.lower() != "none"]
    given["quantile"] = options.level_or_column(quantile)
    with showing_progress() as progress:
        found = hannan.compare(table, **given, progress=progress)

    facts, files = dumps(found.to_dict(), indent=2) if json else "", dict[Path, Any]()
    if out:
        files[out] = found.to_frame()
    if json_file:
        files[json_file] = facts + "\n"
    if report:
        files[report] = found._page(None if table == STANDARD_INPUT else table.resolve().name)
    write_outputs(files)
    print(facts if json == "-" else found.summary())
