"""hannan combine"""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import hannan
from hannan.cli import options
from hannan.cli.running import run_command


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
    pool: options.Pool = None,
    id: options.Id = None,
    model: options.Model = None,
    value: options.Value = None,
    expert: options.Expert = None,
    ignore: options.Ignore = None,
    loss: options.Loss = None,
    quantile: options.Quantile = None,
    interval: Annotated[
        list[float] | None,
        options.option("LEVEL", "Add an interval that covers this share, such as 0.9. Repeatable."),
    ] = None,
    pmf: Annotated[
        str | None,
        options.option("COL", "The forecasts are probabilities of the classes in this column."),
    ] = None,
    order: Annotated[
        list[str] | None,
        options.option("CLASS", "The classes from lowest to highest, for rps loss. Repeatable."),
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
    window: options.Window = None,
    withdraw: options.Withdraw = False,
    allow_jump: options.AllowJump = False,
    dry_run: options.DryRun = False,
    parts: options.Parts = None,
    scheduler: options.Scheduler = None,
    scratch: options.Scratch = None,
    out: options.Out = None,
    hub_out: Annotated[
        Path | None,
        options.option(
            "FILE|FOLDER", "Write a hub's model output: the latest round, or every round."
        ),
    ] = None,
    whole: Annotated[
        options.Columns,
        options.option("TARGET", "Round this target in --hub-out to whole numbers. Repeatable."),
    ] = None,
    weights: options.Weights = None,
    json: options.Json = None,
    report: options.Report = None,
    fail_on_alarm: options.FailOnAlarm = False,
) -> None:
    """Combine competing forecasts, from the past alone."""
    call = partial(
        hannan.combine,
        target=target,
        delay=delay,
        loss=loss,
        quantile=options.level_or_column(quantile),
        interval=interval,
        pmf=pmf,
        order=order,
        pool=pool,
        rule=rule,
        gradient=gradient,
        prior=options.prior_by_name(prior),
        rate=rate,
        share=share,
        penalty=penalty,
    )
    run_command(context, call)
