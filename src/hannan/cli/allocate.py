"""hannan allocate"""

from functools import partial
from typing import Annotated

import typer

import hannan
from hannan.cli import options
from hannan.cli.running import run_command


def allocate(
    context: typer.Context,
    table: options.TableFile,
    rule: options.Rule = "auto",
    restart_at: Annotated[
        list[int] | None,
        options.option("ROUND", "Start afresh before this round, from 1: an oracle. Repeatable."),
    ] = None,
    draw: Annotated[
        int | None, options.option("SEED", "Also draw an expert in each row, by the weights.")
    ] = None,
    prior: options.Prior = None,
    rate: options.Rate = None,
    share: options.Share = None,
    time: options.Time = None,
    round: options.Round = None,
    known_at: options.KnownAt = None,
    horizon: options.Horizon = None,
    delay: options.Delay = 0,
    by: options.By = None,
    id: options.Id = None,
    model: options.Model = None,
    value: options.Value = None,
    expert: options.Expert = None,
    ignore: options.Ignore = None,
    sheet: options.Sheet = None,
    missing: options.Missing = None,
    date_order: options.DateOrder = None,
    decimal: options.Decimal = None,
    switches: options.Switches = 3,
    segment: options.Segment = None,
    seed: options.Seed = 0,
    state: options.State = None,
    window: options.Window = None,
    withdraw: options.Withdraw = False,
    allow_jump: options.AllowJump = False,
    dry_run: options.DryRun = False,
    parts: options.Parts = None,
    scheduler: options.Scheduler = None,
    scratch: options.Scratch = None,
    out: options.Out = None,
    weights: options.Weights = None,
    json: options.Json = None,
    report: options.Report = None,
    fail_on_alarm: options.FailOnAlarm = False,
) -> None:
    """Weigh experts from a table with a column of losses for each."""
    call = partial(
        hannan.allocate,
        rule=rule,
        restart_at=restart_at or (),
        draw=draw,
        delay=delay,
        prior=options.prior_by_name(prior),
        rate=rate,
        share=share,
    )
    run_command(context, call)
