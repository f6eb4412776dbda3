"""hannan audit"""

from typing import Annotated

import typer

from hannan.cli import options
from hannan.cli.running import run_command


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
    parts: options.Parts = None,
    scheduler: options.Scheduler = None,
    scratch: options.Scratch = None,
    json: options.Json = None,
    report: options.Report = None,
    fail_on_alarm: options.FailOnAlarm = False,
    sheet: options.Sheet = None,
    missing: options.Missing = None,
    date_order: options.DateOrder = None,
    decimal: options.Decimal = None,
) -> None:
    """Show the regret of forecasts made elsewhere, against the table's other columns."""
    from hannan.api.audit import examine

    scoring = target, forecast, loss, options.level_or_column(quantile)
    run_command(context, lambda table, **shared: examine(table, *scoring, shared))
