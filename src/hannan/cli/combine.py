"""hannan combine"""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import hannan
from hannan.cli import options, shared
from hannan.cli.future import predict_from_state
from hannan.cli.running import run_command

_RULES = "auto (the default), convex, median, mlpoly, hedge, ... A wrong name lists them all."
_LOSSES = f"{options.LOSSES} With --pmf: log (the default), brier or rps."
_GRADIENT = "Compete with the best mix of experts (the default), or with the best single one."


@shared.takes(shared.AnyTable, shared.Experts, shared.Comparators, shared.Saving, shared.Reporting)
def combine(
    command: typer.Context,
    table: options.TableOrState = None,
    target: options.Target = None,
    delay: options.Delay = 0,
    reporting_lag: options.ReportingLag = None,
    pool: options.Pool = None,
    context: Annotated[
        options.Columns,
        options.option("COL", "A column known in advance, such as a holiday. Repeatable."),
    ] = None,
    sums: Annotated[
        Path | None,
        options.option("FILE", "Make forecasts add up: the columns total and part, or an S_df."),
    ] = None,
    future: Annotated[
        Path | None,
        options.option("FILE", "The experts' next forecasts, to be combined into --out."),
    ] = None,
    loss: Annotated[str | None, options.option("NAME", _LOSSES)] = None,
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
    rule: Annotated[str, options.option("NAME", _RULES)] = "auto",
    gradient: Annotated[bool, typer.Option(help=_GRADIENT, show_default=False)] = True,
    prior: options.Prior = None,
    rate: options.Rate = None,
    share: options.Share = None,
    penalty: Annotated[float | None, options.option("X", "A fixed penalty for ridge.")] = None,
    out: options.Out = None,
    hub_out: Annotated[
        Path | None,
        options.option("FILE|FOLDER", "Write a submission: the latest round, or a file for each."),
    ] = None,
    whole: Annotated[
        options.Columns,
        options.option("TARGET", "Round this target in --hub-out to whole numbers. Repeatable."),
    ] = None,
    weights: options.Weights = None,
    **_shared: object,
) -> None:
    """Combine competing forecasts, from the past alone.

    Each column of numbers without another role is an expert: one source of forecasts.
    """
    if table is None:
        predict_from_state(command)
        return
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
        context=context,
        sums=sums,
        rule=rule,
        gradient=gradient,
        prior=options.prior_by_name(prior),
        rate=rate,
        share=share,
        penalty=penalty,
    )
    run_command(command, call)
