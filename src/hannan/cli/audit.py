"""hannan audit"""

from typing import Annotated

import typer

from hannan.cli import options, shared
from hannan.cli.running import run_command


@shared.takes(shared.AnyTable, shared.Experts, shared.Comparators, shared.Reporting)
def audit(
    context: typer.Context,
    table: options.TableFile,
    forecast: Annotated[str, options.option("COL", "The column or model to audit.")],
    target: options.Target = None,
    loss: options.Loss = None,
    quantile: options.Quantile = None,
    reporting_lag: options.ReportingLag = None,
    **_shared: object,
) -> None:
    """Score a forecast made elsewhere against the table's experts."""
    from hannan.api.audit import examine

    scoring = target, forecast, loss, options.level_or_column(quantile)
    run_command(context, lambda table, **given: examine(table, *scoring, given))
