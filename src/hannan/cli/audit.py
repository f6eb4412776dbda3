"""hannan audit"""

from typing import Annotated

import typer

from hannan.cli import options
from hannan.cli.results import Results
from hannan.cli.waiting import showing_progress


def audit(
    context: typer.Context,
    table: options.TableFile,
    forecast: Annotated[str, options.option("COL", "The column or model to audit.")],
    target: options.Target = None,
    loss: options.Loss = None,
    quantile: options.Quantile = None,
    switches: options.Switches = 3,
    segment: options.Segment = None,
    seed: options.Seed = 0,
    time: options.Time = None,
    round: options.Round = None,
    known_at: options.KnownAt = None,
    horizon: options.Horizon = None,
    reporting_lag: options.ReportingLag = None,
    by: options.By = None,
    id: options.Id = None,
    model: options.Model = None,
    value: options.Value = None,
    expert: options.Expert = None,
    ignore: options.Ignore = None,
    json: options.Json = None,
    report: options.Report = None,
    sheet: options.Sheet = None,
    missing: options.Missing = None,
    date_order: options.DateOrder = None,
    decimal: options.Decimal = None,
) -> None:
    """Show the regret of forecasts made elsewhere, against the table's other columns."""
    from hannan.api.audit import examine
    from hannan.regret.audit import Questions

    results = Results(table, None, None, json, report=report, segments=segment or ())
    results.check()
    asked, level = Questions(**options.for_audit(context)), options.level_or_column(quantile)
    with showing_progress():
        found = examine(table, target, forecast, loss, level, asked, options.for_reading(context))
        text = results.write(*found)
    print(text)
