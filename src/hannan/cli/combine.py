"""hannan combine"""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

import hannan
from hannan.cli import options
from hannan.cli.results import Results
from hannan.cli.waiting import showing_progress


def combine(
    context: typer.Context,
    table: options.TableFile,
    target: options.Target = None,
    time: options.Time = None,
    round: options.Round = None,
    known_at: options.KnownAt = None,
    horizon: options.Horizon = None,
    delay: options.Delay = 0,
    reporting_lag: options.ReportingLag = None,
    by: options.By = None,
    pool: Annotated[
        options.Columns,
        options.option("COL", "Series that differ only in this key learn together. Repeatable."),
    ] = None,
    id: options.Id = None,
    model: options.Model = None,
    value: options.Value = None,
    expert: options.Expert = None,
    ignore: options.Ignore = None,
    loss: options.Loss = None,
    quantile: options.Quantile = None,
    interval: Annotated[
        float | None,
        options.option("LEVEL", "Add an interval that covers this share, such as 0.9."),
    ] = None,
    rule: options.Rule = "auto",
    gradient: Annotated[
        bool, typer.Option(help="Learn from the loss's gradient, or from the loss itself.")
    ] = True,
    prior: options.Prior = None,
    rate: options.Rate = None,
    share: options.Share = None,
    penalty: Annotated[float | None, options.option("X", "A fixed penalty for ridge.")] = None,
    switches: options.Switches = 3,
    segment: options.Segment = None,
    seed: options.Seed = 0,
    sheet: options.Sheet = None,
    missing: options.Missing = None,
    date_order: options.DateOrder = None,
    decimal: options.Decimal = None,
    state: options.State = None,
    parts: Annotated[
        int | None,
        options.option("N", "Work through the series in N parts. Default: as the size needs."),
    ] = None,
    scheduler: Annotated[
        str | None, options.option("ADDRESS", "Run on this dask.distributed cluster.")
    ] = None,
    scratch: Annotated[
        Path | None,
        options.option("FOLDER", "Where the parts are kept. A cluster's workers must share it."),
    ] = None,
    out: options.Out = None,
    hub_out: Annotated[
        Path | None,
        options.option(
            "FILE|FOLDER", "Write a hub's model output: the latest round, or every round."
        ),
    ] = None,
    weights: options.Weights = None,
    json: options.Json = None,
    report: options.Report = None,
) -> None:
    """Combine competing forecasts, from the past alone."""
    results = Results(table, out, weights, json, hub_out, report, segment or ())
    results.check(state)
    asked = options.for_audit(context)
    # The state is replaced last, so a run that fails anywhere can simply be repeated.
    with (
        showing_progress() as progress,
        hannan.StateFile(state) if state else nullcontext() as held,
    ):
        run = hannan.combine(
            table,
            target,
            delay=delay,
            loss=loss,
            quantile=options.level_or_column(quantile),
            interval=interval,
            pool=pool,
            rule=rule,
            gradient=gradient,
            prior=options.prior_by_name(prior),
            rate=rate,
            share=share,
            penalty=penalty,
            state=held,
            parts=parts,
            scheduler=scheduler,
            scratch=scratch or (out and out.resolve().parent),
            prepare={"weights": bool(weights), "report": bool(report), "audit": asked},
            progress=progress,
            **options.for_reading(context),
        )
        text = results.write(run.overview(), run.audit(**asked), run)
    print(text)
